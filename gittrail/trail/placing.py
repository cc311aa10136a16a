"""Puts a file into the trail whole: flat in its folder, or under its day. Nothing ever moves."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from gittrail.base import files
from gittrail.base.jsonl import encode
from gittrail.base.layout import OPS_INDEX, SPEC_KITTY_FILES, TRAIL_DIR, dated_folder, is_date_part, is_record
from gittrail.errors import WriteFailedError
from gittrail.git.checkout import is_sparse
from gittrail.git.objects import read_tree
from gittrail.trail.lock import locked
from gittrail.trail.record.events import Event
from gittrail.trail.workspace import Workspace

MOST_FLAT_RECORDS = 1000


def folder_for(workspace: Workspace, base: str, ulid: str) -> str:
    """Where under `base` a new file goes that is named by `ulid`."""
    return dated_folder(base, ulid) if _is_dated(workspace) else base


def _is_dated(workspace: Workspace) -> bool:
    layout = workspace.settings.trail.layout
    if layout != "auto":
        return layout == "dated"
    if any((workspace.top / path).exists() for path in SPEC_KITTY_FILES):
        return False
    telling = (name for name in _names(workspace) if is_date_part(name) or is_record(f"{TRAIL_DIR}/{name}"))
    names = list(islice(telling, MOST_FLAT_RECORDS))
    return len(names) == MOST_FLAT_RECORDS or any(map(is_date_part, names))


def _names(workspace: Workspace) -> Iterator[str]:
    if is_sparse(workspace.repo):
        yield from read_tree(workspace.repo, f"HEAD:{TRAIL_DIR}")
        return
    with suppress(OSError), os.scandir(workspace.top / TRAIL_DIR) as entries:
        yield from (entry.name for entry in entries)


def start_record(workspace: Workspace, op_id: str, events: list[Event]) -> str:
    """Needs no lock."""
    started = events[0]
    path = f"{folder_for(workspace, TRAIL_DIR, op_id)}/{op_id}.jsonl"
    create(workspace, path, encode(events))
    if (workspace.top / OPS_INDEX).exists():  # Spec Kitty lists only what its index names.
        row = {key: started[key] for key in ("invocation_id", "profile_id", "started_at")}
        with suppress(WriteFailedError):
            files.append(workspace.top, OPS_INDEX, encode([row]), durable=False)
    return path


def create(workspace: Workspace, path: str, lines: bytes) -> None:
    place(workspace, path, lines)
    keep_copy(workspace, path, lines)


def place(workspace: Workspace, path: str, content: bytes) -> None:
    """Gives `path` its content whole and durably. A kill leaves no empty or stray file for git to freeze."""
    target = files.contained(workspace.top, path)
    with suppress(OSError, WriteFailedError):
        # Old bytes may go only once the new are on disk. A new file needs just the one flush below.
        draft = workspace.journal.draft(content, durable=target.exists())
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(target)
        except OSError:
            draft.unlink()
            raise
        with target.open("ab") as stream:
            os.fsync(stream)
        return
    # The journal is on another file system, or this fails too and says why.
    files.replace(workspace.top, path, content, durable=True)


def drop_blob_ids(workspace: Workspace, path: str) -> None:
    """From a record that no commit has. One that was edited stays as it is, so that the edit is caught."""
    with locked(workspace.repo):
        workspace.journal.shelter_copies()
        content = files.read_if_present(workspace.top, path) or b""
        if content in workspace.journal.copies_of([path])[path]:
            content = re.sub(rb'"blob": "[0-9a-f]+"', b'"blob": null', content)
            workspace.journal.copy_file(path, content)  # First, so that `doctor --fix` finishes after a kill.
            place(workspace, path, content)


def keep_copy(workspace: Workspace, path: str, lines: bytes) -> None:
    with suppress(WriteFailedError):  # The record itself is written, and must be reported as written.
        workspace.journal.copy_lines(path, lines)
