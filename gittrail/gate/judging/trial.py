"""Tries a change out in each way that it could be landed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

from gittrail.gate.judging.case import Case, Finding
from gittrail.gate.judging.landings import LandedTip, merged, rebased
from gittrail.gate.judging.new_entries import malformed_on_the_way
from gittrail.gate.judging.past import damage_by_fast_forward
from gittrail.gate.spans import Span
from gittrail.git.history import Graph
from gittrail.git.scratch import scratch
from gittrail.trail.workspace import Workspace


class Trial(NamedTuple):
    case: Case
    """Can read the commits that the trial made."""
    landings: list[LandedTip]
    """The merge comes first."""
    doubts: Iterable[Finding] = ()
    """What no landing shows, and refuses the change all the same."""


@contextmanager
def tried(case: Case, span: Span, graph: Graph) -> Iterator[Trial]:
    tip, head = span.tip, span.head
    is_ahead = span.forks == (tip,)
    if span.kind == "update" or not tip:
        yield Trial(case, [LandedTip(head)])
        return
    if is_ahead and all(len(parents) == 1 for parents in graph.values()):
        case.steps(graph, everywhere=True)  # A pathspec can pass over the entries of a malformed tree.
        yield Trial(case, [LandedTip(head)], malformed_on_the_way(case, tip, graph))
        return
    with scratch(case.repo) as lab:
        case = Case(Workspace(lab, case.workspace.cwd), case.gate)
        merge = LandedTip(head) if is_ahead else merged(case, lab, tip, head)
        rebases, hazards = rebased(case, lab, tip, head, span.forks, graph)
        origins = damage_by_fast_forward(case, tip, head, graph) if is_ahead else ()
        yield Trial(case, [merge, *rebases], chain(hazards, malformed_on_the_way(case, tip, graph), origins))
