"""Fingerprints of lines, and one version of a file as the stream in which they are looked for."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Iterable
from functools import cached_property, lru_cache
from itertools import accumulate, chain, repeat

from gittrail.base.digests import blake2b
from gittrail.changes.marks import exact_hash, layout_of, mark_of, text_lines

WITHHELD = "?"
"""Stands for a line that may hold a secret."""
WORDLESS = "-"
"""Stands for a blank line, or one of only brackets and commas."""
EDGE = "^"
"""Stands for the line above a file's first, and the line below its last."""
HASH_DIGITS = 4
_WORD = re.compile(rb"[\w\x80-\xff]+|\S")
_SUBSTANTIAL = re.compile(rb"(?:[^\w\x80-\xff]*[\w\x80-\xff]){4}")
_MOST_WORDS_REWRAPPED = 120
ANY_LENGTH = range(_MOST_WORDS_REWRAPPED + 1)

Seeds = dict[str, list[int]]
"""For a fingerprint, the offsets in a stream at which it occurs."""


def is_trivial(line: bytes) -> bool:
    """Fewer than four letters or digits: a blank, a brace, `end`."""
    return not _SUBSTANTIAL.match(line)


def _print_of(words: list[bytes]) -> str:
    """Only 16 bits of a one-way hash, so that it cannot confirm a guess at a line that git never received."""
    return f"{blake2b(b''.join(words), digest_size=HASH_DIGITS // 2).hexdigest()}{len(words):x}"


@lru_cache(maxsize=2**16)  # Versions of a file share most of their lines.
def _read_line(line: bytes, spaces: bytes) -> tuple[list[bytes], str]:
    words = _WORD.findall(line.removeprefix(b"\xef\xbb\xbf").translate(spaces))
    return words, _print_of(words) if words else WORDLESS


_mark_of = lru_cache(maxsize=2**16)(mark_of)


class Stream:
    """A file's words, in which an operator is a word too. Lines count from 0."""

    def __init__(self, lines: list[tuple[list[bytes], str]]) -> None:
        self.prints = [line[1] for line in lines]
        self._lines = lines
        self.starts = [0, *accumulate([len(line[0]) for line in lines])]

    @cached_property
    def _words(self) -> list[bytes]:
        return list(chain.from_iterable([line[0] for line in self._lines]))

    @cached_property
    def line_at(self) -> dict[int, str]:
        """The fingerprint of the line that starts at an offset. The stream's end counts as a start."""
        return dict(zip(self.starts, [*self.prints, WORDLESS], strict=True))

    @cached_property
    def seeds(self) -> Seeds:
        seeds = defaultdict(list)
        for line, start in zip(self.prints, self.starts, strict=False):
            seeds[line].append(start)
        return seeds

    def length(self, fingerprint: str) -> int:
        return int(fingerprint[HASH_DIGITS:], 16)

    def has(self, fingerprint: str, start: int, length: int) -> bool:
        if self.line_at.get(start) == fingerprint:
            return True
        is_inside = 0 <= start <= self.starts[-1] - length
        return is_inside and _print_of(self._words[start : start + length]) == fingerprint

    def rewrapped(self, positions: Iterable[int], lengths: Container[int] = ANY_LENGTH) -> Seeds:
        """Seeds for lines that a formatter has wrapped or joined.

        It hashes each stretch of words that starts at one of these lines, and ends inside it or where a later
        line ends. Only stretches whose number of words is in `lengths` are tried.
        """
        seeds = defaultdict(list)
        for position in positions:
            start, end = self.starts[position : position + 2]
            wrapped = self.starts[position + 2 : position + _MOST_WORDS_REWRAPPED] if start < end else ()
            limit = start + _MOST_WORDS_REWRAPPED
            for stop in {*range(start + 1, min(end, limit)), *(stop for stop in wrapped if stop <= limit)}:
                if stop - start in lengths:
                    seeds[_print_of(self._words[start:stop])].append(start)
        return seeds

    def rewrapped_anywhere(self, wanted: Iterable[str]) -> Seeds:
        """As `rewrapped` from every line, for only these fingerprints."""
        seeds, sought = defaultdict(list), set(wanted)
        for start, found in zip(self.starts, self._stretches, strict=False):
            for fingerprint in sought.intersection(found):
                seeds[fingerprint].append(start)
        return seeds

    @cached_property
    def _stretches(self) -> list[tuple[str, ...]]:
        lines = [b" ".join(words) for words, _ in self._lines]
        ends = (bisect_right(self.starts, start + _MOST_WORDS_REWRAPPED) - 1 for start in self.starts[:-1])
        return [
            _stretches_from(b"\n".join([lines[at], *lines[at + 1 : min(end, at + _MOST_WORDS_REWRAPPED)]]))
            for at, end in enumerate(ends)
        ]


@lru_cache(maxsize=2**14)  # Versions of a file share most of their passages.
def _stretches_from(passage: bytes) -> tuple[str, ...]:
    return tuple(Stream([(line.split(), "") for line in passage.split(b"\n")]).rewrapped([0]))


class ExactStream(Stream):
    """For format 1, to which a line is one word: the CRC-32 of its bytes."""

    def length(self, fingerprint: str) -> int:
        return 1

    def has(self, fingerprint: str, start: int, length: int) -> bool:
        return self.line_at.get(start) == fingerprint


class Text:
    """One version of a file."""

    def __init__(self, path: str, blob: str, content: bytes) -> None:
        self.path, self.blob, self.content = path, blob, content
        self.lines = text_lines(content)

    def has_lines_of(self, content: bytes) -> bool:
        return self.content.replace(b"\r\n", b"\n") == content.replace(b"\r\n", b"\n")

    def prints_beyond(self, other: "Text") -> set[str]:
        """Those of the lines with words that this version has more of than the other."""
        return {*(Counter(self.stream.prints) - Counter(other.stream.prints))} - {WORDLESS}

    def print_of(self, number: int) -> str:
        return _read_line(self.lines[number - 1], self._spaces)[1]

    @cached_property
    def _spaces(self) -> bytes:
        layout = layout_of(self.path)
        return bytes.maketrans(layout, b" " * len(layout))

    @cached_property
    def stream(self) -> Stream:
        return Stream(list(map(_read_line, self.lines, repeat(self._spaces))))

    @cached_property
    def exact(self) -> Stream:
        return ExactStream([([line], f"{exact_hash(line):08x}") for line in self.lines])

    @cached_property
    def marks(self) -> str:
        return "".join(map(_mark_of, self.lines, repeat(layout_of(self.path))))
