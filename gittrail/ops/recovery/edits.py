"""Records that were edited before their first commit, when only the journal knew their text."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from gittrail.base import files
from gittrail.base.jsonl import parse_line
from gittrail.base.layout import op_id_of
from gittrail.git.objects import read_file, read_objects
from gittrail.ops.commits.committing import restage
from gittrail.ops.recovery.journal_lines import EventKey, keyed, not_on_disk
from gittrail.ops.recovery.removals import Removals
from gittrail.privacy.masking import MASK
from gittrail.trail.frozen import freeze_point
from gittrail.trail.journal import Copy
from gittrail.trail.lock import locked
from gittrail.trail.placing import place
from gittrail.trail.reading import TrailReader
from gittrail.trail.workspace import Workspace

HINT = (
    "`gittrail doctor --fix` restores it. To correct an Op use `gittrail op amend`, "
    "and to remove a secret, `gittrail erase`."
)


class Edits(NamedTuple):
    uncommitted: list[str]
    committed: list[str]


def is_edited(workspace: Workspace, path: str, content: bytes) -> bool:
    """Whether `content`, about to be committed as `path`, changes, adds or drops one of its events."""
    if not _is_edited(workspace, path, content):
        return False
    with locked(workspace.repo):  # A writer copies its lines to the journal only after it has written them.
        return _is_edited(workspace, path, content)


def find_edits(workspace: Workspace) -> Edits:
    with locked(workspace.repo):
        return _find_edits(workspace)


def restore_edited(workspace: Workspace) -> None:
    with locked(workspace.repo):
        paths = _find_edits(workspace).uncommitted
        for path in paths:
            written = _written(workspace, path)
            found = keyed(files.read_if_present(workspace.top, path) or b"")
            if all(key.kind != "started" for key in written):  # A kill kept it from the journal.
                written = {key: line for key, line in found.items() if key.kind == "started"} | written
            place(workspace, path, b"".join(line + b"\n" for line in written.values()))
        restage(workspace, paths)


def _is_edited(workspace: Workspace, path: str, content: bytes) -> bool:
    written, found = _written(workspace, path), keyed(content)
    missing = {key: line for key, line in written.items() if key not in found}
    # A line that is on disk is merely not staged yet, or has moved to an addendum.
    copy = Copy(workspace.journal.checkout, path, workspace.top / path)
    dropped = not found or bool(not_on_disk({copy: missing}, workspace))
    differs = dropped or _is_altered(workspace, path, written, content)
    return differs and not _is_corrected(workspace, path, written)


def _find_edits(workspace: Workspace) -> Edits:
    """Leaves out lines that are only missing, which `losses.py` finds, and what the gate finds on disk."""
    repo, edits = workspace.repo, Edits([], [])
    paths = [path for path in workspace.journal.copied_paths() if op_id_of(path)]
    copies = workspace.journal.copies_of(paths)
    for path, staged in zip(paths, read_objects(repo, [f":{path}" for path in paths]), strict=True):
        on_disk = files.read_plain(workspace.top / path) if files.is_plain(workspace.top / path) else None
        versions = {on_disk, staged} - {None, *copies[path]}
        if not versions:
            continue
        written, committed = _written(workspace, path), read_file(repo, "HEAD", path)
        judged = filter(None, [committed] if committed else versions)
        is_altered = any(_is_altered(workspace, path, written, content) for content in judged)
        if is_altered and not _is_corrected(workspace, path, written):
            (edits.committed if committed else edits.uncommitted).append(path)
    return edits


def _written(workspace: Workspace, path: str) -> dict[EventKey, bytes]:
    """The events of the file as the journal has them."""
    return {
        key: line for copy in workspace.journal.copies_of([path])[path] for key, line in keyed(copy).items()
    }


def _is_altered(workspace: Workspace, path: str, written: dict[EventKey, bytes], content: bytes) -> bool:
    found = keyed(content)
    if not found:  # What is left of a first line is a loss.
        return not any(line.startswith(content.strip()) for line in written.values())
    if not all(_is_same(written[key], found[key]) for key in written.keys() & found.keys()):
        return True
    # Another tool may close an open Op, and a kill can keep a write from the journal.
    is_whole = {"started", "completed"} <= {key.kind for key in written}
    may_grow = not is_whole or freeze_point(workspace.settings.gate, path) != "commit"
    return bool(found.keys() - written.keys()) and not (may_grow and written.keys() <= found.keys())


def _is_same(copy: bytes, line: bytes) -> bool:
    """Whether a line says what the journal's copy says, whatever its spacing.

    A mask in the copy matches any text: an erasure scrubs the journal even where it cannot reach the record.
    """
    original, text = (json.dumps(parse_line(each), sort_keys=True) for each in (copy, line))
    first, *rest = original.split(MASK)
    if not rest or not text.startswith(first) or not text.endswith(rest[-1]):
        return original == text
    at = len(first)
    return all((at := text.find(part, at)) >= 0 for part in rest)


def _is_corrected(workspace: Workspace, path: str, keys: Iterable[EventKey]) -> bool:
    """An erasure or a correction made in another clone could not reach this journal."""
    if TrailReader(workspace).op(op_id_of(path) or "").erasures:
        return True
    removals = Removals(workspace)
    return any(removals.include_line(path, key) for key in keys)
