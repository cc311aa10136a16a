"""Checks the index and the disk against every parent of the commit being made.

This runs on every commit, so it reads no history, and loads no judge, until something frozen has changed.
"""

from collections.abc import Mapping

from gittrail.config.gate import GateSettings
from gittrail.config.settings import SETTINGS_FILE
from gittrail.gate.rules import settings_problem, settings_to_judge_by
from gittrail.gate.verdict import Verdict
from gittrail.git.history import Step, combine
from gittrail.git.objects import Entry, empty_tree, index_entries
from gittrail.git.pending import entries_that_look_changed, heads_being_merged, index_changes
from gittrail.git.refs import Primary, find_commit
from gittrail.trail.frozen import freeze_point, is_spine
from gittrail.trail.workspace import Workspace


def check_uncommitted(workspace: Workspace, primary: Primary | None, *, every_byte: bool) -> Verdict:
    repo = workspace.repo
    repo.use_hook_index()
    gate, notices = settings_to_judge_by(workspace, primary.tips[0] if primary else None)
    roots = list(gate.roots)
    head = find_commit(repo, "HEAD")
    parents = [head, *heads_being_merged(repo)] if head else []
    diffs = [index_changes(repo, parent, [*roots, SETTINGS_FILE]) for parent in parents or [empty_tree(repo)]]
    staged = combine(None, diffs)
    conflicted = {change.path for change in diffs[0] if change.unmerged}
    listed = (index_entries if every_byte else entries_that_look_changed)(repo, roots) if roots else {}
    for path in conflicted:
        listed.pop(path, None)
    on_disk, contents = _disk_steps(workspace, gate, staged, listed, len(diffs))
    disk = "every byte on disk" if every_byte else "the files that git sees changed on disk"
    verdict = Verdict(notices=notices, covered=["the index", disk])
    in_index = _suspects(gate, staged)
    if in_index or on_disk:
        from gittrail.gate.pending_audit import PendingAudit

        audit = PendingAudit(workspace, gate, primary, parents, contents)
        fixer = "gittrail gate --fix" if every_byte else "gittrail gate --staged --fix"
        verdict = verdict.joined(audit.check(in_index, "index", fixer, conflicted))
        verdict = verdict.joined(audit.check(on_disk, "disk", fixer, set()))
    if (step := staged.get(SETTINGS_FILE)) and (
        problem := settings_problem(workspace, step.before, step.after)
    ):
        from gittrail.gate.explain import invalid_settings

        violation = invalid_settings(workspace, problem, "index", head if step.before[0] else None)
        verdict = verdict.joined(Verdict([violation]))
    return verdict


def _suspects(gate: GateSettings, steps: Mapping[str, Step]) -> dict[str, Step]:
    return {
        path: step
        for path, step in steps.items()
        if (is_spine(gate, path) or step.alters) and freeze_point(gate, path)
    }


def _disk_steps(
    workspace: Workspace, gate: GateSettings, staged: dict[str, Step], listed: dict[str, Entry], parents: int
) -> tuple[dict[str, Step], dict[str, bytes]]:
    """The guarded files that differ on disk from the index, and their bytes by blob id."""
    # A file that no parent has is new, and may still change.
    expected = {
        path: entry for path, entry in listed.items() if path not in staged or any(staged[path].before)
    }
    contents: dict[str, bytes] = {}
    if not expected:
        return {}, contents
    from gittrail.gate.disk import differing_files

    steps = {
        path: Step(None, staged[path].before if path in staged else (expected[path],) * parents, entry)
        for path, entry in differing_files(workspace.repo, expected, list(gate.roots), contents).items()
    }
    return _suspects(gate, steps), contents
