"""Where what git would land hangs on its guesses, which attributes, options and versions can sway.

A trial shows one such guess, so these are refused whatever it showed. A rebase of the branch ends the doubt.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from gittrail.gate.judging.case import Case, Finding
from gittrail.gate.spines.growth import extends
from gittrail.git.history import Graph, Step, commits_between, renames, steps_by_path, tree_changes
from gittrail.git.repo import MOST_PATHSPECS
from gittrail.trail.frozen import is_spine

_FAINT_LIKENESS = 20
"""In percent. git follows a rename at 50."""


def edits_that_may_follow_a_rename(
    case: Case, tip: str, head: str, forks: Sequence[str], picks: Graph, steps: Mapping[str, list[Step]]
) -> Iterator[Finding]:
    """An edit of a file that the primary lacks, and that is like a guarded file which it has gained.

    What merge commits edit is in no step, and shows only against the `forks`.
    """
    edited = defaultdict[str, list[str]](list)
    for path, taken in steps.items():
        edited[path] += [
            picks[commit][0] for commit, (before,), after in taken if commit and before and after
        ]
    for fork in forks if forks != (tip,) else ():
        for path, before, after, _ in tree_changes(case.repo, fork, head, []):
            edited[path] += [fork] if before and after else []
    paths = sorted(path for path in edited if edited[path] and not case.guards(path))
    missing = {path for path in paths if not case.entry(tip, path)}
    # A file that the branch itself adds is in place, unless that commit could be left out.
    if own := {path for path in missing if path in steps and not any(steps[path][0].before)}:
        upstream = commits_between(case.repo, head, [tip])
        missing -= own - steps_by_path(case.repo, upstream, _pathspecs(own)).keys()
    starts = {start for path in missing for start in edited[path]}
    pathspecs = _pathspecs({*missing, *case.gate.roots})
    for old, new in renames(case.repo, starts, tip, pathspecs, _FAINT_LIKENESS) if missing else ():
        if old in missing and case.guards(new):
            yield Finding(new, "landing", f"the edit of {old}, if git took that for its old name")


def edits_that_may_be_left_out(case: Case, repeated: Graph, forks: Sequence[str]) -> Iterator[Finding]:
    """A rebase may leave out any of the commits whose patch the primary has had, such as a mending one."""
    for path, taken in case.steps(repeated).items():
        edits = [step for step in taken if step.alters]
        if is_spine(case.gate, path):
            edits = [step for step in edits if not extends(case.read(step.after), case.read(step.before[0]))]
        if edits and case.guards(path) and any(case.file(fork, path) for fork in forks):
            yield Finding(path, "landing", "a rebase that left out one of the commits that edit it")


def _pathspecs(paths: set[str]) -> list[str]:
    return list(paths) if len(paths) <= MOST_PATHSPECS else []
