"""What may be stored of a text. Host hooks load this, so whatever ordinary text does not need loads late."""

from __future__ import annotations

from gittrail.errors import GittrailError
from gittrail.privacy.finders.looks import Span
from gittrail.privacy.finders.syntax import addresses_in_name
from gittrail.privacy.masking import MASK, mask, private_spans

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import TypeVar

    T = TypeVar("T")

REQUEST_CHOICES = ("none", "first-line", "excerpt", "full")
COMMAND_CHOICES = ("none", "names", "full")
"""Both from the strictest to the most open."""
PROMPT_HEAD, PROMPT_TAIL = 1400, 600
SUMMARY_LENGTH = COMMAND_LENGTH = 500
_MARGIN = 4000
"""How far masking looks past a cut, so that the cut never leaves half a secret."""


class Privacy:
    """The `[privacy]` settings at work. `Privacy(**vars(privacy))` survives a trip through JSON.

    While `problem` is set, no text is stored. It is set from the start by mistyped settings, and later by a
    pattern that runs out of time, so look at it after the last call, and tell the user.
    """

    def __init__(
        self,
        masks: bool = True,
        request: str = "excerpt",
        commands: str = "names",
        patterns: Sequence[str] = (),
        problem: str | None = None,
    ) -> None:
        self.masks = masks
        self.request = request
        self.commands = commands
        self.patterns = patterns
        self.problem = problem

    def stricter(self, other: Privacy) -> Privacy:
        return Privacy(
            self.masks or other.masks,
            min(self.request, other.request, key=REQUEST_CHOICES.index),
            min(self.commands, other.commands, key=COMMAND_CHOICES.index),
            [pattern for each in (self, other) if each.masks for pattern in each.patterns],
            self.problem or other.problem,
        )

    def mask(self, text: str) -> str:
        """Free text: a reason, a link, a message."""
        masked = text if self.problem else self.shown(text)
        return MASK if self.problem and text else masked

    def shown(self, text: str) -> str:
        """gittrail's own messages, and lines that git has already. These are never withheld."""
        return self._masked(text, by_look=True)

    def name(self, text: str, *, keep_addresses: bool = False) -> str:
        """A path, a branch or a session's id. A record needs these, however random they look."""
        if keep_addresses or not self.masks or "@" not in text:
            return self._masked(text, by_look=False)
        return mask(text, lambda each: [*self._own_spans(each), *addresses_in_name(each)], by_look=False)

    def label(self, text: str) -> str:
        """An actor, a model or the like. One who is named by an e-mail address stays named."""
        return self.name(text, keep_addresses=True) if "@" in text else self.shown(text)

    def document(self, text: str) -> str:
        """Evidence, a brief or a promoted file, which would be lost if it were withheld."""
        masked = self.mask(text)
        if self.problem:
            raise GittrailError(
                f"No text can be stored: {self.problem}.",
                hint="Mend [privacy] in .gittrail.toml, then try again. Nothing was written.",
                code="invalid_settings",
            )
        return masked

    def values(self, data: T) -> T:
        """JSON data, in which a single word may be a name that its reader depends on."""
        texts: dict[str, str] = {}
        map_texts(data, lambda text, _: texts.setdefault(text, text))
        # Hardly any holds a secret, so all are first looked at together. An own pattern may be anchored.
        if not self.patterns and self.mask(together := "\n".join(texts)) == together:
            return data
        for text in texts:
            texts[text] = self.name(text) if self.problem and len(text.split()) < 2 else self.mask(text)
        return map_texts(data, lambda text, _: texts[text])

    def typed_request(self, text: str) -> str:
        """A request that was given to `op open`."""
        kept = "" if self.request == "none" else _well_formed(self.mask(text))
        if self.request == "first-line":
            kept = "".join(kept.strip().splitlines()[:1])
        return "" if self.problem else kept

    def prompt(self, text: str) -> str:
        """A host's prompt, and so a goal too. The middle of a long one is pasted data."""
        if self.request == "full":
            return self.typed_request(text)
        if len(text) > 2 * (PROMPT_HEAD + _MARGIN):
            head, tail = self._start(text, PROMPT_HEAD), _last_words(text, PROMPT_TAIL + _MARGIN)
        else:
            head = tail = self.typed_request(text)
            if len(head) <= PROMPT_HEAD + PROMPT_TAIL + len(_GAP):
                return head
        ends = _first_words(head, PROMPT_HEAD), _last_words(self.mask(tail), PROMPT_TAIL)
        return self.typed_request(_GAP.join(ends))

    def summary(self, text: str) -> str:
        """The start of an agent's closing message."""
        return self.typed_request(self._start(text.strip(), SUMMARY_LENGTH))

    def command(self, line: str) -> str:
        """A shell command line with its values, or "" unless the settings keep those."""
        kept = self._start(line, COMMAND_LENGTH) if self.commands == "full" else ""
        return "" if self.problem else _well_formed(kept)

    def touched_lines(self, content: bytes) -> set[int]:
        """The lines of a file that masking would change, counted from 1. No hash may be made of them."""
        text = content.decode(errors="replace")
        spans = private_spans(text, self._own_spans) if self.masks and not self.problem else []
        if self.problem:
            return set(range(1, text.count("\n") + 2))
        lines: set[int] = set()
        number, position = 1, 0
        for start, end in spans:
            first = number + text.count("\n", position, start)
            number, position = first + text.count("\n", start, end), end
            lines.update(range(first, number + 1))
        return lines

    def _start(self, text: str, length: int) -> str:
        kept = _first_words(masked := self.mask(_first_words(text, length + _MARGIN)), length)
        return kept if kept == masked and len(text) <= length + _MARGIN else f"{kept}…"

    def _masked(self, text: str, *, by_look: bool) -> str:
        return mask(text, self._own_spans, by_look=by_look) if self.masks else text

    def _own_spans(self, text: str) -> Iterator[Span]:
        for pattern in self.patterns:
            import regex  # Python's own engine cannot be given a time limit.

            seconds = 0.01 if self.problem else 0.5 + len(text) / 2**21
            try:
                compiled = regex.compile(pattern)
                group = compiled.groupindex.get("secret", 0)
                yield from (
                    each.span(group) for each in compiled.finditer(text, timeout=seconds) if each[group]
                )
            except (TimeoutError, MemoryError):
                self.problem = self.problem or f"the [privacy] pattern {pattern!r} ran out of time"
                yield 0, len(text)


_GAP = "\n[…]\n"


def _well_formed(text: str) -> str:
    """Half an emoji, which a host leaves when it cuts a text, makes JSON that other programs refuse."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _first_words(text: str, length: int) -> str:
    """At most `length` characters. A word is cut only if it is the only one."""
    return text if len(text) <= length else f"{text[:length]}.".rsplit(maxsplit=1)[0][:length]


def _last_words(text: str, length: int) -> str:
    return text if len(text) <= length else _first_words(text[: -length - 2 : -1], length)[::-1]


def map_texts(data: T, change: Callable[[str, str], str]) -> T:
    """A copy of JSON data. `change` gets each text, keys too, and the key that it stands under."""

    def walk(value: object, under: str) -> object:
        if isinstance(value, dict):
            return {walk(key, ""): walk(item, key) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [walk(item, under) for item in value]
        return change(value, under) if isinstance(value, str) else value

    return walk(data, "")  # type: ignore[return-value]
