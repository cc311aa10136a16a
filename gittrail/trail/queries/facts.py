"""What Ops are selected and counted by, as a cached table."""

import json
import marshal
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from gittrail.base.digests import blake2b
from gittrail.trail.queries.cache import OpCache, Select, Table
from gittrail.trail.queries.query import Query
from gittrail.trail.queries.tallies import Group, Sums, Tally, sums_of
from gittrail.trail.record.details import named
from gittrail.trail.record.op import Op
from gittrail.trail.record.row import state
from gittrail.trail.workspace import Workspace

PERIODS = {"day": "day", "week": "date(day, '-6 days', 'weekday 1')", "month": "substr(day, 1, 7)"}
"""The name of each, in SQL. A week goes by its Monday. All are in UTC."""
_LONGEST_SPAN = {"day": 31, "week": 183}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MOST_TOKENS = 2**40
"""More are no real count, and their sum could overflow."""
_TOUCHED = """SELECT * FROM kept WHERE (id IN stale OR session IN (
    SELECT session FROM fresh UNION SELECT session FROM kept WHERE id IN stale))"""
"""The Ops that the file is not believed on, and the rest of their sessions."""

_spelled = lru_cache(maxsize=4096)(json.dumps)


def _stored(text: str) -> bytes:
    """A record may hold lone surrogates and NULs, which SQLite's text cannot."""
    return text.encode(errors="surrogatepass")


@lru_cache(maxsize=1024)
def _folded(text: str | None) -> bytes:
    return _stored((text or "").casefold())


@lru_cache(maxsize=1024)
def _session(session: str | None) -> tuple[bytes | None, int | None]:
    """To select by, and to count by."""
    if not session:
        return None, None
    return _folded(session), int.from_bytes(blake2b(_folded(session), digest_size=8).digest(), signed=True)


@lru_cache(maxsize=1024)
def _selectable(*traits: str | None) -> tuple[bytes, ...]:
    return tuple(map(_folded, traits))


def _microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta.resolution


def _row(op: Op) -> list[tuple[object, ...]]:
    """The Op's values for `_COLUMNS`. It does not use `Op.row`, whose other fields would double the cost."""
    opened, closed, start = op.open_details, op.close_details, op.started_at
    actor, profile, outcome, lane = op.opened("actor"), op.opened("profile_id"), op.closed("outcome"), op.lane
    paths = (
        [file["path"] for file in changes["files"] if file["path"]]
        if (changes := closed.get("changes"))
        else []
    )
    paths += [*(ref.replace("\\", "/") for ref in op.artifacts), *opened.get("paths", ())]
    texts = [op.opened("request_text"), opened.get("goal"), closed.get("summary"), op.evidence_ref]
    texts += [*op.artifacts, *op.commits, *[closure.reason for closure in op.closures]]
    tokens = counted["total"] if (counted := closed.get("tokens")) else 0
    status, duration, person = op.status, op.duration, named(opened.get("person"))
    traits = (actor, profile, op.model_id, state(outcome, status), lane, person, op.checks)
    return [
        (
            op.id,
            _stored("\n".join(filter(None, texts)).casefold()),
            *(status, bool(op.damage) or None, start and _microseconds(start)),
            _spelled(traits),
            start and start.date().isoformat(),
            None if duration is None else duration // timedelta.resolution,
            tokens if 0 <= tokens < _MOST_TOKENS else 0,
            *_session(opened.get("session")),
            *_selectable(profile, actor, outcome, lane),
            _stored("".join([f"\0{path}/" for path in paths])),
        )
    ]


def _sums(select: Select, period: str, ops: str, values: Sequence[object] = ()) -> Iterator[Sums]:
    columns = "count(*), sum(tokens), group_concat(duration), group_concat(session_key)"
    return sums_of(select(f"SELECT traits, {PERIODS[period]}, {columns} FROM {ops} GROUP BY 1, 2", values))


def _summary(select: Select) -> Iterator[tuple[str, bytes]]:
    period = suitable_period(_days(select, "kept WHERE 1"))
    return ((period, marshal.dumps(sums)) for sums in _sums(select, period, "kept"))


_COLUMNS = (
    *("text", "status", "damaged", "started", "traits", "day", "duration", "tokens"),
    *("session", "session_key", "profile", "actor", "outcome", "lane", "paths"),
)
_INDEXES = ("(id)", "(started)", "(session)", "(status, id)", "(damaged, id) WHERE damaged NOT NULL")
_TABLE = Table("facts", _COLUMNS, _row, _INDEXES, _summary)


class Facts:
    """Of the Ops that a query selects."""

    def __init__(self, workspace: Workspace, query: Query, only: Iterable[Op] | None = None) -> None:
        query.check()
        conditions = dict(_conditions(workspace, query))
        self._cache = OpCache(workspace, _TABLE, query.ref, only)
        if query.session:
            conditions |= self._of_session(_folded(query.session.strip() or query.session))
        self._where, self._values = " AND ".join(conditions) or "1", list(conditions.values())

    def _of_session(self, typed: bytes) -> dict[str, object]:
        """A whole id names its own session alone, though `run-1` is also the start of `run-10`."""
        if any(self._cache.select("SELECT 1 FROM ops WHERE session = ? LIMIT 1", [typed])):
            return {"session = ?": typed}
        return {"session >= ?": typed, "session < ?": typed + b"\xff"}

    def ids(self, limit: int | None = None) -> list[str]:
        """Newest first."""
        sql = f"SELECT id FROM ops WHERE {self._where} ORDER BY id DESC LIMIT ?"
        return [
            op_id for (op_id,) in self._cache.select(sql, [*self._values, -1 if limit is None else limit])
        ]

    def days(self) -> list[date]:
        """The first and the last on which one began, if any did."""
        return _days(self._cache.select, f"ops WHERE {self._where}", self._values)

    def tallies(self, period: str) -> dict[Group, Tally]:
        """The sums for each group of the selected Ops.

        With no filter, the cache file has them ready. Then only the Ops that have changed since are
        subtracted as the file has them, and added as they are now, each with its whole session.
        """
        select = self._cache.select
        terms: list[tuple[int, Iterable[Sums]]]
        if not self._values and (stored := self._cache.summary(period)):
            terms = [
                (1, map(marshal.loads, stored)),
                (-1, _sums(select, period, f"({_TOUCHED})")),
                (1, _sums(select, period, f"({_TOUCHED} AND id NOT IN stale UNION ALL SELECT * FROM fresh)")),
            ]
        else:
            terms = [(1, _sums(select, period, f"ops WHERE {self._where}", self._values))]
        tallies: dict[Group, Tally] = defaultdict(Tally)
        for sign, term in terms:
            for sums in term:
                tallies[sums[0]].take(sums, sign)
        return tallies


def suitable_period(days: list[date]) -> str:
    span = (days[-1] - days[0]).days if days else 0
    return next((name for name, longest in _LONGEST_SPAN.items() if span < longest), "month")


def _days(select: Select, ops: str, values: Sequence[object] = ()) -> list[date]:
    sql = f"SELECT day, started FROM {ops} AND started NOT NULL ORDER BY started"
    ends = (select(f"{sql} {order} LIMIT 1", values) for order in ("ASC", "DESC"))
    return [date.fromisoformat(day) for end in ends for day, _ in end]


def _conditions(workspace: Workspace, query: Query) -> Iterator[tuple[str, object]]:
    if status := query.status and query.status.lower():
        yield ("damaged = ?", True) if status == "damaged" else ("status = ?", status)
    for name in ("profile", "actor", "outcome", "lane"):
        if wanted := getattr(query, name):
            yield f"{name} = ?", _folded(wanted)
    if query.since:
        yield "started >= ?", _microseconds(query.since)
    if query.until:
        yield "started <= ?", _microseconds(query.until)
    if query.path:
        folder = workspace.stored_path(query.path)
        yield "instr(paths, ?)", _stored("\0" if folder == "." else f"\0{folder}/")
    if query.grep:
        yield "instr(text, ?)", _folded(query.grep)
