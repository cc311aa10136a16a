"""A project's own patterns. They run in `regex`, which takes a time limit, but is slow to load."""

import re
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress

from gittrail.privacy.finders.looks import Span

_READ_DIFFERENTLY = r"\[[\[:]|--|&&|~~|\|\||\{[^\d,]"  # Set operations, POSIX classes and fuzzy matches.
_SECONDS_TO_LOAD_REGEX = 0.01
_LONGEST_TRIED = 2**14  # `re` sees a signal only now and then.


def matches(pattern: str, text: str, seconds: float) -> Iterator[Span]:
    """Or a TimeoutError."""
    if "regex" in sys.modules or not is_surely_absent(pattern, text):
        import regex

        compiled = regex.compile(pattern)
        group = compiled.groupindex.get("secret", 0)
        yield from (each.span(group) for each in compiled.finditer(text, timeout=seconds) if each[group])


def is_surely_absent(pattern: str, text: str) -> bool:
    """Most texts hold no match, and `re` can show that, where a timer can stop it and the engines agree."""
    if len(text) > _LONGEST_TRIED or re.search(_READ_DIFFERENTLY, pattern):
        return False
    if not all(map(_is_classed_alike, {*pattern, *text})):
        return False
    # Windows has no such timer, and only the main thread gets signals.
    with suppress(AttributeError, ValueError, TimeoutError, re.error):
        if signal.getsignal(signal.SIGVTALRM) in (signal.SIG_DFL, signal.SIG_IGN):
            signal.signal(signal.SIGVTALRM, _give_up)
            try:
                signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS_TO_LOAD_REGEX)
                return not re.search(pattern, text)
            finally:
                signal.signal(signal.SIGVTALRM, signal.SIG_IGN)  # A late one must not end the process.
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return False


def _is_classed_alike(char: str) -> bool:
    """ASCII, Western letters and punctuation. Elsewhere the engines differ on what a word or a space is."""
    return " " <= char <= "~" or char in "\t\n\r" or "\xc0" <= char <= "\xff" or "\u2010" <= char <= "\u2027"


def _give_up(*_: object) -> None:
    raise TimeoutError
