"""How files differ between two moments."""

from collections import Counter, defaultdict
from itertools import chain
from typing import NamedTuple

from gittrail.changes.alignment import align, has_words, worded_runs
from gittrail.changes.marks import EXACT_DIGITS, split_marks
from gittrail.changes.record import FileChange, Work
from gittrail.changes.snapshot import ABSENT, Version

_MOST_SHARERS = 20
"""A line that more deleted files have says nothing about which of them was renamed."""


class Provenance(NamedTuple):
    """What is known of one file's lines from the way HEAD moved."""

    others: Counter[str]
    """How often others' work added each line; negative for one that it removed."""
    written: set[tuple[str, ...]]
    """Lines of a conflict's resolution, between their neighbours."""


def compare(
    paths: list[str],
    before: dict[str, Version],
    after: dict[str, Version],
    provenance: dict[str, Provenance],
) -> list[FileChange]:
    sources = renames(
        {path: before[path] for path in paths if path not in after},
        {path: after[path] for path in paths if path not in before},
    )
    gone = set(sources.values())
    changes = []
    for path in paths:
        old = ABSENT if path in gone else before.get(sources.get(path, path), ABSENT)
        new = after.get(path, ABSENT)
        status = "D" if path not in after else "M" if path in before else "A"
        work = None if new.content is None else Work(new.content, ())
        change = FileChange(path, status, 0, 0, new.blob, sources.get(path), work=work)
        if old.lines is None or new.lines is None:
            changes.append(change._replace(partial=True))
        else:
            changes.append(_with_lines(change, old.lines, new.lines, provenance[path]))
    return changes


def _with_lines(change: FileChange, old: str, new: str, provenance: Provenance) -> FileChange:
    others, written = provenance
    alignment, lines, unspent = align(old, new), split_marks(new), +others
    changed = []
    for position in alignment.changed:
        if unspent[lines[position]] and in_context(lines, position) not in written:
            unspent[lines[position]] -= 1
        else:
            changed.append(position)
    own = {position for position in changed if not alignment.sources[position]}
    kept = set(chain.from_iterable(alignment.sources))
    gone = [mark for position, mark in enumerate(split_marks(old)) if position not in kept]
    if len(own) < len(changed):  # As in a turn, what was only reformatted does not count.
        own, gone = worded_runs(lines, own), list(filter(has_words, gone))
    removed_by_others = others and -others & (Counter(split_marks(old)) - Counter(lines))
    return change._replace(
        added=len(own),
        removed=(Counter(gone) - removed_by_others).total(),
        work=change.work and change.work._replace(own=sorted(own)),
    )


def renames(deleted: dict[str, Version], created: dict[str, Version]) -> dict[str, str]:
    """New path to old, for files that are the same or share at least half of their distinct lines."""
    if not deleted or not created:
        return {}
    marks = {
        path: {mark[:EXACT_DIGITS] for mark in split_marks(version.lines)} or {version.blob or path}
        for path, version in (deleted | created).items()
    }
    holders = defaultdict(list)
    for path in deleted:
        for mark in marks[path]:
            holders[mark].append(path)
    pairs = []
    for new in created:
        telling = (holders[mark] for mark in marks[new] if len(holders[mark]) <= _MOST_SHARERS)
        for old, _ in Counter(path for paths in telling for path in paths).most_common(3):
            share = len(marks[old] & marks[new]) / max(len(marks[old]), len(marks[new]))
            pairs.append((share, new, old))
    sources: dict[str, str] = {}
    unmatched = set(deleted)
    for share, new, old in sorted(pairs, reverse=True):
        if share >= 0.5 and new not in sources and old in unmatched:
            sources[new] = old
            unmatched.remove(old)
    return sources


def in_context(lines: list[str], position: int) -> tuple[str, ...]:
    return tuple(lines[at] if 0 <= at < len(lines) else "" for at in range(position - 1, position + 2))
