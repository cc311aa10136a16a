"""Tries a change out in each way that it could be landed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import NamedTuple

from gittrail.gate.judging.case import Case, Finding
from gittrail.gate.judging.landings import LandedTip, merged, picked, rebased
from gittrail.gate.judging.new_entries import malformed_on_the_way
from gittrail.gate.judging.past import damage_by_fast_forward
from gittrail.gate.spans import Span
from gittrail.git.history import Graph, comparing_patches
from gittrail.git.scratch import Scratch, scratch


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
    if span.forks == (tip,) and all(len(parents) == 1 for parents in graph.values()):
        yield lambda: _straight_ahead(case, tip, head, graph)
        return
    with scratch(case.repo) as lab, comparing_patches(lab, tip, head) as unrepeated:
        yield lambda: _in_each_way(case.within(lab), lab, tip, head, span.forks, graph, unrepeated)


def _straight_ahead(case: Case, tip: str, head: str, graph: Graph) -> Trial:
    # A pathspec can pass over the entries of a malformed tree.
    case.walks.through(case.repo, graph, everywhere=True)
    return Trial(case, [LandedTip(head)], malformed_on_the_way(case, tip, graph))


def _in_each_way(
    case: Case,
    lab: Scratch,
    tip: str,
    head: str,
    forks: Sequence[str],
    graph: Graph,
    unrepeated: Callable[[], str],
) -> Trial:
    is_ahead = forks == (tip,)
    merge = LandedTip(head) if is_ahead else merged(case, lab, tip, head)
    rebases, hazards = rebased(case, lab, tip, head, forks, graph, unrepeated)
    origins = damage_by_fast_forward(case, tip, head, graph) if is_ahead else ()
    return Trial(case, [merge, *rebases], chain(hazards, malformed_on_the_way(case, tip, graph), origins))
