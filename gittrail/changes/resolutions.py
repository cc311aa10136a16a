"""What someone did by hand in a merge or a step of a rebase, as opposed to what either side brought."""

from collections import Counter
from typing import NamedTuple

from gittrail.base.layout import OWN_DIRS
from gittrail.changes.alignment import align
from gittrail.changes.marks import split_marks
from gittrail.changes.snapshot import ABSENT, Version, versions_in_commit, versions_on_disk
from gittrail.git.log.moves import Join, paths_between
from gittrail.git.repo import Repo


class Resolved(NamedTuple):
    """One file as the resolution left it."""

    lines: list[str]
    written: list[int]
    """The positions of the lines that neither side has, which `git blame` gives to the commit itself."""


def resolved_in_commit(repo: Repo, join: Join, commit: str) -> dict[str, Resolved]:
    def between(*ends: tuple[str | None, str]) -> set[str]:
        return {path for old, new in ends for path in paths_between(repo, old, new, OWN_DIRS)}

    not_simply_ours = between((join.base, join.theirs), (join.ours, commit))
    not_simply_theirs = between((join.base, join.ours), (join.theirs, commit))
    paths = sorted(not_simply_ours & not_simply_theirs)
    return _resolved(repo, join, paths, versions_in_commit(repo, commit, paths))


def resolved_on_disk(repo: Repo, join: Join, stamps: dict[str, str | None]) -> dict[str, Resolved]:
    present = [path for path, found in stamps.items() if found]
    return _resolved(repo, join, list(stamps), versions_on_disk(repo, present))


def _resolved(repo: Repo, join: Join, paths: list[str], result: dict[str, Version]) -> dict[str, Resolved]:
    """Without the files that git would have merged just so."""
    base, ours, theirs = (versions_in_commit(repo, commit, paths) for commit in join)
    found = {}
    for path in paths:
        marks = result.get(path, ABSENT).lines
        one, other = (align(_marks_of(side, path, result), marks).changed for side in (ours, theirs))
        written = sorted(set(one).intersection(other))
        if written or not _is_clean(*(side.get(path, ABSENT) for side in (base, ours, theirs, result))):
            found[path] = Resolved(split_marks(marks), written)
    return found


def _marks_of(side: dict[str, Version], path: str, result: dict[str, Version]) -> str | None:
    """A file that this side lacks may be one of its own, which the other side renamed."""
    if path in side:
        return side[path].lines
    return "".join(version.lines or "" for name, version in side.items() if name not in result)


def _is_clean(base: Version, ours: Version, theirs: Version, result: Version) -> bool:
    if base in (ours, theirs) or ours == theirs:
        # Line hashes are blind to the line endings, which git may convert on disk.
        expected = theirs if ours == base else ours
        return result == expected or (bool(result.lines) and result.lines == expected.lines)
    was, one, other, now = (Counter(split_marks(side.lines)) for side in (base, ours, theirs, result))
    return bool(now) and now + was == one + other
