"""Keeps an agent's turn and the Ops around it from recording the same work, whichever of them ends first."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from gittrail.base.layout import id_time
from gittrail.base.shapes import fitting
from gittrail.capture.observing.spool import clock, has_unsettled
from gittrail.changes.record import Changes, FileChange, StoredChanges
from gittrail.trail.caller import Caller, detect_caller
from gittrail.trail.open_notes import noted_ids
from gittrail.trail.requests import OpenRequest
from gittrail.trail.workspace import Workspace

if TYPE_CHECKING:
    from gittrail.capture.folding.turns import Turn
    from gittrail.capture.observing.observations import Observation
    from gittrail.trail.record.op import Op

_BY_TURNS, _BY_OTHERS = "recorded-by-turns", "recorded-by-others"


def remember_recorded(workspace: Workspace, op: "Op", changes: Changes | None, *, by_turn: bool) -> None:
    wanted = noted_ids(workspace) if by_turn else has_unsettled(workspace.repo.common_dir)
    if changes and changes.files and wanted:
        note = {"session": op.open_details.get("session"), "op": op.id, **changes.stored()}
        workspace.journal.put_note(_BY_TURNS if by_turn else _BY_OTHERS, f"{clock():017d}", note)


def own_work(workspace: Workspace, op: "Op", changes: list[FileChange]) -> list[FileChange]:
    """Of all that changed while an Op was open: what no turn has recorded, and hooks saw nobody else do."""
    from gittrail.changes.fingerprinting import without_lines  # An open loads this module too.

    session, top = op.open_details.get("session"), str(workspace.top)
    by_turns = [file for _, file in _recorded(workspace, _BY_TURNS, _opened_from(op.id))]
    changes = without_lines(workspace.repo, changes, by_turns)
    observations, turns = _folded(workspace)
    if not turns:
        return changes
    from gittrail.capture.folding.checkouts import fold_checkouts
    from gittrail.capture.folding.versions import Versions
    from gittrail.capture.folding.work import without_others_work, without_work_of

    running = _running_turn(turns, Caller(op.open_details.get("host"), session))
    own = running if running and running.began <= opened_by(op.id) else None
    if own:
        own.mark_open_call(top, clock(), by_the_agent=True)
    here = {str(workspace.repo.common_dir): Versions(workspace.repo)}
    if not (checkout := fold_checkouts(observations, turns, here.get, clock()).get(top)):
        return changes
    if own:
        return without_others_work(checkout, own, changes)
    others = [turn for turn in turns if not turn.may_have_opened(session, opened_by(op.id), clock())]
    return without_work_of(checkout, others, changes)


def recorded_by_others(workspace: Workspace, turn: "Turn", since: int) -> list[FileChange]:
    """What the turn's own Ops hold. Someone else's Op is no reason to give way."""
    return [
        file
        for note, file in _recorded(workspace, _BY_OTHERS, since)
        if turn.may_have_opened(note.get("session"), opened_by(str(note["op"])), clock())
    ]


def forget_recorded(workspace: Workspace, oldest_turn: int) -> None:
    oldest_op = min(map(_opened_from, noted_ids(workspace)), default=clock())
    for kind, needed in ((_BY_OTHERS, oldest_turn), (_BY_TURNS, oldest_op)):
        for key in workspace.journal.note_keys(kind):
            if key < f"{needed:017d}":
                workspace.journal.drop_note(kind, key)


def with_running_turn(workspace: Workspace, request: OpenRequest) -> OpenRequest:
    """An agent that opens its own Op gives a paraphrase. Hooks know what the person asked, and the model."""
    caller = request.caller or detect_caller()
    if request.invocation_id or not caller.host or not (turn := _running_turn(_folded(workspace)[1], caller)):
        return request
    return request._replace(
        goal=request.goal or turn.goal or turn.text,
        model=request.model or turn.session.model,
        caller=caller._replace(session=turn.session.name),
    )


def opened_by(op_id: str) -> int:
    """The latest moment at which the Op can have opened. Observations count microseconds, and ids do not."""
    return _opened_from(op_id) + 1000


def _opened_from(op_id: str) -> int:
    return id_time(op_id) * 1000


def _folded(workspace: Workspace) -> tuple[list["Observation"], list["Turn"]]:
    if not has_unsettled(workspace.repo.common_dir):
        return [], []
    from gittrail.capture.folding.logs import in_order, linked_spools, read_logs
    from gittrail.capture.folding.sessions import fold_turns

    observations = in_order(read_logs(linked_spools(str(workspace.repo.common_dir))))
    return observations, [turn for session in fold_turns(observations) for turn in session.turns]


def _running_turn(turns: list["Turn"], caller: Caller) -> "Turn | None":
    running = [turn for turn in turns if turn.is_run_by(*caller) and not turn.is_over(clock())]
    return running[0] if len(running) == 1 else None


def _recorded(
    workspace: Workspace, kind: str, since: int
) -> Iterator[tuple[Mapping[str, object], FileChange]]:
    """Each file with the note on the Op that holds it."""
    for key in workspace.journal.note_keys(kind):
        note = workspace.journal.note(kind, key) if key >= f"{since:017d}" else None
        if note and (stored := fitting(StoredChanges, note)):
            yield from ((note, file) for file in Changes.parse(stored).files)
