"""Finds what the journal has and the trail has lost, and puts it back."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from gittrail.config.gate import DELETED
from gittrail.gate.corrections import covers
from gittrail.git.objects import list_files, read_objects
from gittrail.git.upkeep import distinct_trees
from gittrail.trail import files
from gittrail.trail.frozen import frozen_content, gate_settings_in_force
from gittrail.trail.journal import KEPT_DAYS, Copy
from gittrail.trail.layout import (
    ADDENDA_DIR,
    CLOSURES_SPINE,
    EVIDENCE_DIR,
    TRAIL_DIR,
    is_within,
    op_id_of,
    record_path,
)
from gittrail.trail.lock import locked
from gittrail.trail.op import parse_line, split_lines
from gittrail.trail.workspace import Workspace
from gittrail.trail.writing import add_to_op, add_to_spine

EventKey = tuple[str, str, str]
"""The Op, the kind of event and its time. Unlike the line's bytes, these survive an erasure."""


class Loss(NamedTuple):
    home: Workspace
    """The checkout that wrote it, or this one if that is gone."""
    path: str
    content: bytes
    """The missing lines; for evidence, the whole file."""


def find_losses(workspace: Workspace) -> list[Loss]:
    """What is in no checkout, on no branch and in no stash, and was not purged on purpose."""
    checkouts = {home.journal.checkout: home for home in (workspace, *workspace.others)}
    copies = list(workspace.journal.copies())
    lines = {copy: _keyed(files.read_plain(copy.file)) for copy in copies if _holds_events(copy.path)}
    for home in checkouts.values():
        lines = _not_among(lines, _on_disk(home, {copy.path for copy in lines}))
    for commit in distinct_trees(workspace.repo, TRAIL_DIR) if lines else ():
        lines = _not_among(lines, _in_commit(workspace, commit, {copy.path for copy in lines}))
    lost = {copy: b"".join(line + b"\n" for _, line in keyed) for copy, keyed in lines.items()}
    lost |= {copy: files.read_plain(copy.file) for copy in _lost_evidence(list(checkouts.values()), copies)}
    purged = _purged(workspace, [copy.path for copy in lost])
    return [
        Loss(checkouts.get(copy.checkout, workspace), copy.path, content)
        for copy, content in lost.items()
        if copy.path not in purged
    ]


def restore_losses(workspace: Workspace) -> list[Loss]:
    with locked(workspace.repo):
        losses = find_losses(workspace)
        for loss in losses:
            _restore(loss)
    return losses


def prune_journal(workspace: Workspace) -> None:
    """Drops what is old, and the copies of Ops that origin's primary has whole.

    The local primary does not count: one `reset --hard` there would lose the record.
    """
    journal = workspace.journal
    oldest = time.time() - KEPT_DAYS * 24 * 3600
    with locked(workspace.repo):
        copies = list(journal.copies())
        dropped = [
            file
            for file in (*journal.note_files(), *(copy.file for copy in copies))
            if file.stat().st_mtime < oldest
        ]
        if workspace.primary and workspace.primary.origin:
            lines = {copy: _keyed(files.read_plain(copy.file)) for copy in copies if _holds_events(copy.path)}
            landed = _in_commit(workspace, workspace.primary.origin, {copy.path for copy in lines})
            waiting = _not_among(lines, landed)
            safe = {op_id_of(copy.path) for copy in lines} - {op_id_of(copy.path) for copy in waiting}
            dropped += [copy.file for copy in lines if copy not in waiting]
            dropped += [copy.file for copy in copies if _evidence_of(copy.path) in safe - {None}]
        for file in dropped:
            with suppress(OSError):
                file.unlink()
                file.parent.rmdir()


def _holds_events(path: str) -> bool:
    return path == CLOSURES_SPINE or op_id_of(path) is not None


def _evidence_of(path: str) -> str | None:
    return path.split("/")[-2] if is_within(path, EVIDENCE_DIR) else None


def _keyed(content: bytes) -> list[tuple[EventKey, bytes]]:
    keyed = []
    # A restored line is copied to the journal a second time.
    for line in dict.fromkeys(split_lines(content)):
        if event := parse_line(line):
            moment = event.get("at") or event.get("completed_at") or event.get("started_at")
            keyed.append(((str(event.get("invocation_id")), str(event.get("event")), str(moment)), line))
    return keyed


def _not_among(
    lines: dict[Copy, list[tuple[EventKey, bytes]]], contents: Iterable[bytes]
) -> dict[Copy, list[tuple[EventKey, bytes]]]:
    present = {key for content in contents for key, _ in _keyed(content)}
    missing = {
        copy: [(key, line) for key, line in keyed if key not in present] for copy, keyed in lines.items()
    }
    return {copy: keyed for copy, keyed in missing.items() if keyed}


def _related(wanted: set[str], paths: Iterable[str]) -> list[str]:
    """Those of `paths` that could hold the lines of `wanted`: lines can move from a record to an addendum."""
    ops = set(map(op_id_of, wanted)) - {None}
    return [path for path in paths if path in wanted or op_id_of(path) in ops]


def _on_disk(home: Workspace, wanted: set[str]) -> Iterator[bytes]:
    addenda = (f"{ADDENDA_DIR}/{name}" for name in files.list_folder(home.top / ADDENDA_DIR))
    records = (record_path(op_id) for op_id in map(op_id_of, wanted) if op_id)
    for path in {*wanted, *records, *_related(wanted, addenda)}:
        with suppress(OSError):
            yield files.read_plain(home.top / path)


def _in_commit(workspace: Workspace, commit: str, wanted: set[str]) -> Iterator[bytes]:
    entries = list_files(workspace.repo, commit, [TRAIL_DIR]) if wanted else {}
    return filter(
        None, read_objects(workspace.repo, [entries[path].oid for path in _related(wanted, entries)])
    )


def _lost_evidence(checkouts: list[Workspace], copies: list[Copy]) -> list[Copy]:
    lost = [
        copy
        for copy in copies
        if _evidence_of(copy.path) and not any((home.top / copy.path).exists() for home in checkouts)
    ]
    repo = checkouts[0].repo
    for commit in distinct_trees(repo, EVIDENCE_DIR) if lost else ():
        committed = list_files(repo, commit, [EVIDENCE_DIR])
        lost = [copy for copy in lost if copy.path not in committed]
    return lost


def _purged(workspace: Workspace, paths: list[str]) -> set[str]:
    purges = [each for each in gate_settings_in_force(workspace).corrections if each.blob == DELETED]
    return {path for path in paths if any(covers(purge, path) for purge in purges)}


def _restore(loss: Loss) -> None:
    home, path, content = loss
    op_id = op_id_of(path)
    if path == CLOSURES_SPINE:
        add_to_spine(home, content)
    elif op_id is None:
        files.replace(home.top, path, content, durable=True)
    elif frozen_content(home, path) is not None:
        add_to_op(home, op_id, content)
    else:
        remains = files.read_if_present(home.top, path) or b""
        starts = any(key[1] == "started" for key, _ in _keyed(content))
        if starts:  # The started event must be the first line.
            files.replace(home.top, path, content + remains, durable=True)
        else:
            files.append(home.top, path, content)
