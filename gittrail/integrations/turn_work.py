"""Which of the changes since a turn began are its own, and are in no Op yet."""

from datetime import UTC, datetime
from typing import NamedTuple

from gittrail.integrations.turn_notes import Turn, load_turns
from gittrail.ops.recorded_work import recorded_since
from gittrail.trail.changes import FileChange, changes_since
from gittrail.trail.events import new_id
from gittrail.trail.journal import OPEN_OPS
from gittrail.trail.snapshot import Snapshot, stamp
from gittrail.trail.workspace import Workspace

_TIME_DIGITS = 10  # Of a ULID.


class TurnWork(NamedTuple):
    changes: list[FileChange]
    open_ops: list[str]
    """Opened during the turn and still open. Their closes will record the rest."""


def unrecorded_work(workspace: Workspace, turn: Turn, baseline: Snapshot) -> TurnWork:
    changes = changes_since(workspace.repo, baseline)
    if not changes:
        return TurnWork([], [])
    open_ops = _opened_during(workspace, turn)
    taken = _recorded(workspace, turn, changes) | _made_by_other_turns(workspace, turn, changes)
    taken |= {change.path for since in open_ops.values() for change in changes_since(workspace.repo, since)}
    return TurnWork([change for change in changes if change.path not in taken], list(open_ops))


def _opened_during(workspace: Workspace, turn: Turn) -> dict[str, Snapshot]:
    journal = workspace.journal
    ids = journal.note_keys(OPEN_OPS)
    first = new_id(datetime.fromtimestamp(turn.started, UTC))[:_TIME_DIGITS] if ids else ""
    notes = {op_id: journal.note(OPEN_OPS, op_id) for op_id in ids if op_id > first}
    # Not every host tells the agent's own commands which session they are in.
    return {
        op_id: note["snapshot"]
        for op_id, note in notes.items()
        if note and note.get("snapshot") and note.get("session") in (None, turn.session)
    }


def _recorded(workspace: Workspace, turn: Turn, changes: list[FileChange]) -> set[str]:
    paths = set()
    for note in recorded_since(workspace.journal, turn.started):
        same = {change.path for change in changes if note["blobs"].get(change.path, "") == change.blob}
        # A file that two sessions edited belongs to both.
        shared = turn.named.keys() if note["by_host"] and note["session"] != turn.session else set()
        paths |= same - shared
    return paths


def _made_by_other_turns(workspace: Workspace, turn: Turn, changes: list[FileChange]) -> set[str]:
    others = [
        other
        for other in load_turns(workspace.journal)
        if other.key != turn.key
        and other.state == "running"
        and other.used_tools
        and other.last_seen > turn.started
    ]
    paths = {change.path for change in changes}
    if others and not turn.used_tools:
        return paths
    return {
        path
        for other in others
        for path in (paths & other.named.keys()) - turn.named.keys()
        if other.named[path] == stamp(workspace.repo, path)
    }
