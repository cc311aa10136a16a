"""Counts, rates and durations of Ops, in all and by who, what and when."""

from collections import Counter
from typing import TypedDict

from gittrail.base.arguments import check_choice
from gittrail.trail.queries.facts import PERIODS, Facts, suitable_period
from gittrail.trail.queries.tallies import ALL, Tally


class Durations(TypedDict):
    count: int
    median: float | None
    p90: float | None
    max: float | None
    sum: float


class Figures(TypedDict):
    total: int
    closed: int
    open: int
    damaged: int
    done: int
    failed: int
    abandoned: int
    open_rate: float | None
    abandoned_rate: float | None
    failed_rate: float | None
    duration_seconds: Durations
    sessions: int
    tokens: int


class PeriodFigures(Figures):
    period: str
    by_actor: dict[str, int]
    by_profile: dict[str, int]
    by_model: dict[str, int]
    by_outcome: dict[str, int]
    by_lane: dict[str, int]
    by_person: dict[str, int]
    by_checks: dict[str, int]


class Stats(Figures):
    first_day: str | None
    last_day: str | None
    by_actor: dict[str, Figures]
    by_profile: dict[str, Figures]
    by_model: dict[str, Figures]
    by_outcome: dict[str, Figures]
    by_lane: dict[str, Figures]
    by_person: dict[str, Figures]
    by_checks: dict[str, Figures]
    period: str
    over_time: list[PeriodFigures]


def stats(facts: Facts, period: str | None = None) -> Stats:
    """With no `period`, one that suits the time that the Ops span."""
    if period:
        check_choice("period", period, tuple(PERIODS))
    days = facts.days()
    period = period or suitable_period(days)
    tallies = facts.tallies(period)
    periods = sorted(
        name for (kind, name), each in tallies.items() if kind == "period" and each.ops_by("actor")
    )

    def split(trait: str) -> dict[str, Figures]:
        return {name: _figures(tallies[trait, name]) for name in tallies[ALL].ops_by(trait)}

    return {
        **_figures(tallies[ALL]),
        "first_day": days[0].isoformat() if days else None,
        "last_day": days[-1].isoformat() if days else None,
        "by_actor": split("actor"),
        "by_profile": split("profile"),
        "by_model": split("model"),
        "by_outcome": split("outcome"),
        "by_lane": split("lane"),
        "by_person": split("person"),
        "by_checks": split("checks"),
        "period": period,
        "over_time": [_period_figures(name, tallies["period", name]) for name in periods],
    }


def _period_figures(name: str, tally: Tally) -> PeriodFigures:
    return {
        "period": name,
        **_figures(tally),
        "by_actor": tally.ops_by("actor"),
        "by_profile": tally.ops_by("profile"),
        "by_model": tally.ops_by("model"),
        "by_outcome": tally.ops_by("outcome"),
        "by_lane": tally.ops_by("lane"),
        "by_person": tally.ops_by("person"),
        "by_checks": tally.ops_by("checks"),
    }


def _figures(tally: Tally) -> Figures:
    counts = Counter(tally.ops_by("outcome"))
    total = counts.total()
    return {
        "total": total,
        "closed": total - counts["open"] - counts["damaged"],
        "open": counts["open"],
        "damaged": counts["damaged"],
        "done": counts["done"],
        "failed": counts["failed"],
        "abandoned": counts["abandoned"],
        "open_rate": counts["open"] / total if total else None,
        "abandoned_rate": counts["abandoned"] / total if total else None,
        "failed_rate": counts["failed"] / total if total else None,
        "duration_seconds": {
            "count": tally.timed,
            "median": _quantile(tally, 0.5),
            "p90": _quantile(tally, 0.9),
            "max": _quantile(tally, 1),
            "sum": round(tally.microseconds / 10**6, 3),
        },
        "sessions": tally.sessions,
        "tokens": tally.tokens,
    }


def _quantile(tally: Tally, share: float) -> float | None:
    """In seconds. Interpolated, as DuckDB's `quantile_cont` is."""
    if not tally.timed:
        return None
    below, part = divmod(share * (tally.timed - 1), 1)
    low, high = tally.duration(int(below)), tally.duration(int(below) + bool(part))
    return round((low + (high - low) * part) / 10**6, 3)


def readable_duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    for unit, size, limit in (("s", 1, 90), ("min", 60, 90), ("h", 3600, 48)):
        if seconds < size * limit:
            return f"{seconds / size:.{int(seconds < size * 10)}f} {unit}"
    return f"{seconds / 86400:.1f} d"
