"""Damage that was forced onto the primary may be undone.

Only the primary's own history is asked, and only where it leaves no choice. A change that passes leaves that
history with no such damage, since its commits, those that a rebase would make, and its rules are judged too.
"""

from bisect import bisect_left
from collections.abc import Mapping

from gittrail.gate.judging.case import Case, Excuse, Finding, Ruling
from gittrail.gate.judging.past import damage_at
from gittrail.gate.judging.rule_changes import rules_changed_after
from gittrail.gate.spines.growth import extends, find_breach, with_honest_rows
from gittrail.gate.spines.rows import row_check
from gittrail.git.history import commits_between, first_parent_line, shallow_boundaries
from gittrail.git.refs import find_commit
from gittrail.trail.frozen import is_spine

_FILES_PROBED = 3


def restorations(case: Case, tip: str | None, rulings: Mapping[str, Ruling]) -> dict[str, Ruling]:
    """The findings that only take a file back to what `gate --all` says it should be."""
    changed = {
        path: each for path, each in rulings.items() if isinstance(each, Finding) and each.owed and each.found
    }
    # A `since` that is a tag could be moved to where a file was otherwise.
    is_anchored = not case.gate.since or find_commit(case.repo, case.gate.since) == case.gate.since
    if (
        not (tip and changed and is_anchored)
        or shallow_boundaries(case.repo)
        or not _may_be_damaged(case, tip, changed)
    ):
        return {}
    damage = damage_at(case.narrowed(changed), tip)
    undone = {
        path: each.source
        for path, each in damage.items()
        if path in changed and _undoes(case, changed[path], each)
    }
    # What looks like damage under today's rules may have been allowed by those of its day.
    steady = {source for source in set(undone.values()) if not rules_changed_after(case, source, tip)}
    return {
        path: Excuse(
            path, "has its rows back" if is_spine(case.gate, path) else "is back to its first frozen bytes"
        )
        for path, source in undone.items()
        if source in steady
    }


def _undoes(case: Case, change: Finding, damage: Finding) -> bool:
    if damage.needs_correction or not (damage.owed and change.found):
        return False
    if damage.repaired is None or change.found.mode != damage.owed.mode:
        return change.found == damage.owed
    return not find_breach([damage.repaired], case.read(change.found), row_check(change.path))


def _may_be_damaged(case: Case, tip: str, changed: Mapping[str, Finding]) -> bool:
    """Proof takes a walk through all history, which is far too slow for every refused commit.

    A few files will do: if they are sound, the change fails whatever the others are.
    """
    return any(
        _keeps_every_row(case, tip, finding)
        if is_spine(case.gate, path)
        else _arrived_by_change(case, tip, path)
        for path, finding in list(changed.items())[:_FILES_PROBED]
    )


def _keeps_every_row(case: Case, tip: str, finding: Finding) -> bool:
    before, after = case.read(case.entry(tip, finding.path)), case.read(finding.found)
    return not extends(after, before) and with_honest_rows(after, before, row_check(finding.path)) == after


def _arrived_by_change(case: Case, tip: str, path: str) -> bool:
    """Whether the commit that gave the primary this version did more than add the file."""
    line, held = list(first_parent_line(case.repo, None, tip)), case.entry(tip, path)
    arrival = bisect_left(line, True, key=lambda commit: case.entry(commit, path) == held)
    graph = commits_between(case.repo, line[arrival - 1] if arrival else None, [line[arrival]])
    return any(step.alters for step in case.narrowed([path]).steps(graph).get(path, ()))
