"""How large a change is, and which lane that asks for beside the repository's usual changes."""

from collections.abc import Iterable, Sequence

from gittrail.ledger.engine.facts import FileCount, UsualSizes
from gittrail.ledger.engine.paths import is_lock_file, is_source
from gittrail.ledger.engine.results import Constraint
from gittrail.ledger.engine.rules import RuleSet
from gittrail.ledger.engine.stages import LANES

FLOORS = (2, 20)
"""Lanes A and B reach at least this far, since in a quiet project most commits add no source at all."""
DEFAULT_LIMITS = (15, 100)
FEWEST_COMPARED = 50
_PERCENTILES = (60, 85)


def size_of(changes: Iterable[FileCount]) -> float:
    """Source lines added count in full, those removed a quarter, and other lines added a hundredth."""
    added, removed, other = _counts(changes)
    return added + removed / 4 + other / 100


def usual_among(sizes: Iterable[float], kind: str) -> UsualSizes:
    ordered = sorted(sizes)
    at = [ordered[len(ordered) * percentile // 100] if ordered else 0 for percentile in _PERCENTILES]
    return {"kind": kind, "count": len(ordered), "p60": at[0], "p85": at[1]}


def size_constraint(changes: Sequence[FileCount], usual: UsualSizes | None, settings: RuleSet) -> Constraint:
    """The lane that the size asks for. It is given for Lane A too, since its detail says why."""
    size = size_of(changes)
    limits = _limits(size, usual, settings)
    rank = max((rank for rank, (most, _) in enumerate(limits, 1) if size > most), default=0)
    quoted = max(rank - 1, 0)  # The detail names the highest limit that the size exceeds, or else Lane A's.
    most, basis = limits[quoted]
    added, removed, other = _counts(changes)
    lines = f"+{added} -{removed} source lines" + (f", +{other} others" if other else "")
    detail = f"size {round(size, 2):g} ({lines}); Lane {LANES[quoted]} ends at {round(most, 2):g}, {basis}"
    return {"rule": "size", "lane": LANES[rank], "detail": detail}


def _counts(changes: Iterable[FileCount]) -> tuple[int, int, int]:
    """Source lines added and removed, and other lines added."""
    added = removed = other = 0
    for change in changes:
        if is_source(change["path"]):
            added, removed = added + change["added"], removed + change["removed"]
        elif not is_lock_file(change["path"]):
            other += change["added"]
    return added, removed, other


def _limits(size: float, usual: UsualSizes | None, settings: RuleSet) -> list[tuple[float, str]]:
    """The sizes at which Lanes A and B end, each with the words that say where that limit came from."""
    measured: list[tuple[float, str]] = [(most, "by default") for most in DEFAULT_LIMITS]
    if usual and usual["count"] >= FEWEST_COMPARED:
        basis = f"going by the last {usual['count']:,} {usual['kind']}"
        pairs = zip(FLOORS, (usual["p60"], usual["p85"]), strict=True)
        measured = [(floor, "its floor") if floor > most else (most, basis) for floor, most in pairs]
    elif usual is None and size <= FLOORS[0]:  # Nobody looked at the history.
        measured[0] = (FLOORS[0], "or later in a busy repository")
    given = (settings.get("lane_a_lines", [None]), settings.get("lane_b_lines", [None]))
    return [
        min(limit if most is None else (most, "by the settings") for most in values or [None])
        for limit, values in zip(measured, given, strict=True)
    ]
