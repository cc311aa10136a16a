"""Judges what has landed already, for `gate --all`."""

from collections.abc import Iterator

from gittrail.gate.judging.additions import addendum_problem
from gittrail.gate.judging.attributes import judge_attributes
from gittrail.gate.judging.case import Case, Excuse, Finding, Rulings
from gittrail.gate.judging.freezing import first_versions, judge_history
from gittrail.gate.judging.new_entries import judge_new_entries
from gittrail.gate.spans import Span, history_start, whole_graph
from gittrail.git.history import Graph


def damage_at(case: Case, tip: str) -> dict[str, Finding]:
    """The files that `gate --all` would find changed, if the primary stood at `tip`."""
    start = history_start(case.repo, case.gate, tip)
    rulings = judge_history(case, whole_graph(case.repo, start, tip), start, tip, landed=tip)
    return {path: ruling for path, ruling in rulings.items() if isinstance(ruling, Finding)}


def damage_by_fast_forward(case: Case, tip: str, head: str, graph: Graph) -> Iterator[Finding]:
    """That makes the branch's past the primary's, and with it any other first version of a landed file."""
    rivals = [
        path
        for path, steps in case.steps(graph).items()
        if case.guards(path) and (held := case.file(tip, path)) and first_versions(steps).keys() - {held}
    ]
    if rivals and (found := damage_at(narrow := case.narrowed(rivals), head)):
        for path in found.keys() - damage_at(narrow, tip):
            yield Finding(path, "landing", "a fast-forward, after which history would give it another origin")


def judge_past(case: Case, span: Span, graph: Graph) -> Rulings:
    base, head = span.base, span.head
    rulings = judge_history(case, graph, base, head, landed=next(iter(span.forks), None))
    changes = case.changes(base, head)
    rulings.add(finding._replace(needs_correction=True) for finding in judge_new_entries(case, base, head))
    rulings.add(judge_attributes(case, base, head, changes))
    # Readers pass over what is wrong in these, and release 0.1.0 let them land.
    problems = ((path, addendum_problem(case, change)) for path, change in changes.items())
    rulings.add(Excuse(path, f"is damaged: {problem}") for path, problem in problems if problem)
    return rulings
