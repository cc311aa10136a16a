"""Tries a change out in each way that it could be landed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

from gittrail.gate.judging.case import Case, Finding
from gittrail.gate.judging.landings import LandedTip, merged, picked, rebased
from gittrail.gate.judging.new_entries import malformed_on_the_way
from gittrail.gate.judging.past import damage_by_fast_forward
from gittrail.gate.spans import Span
from gittrail.git.history import Graph
from gittrail.git.scratch import scratch


class Trial(NamedTuple):
    case: Case
    """Can read the commits that the trial made."""
    landings: list[LandedTip]
    """The merge comes first."""
    doubts: Iterable[Finding] = ()
    """What no landing shows, and refuses the change all the same."""


def prepare_trial(case: Case, span: Span, graph: Graph) -> None:
    """Only saves time: git starts on what the trial will ask of it."""
    everywhere = _may_land_otherwise(span)
    case.walks.start(case.repo, picked(graph) if everywhere else graph, everywhere=everywhere)


def _may_land_otherwise(span: Span) -> bool:
    return span.kind != "update" and bool(span.tip)


@contextmanager
def tried(case: Case, span: Span, graph: Graph) -> Iterator[Trial]:
    tip, head = span.tip, span.head
    is_ahead = span.forks == (tip,)
    if not (tip and _may_land_otherwise(span)):
        yield Trial(case, [LandedTip(head)])
        return
    if is_ahead and all(len(parents) == 1 for parents in graph.values()):
        # A pathspec can pass over the entries of a malformed tree.
        case.walks.through(case.repo, graph, everywhere=True)
        yield Trial(case, [LandedTip(head)], malformed_on_the_way(case, tip, graph))
        return
    with scratch(case.repo) as lab:
        case = case.within(lab)
        merge = LandedTip(head) if is_ahead else merged(case, lab, tip, head)
        rebases, hazards = rebased(case, lab, tip, head, span.forks, graph)
        origins = damage_by_fast_forward(case, tip, head, graph) if is_ahead else ()
        yield Trial(case, [merge, *rebases], chain(hazards, malformed_on_the_way(case, tip, graph), origins))
