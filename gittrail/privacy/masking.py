"""Finds what is private in a text, and covers it. All other text stays as written."""

import os
import re
from collections.abc import Callable, Iterable

from gittrail.privacy.finders.looks import Span, random_tokens
from gittrail.privacy.finders.names import named_values
from gittrail.privacy.finders.syntax import marked_by_syntax

MASK = "[masked]"
_MOST_PASSES = 8
_LOOKED_AT_AGAIN = 2**16
"""Up to this length, masking the result again changes nothing."""
_ESCAPE = r"(%(?:25){0,2}(?:0[9ADad]|[2-7][0-9A-Fa-f]))"
"""Of ASCII, also where a URL lies within another."""
_USER = r"\w(?:[\w.-]{0,60}\w)?"
_ANYONES_HOME = (
    rf"(?:(?:/var|/usr|/export)?/home/|/Users/|\\\\wsl[$.\w]{{1,10}}\\[\w.-]{{1,40}}\\home\\){_USER}"
    # Windows, also as Git Bash, Cygwin and WSL spell it. A name there may be of two words.
    rf"|(?:(?:/mnt|/cygdrive)?/[a-z]|[A-Za-z]:)[\\/]{{1,2}}[Uu]sers[\\/]{{1,2}}{_USER}"
    r"(?: [A-Z]\w{1,30}(?=[\\/]))?"
)

Finder = Callable[[str], Iterable[Span]]


def mask(text: str, own: Finder, *, by_look: bool) -> str:
    # A mask gives its neighbours new boundaries, so a second look now and then finds more.
    for _ in range(_MOST_PASSES if len(text) <= _LOOKED_AT_AGAIN else 1):
        masked = text
        if spans := _secrets(text, own, by_look):
            # Earlier masks count as spans, so none is ever split.
            masked = _cover(text, spans + [each.span() for each in re.finditer(r"\[masked]", text)], MASK)
        masked = _cover(masked, _home_folders(masked), "~")
        if masked == text:
            break
        text = masked
    return text


def private_spans(text: str, own: Finder) -> list[Span]:
    """What `mask` would cover, in order."""
    return _merged(_secrets(text, own, by_look=True) + _home_folders(text))


def _secrets(text: str, own: Finder, by_look: bool) -> list[Span]:
    """In the text as it stands, and as it reads once a URL's escapes, such as `%3D`, are undone."""
    spans = _plain_secrets(text, own, by_look)
    if "%" not in text or len(pieces := re.split(_ESCAPE, text)) == 1:
        return spans
    from bisect import bisect_left
    from itertools import accumulate

    plain, escapes = pieces[::2], pieces[1::2]
    pieces[1::2] = [chr(int(escape[-2:], 16)) for escape in escapes]
    places = [length + number for number, length in enumerate(accumulate(map(len, plain)))]
    shifts = [0, *accumulate(len(escape) - 1 for escape in escapes)]
    for span in _plain_secrets("".join(pieces), own, by_look):
        start, end = (place + shifts[bisect_left(places, place)] for place in span)
        spans.append((start, end))
    return spans


def _plain_secrets(text: str, own: Finder, by_look: bool) -> list[Span]:
    lowered = text.replace("\u0130", "i").lower()  # The one letter whose lower case is longer.
    return [
        *own(text),
        *random_tokens(text, by_look=by_look),
        *named_values(text, lowered),
        *marked_by_syntax(text, lowered, by_look=by_look),
    ]


def _home_folders(text: str) -> list[Span]:
    own = os.path.expanduser("~").rstrip("/~") or "/home/"
    if not any(map(text.__contains__, (own, "/home/", "\\home\\", "sers/", "sers\\"))):
        return []
    return [
        each.span()
        for each in re.finditer(rf"(?<![\w.~<)}}-])(?:{re.escape(own)}|{_ANYONES_HOME})(?![\w-])", text)
    ]


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _cover(text: str, spans: list[Span], cover: str) -> str:
    pieces = []
    covered = 0
    for start, end in _merged(spans):
        pieces += [text[covered:start], cover]
        covered = end
    return "".join(pieces) + text[covered:]
