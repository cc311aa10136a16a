"""Replaces one known text with the mask, wherever gittrail stored it. Hashes, ids and times never change."""

import codecs
import json
import re
from typing import TypeVar

from gittrail.base.jsonl import parse_line
from gittrail.base.layout import ID, SPECS_DIR, is_within
from gittrail.privacy.masking import MASK
from gittrail.privacy.policy import map_texts

T = TypeVar("T")

# What a person or an agent wrote is free text, though it be a bare number or one plain word.
_FREE_TEXT = {
    *("request_text", "text", "prompt", "goal", "summary", "reason", "why", "what", "note", "justification"),
    *("detail", "failures", "message", "error", "problem", "conflicts", "surface", "term", "definition"),
    *("line", "program", "subcommand", "flags", "names", "ref", "evidence_ref", "spec", "branch", "session"),
    *("path", "paths", "from", "dirty", "dirty_before", "unlisted"),
    *("actor", "who", "name", "email", "reviewers"),
    *("profile", "profile_id", "requested_profile", "action", "model", "model_id", "mission_id", "wp_id"),
}
# Under any other key, so is whatever does not look like our own data: hashes, times, ranges, ids, choices.
_DATA = re.compile(rf"[\W\da-fTZ]*+|{ID}|[a-z_-]*+|[a-z_]+\d+")
_IDS = rf"(?<![^\W_])(?:{ID}|[0-9a-f]{{64}}|[0-9a-f]{{40}})(?![^\W_])"


class Scrubber:
    """The same text and bytes always give the same result, so any clone can reproduce a corrected file."""

    def __init__(self, text: str) -> None:
        lines = text.replace("\r\n", "\n").split("\n")
        self._plain = re.compile(r"\r?\n".join(map(re.escape, lines)))
        spellings = (
            r"(?:\\r)?\\n".join(re.escape(json.dumps(line, ensure_ascii=plain)[1:-1]) for line in lines)
            for plain in (True, False)
        )
        self._escaped = re.compile("|".join(spellings))
        # No JSON writer escapes these characters, so a file without them needs no parsing.
        self._cue = max(re.findall("[A-Za-z0-9 ]*", text), key=len).encode()

    def text(self, text: str) -> str:
        return _replaced(self._plain, text)

    def value(self, data: T) -> T:
        """JSON data. Keys that are paths or other users' text are scrubbed too."""
        return map_texts(
            data,
            lambda text, key: self.text(text) if key in _FREE_TEXT or not _DATA.fullmatch(text) else text,
        )

    def file(self, name: str, content: bytes) -> bytes:
        """A line or a file that does not hold the text keeps its bytes."""
        if self._cue not in content:
            return content
        if is_within(name, SPECS_DIR):  # A promoted file is all free text, whatever its format.
            return _raw(self._plain, _raw(self._escaped, content))
        if name.endswith(".jsonl"):
            return b"".join(self._json(line, None) for line in content.splitlines(keepends=True))
        if name.endswith((".json", ".marks")):
            return self._json(content, 2 if b"\n " in content else None)
        return _raw(self._plain, content)

    def _json(self, content: bytes, indent: int | None) -> bytes:
        body = content.removeprefix(codecs.BOM_UTF8).strip()
        parsed = parse_line(body)
        if parsed is None:  # A torn line can hold the text too.
            return _raw(self._plain, _raw(self._escaped, content))
        scrubbed = self.value(parsed)
        if scrubbed == parsed:
            return content
        # The gate knows a masking by all other bytes staying, so another writer's spelling is kept.
        in_place = _raw(self._escaped, body)
        rewritten = json.dumps(scrubbed, indent=indent).encode()
        return content.replace(body, in_place if parse_line(in_place) == scrubbed else rewritten)


def _raw(pattern: re.Pattern[str], content: bytes) -> bytes:
    return _replaced(pattern, content.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def _replaced(pattern: re.Pattern[str], text: str) -> str:
    """A short text can be part of an id by chance, as of the Op's in the path of its evidence."""

    def mask_outside_ids(match: re.Match[str]) -> str:
        start = max(0, match.start() - 65)
        ids = re.finditer(_IDS, text[start : match.start() + 66])
        inside = (
            each for each in ids if each.start() <= match.start() - start < match.end() - start <= each.end()
        )
        return match[0] if any(each[0] != match[0] for each in inside) else MASK

    return pattern.sub(mask_outside_ids, text)
