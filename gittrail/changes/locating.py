"""Where the lines that a record holds for a file are, in some version of that file."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from gittrail.changes.blocks import Match, Run, RunLine, found_in
from gittrail.changes.marks import split_marks
from gittrail.changes.prints import EDGE, HASH_DIGITS, WITHHELD, WORDLESS, Seeds, Stream, Text
from gittrail.changes.record import MAX_RECORDED_LINES, FileChange, parse_ranges

_PRINT = f"[0-9a-f]{{{HASH_DIGITS}}}[1-9a-f][0-9a-f]{{0,7}}|[{WORDLESS}{EDGE}]"
_NO_PRINT = re.compile(f"(?<!\\S)(?!(?:{_PRINT})(?!\\S))\\S+")
_EXACT_EDGE = "ffffffff"
_MOST_LINES = 2**20


class Recorded:
    """The lines of one changed file, ready to be looked for."""

    def __init__(self, change: FileChange) -> None:
        self.change = change

    def stream_of(self, text: Text) -> Stream:
        return text.exact if self.change.lines else text.stream

    @cached_property
    def prints(self) -> list[str]:
        return self._parsed(self.change.lines, self.change.words)

    @cached_property
    def neighbours(self) -> list[str]:
        return self._parsed(self.change.around, self.change.beside)

    def _parsed(self, exact: str, words: str) -> list[str]:
        if self.change.lines:
            return [EDGE if line == _EXACT_EDGE else line for line in split_marks(exact)[:MAX_RECORDED_LINES]]
        return _NO_PRINT.sub(WITHHELD, words).split()[:MAX_RECORDED_LINES]

    @cached_property
    def runs(self) -> list[Run]:
        prints, neighbours = iter(self.prints), iter(self.neighbours)
        runs = []
        for first, last in self.change.ranges():
            lines, wordless = [RunLine(next(neighbours, WITHHELD), 0, 0)], 0
            for number, line in enumerate(islice(prints, last - first + 1), first):
                if line != WORDLESS:
                    lines.append(RunLine(line, number, wordless))
                wordless = wordless + 1 if line == WORDLESS else 0
            runs.append(Run(first, [*lines, RunLine(next(neighbours, WITHHELD), 0, wordless)]))
        return runs

    @cached_property
    def stretches(self) -> set[tuple[str, ...]]:
        """Each three lines in a row. An untracked file's run has no neighbours, and mostly spans the file."""
        runs = (
            [line if number or line != WITHHELD else EDGE for line, number, _ in run.lines]
            for run in self.runs
        )
        return {stretch for prints in runs for stretch in zip(prints, prints[1:], prints[2:], strict=False)}

    def is_exactly(self, text: Text) -> bool:
        return self.change.leaves(text.blob) and not self.change.filtered

    def locate(self, text: Text, rewrapped: Seeds | None = None) -> dict[int, Match]:
        """The recorded lines in `text`, by number. Each is found once, where most lines around it agree."""
        length = len(text.lines)
        if self.is_exactly(text):
            found = {at: Match(at, length + 2, True, False) for at in _numbers(self.change.at, length)}
        else:
            found = found_in(self.runs, self.stream_of(text), text, rewrapped or {})
            if not found and {*self.prints} - {WORDLESS} == {WITHHELD}:
                found = {at: Match(at, 0, False, True) for at in _numbers(self.change.at, length)}
        if doubtful := set(_numbers(self.change.doubtful, _MOST_LINES)):
            found |= {
                at: each._replace(doubtful=True) for at, each in found.items() if each.recorded_at in doubtful
            }
        return found

    def locate_however_wrapped(self, text: Text) -> dict[int, Match]:
        return self.locate(text, text.stream.rewrapped_anywhere([*self.prints, *self.neighbours]))

    def stands_unmoved(self, text: Text) -> bool:
        """Whether the numbers that the record gives are those of this version."""
        if self.change.blob or self.change.digest:
            return self.change.leaves(text.blob)
        found = [self.stream_of(text).prints[at - 1] for at in _numbers(self.change.at, len(text.lines))]
        pairs = zip(self.prints, found, strict=False)
        return len(found) >= len(self.prints) and all(line in (WITHHELD, other) for line, other in pairs)


def _numbers(ranges: str, length: int) -> Iterator[int]:
    """The line numbers in `ranges`, up to `length`. Each comes once, even if a record's ranges overlap."""
    reached = 0
    for first, last in parse_ranges(ranges):
        yield from range(max(first, reached + 1), min(last, length) + 1)
        reached = max(reached, last)
