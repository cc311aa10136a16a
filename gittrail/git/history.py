"""Commits in a range, and what each changed against each of its parents."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from gittrail.git.objects import Entry
from gittrail.git.repo import Repo, literal

RAW_DIFF = ("--raw", "-z", "--no-abbrev", "--no-renames", "--no-ext-diff", "--ignore-submodules=none")
_FOLDER_MODE = "040000"
_OLDEST_FIRST = ("rev-list", "--topo-order", "--reverse")
Graph = dict[str, list[str]]
"""Each commit with its parents; parents come before their children."""


class Change(NamedTuple):
    path: str
    before: Entry | None
    after: Entry | None
    unmerged: bool = False


class Step(NamedTuple):
    """What one commit did to one file."""

    commit: str | None
    before: tuple[Entry | None, ...]
    """The file in each parent."""
    after: Entry | None

    @property
    def alters(self) -> bool:
        """Whether it does more than add the file."""
        return any(entry and entry != self.after for entry in self.before)


def commits_between(repo: Repo, base: str | None, heads: Sequence[str], *options: str) -> Graph:
    # No pathspec: it would simplify away the side of a merge that hides an edit.
    revisions = [*heads, *([f"^{base}"] if base else [])]
    listing = repo.text(*_OLDEST_FIRST, "--parents", *options, *revisions, "--")
    return {commit: parents for commit, *parents in map(str.split, listing.splitlines())}


def comparing_patches(repo: Repo, tip: str, head: str) -> AbstractContextManager[Callable[[], str]]:
    """The answer has a line for each commit of `head`, other than a merge, whose patch `tip` has not had."""
    options = ("--right-only", "--cherry-pick", "--no-merges")
    return repo.meanwhile(*_OLDEST_FIRST, *options, f"{tip}...{head}", "--")


def first_parent_line(repo: Repo, base: str | None, head: str) -> Graph:
    return commits_between(repo, base, [head], "--first-parent")


def steps_by_path(repo: Repo, graph: Graph, paths: Sequence[str]) -> dict[str, list[Step]]:
    """For each file at or under `paths`, the commits where it differs from some parent, oldest first.

    No `paths` means the whole tree.
    """
    return by_path(steps_by_commit(repo, graph, paths).values())


def steps_by_commit(repo: Repo, graph: Graph, paths: Sequence[str]) -> dict[str, dict[str, Step]]:
    """A folder that a commit removes is there too, with a slash at its end."""
    if not graph:
        return {}
    newest_first = list(graph)[::-1]  # git packs them so, and reads them twice as fast.
    # One line for each parent, since -m does not say which parent a diff is against.
    pairs = "".join(
        f"{commit} {parent}".rstrip() + "\n" for commit in newest_first for parent in graph[commit] or [""]
    )
    options = ("--stdin", "--always", "--root", "-t", *RAW_DIFF)
    diffs = _diffs(repo.fields("diff-tree", *options, "--", *map(literal, paths), stdin=pairs.encode()))
    next(diffs)
    steps = {commit: combine(commit, [next(diffs) for _ in graph[commit] or [""]]) for commit in newest_first}
    return {commit: steps[commit] for commit in graph}


def by_path(commits: Iterable[dict[str, Step]]) -> dict[str, list[Step]]:
    steps = defaultdict(list)
    for taken in commits:
        for path, step in taken.items():
            if not path.endswith("/"):
                steps[path].append(step)
    return steps


def combine(commit: str | None, diffs: Sequence[Sequence[Change]]) -> dict[str, Step]:
    """One commit's steps, from its diff against each parent."""
    if len(diffs) == 1:
        return {change.path: Step(commit, (change.before,), change.after) for change in diffs[0]}
    befores = [{change.path: change.before for change in diff} for diff in diffs]
    afters = {change.path: change.after for diff in diffs for change in diff}
    return {
        path: Step(commit, tuple(before.get(path, after) for before in befores), after)
        for path, after in afters.items()
    }


def tree_changes(repo: Repo, old: str, new: str, paths: Sequence[str]) -> list[Change]:
    return parse_changes(repo.fields("diff-tree", "-r", *RAW_DIFF, old, new, "--", *map(literal, paths)))


def parse_changes(fields: list[str]) -> list[Change]:
    return next(_diffs(fields))


def _diffs(fields: list[str]) -> Iterator[list[Change]]:
    """The changes before the first commit id in raw output, then those after each."""
    changes: list[Change] = []
    remaining = iter(fields)
    for field in remaining:
        if field[0] == ":":
            old_mode, new_mode, old, new, status = field[1:].split(" ")
            before = None if old_mode == "000000" else Entry(old_mode, old)
            after = None if new_mode == "000000" else Entry(new_mode, new)
            path = next(remaining) + "/" * (old_mode == _FOLDER_MODE)
            if new_mode != _FOLDER_MODE:
                changes.append(Change(path, before, after, status == "U"))
        else:
            yield changes
            changes = []
    yield changes


def shallow_boundaries(repo: Repo) -> set[str]:
    """The commits whose parents this clone lacks. git shows them as adding every file."""
    marker = repo.common_dir / "shallow"
    return set(marker.read_text().split()) if marker.exists() else set()


def fork_points(repo: Repo, line: str, head: str) -> tuple[str, ...]:
    """Every merge base. Those that `line` itself once stood at come first."""
    bases = repo.text("merge-base", "--all", line, head, ok=(0, 1)).split()
    own = first_parent_line(repo, None, line) if len(bases) > 1 else {}
    return tuple(sorted(bases, key=lambda base: base not in own))


def branch_named_by(repo: Repo, revision: str) -> str | None:
    """The branch, local or remote, that a revision spells or that HEAD is on."""
    if re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}|.*[~^].*", revision):
        return None
    names = repo.text(
        "rev-parse", "-q", "--verify", "--symbolic-full-name", "--end-of-options", revision, ok=(0, 1)
    )
    if names.startswith("refs/remotes/"):
        return names.split("/", 3)[-1]
    return names.removeprefix("refs/heads/") if names.startswith("refs/heads/") else None
