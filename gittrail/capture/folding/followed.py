"""One file, followed through the edits and the looks."""

from copy import copy

from gittrail.capture.folding.claims import (
    MISSING,
    NOBODY,
    Author,
    Lines,
    align,
    carried,
    claimed,
    lines_removed,
)
from gittrail.capture.folding.intervals import Interval, commit_of, is_authored, untracked_part
from gittrail.capture.folding.turns import Turn
from gittrail.capture.folding.versions import Versions
from gittrail.capture.observing.observations import Edit

_EARLIER_VERSIONS = 5


class Touch:
    """What a turn has done to a file, beside writing lines."""

    def __init__(self, before: Lines) -> None:
        self.before = before
        self.removed = 0
        self.sure = False
        self.renamed_from: str | None = None
        self.commit: str | None = None


class Followed:
    def __init__(self, path: str, versions: Versions, head: str | None) -> None:
        self.path, self.versions = path, versions
        self.lines = versions.lines(head, path)
        self.stamp: str | None = None
        self.touches: dict[Turn, Touch] = {}
        self.left: list[tuple[str, Lines]] = []
        """Its versions in the branches and stashes that the checkout has left behind."""
        self._earlier: list[Lines] = []
        """Versions whose lines may come back, the latest first."""
        self._before_look: tuple[Lines, dict[Turn, Touch]] | None = None

    def take_edit(self, edit: Edit, turn: Turn, meanwhile: Author) -> bool:
        """Returns whether the edit changed the file. Other changes since the last look go to `meanwhile`."""
        # A look that came between the edit and its hook is taken back.
        if self._before_look and self.stamp == edit.get("stamp"):
            self.lines, self.touches = self._before_look
        self._before_look = None
        known, content = self.lines, edit["after"]
        after = Lines(content["digest"], content["marks"]) if content else MISSING
        before = Lines("", edit["before"]) if "before" in edit else known
        written = set(align(before.marks, after.marks).changed) if before.marks is not None else set()
        if edit.get("exact"):
            before = (
                carried(before, [known, *self._earlier], meanwhile)
                if before.marks or known.digest
                else MISSING
            )
        elif "before" in edit:
            written &= set(align(known.marks, after.marks).changed)
            before = known
        if after.is_like(before):
            return False
        author = Author(frozenset([turn]), not edit.get("doubtful"))
        self.lines, self.stamp = claimed(carried(after, [before], NOBODY), written, author), None
        self._touch(author, before, before, self.lines)
        return True

    def take_look(self, interval: Interval, new: Lines, moved: tuple[str, Lines] | None) -> bool:
        """Returns whether the file has changed. `moved` is the other path of a rename, and the old lines."""
        seen, old = interval.new["files"].get(self.path), moved[1] if moved else self.lines
        untouched = seen and seen["stamp"] == self.stamp
        self.stamp = seen["stamp"] if seen else None
        if changed := not new.is_like(self.lines):
            self._before_look = (self.lines, {turn: copy(touch) for turn, touch in self.touches.items()})
        writer = NOBODY if untouched else interval.writer_of(self.path, is_new=not self.lines.digest)
        author = interval.mover_of(self.path) if moved else writer
        brought = self._passed_through(interval, old, writer)
        if not changed:
            return False
        if (stash := interval.new["stash"]) and interval.stash_changed:
            self._leave(
                stash if self.versions.lines(stash, self.path).digest else untracked_part(stash), [old]
            )
        if author.turns:
            brought += self._fetchable(interval)
        committed = self.versions.lines(interval.old["head"], self.path)  # Nobody adds what HEAD has already.
        # A version that has lost its claims to git comes after those that kept them.
        sources = [old, *self._earlier, *brought, committed]
        new = carried(new, sources, writer)
        is_work = not any(new.is_like(lines) and not lines.claims for lines in brought)
        # A hook manager that hides or puts back unstaged lines does no work, so only a new claim counts then.
        if interval.old.get("staged_only") or (interval.new.get("staged_only") and new.digest):
            is_work = bool(set(new.claims).difference([None], *(source.claims for source in sources)))
        if author.turns and is_work:
            base = min((old, *brought[:1]), key=lambda lines: align(lines.marks, new.marks).added)
            for touch in self._touch(author, self.lines, base, new):
                touch.renamed_from = moved[0] if moved and new.digest else touch.renamed_from
        if old.marks and (old.claims or self.path in interval.old["files"]):
            self._earlier = [old, *self._earlier][:_EARLIER_VERSIONS]
        self.lines = new
        self.left = [(commit, lines) for commit, lines in self.left if not _is_back(lines, new)]
        return True

    def release(self, turn: Turn, *, everywhere: bool) -> None:
        """Lines that are off the disk for a moment, as under pre-commit, stay the turn's until it ends."""
        unseen, touches = self._before_look or (MISSING, {})
        for each in (self.touches, touches):
            each.pop(turn, None)
        off_the_disk = (unseen, *self._earlier) if everywhere else ()
        for lines in (self.lines, *(lines for _, lines in self.left), *off_the_disk):
            for _, claim in lines.of(turn):
                claim.turns.discard(turn)

    def _fetchable(self, interval: Interval) -> list[Lines]:
        """The versions that a call may have taken from git, so that it did not write their lines."""
        others = (self.versions.lines(commit, self.path) for commit in interval.other_sources())
        found = [lines for lines in others if lines.digest]
        if interval.may_restore:
            found.append(self.versions.lines(interval.new["head"], self.path))
        return found

    def _passed_through(self, interval: Interval, old: Lines, author: Author) -> list[Lines]:
        """The file's versions in the commits that HEAD moved to, the latest first."""
        passed: list[Lines] = []

        def visit(commit: str, by: Author) -> Lines:
            passed.insert(
                0, carried(self.versions.lines(commit, self.path), [old, *passed, *self._earlier], by)
            )
            return passed[0]

        for move in interval.moves if author.turns or self.touches else ():
            before = commit_of(move["old"])
            if not is_authored(move):
                if move["action"] == "checkout" and before and before != move["new"]:
                    self._leave(before, [old, *passed])
                visit(move["new"], NOBODY)
            elif self.path in self.versions.changed_paths(before, move["new"]):
                for parent in self.versions.merged_into(move["new"]):
                    visit(parent, NOBODY)
                if (lines := visit(move["new"], author)).claims and not lines.is_like(old):
                    self._touch(author, old, old, old)
                for touch in self.touches.values():
                    touch.commit = move["new"]
        return passed

    def _leave(self, commit: str, sources: list[Lines]) -> None:
        if self.touches:
            self.left.append((commit, carried(self.versions.lines(commit, self.path), sources, NOBODY)))

    def _touch(self, author: Author, before: Lines, base: Lines, new: Lines) -> list[Touch]:
        """Notes that the author's turns changed the file. The lines removed are counted from `base`."""
        for turn in author.turns:
            touch = self.touches.setdefault(turn, Touch(before))
            touch.sure |= author.sure
            touch.removed += lines_removed(base, new, turn) if author.sure else 0
        return [self.touches[turn] for turn in author.turns]


def _is_back(left: Lines, present: Lines) -> bool:
    """Whether the work that was left on a branch or in a stash is on the disk again."""
    return set(left.claims) <= {None, *present.claims} if left.claims else left.is_like(present)
