"""Checks a span of commits: gathers what the judges need, and puts their rulings into a verdict."""

from gittrail.base.text import counted
from gittrail.gate.explain import explain
from gittrail.gate.judging.additions import damaged_records
from gittrail.gate.judging.case import Case, Finding
from gittrail.gate.judging.past import judge_past
from gittrail.gate.judging.promise import judge_change, proposed_changes
from gittrail.gate.judging.rule_changes import judge_rules, judge_succession
from gittrail.gate.judging.trial import begun_trial
from gittrail.gate.settings import settings_to_judge_by
from gittrail.gate.spans import Span, history, primary_update, whole_graph
from gittrail.gate.verdict import Checked, Verdict, short
from gittrail.git.history import Graph
from gittrail.git.repo import Repo
from gittrail.trail.workspace import Workspace


def check_span(workspace: Workspace, span: Span) -> Verdict:
    repo, base, head = workspace.repo, span.base, span.head
    gate, notices = settings_to_judge_by(workspace, span.judged_by)
    case, verdict = Case(workspace, gate), Verdict(notices=notices)
    graph = {} if span.forks == (head,) else whole_graph(repo, span.tip, head)
    asked = _asked_about(repo, span, graph)
    if span.kind == "update" or (graph and (span.tip or span.kind == "proposal")):
        verdict = verdict.joined(_check_change(case, span, graph))
    if span.kind == "history":
        verdict = _with_past(case, span, asked, verdict)
    elif span.kind == "update" and base and base != head and not _descends(graph, base):
        verdict = _with_new_past(case, base, head, verdict)
    elif base and (fork := next((fork for fork in span.forks if fork in asked), None)):
        # The base may lie further back on the primary, whose own commits are then asked about.
        before_fork = whole_graph(repo, base, fork)
        if _descends(before_fork, base):
            earlier = primary_update(workspace, base, fork)._replace(options=span.options)
            verdict = verdict.joined(_check_change(case, earlier, before_fork))
    elif not asked:
        notice = "the range has no commits; `gittrail gate --all` checks the history before it"
        verdict = verdict.joined(Verdict(notices=[notice]))
    reach = f"{short(base)}..{short(head)}" if base else f"all history up to {short(head)}"
    return verdict._replace(
        covered=[f"{counted(len(asked), 'commit')} ({reach})"],
        ranges=[Checked(base, head, span.judged_by, len(asked))],
    )


def _asked_about(repo: Repo, span: Span, unlanded: Graph) -> Graph:
    if span.kind != "history" and span.base in (None, *span.forks):
        return unlanded
    if span.kind == "history" and not span.base and len(span.forks) == 1:
        return whole_graph(repo, None, span.forks[0]) | unlanded
    return whole_graph(repo, span.base, span.head)


def _check_change(case: Case, span: Span, graph: Graph) -> Verdict:
    with begun_trial(case, span, graph) as finished:
        proposed = proposed_changes(case, span)
        damaged = list(damaged_records(case, proposed))
        trial = finished()
        rulings, additions = judge_change(trial.case, span, graph, proposed, trial.landings)
        rulings.add(damaged)
        rulings.add(judge_rules(trial.case, span, graph, trial.landings))
        if not any(isinstance(ruling, Finding) for ruling in rulings.values()):  # Else these are noise.
            rulings.add(trial.doubts)
            rulings.add(judge_succession(trial.case, span.tip, trial.landings[0].commit))
        verdict = explain(case.workspace, trial.case, list(rulings.values()), "range", span.options, span.tip)
    return verdict._replace(amendments=additions)


def _with_past(case: Case, span: Span, graph: Graph, verdict: Verdict) -> Verdict:
    known = {path for found in verdict.violations for path in (found.path, *found.others)}
    rulings = [ruling for path, ruling in judge_past(case, span, graph).items() if path not in known]
    return verdict.joined(explain(case.workspace, case, rulings, "range", span.options))


def _with_new_past(case: Case, old: str, head: str, verdict: Verdict) -> Verdict:
    """A forced push brings another history, which must not say that a file should be otherwise."""
    fix = f"git merge --no-edit {short(old)}"
    hint = f"Bring the primary's commits back with `{fix}`."
    violations = [
        each._replace(fix=fix, hint=hint) if each.where == "range" else each for each in verdict.violations
    ]
    notice = f"{short(head)} does not descend from {short(old)}, so this rewrites the primary's history"
    verdict = verdict._replace(violations=violations, notices=[notice, *verdict.notices])
    if not verdict.ok:
        return verdict
    past = history(case.workspace, head, old)._replace(forks=(head,))
    return _with_past(case, past, whole_graph(case.repo, past.base, head), verdict)


def _descends(graph: Graph, base: str) -> bool:
    return any(base in parents for parents in graph.values())
