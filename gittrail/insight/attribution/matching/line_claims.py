"""Which Ops' recorded lines are the lines that one commit brought to one file."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from gittrail.changes.blocks import Match
from gittrail.changes.prints import WORDLESS, Seeds, Text
from gittrail.git.log.blame import Origin
from gittrail.insight.attribution.matching.edits import FileEdits
from gittrail.insight.attribution.matching.landing import FileCommit
from gittrail.insight.attribution.matching.moved_lines import moved_lines
from gittrail.insight.attribution.sources import RecordedEdit, Sources
from gittrail.trail.record.op import Op

_RARE = 3
"""Lines that so few edits hold are tried first, and mostly settle the common ones around them."""
_LEAST_WORDS_WRAPPED = 6
_NEAR = 3
"""A stray line so close to someone else's new lines may be theirs."""


class LineClaim(NamedTuple):
    edit: RecordedEdit
    basis: str
    """`blob` if the whole file is as the Op left it, else `content`; `commit_link` if nobody saw it."""
    match: Match

    @property
    def op(self) -> Op:
        return self.edit.op


Won = dict[int, list[LineClaim]]
"""For each line that has any, the winning claim, or several if content cannot choose between them."""


class Claims:
    def __init__(self, sources: Sources, edits: FileEdits, origin: Origin, text: Text) -> None:
        self._sources, self._edits, self._origin, self._text = sources, edits, origin, text
        self._landing = FileCommit(sources, origin)

    def due(self, numbers: set[int]) -> Won:
        """The winning claims on these lines, among the Ops whose work this commit should hold."""
        text, edits = self._text, self._edits
        due = self._landing.due_among(edits.holding(text, numbers, _RARE))
        found = {edit: edit.locate(text) for edit in due if edit.is_exactly(text)}
        seen_written = {at for edit in found if not edit.change.linked for at in found[edit]}
        if len(found) == len(due) and numbers <= seen_written:
            return self._won(found, numbers)
        # Whether a line was moved shows in the others, whichever of them are asked about.
        wanted = numbers | self._plainly_new
        due = self._landing.due_among(edits.holding(text, wanted, edits.count, self._rewrapped))
        found = {edit: found.get(edit) or edit.locate(text, self._rewrapped) for edit in due}
        won = self._won(found, wanted)
        unclaimed = {at for at in self._plainly_new - won.keys() if text.print_of(at) != WORDLESS}
        doubted = _moved(won) | {
            at
            for at in won
            if won[at][0].match.stray and not unclaimed.isdisjoint(range(at - _NEAR, at + _NEAR + 1))
        }
        return {
            at: list(map(_doubting, won[at])) if at in doubted else won[at] for at in numbers & won.keys()
        }

    def out_of_turn(self, numbers: set[int]) -> Won:
        """The same among all other Ops, as after partial staging or a rebase."""
        text, found = self._text, {}
        if all(text.print_of(number) == WORDLESS for number in numbers):
            return {}
        long = [line for line in self._rewrapped if text.stream.length(line) >= _LEAST_WORDS_WRAPPED]
        for edit in self._edits.holding_stretch(text, numbers, long):
            if not self._landing.is_due(edit.op):
                matches = {
                    at: each for at, each in edit.locate(text, self._rewrapped).items() if at in numbers
                }
                found[edit] = self._landing.out_of_turn(edit, text, matches)
        return self._won(found, numbers)

    def _won(self, found: dict[RecordedEdit, dict[int, Match]], numbers: set[int]) -> Won:
        claims = defaultdict(list)
        for edit, matches in found.items():
            by_content = "blob" if edit.change.leaves(self._text.blob) else "content"
            basis = "commit_link" if edit.change.linked else by_content
            for number in matches.keys() & numbers:
                claims[number].append(LineClaim(edit, basis, matches[number]))
        return {number: _winning(competing) for number, competing in claims.items()}

    @cached_property
    def _plainly_new(self) -> set[int]:
        old = self._sources.text_before(self._origin)
        known = set(old.lines if old else ())
        return {number for number, line in enumerate(self._text.lines, 1) if line not in known}

    @cached_property
    def _rewrapped(self) -> Seeds:
        """Looking for these is costly, so it starts only at or above a line that no Op wrote as it is."""
        text, edits = self._text, self._edits
        strange = [
            at
            for at in self._plainly_new
            if (line := text.print_of(at)) != WORDLESS and not edits.was_seen_written(line)
        ]
        starts = {start for at in strange for start in range(max(at - 2, 0), at)}
        found = text.stream.rewrapped(starts, edits.lengths) if starts and edits.has_words else {}
        return {line: offsets for line, offsets in found.items() if edits.has(line)}


def _moved(won: Won) -> set[int]:
    places: dict[RecordedEdit, dict[int, int]] = defaultdict(dict)
    for number, (claim, *_) in won.items():
        if claim.match.length:
            places[claim.edit][number] = claim.match.recorded_at
    return {at for each in places.values() for lines in moved_lines(each) for at in lines}


def _doubting(claim: LineClaim) -> LineClaim:
    return claim if claim.basis == "blob" else claim._replace(match=claim.match._replace(doubtful=True))


def _winning(claims: list[LineClaim]) -> list[LineClaim]:
    """The last Op to write a line wins, as the last commit does in `git blame`."""
    if len(claims) == 1:
        return claims
    strongest = max(map(_strength, claims))
    peers = sorted(
        (claim for claim in claims if _strength(claim) == strongest),
        key=lambda claim: claim.op.id,
        reverse=True,
    )
    best = max(peers, key=lambda claim: claim.match.convincing or claim.match.length)
    best = next((claim for claim in peers if claim.match.convincing and _carried(best.op, claim.op)), best)
    tied = {claim.op.id: claim for claim in peers if _could_be_either(best, claim)} | {best.op.id: best}
    return sorted(tied.values(), key=lambda claim: _interval(claim.op)[1] - _interval(claim.op)[0])


def _strength(claim: LineClaim) -> tuple[bool, bool]:
    """Anyone can link any commit, so a link gets only the lines that no Op was seen to write."""
    return claim.basis != "commit_link", claim.match.convincing


def _carried(later: Op, earlier: Op) -> bool:
    """An Op that squash-merges or cherry-picks records lines that were written on another branch."""
    return later.open_details.get("branch") != earlier.open_details.get("branch")


def _could_be_either(one: LineClaim, other: LineClaim) -> bool:
    (start, end), (other_start, other_end) = _interval(one.op), _interval(other.op)
    is_even = not one.match.convincing and one.match.length == other.match.length
    return is_even or (start < other_end and other_start < end)


def _interval(op: Op) -> tuple[float, float]:
    start, end = op.started_at, op.worked_until
    return (start.timestamp(), end.timestamp()) if start and end else (0, 0)
