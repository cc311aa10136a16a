"""Who wrote each line of a file, carried from one of its versions to the next."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from gittrail.capture.folding.turns import Turn
from gittrail.changes.alignment import align as _align
from gittrail.changes.alignment import has_words, worded_runs
from gittrail.changes.marks import split_marks

align = lru_cache(maxsize=8)(_align)
"""Each step asks several things of the same two versions."""


class Author(NamedTuple):
    turns: frozenset[Turn] = frozenset()
    sure: bool = False


NOBODY = Author()


class Claim:
    """One written line. Every version that holds the line shares this, so it is recorded only once."""

    def __init__(self, author: Author) -> None:
        self.turns, self.sure = set(author.turns), author.sure


class Lines(NamedTuple):
    """One version of a file."""

    digest: str | None
    """None if there is no such file."""
    marks: str | None
    claims: tuple[Claim | None, ...] = ()
    """Empty if nobody has any."""

    def is_like(self, other: "Lines") -> bool:
        return self.marks == other.marks if self.marks and other.marks else self.digest == other.digest

    def of(self, turn: Turn) -> list[tuple[int, Claim]]:
        return [(at, claim) for at, claim in enumerate(self.claims) if claim and turn in claim.turns]


MISSING = Lines(None, "")


def carried(new: Lines, sources: Iterable[Lines], author: Author) -> Lines:
    """`new` with its claims. A line has that of the first source that holds it, and else is the author's."""
    sources = list(sources)
    if not author.turns and not any(source.claims for source in sources):
        return new
    if sources and sources[0].marks is None:  # What it held is not known.
        return new
    if sources and sources[0].marks == new.marks:
        return new._replace(claims=sources[0].claims)
    marks = split_marks(new.marks)
    claims: list[Claim | None] = [None] * len(marks)
    reformatted = False
    unexplained = set(range(len(claims)))
    for source in sources:
        if unexplained and source.marks:
            origins, changed, _ = align(source.marks, new.marks)
            reformatted |= source is sources[0] and any(origins[at] for at in changed)
            for at in (at for at in unexplained if origins[at] and source.claims):
                parts = source.claims[origins[at].start : origins[at].stop]
                claims[at] = parts[0] if len(parts) == 1 else _joined(parts)
            unexplained = {at for at in unexplained if not origins[at]}
    written = worded_runs(marks, unexplained) if reformatted else unexplained
    return claimed(new._replace(claims=tuple(claims)), written, author)


def claimed(lines: Lines, positions: Iterable[int], author: Author) -> Lines:
    claims = list(lines.claims or [None] * len(split_marks(lines.marks)))
    for at in positions if author.turns else ():
        claims[at] = Claim(author)
    return lines._replace(claims=tuple(claims) if any(claims) else ())


def lines_removed(old: Lines, new: Lines, turn: Turn) -> int:
    """Those that the turn itself had just written do not count, nor those that were only reformatted."""
    if old.marks is None or new.marks is None:
        return 0
    origins, changed, _ = align(old.marks, new.marks)
    rewritten = {at for at, _ in new.of(turn)}.intersection(changed)
    kept = {was for at, origin in enumerate(origins) if at not in rewritten for was in origin}
    kept.update(at for at, _ in old.of(turn))
    is_reformatted = any(origins[at] for at in changed if at not in rewritten)
    gone = (mark for at, mark in enumerate(split_marks(old.marks)) if at not in kept)
    return sum(has_words(mark) or not is_reformatted for mark in gone)


def _joined(claims: tuple[Claim | None, ...]) -> Claim | None:
    """A formatter can make one line of several, which need not have one author."""
    authors = {
        Author(frozenset(claim.turns), claim.sure) if claim and claim.turns else NOBODY for claim in claims
    }
    if len(authors) == 1:
        return claims[0]
    return Claim(Author(frozenset(turn for author in authors for turn in author.turns)))
