"""The commits that the primary could come to stand at, if a head were landed on it."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence, Set
from itertools import chain
from typing import NamedTuple

from gittrail.base.layout import ATTRIBUTES_FILE
from gittrail.gate.judging.attributes import joined_by_union
from gittrail.gate.judging.case import Case, Excuse, Finding, Ruling
from gittrail.gate.judging.freezing import judge_history
from gittrail.gate.judging.hazards import (
    edits_that_may_be_left_out,
    lost_in_a_merge,
    lost_in_a_rebase,
    renames_into_the_trail,
)
from gittrail.git.history import Change, Graph, Step
from gittrail.git.objects import Entry, object_ids
from gittrail.git.scratch import Scratch

_MERGED = "merged"
_FAINT_LIKENESS = 20
"""In percent. git follows a rename at 50."""


class LandedTip(NamedTuple):
    commit: str
    conflicted: Set[str] = frozenset()
    """A conflict stops the landing. Whoever resolves it makes a new change, which is judged again."""
    graph: Graph | None = None
    """The commits that a rebase makes."""

    def changes(self, case: Case, tip: str | None, proposed: Container[str]) -> dict[str, Change]:
        """A merge that conflicts in a file which the head has not touched is refused all the same."""
        return {
            path: change
            for path, change in case.changes(tip, self.commit).items()
            if path not in self.conflicted or not (self.graph or path in proposed)
        }

    def unfrozen(self, case: Case, tip: str | None, proposed: Mapping[str, Change]) -> Iterator[Ruling]:
        """What the landing would leave in history as damage, which a later change could then undo."""
        if self.graph:
            rulings = judge_history(case, self.graph, tip, self.commit).values()
            altered = [ruling for ruling in rulings if isinstance(ruling, Finding)]
        else:  # Through a rename, a merge can carry the primary's edit into a new file.
            altered = [
                Finding(path, "modified", owed=after, found=landed)
                for path, before, after, _ in proposed.values()
                if not before and (landed := case.file(self.commit, path)) != after
            ]
        return (self.blamed(finding) for finding in altered if finding.path not in self.conflicted)

    def blamed(self, ruling: Ruling) -> Ruling:
        """For what the head does not show, and so cannot be mended there."""
        if isinstance(ruling, Excuse):
            return ruling
        way = "rebasing" if self.graph else "merging"
        return Finding(ruling.path, "landing", f"{way} this onto the primary", ruling.owed, ruling.found)


def merged(case: Case, lab: Scratch, tip: str, head: str) -> LandedTip:
    """A squash gives the same tree."""
    tree, conflicted = lab.merge(tip, head)
    return LandedTip(
        lab.commit(tree, [tip, head]), conflicted - joined_by_union(case, [tip, head], conflicted)
    )


def squashed(lab: Scratch, tip: str, merge: LandedTip) -> str:
    """The merge's tree, with only the primary's history."""
    return lab.commit(_tree_of(lab, merge.commit), [tip])


def picked(graph: Graph) -> Graph:
    """The commits that a rebase may replay."""
    return {commit: parents for commit, parents in graph.items() if len(parents) < 2}


def rebased(
    case: Case,
    lab: Scratch,
    tip: str,
    head: str,
    forks: Sequence[str],
    graph: Graph,
    unrepeated: Callable[[], str],
) -> tuple[list[LandedTip], Iterator[Finding]]:
    """A rebase leaves out merge commits, and some leave out a commit whose patch the primary has had.

    So it can land what a later commit took back, and through a rename, an edit of a file outside the trail.
    The findings are for what no trial can settle.
    """
    picks = picked(graph)
    steps = case.steps(picks, everywhere=True)
    new = picks
    if len(picks) > 1 and any(_hangs_on_each_commit(case, tip, *each) for each in sorted(steps.items())):
        new = {commit: picks[commit] for commit in unrepeated().split()}
    repeated = {commit: parents for commit, parents in picks.items() if commit not in new}
    is_smooth = not repeated and all(_is_in_place(case, tip, head, *each) for each in sorted(steps.items()))
    only_adds = not any(step.alters for path in filter(case.guards, steps) for step in steps[path])
    landings = [] if is_smooth and only_adds else [_replayed(case, lab, tip, picks)]
    lost = [] if is_smooth else [*lost_in_a_rebase(case, tip, picks, repeated, steps)]
    if repeated:
        landings.append(_replayed(case, lab, tip, new))
    if picks != graph and forks != (tip,):  # What merge commits edit is in no step.
        lost += lost_in_a_merge(case, tip, head, forks)
    # Several bases are merged into one first, and each may give a part of the likeness.
    likeness = _FAINT_LIKENESS // (len(forks) or 1) or 1
    return landings, chain(
        renames_into_the_trail(case, lab, lost, tip, head, picks, likeness),
        edits_that_may_be_left_out(case, repeated, steps),
    )


def _replayed(case: Case, lab: Scratch, tip: str, picks: Graph) -> LandedTip:
    """Goes on past a conflict, since a merge driver might."""
    graph: Graph = {}
    conflicted: set[str] = set()
    last, tree = tip, _tree_of(lab, tip)
    for commit, parents in picks.items():
        tree, more = lab.merge(lab.commit(tree, parents), commit)
        conflicted |= more
        parent, last = last, lab.commit(tree, [last])
        graph[last] = [parent]
    return LandedTip(last, conflicted - joined_by_union(case, [tip, *graph], conflicted), graph)


def _tree_of(lab: Scratch, commit: str) -> str:
    return object_ids(lab, [f"{commit}^{{tree}}"])[0] or ""


def _hangs_on_each_commit(case: Case, tip: str, path: str, steps: Sequence[Step]) -> bool:
    """Whether leaving out one of the commits could reach the trail. Comparing their patches is slow."""
    if path in case.rule_files or path.endswith(ATTRIBUTES_FILE):
        return True
    if len(steps) == 1 and not steps[0].alters:
        return False
    return case.guards(path) or not (case.file(tip, path) and all(step.after for step in steps))


def _is_in_place(case: Case, tip: str, head: str, path: str, steps: Sequence[Step]) -> bool:
    """Nearly always, every commit finds the file, so git follows no rename and ends as the head does."""
    held: Entry | str | None = case.file(tip, path)
    may_merge = path not in case.rule_files
    for _, (before,), after in steps:
        if held == before or (after and held == after):
            held = after
        elif held and before and after and may_merge:
            held = _MERGED
        else:
            return False
    final = case.file(head, path)
    return held == final or (held == _MERGED and bool(final))
