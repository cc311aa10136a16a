"""Judges uncommitted changes as the commit that they would make."""

from collections.abc import Mapping, Sequence, Set

from gittrail.config.gate import GateSettings
from gittrail.config.settings import SETTINGS_FILE
from gittrail.gate.explain import explain
from gittrail.gate.judging.additions import damaged_records
from gittrail.gate.judging.case import Case, Finding, Ruling
from gittrail.gate.judging.landings import LandedTip, merged
from gittrail.gate.judging.promise import judge_change, proposed_changes
from gittrail.gate.judging.rule_changes import judge_rules
from gittrail.gate.spans import Span
from gittrail.gate.verdict import Verdict
from gittrail.git.history import commits_between, fork_points
from gittrail.git.objects import Entry
from gittrail.git.scratch import Scratch, scratch
from gittrail.trail.workspace import Workspace


def judge_pending(
    workspace: Workspace,
    gate: GateSettings,
    tip: str | None,
    parents: Sequence[str],
    files: Mapping[str, Entry | None],
    unstored: Mapping[str, bytes],
    doubtful: Set[str],
    conflicted: Set[str],
    where: str,
    options: str,
) -> Verdict:
    """`files` is how that commit differs from its first parent. Only the `doubtful` ones are judged."""
    with scratch(workspace.repo) as lab:
        stored = {path: _stored(lab, entry, unstored) for path, entry in files.items()}
        head = lab.commit(lab.tree_with(next(iter(parents), None), stored), parents)
        forks = fork_points(lab, tip, head) if tip else ()
        case = Case(Workspace(lab, workspace.cwd), gate, doubtful)
        landing = merged(case, lab, tip, head) if tip and forks != (tip,) else LandedTip(head)
        span = Span("proposal", head, tip, forks, None, tip)
        graph = commits_between(lab, tip, [head])
        proposed = proposed_changes(case, span)
        judged, additions = judge_change(case, span, graph, proposed, [landing])
        judged.add(damaged_records(case, proposed))
        judged.add(
            judge_rules(case, span, graph, [landing]) if SETTINGS_FILE in doubtful - conflicted else ()
        )
        rulings = [_in_conflict(each) if each.path in conflicted else each for each in judged.values()]
        verdict = explain(workspace, case, rulings, where, options, tip)
    return verdict._replace(amendments=additions)


def _stored(lab: Scratch, entry: Entry | None, unstored: Mapping[str, bytes]) -> Entry | None:
    if entry is None or entry.oid not in unstored:
        return entry
    return Entry(entry.mode, lab.write("blob", unstored[entry.oid]))


def _in_conflict(ruling: Ruling) -> Ruling:
    return ruling._replace(rule="conflicted") if isinstance(ruling, Finding) else ruling
