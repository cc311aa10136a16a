"""Reads Ops from a checkout or a commit."""

import errno
import heapq
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache, partial
from itertools import islice, starmap
from posixpath import basename
from typing import NamedTuple

from gittrail.base.jsonl import parse_line, split_lines
from gittrail.base.layout import (
    ADDENDA_DIR,
    CLOSURES_SPINE,
    ID,
    TRAIL_DIR,
    abbreviates,
    dated_folder,
    is_op_id,
    op_id_of,
    record_paths,
)
from gittrail.errors import AmbiguousOpError, OpNotFoundError
from gittrail.trail.record.damage import (
    MAX_LINE_BYTES,
    MAX_RECORD_BYTES,
    MAX_SPINE_BYTES,
    MAX_SPINE_LINES,
    MOST_DAMAGE_LISTED,
    Damage,
    too_many_lines,
    why_unreadable,
)
from gittrail.trail.record.op import Op
from gittrail.trail.trail_files import TrailFiles
from gittrail.trail.workspace import Workspace

ROW_ID = re.compile(rf'"invocation_id"\s*:\s*"({ID})"'.encode())
_RECORD_NAME = re.compile(rf"{ID}\.jsonl")
_BATCH = 500


class _Spine(NamedTuple):
    rows: dict[str, list[tuple[int, bytes]]]
    """Each Op's rows with their line numbers."""
    damage: list[Damage]
    """What belongs to no Op."""
    readable: bool = True


class TrailReader:
    """The trail on disk, or with `ref`, as that revision has it. A bare repository is read at HEAD."""

    def __init__(self, workspace: Workspace, ref: str | None = None) -> None:
        self.files = TrailFiles(workspace.repo, ref)
        self._addenda_in = lru_cache(maxsize=8)(partial(_addenda_in, self.files))
        self._flat_names: frozenset[str] | None = None

    def ids(self, holding: str = "") -> Iterator[str]:
        """Newest first."""
        names = self.files.names(TRAIL_DIR)
        self._flat_names = flat = frozenset(names)
        dated = (
            op_id
            for day in self.files.days(TRAIL_DIR, names)
            for op_id in _of_day(day, _record_ids(self.files.names(day), holding))[::-1]
            if f"{op_id}.jsonl" not in flat
        )
        return heapq.merge(reversed(_record_ids(names, holding)), dated, reverse=True)

    def ops(self, ids: Iterable[str] | None = None) -> Iterator[Op]:
        """The given Ops, or all of them newest first, read as they are asked for."""
        located = ((op_id, self._paths(op_id)) for op_id in (self.ids() if ids is None else ids))
        if not self.files.commit:
            yield from starmap(self._assemble, located)
        while batch := list(islice(located, _BATCH)):
            self.files.fetch([path for _, paths in batch for path in paths], MAX_RECORD_BYTES)
            yield from starmap(self._assemble, batch)

    def op(self, op_id: str) -> Op:
        return next(self.ops([op_id]))

    def existing(self, ids: Iterable[str]) -> Iterator[Op]:
        """The Ops of those ids that have a record here."""
        return self.ops(filter(self.has, ids))

    def has(self, op_id: str) -> bool:
        return is_op_id(op_id) and any(map(self.files.has, record_paths(op_id)))

    def record_path(self, op_id: str) -> str:
        """Where the record is. The flat place, if it is in both or in neither."""
        name = f"{op_id}.jsonl"
        if self._flat_names and name in self._flat_names:
            return f"{TRAIL_DIR}/{name}"
        flat, dated = record_paths(op_id)
        is_flat = self._flat_names is None and self.files.has(flat)
        return flat if is_flat or not self.files.has(dated) else dated

    def matching(self, fragment: str) -> list[str]:
        """The ids that start or end with `fragment`, in either case."""
        fragment = fragment.strip().upper()
        if is_op_id(fragment):
            return [fragment] if self.has(fragment) else []
        return [op_id for op_id in self.ids(fragment) if abbreviates(fragment, op_id)]

    def spine_damage(self) -> list[Damage]:
        """The lines of the closure spine that name no Op, such as conflict markers."""
        return self._spine.damage

    def swept_unlike(self, other: "TrailReader") -> set[str] | None:
        """The Ops of which the two spines say different things; None if one of them cannot be read."""
        ours, theirs = self._spine, other._spine
        if not (ours.readable and theirs.readable):
            return None
        return {each for each in {*ours.rows, *theirs.rows} if ours.rows.get(each) != theirs.rows.get(each)}

    def _assemble(self, op_id: str, paths: list[str]) -> Op:
        op = Op(op_id, paths[0])
        for path in paths:
            try:
                op.absorb(path, self.files.read(path, MAX_RECORD_BYTES))
            except OSError as error:
                op.damage.append(Damage(path, 1, f"unreadable: {error.strerror}"))
        for number, row in self._spine.rows.get(op_id, ()):
            op.absorb(CLOSURES_SPINE, row, number)
        if not op.closures and not self._spine.readable:  # It may only look open.
            op.damage += self._spine.damage
        return op

    def _paths(self, op_id: str) -> list[str]:
        path = self.record_path(op_id)
        flat, dated = self._addenda_in(ADDENDA_DIR), self._addenda_in(dated_folder(ADDENDA_DIR, op_id))
        if op_id not in flat and op_id not in dated:
            return [path]
        return [path, *sorted([*flat.get(op_id, ()), *dated.get(op_id, ())], key=basename)]

    @cached_property
    def _spine(self) -> _Spine:
        spine = _Spine(defaultdict(list), [])
        try:
            content = self.files.read(CLOSURES_SPINE, MAX_SPINE_BYTES)
            if problem := too_many_lines(content, MAX_SPINE_LINES):
                raise OSError(errno.EFBIG, problem)
        except (FileNotFoundError, NotADirectoryError):
            return spine
        except OSError as error:
            return _Spine({}, [Damage(CLOSURES_SPINE, 1, f"unreadable: {error.strerror}")], readable=False)
        for number, row in enumerate(split_lines(content), 1):
            if named := ROW_ID.search(row):
                spine.rows[named[1].decode()].append((number, row))
            elif row.strip() and len(spine.damage) < MOST_DAMAGE_LISTED:
                whole = len(row) <= MAX_LINE_BYTES and parse_line(row) is not None
                problem = "the row names no Op" if whole else why_unreadable(row)
                spine.damage.append(Damage(CLOSURES_SPINE, number, problem))
        # UTF-16, as PowerShell saves it, hides every row.
        return spine if spine.rows or b"\0" not in content else _Spine({}, spine.damage[:1], readable=False)


def _record_ids(names: list[str], holding: str) -> list[str]:
    return sorted([name[:26] for name in names if holding in name and _RECORD_NAME.fullmatch(name)])


def _of_day(folder: str, ids: list[str]) -> list[str]:
    """In another day's folder, a file is no record."""
    home = partial(dated_folder, TRAIL_DIR)
    return ids[bisect_left(ids, folder, key=home) : bisect_right(ids, folder, key=home)]


def _addenda_in(files: TrailFiles, folder: str) -> dict[str, list[str]]:
    by_op = defaultdict(list)
    for name in files.names(folder):
        if op_id := op_id_of(path := f"{folder}/{name}"):
            by_op[op_id].append(path)
    return by_op


def find_op(workspace: Workspace, fragment: str, ref: str | None = None) -> tuple[Workspace, Op]:
    """The one Op that `fragment` names, and its checkout: this one if it has the Op, else another."""
    homes = _homes([workspace], fragment, ref)
    if not ref and not (homes and is_op_id(fragment.strip().upper())):
        homes = _homes(workspace.others, fragment, None) | homes
    if len(homes) > 1:
        shown = sorted(homes, reverse=True)[:10]
        raise AmbiguousOpError(
            f"'{fragment}' matches {len(homes)} Ops: {', '.join(shown)}.",
            hint="Give more of the id. Its end is more distinctive than its start.",
            candidates=shown,
        )
    for op_id, (home, reader) in homes.items():
        return home, reader.op(op_id)
    raise OpNotFoundError(
        f"No Op has an id that starts or ends with '{fragment}'.",
        hint="See `gittrail op list`. If the record was removed, `gittrail doctor --fix` restores it.",
    )


def _homes(
    workspaces: list[Workspace], fragment: str, ref: str | None
) -> dict[str, tuple[Workspace, TrailReader]]:
    readers = [(home, TrailReader(home, ref)) for home in workspaces if fragment.strip()]
    return {op_id: (home, reader) for home, reader in readers for op_id in reader.matching(fragment)}
