"""Commits that say they revert another, and what they really took back."""

import re
from collections import Counter
from collections.abc import Sequence

from gittrail.base.layout import OWN_DIRS
from gittrail.changes.presence import is_brought
from gittrail.changes.record import FileChange
from gittrail.git.log.filelog import Commit, changed_files, commits_touching, read_stored_commit
from gittrail.git.log.reverting import SAYS_IT_REVERTS
from gittrail.git.refs import find_commit, is_ancestor
from gittrail.git.repo import MOST_PATHSPECS
from gittrail.insight.attribution.sources import Sources

_NAMES_A_COMMIT = re.compile(r"This reverts commit\s+([0-9a-f]{7,64})")
_MOST_REVERTS = 50


def is_pure_revert(sources: Sources, commit: Commit) -> bool:
    """It undoes the earlier commits that its message names, line for line, and does nothing else."""
    named = {
        find_commit(sources.repo, name) for name in _NAMES_A_COMMIT.findall(commit.message)[:_MOST_REVERTS]
    }
    earlier = [
        oid for oid in named if oid and oid != commit.oid and is_ancestor(sources.repo, oid, commit.oid)
    ]
    if not earlier:
        return False
    own = _net_change(sources, commit)
    undone = [_net_change(sources, read_stored_commit(sources.repo, oid)) for oid in earlier]
    total = Counter(own)
    for change in undone:
        total.update(change)
    return bool(own) and not any(total.values())


def _net_change(sources: Sources, commit: Commit) -> Counter[tuple[str, bytes | str]]:
    """How many of each line each file gained. A file without lines counts as its id."""
    parent = commit.first_parent
    net: Counter[tuple[str, bytes | str]] = Counter()
    for file in changed_files(sources.repo, parent, commit.oid, excluding=OWN_DIRS):
        for side, path, blob, sign in (
            (parent, file.old_path, file.old_blob, -1),
            (commit.oid, file.path, file.blob, 1),
        ):
            text = sources.text(side, path) if side and blob else None
            for line in text.lines if text and text.lines else [blob] if blob else []:
                net[path, line] += sign
    return net


def reverts_of(sources: Sources, paths: Sequence[str]) -> list[Commit]:
    """The newest commits that call themselves reverts and change one of these files or folders."""
    if not (sources.tip and paths):
        return []
    pathspecs = [] if "." in paths or len(paths) > MOST_PATHSPECS else paths
    found = commits_touching(sources.repo, sources.base, sources.tip, pathspecs, saying=SAYS_IT_REVERTS)
    return [commit for commit in found if commit.parents][:_MOST_REVERTS]


def takes_back(sources: Sources, revert: Commit, change: FileChange) -> bool:
    before, after = (sources.text(commit, change.path) for commit in (revert.parents[0], revert.oid))
    # A change with no lines of its own is known only by the file that it left.
    is_certain = change.has_words or change.status == "D" or (before and change.leaves(before.blob))
    return bool(is_certain) and is_brought(change, after, before)
