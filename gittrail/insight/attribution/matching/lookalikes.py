"""Lines that occur again and again, which git's diff can pair with those of another statement."""

import re
from bisect import bisect_right

from gittrail.changes.prints import WORDLESS, Text
from gittrail.git.log.blame import BlamedLine

_WORD = re.compile(rb"[\w\x80-\xff]")
_MOST_LINES_UP = 2000
_MOST_LINES_AWAY = 20


def anchors_of(text: Text, number: int) -> tuple[int, int] | None:
    """For a line such as `}`, the last line with words above it, and the one that opened its block."""
    line = text.lines[number - 1]
    if _WORD.search(line) or not line.strip():
        return None
    worded = (
        at
        for at in range(number - 1, max(number - _MOST_LINES_UP, 0), -1)
        if _WORD.search(text.lines[at - 1])
    )
    if not (above := next(worded, None)):
        return None
    openers = (
        at for group in ([above], worded) for at in group if _indent(text.lines[at - 1]) <= _indent(line)
    )
    return above, next(openers, above)


def is_mispaired(line: BlamedLine, text: Text, origin: Text) -> bool:
    """Whether the line of `origin` that git traces this to stands, by its context, elsewhere in `text`."""
    stream, number = text.stream, line.number
    if (
        not _WORD.search(line.text)
        or number > len(text.lines)
        or len(stream.seeds[stream.prints[number - 1]]) == 1
    ):
        return False
    places = {_place(text, origin, line.origin_number, step) for step in (-1, 1)} - {None}
    return bool(places) and number not in places


def _place(text: Text, origin: Text, number: int, step: int) -> int | None:
    """Where `text` has that line of `origin`, by the nearest line above or below that it has only once."""
    stream, passed = text.stream, []
    for at in range(number, number + step * _MOST_LINES_AWAY, step):
        if not 0 < at <= len(origin.lines):
            break
        passed.append(origin.print_of(at))
        if len(found := stream.seeds.get(passed[-1], [])) == 1 and passed[-1] != WORDLESS:
            place = bisect_right(stream.starts, found[0]) - (at - number)
            first = min(place, place + at - number)
            there = stream.prints[first - 1 : first - 1 + len(passed)] if first > 0 else []
            return place if there[::step] == passed else None
    return None


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip())
