"""Sums over groups of Ops. They add and subtract, so those in the cache need only be corrected."""

import json
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

NONE = "none"
TRAITS = ("actor", "profile", "model", "outcome", "lane", "person", "checks")
Group = tuple[str, str]
"""A trait and its value, or `period` and its name."""
ALL: Group = ("", "")
Sums = tuple[Group, dict[Group, int], int, int, int, bytes]
"""A group, and what `Tally.take` takes of it. Plain, since the cache stores it."""
Cell = tuple[str, str | None, int, int, str | None, str | None]
"""Ops of the same traits and period: those two, their count, tokens, durations and sessions."""


class Tally:
    def __init__(self) -> None:
        self._ops = Counter[Group]()
        self.tokens = self.sessions = self.microseconds = self.timed = 0
        self._durations: list[tuple[int, Sequence[int]]] = []

    def take(self, sums: Sums, sign: int) -> None:
        """`sessions` stays true only if each session comes and goes whole."""
        _, ops, tokens, sessions, microseconds, packed = sums
        durations = memoryview(packed).cast("q")
        self._ops.update({group: sign * count for group, count in ops.items()})
        self.tokens += sign * tokens
        self.sessions += sign * sessions
        self.microseconds += sign * microseconds
        self.timed += sign * len(durations)
        self._durations.append((sign, durations))

    def ops_by(self, trait: str) -> dict[str, int]:
        """Largest first."""
        found = ((value, count) for (each, value), count in self._ops.items() if each == trait and count)
        return dict(sorted(found, key=lambda pair: (-pair[1], pair[0])))

    def duration(self, rank: int) -> int:
        """The one that has `rank` others before it, from the shortest."""

        def up_to(length: int) -> int:
            return sum([sign * bisect_right(ordered, length) for sign, ordered in self._durations])

        return min(
            ordered[at]
            for _, ordered in self._durations
            if (at := bisect_left(ordered, rank + 1, key=up_to)) < len(ordered)
        )


class _Alike(NamedTuple):
    ops: dict[Group, int]
    tokens: int
    durations: Sequence[int]
    sessions: Sequence[int]


def sums_of(cells: Iterable[Cell]) -> Iterator[Sums]:
    """For all Ops, for each period, and for each value of each trait."""
    by_traits: dict[str, list[_Alike]] = defaultdict(list)
    groups: dict[Group, list[_Alike]] = defaultdict(list)
    for spelled, period, count, tokens, *lists in cells:
        known = by_traits[spelled]
        traits = known[0].ops if known else _traits(spelled)
        durations, sessions = (array("q", json.loads(f"[{each or ''}]")) for each in lists)
        known.append(_Alike(dict.fromkeys(traits, count), tokens, durations, sessions))
        if period:
            groups["period", period].append(known[-1])
    for joined in map(_joined, by_traits.values()):  # Each later sort is then a merge of few long runs.
        for group in (ALL, *joined.ops):
            groups[group].append(joined)
    whole = _joined(groups[ALL])
    for group, members in groups.items():
        ops, tokens, ordered, distinct = whole if members == groups[ALL] else _joined(members)
        yield group, ops, tokens, len(distinct), sum(ordered), array("q", ordered).tobytes()


def _traits(spelled: str) -> list[Group]:
    return [(trait, value or NONE) for trait, value in zip(TRAITS, json.loads(spelled), strict=True)]


def _joined(members: list[_Alike]) -> _Alike:
    ops: dict[Group, int] = {}
    for member in members:
        for group, count in member.ops.items():
            ops[group] = ops.get(group, 0) + count
    return _Alike(
        ops,
        sum(member.tokens for member in members),
        array("q", sorted(chain.from_iterable(member.durations for member in members))),
        array("q", set().union(*(member.sessions for member in members))),
    )
