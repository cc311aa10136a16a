"""Tries a change out in each way that it could be landed."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

from gittrail.gate.judging.case import Case, Finding
from gittrail.gate.judging.landings import LandedTip, merged, picked, rebased
from gittrail.gate.judging.new_entries import malformed_on_the_way
from gittrail.gate.judging.past import damage_by_fast_forward
from gittrail.gate.spans import Span
from gittrail.git.history import Graph, comparing_patches
from gittrail.git.scratch import scratch


class Trial(NamedTuple):
    case: Case
    """Can read the commits that the trial made."""
    landings: list[LandedTip]
    """The merge comes first."""
    doubts: Iterable[Finding] = ()
    """What no landing shows, and refuses the change all the same."""


@contextmanager
def begun_trial(case: Case, span: Span, graph: Graph) -> Iterator[Callable[[], Trial]]:
    """In a long range git is slow, so the caller may do other work before it asks for the trial."""
    tip, head = span.tip, span.head
    if span.kind == "update" or not tip:
        case.walks.start(case.repo, graph, everywhere=False)
        yield lambda: Trial(case, [LandedTip(head)])
        return
    case.walks.start(case.repo, picked(graph), everywhere=True)
    is_ahead = span.forks == (tip,)
    if is_ahead and all(len(parents) == 1 for parents in graph.values()):
        yield lambda: _straight_ahead(case, tip, head, graph)
        return
    with scratch(case.repo) as lab, comparing_patches(lab, tip, head) as unrepeated:

        def in_each_way() -> Trial:
            in_lab = case.within(lab)
            merge = LandedTip(head) if is_ahead else merged(in_lab, lab, tip, head)
            rebases, hazards = rebased(in_lab, lab, tip, head, span.forks, graph, unrepeated)
            origins = damage_by_fast_forward(in_lab, tip, head, graph) if is_ahead else ()
            doubts = chain(hazards, malformed_on_the_way(in_lab, tip, graph), origins)
            return Trial(in_lab, [merge, *rebases], doubts)

        yield in_each_way


def _straight_ahead(case: Case, tip: str, head: str, graph: Graph) -> Trial:
    # A pathspec can pass over the entries of a malformed tree.
    case.walks.through(case.repo, graph, everywhere=True)
    return Trial(case, [LandedTip(head)], malformed_on_the_way(case, tip, graph))
