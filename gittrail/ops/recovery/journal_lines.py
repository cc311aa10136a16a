"""Compares the journal's copies with the trail, event by event."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from gittrail.base import files
from gittrail.base.jsonl import parse_line, split_lines
from gittrail.base.layout import (
    ADDENDA_DIR,
    CLOSURES_SPINE,
    TRAIL_DIR,
    dated_folder,
    is_op_id,
    op_id_of,
    record_paths,
)
from gittrail.git.objects import list_files, read_objects
from gittrail.trail.journal import Copy
from gittrail.trail.workspace import Workspace


class EventKey(NamedTuple):
    """Names an event by what survives an erasure, as the line's bytes do not."""

    op_id: str
    kind: str
    moment: str
    rank: int
    """One close gives all its links the same moment."""


CopiedLines = dict[Copy, dict[EventKey, bytes]]


def read_copies(copies: Iterable[Copy]) -> dict[Copy, bytes]:
    """Those of records, addenda and the spine."""
    return {
        copy: files.read_plain(copy.file)
        for copy in copies
        if copy.path == CLOSURES_SPINE or op_id_of(copy.path)
    }


def keyed(content: bytes) -> dict[EventKey, bytes]:
    """The readable lines of a file, each under the key of its event."""
    lines, seen = {}, Counter[tuple[str, str, str]]()
    # A restored line is copied to the journal a second time.
    for line in dict.fromkeys(split_lines(content)):
        if event := parse_line(line):
            moment = event.get("at") or event.get("completed_at") or event.get("started_at")
            name = str(event.get("invocation_id")), str(event.get("event")), str(moment)
            lines[EventKey(*name, seen[name])] = line
            seen[name] += 1
    return lines


def not_on_disk(lines: CopiedLines, home: Workspace) -> CopiedLines:
    """The lines that no file of this checkout holds."""

    def contents() -> Iterator[bytes]:
        ids = _op_ids(lines)
        folders = {ADDENDA_DIR, *(dated_folder(ADDENDA_DIR, op_id) for op_id in ids)}
        addenda = (f"{folder}/{name}" for folder in folders for name in files.list_folder(home.top / folder))
        records = (path for op_id in ids for path in record_paths(op_id))
        for path in _related(lines, [*records, *addenda, CLOSURES_SPINE]):
            with suppress(OSError):
                yield files.read_plain(home.top / path)

    return _not_among(lines, contents())


def not_in_commit(lines: CopiedLines, workspace: Workspace, commit: str) -> CopiedLines:
    entries = list_files(workspace.repo, commit, [TRAIL_DIR]) if lines else {}
    blobs = read_objects(workspace.repo, [entries[path].oid for path in _related(lines, entries)])
    return _not_among(lines, filter(None, blobs))


def _op_ids(lines: CopiedLines) -> set[str]:
    return {key.op_id for events in lines.values() for key in events if is_op_id(key.op_id)}


def _related(lines: CopiedLines, paths: Iterable[str]) -> list[str]:
    """Those of `paths` that could hold the lines, which can move from a record to an addendum."""
    ids, own = _op_ids(lines), {copy.path for copy in lines}
    return [path for path in paths if path in own or op_id_of(path) in ids]


def _not_among(lines: CopiedLines, contents: Iterable[bytes]) -> CopiedLines:
    present = {key for content in contents for key in keyed(content)}
    return {
        copy: missing
        for copy, events in lines.items()
        if (missing := {key: line for key, line in events.items() if key not in present})
    }
