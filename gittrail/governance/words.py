"""Finds words and phrases in a request, whatever their letter case or inflection."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Generic, TypeVar

T = TypeVar("T")
BREAK = "."
"""Stands for punctuation that ends a clause. No phrase runs across it."""

_WORD = r"([^\W_]+[+#]*)|[.,;:!?](?=\s)|\n[ \t\r]*[\n*-]"
# Chinese and Japanese leave no spaces, so there each character counts as a word.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_ENDINGS = (
    *(("s", ""), ("ies", "y"), ("sses", "ss"), ("ses", "s"), ("xes", "x"), ("ches", "ch"), ("shes", "sh")),
    *(("ing", "e"), ("ing", ""), ("ied", "y"), ("ed", "e"), ("ed", "")),
)


def words_of(text: str) -> list[str]:
    if not text.isascii():
        from unicodedata import normalize

        text = re.sub(f"[{_UNSPACED}]", r" \g<0> ", normalize("NFKC", text))
    elif text.isalnum():
        return [text.lower()]
    return [word or BREAK for word in re.findall(_WORD, text.casefold())]


@lru_cache(maxsize=2**14)
def base_forms(word: str) -> tuple[str, ...]:
    """The word, then what it may be an English inflection of."""
    forms = [word]
    if word.endswith(("s", "ing", "ed")):
        forms += [word[: -len(ending)] + base for ending, base in _ENDINGS if word.endswith(ending)]
        if not word.endswith("s") and forms[-1][-2:] == forms[-1][-1:] * 2:  # "planning"
            forms.append(forms[-1][:-1])
    return tuple(form for form in forms if form == word or len(form) > 1)


class Phrases(Generic[T]):
    """Phrases of one or more words, each standing for some values."""

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._values: dict[tuple[str, ...], list[T]] = {}
        self._beginnings: set[tuple[str, ...]] = set()
        for phrase, value in entries:
            words = tuple(words_of(phrase))
            self._values.setdefault(words, []).append(value)
            self._beginnings.update(words[:length] for length in range(1, len(words) + 1))
        self._first_words = {words[0] for words in self._values if words}

    def find(self, words: Sequence[str]) -> Iterator[list[T]]:
        """The values of each phrase found, in order. A longer phrase hides the shorter ones inside it."""
        covered = 0
        for start, word in enumerate(words):
            if self._first_words.isdisjoint(base_forms(word)):
                continue
            phrase = self._longest_at(words, start)
            if phrase and start + len(phrase) > covered:
                covered = start + len(phrase)
                yield self._values[phrase]

    def _longest_at(self, words: Sequence[str], start: int) -> tuple[str, ...]:
        longest: tuple[str, ...] = ()
        begun = [longest]
        for position in range(start, len(words)):
            extended = ((*beginning, form) for beginning in begun for form in base_forms(words[position]))
            begun = [phrase for phrase in extended if phrase in self._beginnings]
            if not begun:
                break
            longest = next((phrase for phrase in begun if phrase in self._values), longest)
        return longest
