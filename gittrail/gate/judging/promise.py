"""The gate's promise: however a change that passes is landed, the primary's guarded files keep their bytes,
and its Ops read as before, but for what the verdict lists.

It holds because the trees that a merge and a rebase give are worked out, and compared with the primary's tip.
There a file is changed or it is new, and each has its judge. History, which the change supplies, can only add
findings to theirs. The one exception is `restoring.py`.
"""

from collections.abc import Container, Iterator, Mapping, Sequence

from gittrail.gate.judging.additions import judge_additions, listed_exceptions
from gittrail.gate.judging.attributes import judge_attributes
from gittrail.gate.judging.case import Case, Excuse, Finding, Ruling, Rulings
from gittrail.gate.judging.freezing import judge_history
from gittrail.gate.judging.landings import LandedTip
from gittrail.gate.judging.new_entries import judge_new_entries
from gittrail.gate.judging.restoring import restorations
from gittrail.gate.judging.returns import judge_returns
from gittrail.gate.judging.spine_rulings import judge_landed_spine
from gittrail.gate.spans import Span
from gittrail.gate.verdict import Addition
from gittrail.git.history import Change, Graph
from gittrail.trail.frozen import is_spine


def judge_change(
    case: Case, span: Span, graph: Graph, proposed: dict[str, Change], landings: Sequence[LandedTip]
) -> tuple[Rulings, list[Addition]]:
    """`graph` has the commits that the primary lacks, and the first landing is the merge."""
    tip, rulings = span.tip, Rulings()
    rulings.add(at_head := [*_judge_changed(case, tip, proposed, span.forks)])
    rulings |= (restored := restorations(case, tip, rulings))
    additions = [*listed_exceptions(case, tip, span.head, restored, "restoration")]
    for landing in landings:
        changes, changed = proposed, at_head
        if landing.commit != span.head:
            changes = landing.changes(case, tip, proposed)
            others = {
                path: each for path, each in changes.items() if path not in restored or each != proposed[path]
            }
            changed = [*_judge_changed(case, tip, others, ())]
            rulings.add(map(landing.blamed, changed))
            rulings.add(landing.unfrozen(case, tip, proposed))
        corrected = [each.path for each in changed if isinstance(each, Excuse)]
        additions += listed_exceptions(case, tip, landing.commit, corrected, "correction")
        # A new file must be what it seems to be, and what it says of a landed Op is listed.
        findings, listed = judge_additions(case, tip, landing.commit, proposed | changes)
        findings += judge_returns(case, tip, proposed | changes)
        findings += judge_new_entries(case, tip, landing.commit)
        findings += judge_attributes(case, tip, landing.commit, proposed | changes)
        rulings.add(map(landing.blamed, findings) if landing.graph else findings)
        additions += listed
    _add_history(case, span, graph, rulings, restored)
    return rulings, list(dict.fromkeys(additions))


def proposed_changes(case: Case, span: Span) -> dict[str, Change]:
    """Where the head differs from the primary's tip, and is not merely behind it."""
    changes = case.changes(span.tip, span.head)
    if span.forks == (span.tip,) or not span.tip:
        return changes
    touched = {path for fork in span.forks or [None] for path in case.changes(fork, span.head)}
    return {path: change for path, change in changes.items() if path in touched}


def _judge_changed(
    case: Case, tip: str | None, changes: Mapping[str, Change], forks: Sequence[str]
) -> Iterator[Ruling]:
    """A file that the primary has may change only by a correction, and a spine may also grow."""
    for path, before, after, _ in changes.values():
        if is_spine(case.gate, path) and (not before or not after or before.mode == after.mode):
            yield from judge_landed_spine(case, changes[path], tip, forks)
        elif before:
            yield case.compare(path, before, after, tip)


def _add_history(case: Case, span: Span, graph: Graph, rulings: Rulings, restored: Container[str]) -> None:
    """Commits tell who made a change, and whether a file that has not landed kept its first bytes."""
    start = next(iter(span.forks), None)
    for path, past in judge_history(case, graph, start, span.head).items():
        known = rulings.get(path)
        if isinstance(past, Excuse) or path in restored:
            rulings.setdefault(path, past)
        elif past.repaired is not None:  # For a spine, only history knows every row to keep.
            rulings[path] = past
        elif isinstance(known, Finding):
            rulings[path] = past if known.rule == "landing" else known._replace(commit=past.commit)
        elif not known and (
            past.found != case.file(span.tip, path) or not (past.found or past.source == start)
        ):
            rulings[path] = past  # Otherwise the primary has come to the same.
