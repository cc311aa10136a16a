"""Looks through a commit that only reformatted a line, to the line that it was made from."""

from gittrail.changes.alignment import align
from gittrail.changes.marks import layout_of, without_layout
from gittrail.changes.prints import WORDLESS, Text
from gittrail.changes.record import runs_of
from gittrail.git.log.blame import BlamedLine, Origin, blame
from gittrail.git.refs import is_ancestor
from gittrail.insight.attribution.sources import Sources

_MOST_SPANS = 100
_MOST_LINES_TRIED = 200


def before_reformatting(
    sources: Sources, origin: Origin, text: Text, numbers: set[int], *, has_ops: bool
) -> dict[int, list[BlamedLine]]:
    """For each line that was only reformatted, what it was before. Lines older than the base are left out.

    In a commit with Ops, that includes lines which git's diff calls new and the Ops' own diffs did not.
    """
    old = sources.text_before(origin)
    wordy = {number for number in numbers if text.print_of(number) != WORDLESS} if old else set()
    if not (origin.parent and old and wordy and (has_ops or _may_be_reformatted(old, text, wordy))):
        return {}
    came_from = align(old.marks, text.marks).sources
    if not any(came_from[number - 1] for number in wordy):
        return {}
    spans = runs_of(sorted({was for number in numbers for was in came_from[number - 1]}))
    blamed = {}
    if not (sources.base and is_ancestor(sources.repo, origin.parent, sources.base)):
        lines = blame(
            sources.repo, old.path, origin.parent, spans if len(spans) <= _MOST_SPANS else (), sources.base
        )
        blamed = {line.number - 1: line for line in lines}
    return {
        number: [blamed[was] for was in came_from[number - 1] if was in blamed]
        for number in numbers
        if came_from[number - 1]
    }


def _may_be_reformatted(old: Text, new: Text, numbers: set[int]) -> bool:
    """Most commits are spared a diff: no line of theirs is new in its bytes and old in its words."""
    layout, known = layout_of(new.path), set(old.lines)
    fresh = [line for number in numbers if (line := new.lines[number - 1]) not in known]
    stream = without_layout(old.content, layout + b"\n") if fresh else b""
    return len(fresh) > _MOST_LINES_TRIED or any(without_layout(line, layout) in stream for line in fresh)
