"""Finds recorded runs of lines in a file's stream of words, longest stretch first."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from gittrail.changes.prints import EDGE, WITHHELD, Seeds, Stream, Text, is_trivial

CONVINCING_LINES = 3
_MOST_SEEDS = 64
"""A line that occurs more often than this can extend a match but not start one."""
_SETTLING_LENGTH = 8
"""A line in so long a stretch is not looked for anywhere else."""


class Match(NamedTuple):
    recorded_at: int
    """The line's number when the Op closed."""
    length: int
    """How many consecutive lines agree, neighbours included."""
    convincing: bool
    """Too long to be chance."""
    doubtful: bool
    stray: bool = False
    """What stood above and below it is gone."""


class RunLine(NamedTuple):
    fingerprint: str
    number: int
    """0 for a neighbour."""
    wordless_above: int
    """How many of the run's wordless lines stand between this one and the last."""


class Run(NamedTuple):
    first: int
    lines: list[RunLine]
    """Those that have words, between their two neighbours."""


class _Block(NamedTuple):
    """Consecutive lines of a run that the text has."""

    run: Run
    start: int
    offsets: list[int]
    """Where each starts in the stream, and where the last ends."""

    @property
    def lines(self) -> list[RunLine]:
        return self.run.lines[self.start : self.start + len(self.offsets) - 1]


def found_in(runs: list[Run], stream: Stream, text: Text, rewrapped: Seeds) -> dict[int, Match]:
    """The lines of `text` that the runs match, by line number.

    Longer stretches are placed first, and of equal ones the nearest to where the Op left it. No line of the
    text and no recorded line is used twice.
    """

    def rank(block: _Block) -> tuple[int, int]:
        distance = bisect_left(stream.starts, block.offsets[0]) - block.run.first - block.start
        return -len(block.offsets), abs(distance)

    found: dict[int, Match] = {}
    placed = {0}
    for block in sorted((block for run in runs for block in _blocks(run, stream, rewrapped)), key=rank):
        if len(block.run.lines) == 2 or not placed.issuperset(line.number for line in block.lines):
            matches = _matches(block, stream, text)
            free = {at: match for at, match in matches if at not in found and match.recorded_at not in placed}
            found |= free
            placed.update(match.recorded_at for match in free.values())
    return found


def _blocks(run: Run, stream: Stream, rewrapped: Seeds) -> Iterator[_Block]:
    """Grows a match in both directions from each place where a line of the run occurs."""
    lines, settled = run.lines, 0
    seen: set[tuple[int, int]] = set()
    for seed, (fingerprint, number, _) in enumerate(lines):
        if seed < settled:
            continue
        starts = stream.seeds.get(fingerprint, [])
        if len(starts) > _MOST_SEEDS:
            starts = (
                [stream.starts[number - 1]] if stream.prints[number - 1 : number] == [fingerprint] else []
            )
        for start in (*starts, *rewrapped.get(fingerprint, ())[:_MOST_SEEDS]):
            if (seed, start) in seen:
                continue
            before = _walk(lines, range(seed - 1, -1, -1), stream, start)
            offsets = [*reversed(before), start, *_walk(lines, range(seed, len(lines)), stream, start)]
            seen.update(enumerate(offsets[:-1], first := seed - len(before)))
            if len(offsets) > _SETTLING_LENGTH:
                settled = max(settled, first + len(offsets) - 1)
            # A line that only starts or ends as a recorded one was edited, unless its neighbours joined it.
            ends = [
                at
                for at, offset in enumerate(offsets)
                if offset in stream.line_at or len(offsets) > len(lines)
            ]
            yield _Block(run, first + ends[0], offsets[ends[0] : ends[-1] + 1])


def _walk(lines: list[RunLine], places: range, stream: Stream, offset: int) -> list[int]:
    """The offset past each line, for as long as they agree with the stream."""
    starts, is_forward, offsets = stream.starts, places.step > 0, list[int]()
    end = starts[-1] if is_forward else 0
    for place in places:
        fingerprint, number, _ = lines[place]
        if offset == end or fingerprint == EDGE:
            return [*offsets, offset] if offset == end and fingerprint == EDGE else offsets
        if fingerprint == WITHHELD:
            if not number:
                break
            offset = starts[bisect_right(starts, offset) if is_forward else bisect_left(starts, offset) - 1]
        else:
            length = stream.length(fingerprint)
            offset += length * places.step
            if not stream.has(fingerprint, offset - length * is_forward, length):
                break
        offsets.append(offset)
    return offsets


def _matches(block: _Block, stream: Stream, text: Text) -> Iterator[tuple[int, Match]]:
    """Each line of the text that the block covers, with the blank lines and brackets that go with it."""
    (run, _, offsets), lines, starts = block, block.lines, stream.starts
    # The numbers of the first and the last line that hold each recorded line's words.
    spans = [(bisect_right(starts, first), bisect_left(starts, stop)) for first, stop in pairwise(offsets)]
    telling = {
        line.fingerprint
        for line, (top, bottom) in zip(lines, spans, strict=True)
        if line.fingerprint != WITHHELD and not is_trivial(b"".join(text.lines[top - 1 : bottom]))
    }
    unknown_neighbours = (run.lines[0].fingerprint, run.lines[-1].fingerprint).count(WITHHELD)
    is_all = len(lines) == len(run.lines) - unknown_neighbours
    is_whole = len(lines) == len(run.lines) or (is_all and offsets[-1] - offsets[0] == starts[-1])
    convincing = is_whole or len(telling) >= CONVINCING_LINES
    if not (telling or is_all):
        return
    length = sum(line.fingerprint != WITHHELD for line in lines)
    is_stray = not convincing and _is_stray(block, stream)
    if len(run.lines) == 2 and is_whole:  # The Op wrote only wordless lines, between these two neighbours.
        between = range(bisect_left(starts, offsets[1]) + 1, bisect_right(starts, offsets[1]))
        yield from ((at, Match(run.first, length, True, False)) for at in between[: lines[1].wordless_above])
    for place, (line, (top, bottom)) in enumerate(zip(lines, spans, strict=True)):
        if not line.number:
            continue
        first, last = _with_wordless_lines(block, place, (top, bottom), stream, text)
        match = Match(line.number, length, convincing, False, is_stray)
        for at in range(first, last + 1):
            is_withheld = line.fingerprint == WITHHELD and top <= at <= bottom
            yield at, match._replace(doubtful=True) if is_withheld else match


def _with_wordless_lines(
    block: _Block, place: int, span: tuple[int, int], stream: Stream, text: Text
) -> tuple[int, int]:
    """Widens the span of one recorded line by the blank lines and brackets that were written with it."""
    (run, start, offsets), lines, (top, bottom) = block, block.lines, span
    room_above = top - 1 - bisect_left(stream.starts, offsets[place])
    room_below = bisect_right(stream.starts, offsets[place + 1]) - 1 - bottom
    above = min(lines[place].wordless_above, room_above)
    # A formatter adds blank lines, and a line that closes each bracket that it has opened out.
    is_followed = place + 1 < len(lines) and lines[place + 1].number
    below = room_below if is_followed else run.lines[start + place + 1].wordless_above
    while below < room_below and top < bottom and text.lines[bottom + below].strip():
        below += 1
    return top - max(above, 0), bottom + max(min(below, room_below), 0)


def _is_stray(block: _Block, stream: Stream) -> bool:
    """Whether the recorded lines just above and below the block are nowhere in the text."""
    lines, start = block.run.lines, block.start
    around = [
        lines[at].fingerprint for at in (start - 1, start + len(block.offsets) - 1) if 0 <= at < len(lines)
    ]
    return len(around) == 2 and not any(line in stream.seeds or line in (EDGE, WITHHELD) for line in around)
