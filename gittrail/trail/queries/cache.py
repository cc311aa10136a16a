"""A SQLite table over all Ops, which answers exactly as reading every record would.

A cache file holds the Ops of one commit and is never changed, only replaced, so commands need no lock and a
read-only git directory will do. The Ops that git says differ from that commit are read from the trail.
"""

import os
import re
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from gittrail import __version__
from gittrail.base.forking import forked_map
from gittrail.base.layout import CLOSURES_SPINE, ID, TRAIL_DIR
from gittrail.base.progress import tracked
from gittrail.git.checkout import paths_unlike_head
from gittrail.git.history import tree_changes
from gittrail.git.refs import find_commit
from gittrail.trail.reading import TrailReader
from gittrail.trail.record.op import Op
from gittrail.trail.workspace import Workspace

MOST_READ_AGAIN = 200
"""When more committed Ops than this are missing from the file, a new one is written."""
_SEALED = 1_000_000_000
"""The modification time that a finished file is given. Whatever cuts or edits it gives it another."""
_LONGEST_BUILD_SECONDS = 3600
BATCH = 1000
_FOLDER = re.compile(rf"{TRAIL_DIR}(/addenda)?(/\d+)*/?")
Select = Callable[[str, Sequence[object]], Iterable[Any]]
_Row = Sequence[object]


class Table(NamedTuple):
    name: str
    columns: Sequence[str]
    """Those that follow `id`."""
    rows: Callable[[Op], Iterable[_Row]]
    """Each starts with the Op's id."""
    indexes: Sequence[str] = ()
    summary: Callable[[Select], Iterable[tuple[str, bytes]]] = lambda _: ()
    """What is worked out from all rows of a file, once, as parts under a name."""


class OpCache:
    """The table, under the name `ops`, for the trail on disk or at `ref`, or for `only` some Ops.

    It is made of `fresh`, and of the file's table `kept` without the ids in `stale`.
    """

    def __init__(
        self, workspace: Workspace, table: Table, ref: str | None = None, only: Iterable[Op] | None = None
    ) -> None:
        self._reader = reader = TrailReader(workspace, ref)
        self._workspace, self._table = workspace, table
        self._file = workspace.cache_dir / f"{table.name}.sqlite"
        head = only is None and (reader.files.commit or find_commit(workspace.repo, "HEAD"))
        self._database, stale = (head and self._from_file(head)) or (self._new(""), None)
        self._database.execute("CREATE TEMP TABLE fresh AS SELECT * FROM kept LIMIT 0")
        if stale is not None:
            only = map(self._noting_erasure, reader.ops(sorted(filter(reader.has, stale))))
        rows = (
            self._read(reader, reader.ids()) if only is None else chain.from_iterable(map(table.rows, only))
        )
        self._fill(self._database, "fresh", rows)
        _list_stale(self._database, stale or ())
        believed = "SELECT * FROM kept WHERE id NOT IN stale" if stale else "SELECT * FROM kept"
        self._database.execute(f"CREATE TEMP VIEW ops AS SELECT * FROM fresh UNION ALL {believed}")

    def select(self, sql: str, values: Sequence[object] = ()) -> Iterable[Any]:
        return self._database.execute(sql, values)

    def summary(self, name: str) -> list[bytes]:
        """Of `kept`, stale rows included."""
        return [part for (part,) in self.select("SELECT part FROM summary WHERE name = ?", [name])]

    def __del__(self) -> None:
        with suppress(AttributeError):
            self._database.close()

    def _noting_erasure(self, op: Op) -> Op:
        """The file's own row of this Op may hold the erased text."""
        if op.erasures:
            with suppress(OSError):
                self._file.unlink()
        return op

    def _from_file(self, head: str) -> tuple[sqlite3.Connection, set[str]] | None:
        """The cache, and the Ops on which it is not to be believed; None if it would not help."""
        database, behind = self._open(head)
        if behind is None or len(behind) > MOST_READ_AGAIN:
            with suppress(OSError, sqlite3.Error):  # A read-only or full disk only costs time.
                if self._write(head, database, behind):
                    database, behind = self._open(head)
        if database is None or behind is None:
            return None
        if not self._reader.files.on_disk:
            return database, behind
        repo = self._workspace.repo
        paths = paths_unlike_head(repo, TRAIL_DIR)
        # A commit made meanwhile has taken its files out of that list.
        if (latest := find_commit(repo, "HEAD")) and latest != head:
            paths = [*paths, *(change.path for change in tree_changes(repo, head, latest, [TRAIL_DIR]))]
        uncommitted = self._concerned(paths, head, None)
        return None if uncommitted is None else (database, behind | uncommitted)

    def _open(self, head: str) -> tuple[sqlite3.Connection | None, set[str] | None]:
        repo = self._workspace.repo
        with suppress(OSError, sqlite3.Error):
            if self._file.lstat().st_mtime == _SEALED:
                database = sqlite3.connect(
                    f"{self._file.as_uri()}?immutable=1", uri=True, check_same_thread=False
                )
                for (commit,) in database.execute("SELECT oid FROM source WHERE code = ?", [self._code()]):
                    if commit == head:
                        return database, set()
                    if find_commit(repo, commit):
                        changes = tree_changes(repo, commit, head, [TRAIL_DIR])
                        return database, self._concerned([change.path for change in changes], commit, head)
        return None, None

    def _concerned(self, paths: Sequence[str], old: str, new: str | None) -> set[str] | None:
        """The Ops that a change to these paths may concern; None for all."""
        if any(map(_FOLDER.fullmatch, paths)):  # Something else stands in a folder's place.
            return None
        ids = set(re.findall(ID, "\n".join(paths)))
        if CLOSURES_SPINE not in paths:
            return ids
        swept = TrailReader(self._workspace, old).swept_unlike(TrailReader(self._workspace, new))
        return None if swept is None else ids | swept

    def _write(self, head: str, old: sqlite3.Connection | None, behind: set[str] | None) -> bool:
        committed = TrailReader(self._workspace, head)
        ids = committed.ids() if behind is None else iter(sorted(filter(committed.has, behind)))
        first = list(islice(ids, MOST_READ_AGAIN + 1))
        if behind is None and len(first) <= MOST_READ_AGAIN:
            return False
        self._file.parent.mkdir(parents=True, exist_ok=True)
        for left in self._file.parent.glob("*.draft"):
            if time.time() - left.stat().st_ctime > _LONGEST_BUILD_SECONDS:
                left.unlink()
        draft = self._file.with_suffix(f".{os.urandom(4).hex()}.draft")
        try:
            with closing(self._new(draft)) as database:
                if old and behind is not None:
                    old.backup(database)
                    _list_stale(database, behind)
                    for rows in ("kept WHERE id IN stale", "source", "summary"):
                        database.execute(f"DELETE FROM {rows}")
                self._fill(database, "kept", self._read(committed, chain(first, ids)))
                database.executemany(
                    "INSERT INTO summary VALUES (?, ?)", self._table.summary(database.execute)
                )
                database.execute("INSERT INTO source VALUES (?, ?)", [head, self._code()])
                database.commit()
            if old:
                old.close()  # Windows replaces no open file.
            os.utime(draft, (_SEALED, _SEALED))
            draft.replace(self._file)
        finally:
            draft.unlink(missing_ok=True)
        return True

    def _new(self, file: str | Path) -> sqlite3.Connection:
        database = sqlite3.connect(file, check_same_thread=False)
        database.execute("PRAGMA page_size = 16384")
        database.execute("PRAGMA journal_mode = OFF")
        database.execute("PRAGMA secure_delete = ON")  # A deleted row may hold text that has been erased.
        database.execute("CREATE TABLE source (oid, code)")
        database.execute("CREATE TABLE summary (name, part)")
        database.execute(f"CREATE TABLE kept (id, {', '.join(self._table.columns)})")
        return database

    def _read(self, reader: TrailReader, ids: Iterator[str]) -> Iterator[_Row]:
        def rows(batch: str) -> list[_Row]:
            return [row for op in reader.ops(batch.split()) for row in self._table.rows(op)]

        batches = list(iter(lambda: " ".join(islice(ids, BATCH)), ""))
        return chain.from_iterable(tracked(forked_map(rows, batches), "Reading the trail", len(batches)))

    def _fill(self, database: sqlite3.Connection, name: str, rows: Iterable[_Row]) -> None:
        database.executemany(f"INSERT INTO {name} VALUES (?{', ?' * len(self._table.columns)})", rows)
        for number, index in enumerate(self._table.indexes):
            database.execute(f"CREATE INDEX IF NOT EXISTS {name}_{number} ON {name} {index}")

    def _code(self) -> str:
        """Changes with every install of the code that makes the rows."""
        files = (__file__, Op.row.__code__.co_filename, self._table.rows.__code__.co_filename)
        return f"{__version__} {[os.stat(os.path.dirname(file)).st_mtime_ns for file in files]}"


def _list_stale(database: sqlite3.Connection, ids: Iterable[str]) -> None:
    database.execute("CREATE TEMP TABLE stale (id PRIMARY KEY) WITHOUT ROWID")
    database.executemany("INSERT INTO stale VALUES (?)", zip(ids))
