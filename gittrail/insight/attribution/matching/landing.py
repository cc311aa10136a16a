"""Whether a commit is the one that brought an Op's work to a file. Only ancestry decides, never a clock."""

from bisect import bisect_left
from functools import cached_property

from gittrail.changes.alignment import align
from gittrail.changes.blocks import Match
from gittrail.changes.prints import Text
from gittrail.git.log.blame import Origin
from gittrail.git.log.filelog import FileVersion, last_change
from gittrail.git.refs import is_ancestor
from gittrail.insight.attribution.commit_links import ops_brought
from gittrail.insight.attribution.sources import RecordedEdit, Sources
from gittrail.trail.record.op import Op

_MOST_VERSIONS_BEFORE_THE_RECORD = 20
_LONGEST_RETYPED = 4
_MOST_ASKED_SINGLY = 50


class FileCommit:
    """One commit's change to one file."""

    def __init__(self, sources: Sources, origin: Origin) -> None:
        self._sources, self._origin = sources, origin
        self._old_path = origin.previous_path or origin.path

    def is_due(self, op: Op) -> bool:
        """Whether this is the first change to the file since the Op, and so where its work should be."""
        sources, parent = self._sources, self._origin.parent
        if not self._holds_record(op):
            return self._began_here(op)
        if parent and not sources.holds_record(parent, op):
            return True
        return not (self._previous and sources.holds_record(self._previous, op))

    def due_among(self, edits: set[RecordedEdit]) -> set[RecordedEdit]:
        """The edits that are due. For many, one list of the records that arrived is quicker than asking."""
        if len(edits) > _MOST_ASKED_SINGLY and self._origin.commit and self._previous:
            edits = {edit for edit in edits if edit.op.id in self._arrived or self._began_here(edit.op)}
        return {edit for edit in edits if self.is_due(edit.op)}

    def out_of_turn(self, edit: RecordedEdit, text: Text, matches: dict[int, Match]) -> dict[int, Match]:
        """Of the matches of work that was not due, those that cannot be chance or a copy."""
        matches = {at: match for at, match in matches.items() if match.convincing}
        if matches and (old := self._sources.text_before(self._origin)):
            matches = _better(matches, edit.locate(old))
        if not matches:
            return {}
        return self._late(edit, matches) if self._holds_record(edit.op) else self._early(edit, text, matches)

    def _late(self, edit: RecordedEdit, matches: dict[int, Match]) -> dict[int, Match]:
        """Either it was left out of an earlier commit, or it landed, went and came back, as by a revert."""
        if self._origin.subject.startswith(("Revert", "Reapply")):
            return matches
        sources, older = self._sources, self._older
        count = bisect_left(
            older, True, key=lambda version: not sources.holds_record(version.commit, edit.op)
        )
        due = sources.text(older[count - 1].commit, self._old_path) if count else None
        unspent = _better(matches, edit.locate(due) if due else {})
        return {
            at: match for at, match in matches.items() if at in unspent or match.length > _LONGEST_RETYPED
        }

    def _early(self, edit: RecordedEdit, text: Text, matches: dict[int, Match]) -> dict[int, Match]:
        """Either the work was committed before its record, or a later Op copied or moved these lines."""
        sources, (commit, path, *_) = self._sources, self._origin
        if commit and (base := sources.base_of(edit.op)) and is_ancestor(sources.repo, commit, base):
            return {}
        if edit.is_exactly(text):
            return matches
        commits = [version.commit for version in sources.versions(path)]
        newer = commits[: commits.index(commit)][::-1] if commit in commits else []
        near = newer[:_MOST_VERSIONS_BEFORE_THE_RECORD]
        arrival = next((each for each in near if sources.holds_record(each, edit.op)), None)
        if not arrival and near != newer:
            return {}
        later = sources.text(arrival or sources.commit, path) or text
        came_from = align(text.marks, later.marks).sources
        same = {
            (was + 1, match.recorded_at)
            for at, match in edit.locate(later).items()
            for was in came_from[at - 1]
        }
        return {at: match for at, match in matches.items() if (at, match.recorded_at) in same}

    def _began_here(self, op: Op) -> bool:
        base = self._sources.base_of(op)
        return bool(base) and self._sources.object_at(base, self._old_path) == self._old_blob

    @cached_property
    def _arrived(self) -> set[str]:
        return set(ops_brought(self._sources.repo, self._previous, self._origin.commit or "HEAD"))

    def _holds_record(self, op: Op) -> bool:
        return not self._origin.commit or self._sources.holds_record(self._origin.commit, op)

    @cached_property
    def _old_blob(self) -> str | None:
        return self._sources.object_at(self._origin.parent, self._old_path)

    @cached_property
    def _older(self) -> list[FileVersion]:
        versions, commit = self._sources.versions(self._old_path), self._origin.commit
        return versions[next((at + 1 for at, each in enumerate(versions) if each.commit == commit), 0) :]

    @cached_property
    def _previous(self) -> str | None:
        """The commit that changed the file before this one."""
        if older := self._older:
            return next((each for each in older if each.blob == self._old_blob), older[0]).commit
        base = self._sources.base
        return last_change(self._sources.repo, base, self._old_path) if base else None


def _better(matches: dict[int, Match], rivals: dict[int, Match]) -> dict[int, Match]:
    """The matches that are longer than their rival's match of the same recorded line."""
    lengths = {match.recorded_at: match.length for match in rivals.values()}
    return {at: match for at, match in matches.items() if lengths.get(match.recorded_at, 0) < match.length}
