"""Finds what the journal has and the trail has lost, and puts it back."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from gittrail.base import files
from gittrail.base.jsonl import split_lines
from gittrail.base.layout import (
    CLOSURES_SPINE,
    EVIDENCE_DIR,
    TRAIL_DIR,
    evidence_owner,
    is_record,
    op_id_of,
    owner_of,
)
from gittrail.git.objects import list_files
from gittrail.git.upkeep import distinct_trees
from gittrail.ops.commits.belonging import discarded
from gittrail.ops.commits.committing import restage
from gittrail.ops.recovery.journal_lines import (
    CopiedLines,
    EventKey,
    keyed,
    not_in_commit,
    not_on_disk,
    read_copies,
)
from gittrail.ops.recovery.removals import Removals
from gittrail.trail.frozen import frozen_content
from gittrail.trail.journal import Copy
from gittrail.trail.lock import locked
from gittrail.trail.placing import place
from gittrail.trail.reading import TrailReader
from gittrail.trail.record.op import Op
from gittrail.trail.workspace import Workspace
from gittrail.trail.writing import add_to_op, add_to_spine, write_addendum

_ORDER_OF_EVENTS = {"started": 0, "glossary_checked": 1}


class Loss(NamedTuple):
    home: Workspace
    """The checkout that wrote it, or this one if that is gone."""
    path: str
    content: bytes
    """The missing lines; for evidence, the whole file."""


def find_losses(workspace: Workspace, only: Container[str] | None = None) -> list[Loss]:
    """What is in no checkout, on no branch and in no stash, and was not removed on purpose.

    With `only`, the records and addenda of just those Ops.
    """
    checkouts = {home.journal.checkout: home for home in workspace.checkouts}
    homes = {
        copy: checkouts.get(copy.checkout, workspace)
        for copy in workspace.journal.copies(home.journal for home in workspace.others)
        if only is None or op_id_of(copy.path) in only
    }
    lines = _lost_lines(workspace, homes)
    evidence = _lost_evidence(workspace, list(homes))
    if not lines and not evidence:
        return []
    removals = Removals(workspace)
    losses = list(_line_losses(lines, homes, removals))
    for copy in evidence:
        content = files.read_plain(copy.file)
        if not removals.include_evidence(copy.path, evidence_owner(copy.path) or "", content):
            losses.append(Loss(homes[copy], copy.path, content))
    return losses


def restore_losses(workspace: Workspace, only: Container[str] | None = None) -> list[Loss]:
    with locked(workspace.repo):
        losses = find_losses(workspace, only)
        written: dict[Workspace, list[str]] = {}
        for loss in losses:
            written.setdefault(loss.home, []).extend(_restore(loss))
        for home, paths in written.items():
            restage(home, paths)
    return losses


def discarded_with_their_work(losses: list[Loss]) -> list[str]:
    """The paths of the losses that belong to Ops whose work is gone too."""
    ops: dict[Workspace, list[Op]] = {}
    for home, path, content in losses:
        if is_record(path):
            ops.setdefault(home, []).append(Op.parse(path, content))
    gone = {op_id for home in ops for op_id in discarded(home, [op for op in ops[home] if op.started])}
    return [loss.path for loss in losses if owner_of(loss.path) in gone]


def _lost_lines(workspace: Workspace, homes: dict[Copy, Workspace]) -> CopiedLines:
    lines = {
        copy: keyed(content)
        for copy, content in read_copies(homes).items()
        if not _is_intact(homes[copy], copy.path, content)
    }
    for home in workspace.checkouts:
        lines = not_on_disk(lines, home)
    for commit in distinct_trees(workspace.repo, TRAIL_DIR) if lines else ():
        lines = not_in_commit(lines, workspace, commit)
    return lines


def _is_intact(home: Workspace, path: str, content: bytes) -> bool:
    """Most copies are, and comparing bytes spares parsing them."""
    try:
        return content in files.read_plain(home.top / path)
    except OSError:
        return False


def _line_losses(lines: CopiedLines, homes: dict[Copy, Workspace], removals: Removals) -> Iterator[Loss]:
    """Each event once, though it may be in several copies. Records come before their addenda."""
    readers = {home: TrailReader(home) for home in {homes[copy] for copy in lines}}
    places: dict[tuple[Workspace, str], dict[EventKey, bytes]] = {}
    taken = set()
    for copy in sorted(lines, key=lambda copy: copy.path):
        for key, line in lines[copy].items():
            # A sweep's row says nothing once the Op has been closed again.
            superseded = copy.path == CLOSURES_SPINE and readers[homes[copy]].op(key.op_id).closures
            if key not in taken and not superseded and not removals.include_line(copy.path, key):
                places.setdefault((homes[copy], copy.path), {})[key] = line
            taken.add(key)
    for (home, path), events in places.items():
        order = sorted(events, key=lambda key: _ORDER_OF_EVENTS.get(key.kind, len(_ORDER_OF_EVENTS)))
        yield Loss(home, path, b"".join(events[key] + b"\n" for key in order))


def _lost_evidence(workspace: Workspace, copies: list[Copy]) -> list[Copy]:
    tops = [home.top for home in workspace.checkouts]
    lost = [
        copy
        for copy in copies
        if evidence_owner(copy.path) and not any((top / copy.path).exists() for top in tops)
    ]
    for commit in distinct_trees(workspace.repo, EVIDENCE_DIR) if lost else ():
        committed = list_files(workspace.repo, commit, [EVIDENCE_DIR])
        lost = [copy for copy in lost if copy.path not in committed]
    return lost


def _restore(loss: Loss) -> list[str]:
    """Returns the paths written."""
    home, path, content = loss
    if path == CLOSURES_SPINE:
        return add_to_spine(home, content)
    op_id, remains = op_id_of(path), files.read_if_present(home.top, path)
    starts = any(key.kind == "started" for key in keyed(content)) if op_id else False
    if op_id and remains is not None and frozen_content(home, path) is not None:
        return [add_to_op(home, op_id, content)]
    if op_id and remains is None and is_record(path) and not starts:
        # The record's start lives on another branch, and a second record of that name would conflict.
        return [write_addendum(home, op_id, content)]
    restored = split_lines(content)
    # What is left of a line that was cut short goes, now that the whole line is back.
    kept = b"".join(
        line + b"\n"
        for line in split_lines(remains or b"")
        if not any(whole.startswith(line) for whole in restored)
    )
    place(home, path, content + kept if starts else kept + content)
    return [path]
