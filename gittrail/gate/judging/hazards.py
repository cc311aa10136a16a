"""Where what git would land hangs on its guesses, which attributes, options and versions can sway.

A trial shows one such guess, so these are refused whatever it showed. A rebase of the branch ends the doubt.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from gittrail.gate.judging.case import Case, Finding
from gittrail.gate.spines.growth import extends
from gittrail.git.history import Graph, Step, tree_changes
from gittrail.git.objects import Entry
from gittrail.git.scratch import Scratch
from gittrail.trail.frozen import is_spine


class LostFile(NamedTuple):
    """A file in the base of a merge that one side lacks, so that git looks for its new name there."""

    path: str
    entry: Entry
    base: str


def lost_in_a_merge(case: Case, tip: str, head: str, forks: Sequence[str]) -> Iterator[LostFile]:
    """Where the other side has left it alone, there is nothing to carry. Several bases leave that open."""
    for fork in forks:
        ours, theirs = (tree_changes(case.repo, fork, end, []) for end in (tip, head))
        contested = {change.path for change in ours} & {change.path for change in theirs}
        for path, before, after, _ in (*ours, *theirs):
            if before and not after and (path in contested or len(forks) > 1):
                yield LostFile(path, before, fork)


def lost_in_a_rebase(
    case: Case, tip: str, picks: Graph, repeated: Graph, steps: Mapping[str, list[Step]]
) -> Iterator[LostFile]:
    """Each file that a commit changes, unless it is there from its first commit to its last."""
    for path, taken in sorted(steps.items()):
        is_there = case.file(tip, path) or not (any(taken[0].before) or taken[0].commit in repeated)
        if not (is_there and all(step.after for step in taken)):
            for commit, (before,), _ in taken:
                yield from [LostFile(path, before, picks[commit][0])] if commit and before else ()


def renames_into_the_trail(
    case: Case, lab: Scratch, lost: Sequence[LostFile], tip: str, head: str, picks: Graph, likeness: int
) -> Iterator[Finding]:
    """A guarded file that either side has gained, and that is like a lost one, could take its edits."""
    if not lost:
        return
    versions = [(path, step.after) for path, taken in case.steps(picks).items() for step in taken]
    for base, end in product({each.base for each in lost}, (tip, head)):
        versions += [(new.path, new.after) for new in case.changes(base, end).values() if not new.before]
        versions += [(path, case.file(end, path)) for path in case.rule_files if not case.file(base, path)]
    new_names = {entry: path for path, entry in versions if entry and case.bears_on_the_trail(path)}
    old_names = {each.entry: each.path for each in lost}
    for old, new in lab.alike(old_names, new_names, likeness):
        edit = f"an edit of {old_names[old]}, if git took that for its old name"
        yield Finding(new_names[new], "landing", edit)


def edits_that_may_be_left_out(
    case: Case, repeated: Graph, steps: Mapping[str, list[Step]]
) -> Iterator[Finding]:
    """A rebase may leave out any of the commits whose patch the primary has had, such as a mending one."""
    for path, taken in steps.items():
        edits = [step for step in taken if step.commit in repeated and step.alters]
        if is_spine(case.gate, path):
            edits = [step for step in edits if not extends(case.read(step.after), case.read(step.before[0]))]
        if edits and len(taken) > 1 and case.bears_on_the_trail(path):
            yield Finding(path, "landing", "a rebase that left out one of the commits that edit it")
