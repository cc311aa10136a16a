"""Reads what only a host's transcript tells. The formats are internal, so odd rows are passed over."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import suppress

from gittrail.capture.folding.turns import Turn
from gittrail.capture.observing.observations import Usage
from gittrail.capture.observing.payload import Fields, Payload
from gittrail.capture.observing.prompts import typed_part
from gittrail.trail.record.details import Tokens

MAX_READ_BYTES = 32 * 2**20
_UNPLACED_BYTES = 2**18
_MOST_LAG_SECONDS = 0.5
_CUES = (
    b'"model"',
    b'"token_count"',
    b'"exit_code"',
    b'"error"',
    b'"assistant.message"',
    b'"modelId"',
    b"Error: ",
)


class Told:
    """What the transcripts say of a turn's unrecorded part."""

    def __init__(self, turn: Turn) -> None:
        self.model: str | None = None
        self.message: str | None = None
        self.failed = False
        self.statuses: dict[str, int] = {}
        self.read_to: dict[str, int] = {}
        self._usages: dict[object, Usage] = {None: turn.usage} if turn.usage else {}
        own = [
            file
            for seen in turn.observations
            if not seen.get("agent")
            for file in seen.get("transcripts", ())
        ]
        # The turn's own transcript comes last, since its model and its message are the ones that count.
        for file in sorted({*turn.transcripts, *own}, key=own.__contains__):
            self.failed = False
            for row in self._rows(file, turn.transcripts.get(file), turn.transcript_ends.get(file)):
                if (counted := self._take(row)) and file in self.read_to and not turn.usage:
                    self._usages[file, counted[0]] = counted[1]

    @property
    def tokens(self) -> Tokens | None:
        usages = self._usages.values()
        given, made = sum(usage["input"] for usage in usages), sum(usage["output"] for usage in usages)
        cached = sum(usage["cached"] for usage in usages)
        return (
            {"total": given + made, "input": given, "output": made, "cached": cached}
            if given + made
            else None
        )

    def _rows(self, file: str, start: int | None, end: int | None) -> Iterator[Fields]:
        """With no known start, the last rows still name the model, but nothing can be counted."""
        with suppress(OSError, ValueError):
            if os.path.isfile(file):
                end = min(end or 2**63, os.path.getsize(file))
                if start is not None and 0 <= end - start <= MAX_READ_BYTES:
                    self.read_to[file] = end
                else:
                    start = max(end - _UNPLACED_BYTES, 0)
                yield from _read_rows(file, start, end, _CUES)

    def _take(self, row: Fields) -> tuple[object, Usage] | None:
        """Returns a model call's tokens, with a key that tells the call from a repeat of its row."""
        body = row.table("message", "payload", "data")
        kind = body.text("type") if row.text("type") == "event_msg" else row.text("type")
        if kind in ("error", "session.error") or row.get("isApiErrorMessage") or body.table("error").values:
            self.failed = True
        elif kind == "assistant":  # Claude Code
            self._answered(body.label("model"), None)
            usage = body.table("usage")
            read = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
            return body.text("id") or object(), _usage(usage, read, ("output_tokens",), read[-1])
        elif kind == "token_count" and (info := body.table("info")).values:  # Codex
            total = info.table("total_token_usage").number("total_tokens")
            usage = info.table("last_token_usage")
            return total, _usage(usage, ("input_tokens",), ("output_tokens",), "cached_input_tokens")
        elif kind == "item_completed" and (status := body.table("item").number("exit_code")) is not None:
            self.statuses[body.table("item").text("id") or ""] = status
        elif kind == "gemini":
            self._answered(row.label("model"), None)
            usage = row.table("tokens")
            return row.text("id"), _usage(usage, ("input", "tool"), ("output", "thoughts"), "cached")
        elif kind == "assistant.message" and not row.get("agentId"):  # Copilot
            self._answered(body.label("model"), body.text("content"))
        elif kind == "message" and body.text("role") == "assistant":  # Droid
            self._answered(body.label("modelId"), _words(body))
        elif kind == "message" and body.text("visibility") == "user_only":
            self.failed |= "Error: " in _words(body)
        elif kind == "session.usage_record":
            usage = body.table("usage")
            return row.text("id"), _usage(usage, ("inputTokens",), ("outputTokens",), "cacheReadTokens")
        return None

    def _answered(self, model: str | None, message: str | None) -> None:
        self.failed = False
        self.model = model if model and not model.startswith("<") else self.model  # Such as `<synthetic>`.
        self.message = message or self.message


def await_last_rows(stop: Payload) -> None:
    """Copilot CLI writes them about 0.1 s after it stops. Until then an earlier message seems the last."""
    sent, deadline = stop.number("timestamp"), time.monotonic() + _MOST_LAG_SECONDS
    for file in filter(os.path.isfile, stop.transcripts if sent else ()):
        start = max(os.path.getsize(file) - _UNPLACED_BYTES, 0)
        while time.monotonic() < deadline and not any(
            row.table("data").text("hookType") == "agentStop"
            for row in _read_rows(file, start, os.path.getsize(file), (str(sent).encode(),))
        ):
            time.sleep(0.01)


def last_prompt_and_model(files: list[str]) -> tuple[str | None, str | None]:
    """In Droid's transcript, where what the host adds is either tagged or meant for one reader only."""
    prompt = model = None
    for file in filter(os.path.isfile, files):
        end = os.path.getsize(file)
        for row in _read_rows(file, max(end - MAX_READ_BYTES, 0), end, (b'"role"',)):
            if (body := row.table("message")).text("role") == "user" and not body.get("visibility"):
                prompt = typed_part(_words(body)) or prompt
            model = body.label("modelId") or model
    return prompt, model


def _read_rows(file: str, start: int, end: int, cues: tuple[bytes, ...]) -> Iterator[Fields]:
    with open(file, "rb") as stream:
        stream.seek(start)
        content = stream.read(end - start)
    for line in content.split(b"\n"):
        if any(cue in line for cue in cues):
            with suppress(ValueError, RecursionError):
                yield Fields(json.loads(line))


def _words(message: Fields) -> str:
    return "\n".join(filter(None, (Fields(part).text("text") for part in message.items("content"))))


def _usage(fields: Fields, read: tuple[str, ...], written: tuple[str, ...], cached: str) -> Usage:
    given, made = (sum(fields.number(key) or 0 for key in keys) for keys in (read, written))
    return {"input": given, "output": made, "cached": fields.number(cached) or 0}
