"""Adds and removes values in JSON with comments, leaving every other character as it is."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

Location = Sequence[str | int]
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|(//[^\r\n]*|/\*.*?(?:\*/|\Z))', re.DOTALL)
_SEPARATORS = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


class _Container(NamedTuple):
    opening: int
    items: list[_Item]
    closing: int


def parse(text: str) -> object:
    return json.loads(_without_comments(text))


def add(text: str, parent: Location, key: str | None, value: object) -> str:
    """Appends to the object at `parent`, or with no key, to the array there."""
    plain = _without_comments(text)
    opening, items, closing = _container(plain, parent)
    newline = "\r\n" if "\r\n" in text else "\n"
    unit = indented[1] if (indented := re.search(r'\n([ \t]+)"', plain)) else "  "
    outer, inner = newline + unit * len(parent), newline + unit * (len(parent) + 1)
    label = "" if key is None else f"{json.dumps(key)}: "
    item = inner + label + json.dumps(value, indent=unit).replace("\n", inner)
    after_comments = len(text[:closing].rstrip())
    if items:
        comma = items[-1].end
        return f"{text[:comma]},{text[comma:after_comments]}{item}{text[after_comments:]}"
    rest = outer + text[closing:] if after_comments == opening + 1 else text[after_comments:]
    return text[:after_comments] + item + rest


def remove(text: str, location: Location) -> str:
    """Undoes `add`."""
    plain = _without_comments(text)
    opening, items, closing = _container(plain, location[:-1])
    item = _find(items, location[-1])
    start = len(text[: item.start].rstrip())
    if plain[start - 1] == " ":  # A comment ends there, and may need its line break.
        start = start if re.match(r",?[ \t]*\r?\n", text[item.end :]) else item.start
    if item != items[-1]:
        comma = plain.index(",", item.end)
        return text[:start] + text[item.end : comma] + text[comma + 1 :]
    if len(items) > 1:
        comma = plain.rindex(",", 0, item.start)
        return text[:comma] + text[comma + 1 : start] + text[item.end :]
    emptied = start == opening + 1 and not text[item.end : closing].strip()
    return text[:start] + text[closing if emptied else item.end :]


def _without_comments(text: str) -> str:
    """Of the same length and with the same lines, so that positions carry over."""
    blanked = _STRING_OR_COMMENT.sub(lambda found: re.sub(".", " ", found[1]) if found[1] else found[0], text)
    return f" {blanked[1:]}" if blanked.startswith("\ufeff") else blanked


def _container(plain: str, location: Location) -> _Container:
    container = _scan(plain, _skip(plain, 0))
    for step in location:
        container = _scan(plain, _find(container.items, step).value_start)
    return container


def _find(items: list[_Item], key: str | int) -> _Item:
    """Of duplicate keys the last one counts, as it does for the hosts."""
    return next(item for item in reversed(items) if item.key == key)


def _scan(plain: str, opening: int) -> _Container:
    items: list[_Item] = []
    start = _skip(plain, opening + 1)
    while plain[start] not in "]}":
        key, end = _DECODER.raw_decode(plain, start) if plain[opening] == "{" else (len(items), start)
        value_start = _skip(plain, end)
        items.append(_Item(key, start, value_start, _DECODER.raw_decode(plain, value_start)[1]))
        start = _skip(plain, items[-1].end)
    return _Container(opening, items, start)


def _skip(plain: str, position: int) -> int:
    found = _SEPARATORS.match(plain, position)
    return found.end() if found else position
