"""Quick signs that a change may undo earlier damage.

Proof takes a walk through all history, which in a large trail is far too slow for every refused commit.
"""

from bisect import bisect_left
from collections.abc import Sequence

from gittrail.gate.spines import RowCheck, extends, with_honest_rows
from gittrail.git.history import commits_between, first_parent_line, steps_by_path
from gittrail.git.objects import Entry, list_files
from gittrail.git.repo import Repo

_COMMITS_WALKED_ANYWAY = 500
_FILES_PROBED = 3


def may_repair_spine(base: bytes, tip: bytes, check: RowCheck) -> bool:
    """A repair keeps every honest row, and does more than append."""
    return not extends(tip, base) and with_honest_rows(tip, base, check) == tip


def may_be_damaged(repo: Repo, base: str, files: Sequence[tuple[str, Entry]]) -> bool:
    """Whether the base may hold one of these files otherwise than it was first committed.

    A few will do: if they are sound, the change that alters them fails whatever the others are.
    """
    line = list(first_parent_line(repo, None, base))
    return len(line) <= _COMMITS_WALKED_ANYWAY or any(
        _arrived_by_change(repo, line, path, entry) for path, entry in files[:_FILES_PROBED]
    )


def _arrived_by_change(repo: Repo, line: list[str], path: str, entry: Entry) -> bool:
    arrival = bisect_left(line, True, key=lambda commit: list_files(repo, commit, [path]).get(path) == entry)
    graph = commits_between(repo, line[arrival - 1] if arrival else None, [line[arrival]])
    steps = steps_by_path(repo, graph, [path]).get(path, ())
    return any(step.alters for step in steps)
