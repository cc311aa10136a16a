"""Keeps the journal small."""

import time
from contextlib import suppress
from pathlib import Path

from gittrail.base.layout import evidence_owner, op_id_of
from gittrail.ops.recovery.journal_lines import keyed, not_in_commit, read_copies
from gittrail.trail.journal import KEPT_DAYS, Copy
from gittrail.trail.lock import locked
from gittrail.trail.workspace import Workspace


def prune_journal(workspace: Workspace) -> None:
    """Drops what is old, and the copies of Ops that origin's primary has whole.

    The local primary does not count: one `reset --hard` there would lose the record.
    """
    journal = workspace.journal
    with locked(workspace.repo):
        copies = list(journal.copies())
        landed = _landed(workspace, copies)
        for copy in copies:
            if copy in landed or _is_old(copy.file):
                with suppress(OSError):
                    copy.file.unlink()
                    if evidence_owner(copy.path):
                        copy.file.parent.rmdir()
        for file in filter(_is_old, [*journal.note_files(), *journal.drafts()]):
            file.unlink(missing_ok=True)


def _landed(workspace: Workspace, copies: list[Copy]) -> set[Copy]:
    if not (workspace.primary and workspace.primary.origin):
        return set()
    lines = {copy: keyed(content) for copy, content in read_copies(copies).items()}
    waiting = not_in_commit(lines, workspace, workspace.primary.origin)
    whole = {op_id_of(copy.path) for copy in lines} - {op_id_of(copy.path) for copy in waiting} - {None}
    # An open takes no lock, so a copy with no line yet may be about to get one.
    return {copy for copy in lines if lines[copy] and copy not in waiting} | {
        copy for copy in copies if evidence_owner(copy.path) in whole
    }


def _is_old(file: Path) -> bool:
    try:
        return time.time() - file.stat().st_mtime > KEPT_DAYS * 24 * 3600
    except FileNotFoundError:  # Host hooks drop their notes without the trail's lock.
        return False
