"""Which old lines each line of a file came from, however a formatter has wrapped, joined or indented them."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from gittrail.changes.marks import EXACT_DIGITS, PRIME, split_marks

_NEW = range(0)
_BLANK = "0" * EXACT_DIGITS
_WORDLESS = ("", f"{_BLANK}0")
_USUAL_LINE_LENGTH = 200
_MOST_LINES_JOINED = 100
_Pair = tuple[range, range]


class Alignment(NamedTuple):
    sources: list[range]
    """For each new line, the positions of the old lines that it came from. Empty if it is newly written."""
    changed: list[int]
    """The positions that a diff shows as added: the newly written and the reformatted."""
    removed: int

    @property
    def added(self) -> int:
        return len(self.changed)


def align(old_marks: str | None, new_marks: str | None) -> Alignment:
    old, new = split_marks(old_marks), split_marks(new_marks)
    if any(side and len(side[0]) == EXACT_DIGITS for side in (old, new)):
        old, new = ([mark[:EXACT_DIGITS] for mark in side] for side in (old, new))
    kept, rest = _trimmed(old, new, range(len(old)), range(len(new)))
    sources = [_NEW] * len(new)
    for was, now in (*kept, *_by_words(old, new, *rest)):
        sources[now.start : now.stop] = [was] * len(now)
    changed = [at for at, was in enumerate(sources) if len(was) != 1 or old[was[0]] != new[at]]
    for at in changed:
        # A formatter that wraps a line also makes the line that closes its bracket.
        is_closer = not sources[at] and new[at][EXACT_DIGITS:] in _WORDLESS and not new[at].startswith(_BLANK)
        if is_closer and at and sources[at - 1] and new[at - 1] != old[sources[at - 1][-1]]:
            sources[at] = sources[at - 1]
    return Alignment(sources, changed, len(old) - len(new) + len(changed))


def has_words(mark: str) -> bool:
    return bool(mark[EXACT_DIGITS:].strip("0"))


def worded_runs(marks: list[str], positions: set[int]) -> set[int]:
    """Where a formatter was at work, a new run of mere blanks and brackets is its doing."""
    runs = (list(run) for is_new, run in groupby(range(len(marks)), positions.__contains__) if is_new)
    return {at for run in runs if any(has_words(marks[at]) for at in run) for at in run}


def counterparts(old_marks: str, new_marks: str) -> list[range]:
    """For each new line, the old lines that it stands in place of.

    That is its source in `align`, if it has one. A rewritten line gets the old line at its position where
    both sides of the gap are equally long, and otherwise all old lines of the gap.
    """
    sources = align(old_marks, new_marks).sources
    pairs = [(was, range(at, at + 1)) for at, was in enumerate(sources) if was]
    for was, now in _gaps(pairs, range(len(split_marks(old_marks))), range(len(sources))):
        one_for_one = [range(at, at + 1) for at in was]
        sources[now.start : now.stop] = one_for_one if len(was) == len(now) else [was] * len(now)
    return sources


def _by_words(old: list[str], new: list[str], was: range, now: range) -> Iterator[_Pair]:
    """Lines with words are matched first, since a blank or a brace could pair with any other."""
    olds, news = (
        [at for at in span if side[at][EXACT_DIGITS:] not in _WORDLESS]
        for side, span in ((old, was), (new, now))
    )
    words = [old[at][EXACT_DIGITS:] for at in olds], [new[at][EXACT_DIGITS:] for at in news]
    pairs = [
        (range(olds[one[0]], olds[one[-1]] + 1), range(news[other[0]], news[other[-1]] + 1))
        for one, other in _matched(*words, range(len(olds)), range(len(news)), rewrapping=True)
    ]
    yield from pairs
    for gap in _gaps(pairs, was, now):
        yield from _matched(old, new, *gap, rewrapping=False)


def _matched(old: list[str], new: list[str], was: range, now: range, *, rewrapping: bool) -> list[_Pair]:
    """A patience diff: lines that each side has once are anchors, and the rest is matched between them."""
    pairs: list[_Pair] = []
    pending = [(was, now)]
    while pending:
        kept, (was, now) = _trimmed(old, new, *pending.pop())
        pairs += kept
        if not (was and now):
            continue
        anchors = _in_order(_equal_lines(old, new, was, now, unique=True)) or _in_order(
            _equal_runs(old, new, was, now) if rewrapping else _equal_lines(old, new, was, now, unique=False)
        )
        pairs += anchors
        pending += _gaps(anchors, was, now) if anchors else ()
    return sorted(pairs, key=lambda pair: pair[1].start)


def _trimmed(old: list[str], new: list[str], was: range, now: range) -> tuple[list[_Pair], _Pair]:
    """The lines that both sides start or end with, and what lies between."""
    kept = []
    for end, rest in ((0, slice(1, None)), (-1, slice(-1))):
        while was and now and old[one := was[end]] == new[other := now[end]]:
            kept.append((range(one, one + 1), range(other, other + 1)))
            was, now = was[rest], now[rest]
    return kept, (was, now)


def _gaps(pairs: list[_Pair], was: range, now: range) -> Iterator[_Pair]:
    """The stretches between the matched pairs in which both sides still have lines."""
    framed = [(range(was.start), range(now.start)), *pairs, (range(was.stop, 0), range(now.stop, 0))]
    for before, after in pairwise(framed):
        if before[0].stop < after[0].start and before[1].stop < after[1].start:
            yield range(before[0].stop, after[0].start), range(before[1].stop, after[1].start)


def _equal_lines(old: list[str], new: list[str], was: range, now: range, *, unique: bool) -> Iterator[_Pair]:
    """Pairs of equal lines. With `unique`, only those that occur once on each side."""
    places = defaultdict(list)
    for at in reversed(was):
        places[old[at]].append(at)
    counts = Counter(new[now.start : now.stop])
    for at in now:
        if (found := places.get(new[at])) and not (unique and len(found) + counts[new[at]] > 2):
            yield range(one := found.pop(), one + 1), range(at, at + 1)


def _equal_runs(old: list[str], new: list[str], was: range, now: range) -> Iterator[_Pair]:
    """Runs of lines that hold the same words, divided in any way."""
    olds, news = ({at: _words_of(side[at]) for at in span} for side, span in ((old, was), (new, now)))
    longest = max(_USUAL_LINE_LENGTH, *(line[2] for side in (olds, news) for line in side.values()))
    places = defaultdict(list)
    for start in reversed(was):
        for key, stop in _runs(olds, range(start, was.stop), longest):
            places[key].append(range(start, stop))
    reached = now.start
    for start in now:
        runs = _runs(news, range(start, now.stop), longest) if start >= reached else ()
        if found := next((run for run in runs if places.get(run[0])), None):
            key, reached = found
            yield places[key].pop(), range(start, reached)


def _words_of(mark: str) -> tuple[int, int, int]:
    """The words' remainder, the factor that shifts another remainder past them, and their length."""
    length = int(mark[8:], 16)
    return int(mark[:8], 16), pow(256, length, PRIME), length


def _runs(
    lines: dict[int, tuple[int, int, int]], span: range, longest: int
) -> Iterator[tuple[tuple[int, int], int]]:
    """The remainder and the length of each run that starts the span, with the run's end."""
    remainder = total = 0
    for at in span[:_MOST_LINES_JOINED]:
        own, shift, length = lines[at]
        remainder, total = (remainder * shift + own) % PRIME, total + length
        if total > longest:
            return
        yield (remainder, total), at + 1


def _in_order(candidates: Iterator[_Pair]) -> list[_Pair]:
    """The largest selection of the pairs that is in order on both sides."""
    pairs = list(candidates)
    kept: list[_Pair] = []
    for place in longest_rising([was.start for was, _ in pairs]):
        if not kept or kept[-1][0].stop <= pairs[place][0].start:
            kept.append(pairs[place])
    return kept


def longest_rising(values: Sequence[int]) -> list[int]:
    """The positions of a longest strictly rising subsequence."""
    ends: list[int] = []
    previous = []
    for position, value in enumerate(values):
        length = bisect_left(ends, value, key=values.__getitem__)
        previous.append(ends[length - 1] if length else -1)
        ends[length : length + 1] = [position]
    chain = ends[-1:]
    while chain and previous[chain[-1]] >= 0:
        chain.append(previous[chain[-1]])
    return chain[::-1]
