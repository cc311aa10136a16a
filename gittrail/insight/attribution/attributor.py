"""Joins `git blame` to Ops, line by line."""

from collections import defaultdict
from collections.abc import Callable
from typing import Literal, NamedTuple

from gittrail.changes.presence import is_brought
from gittrail.changes.prints import Text
from gittrail.git.log.blame import BlamedLine, Origin, blame
from gittrail.git.log.filelog import ChangedFile
from gittrail.insight.attribution.commit_links import CommitLinks
from gittrail.insight.attribution.lookup import is_agents
from gittrail.insight.attribution.matching.edits import EditsByFile
from gittrail.insight.attribution.matching.landing import FileCommit
from gittrail.insight.attribution.matching.line_claims import Claims, LineClaim
from gittrail.insight.attribution.matching.lookalikes import anchors_of, is_mispaired
from gittrail.insight.attribution.matching.reformatting import before_reformatting
from gittrail.insight.attribution.sources import Sources
from gittrail.trail.record.op import Op

BASES = {
    "blob": "the file is exactly as the Op left it",
    "content": "the Op recorded these lines",
    "path": "the Op recorded a change of this kind to the file",
    "commit_link": "the Op links this commit, or one that made the same change",
    "trailer": "the commit's message names the Op",
    "artifact_link": "the Op links the file, and its record came in the same commit",
    "record": "the Op's record came in the same commit",
}
"""Strongest first."""
BY_CONTENT = ("blob", "content", "path")
LineStatus = Literal["ambiguous", "attributed", "linked", "declared", "unknown"]


class Authorship(NamedTuple):
    origin: Origin
    """The commit that wrote the line, before any that only reformatted it."""
    ops: dict[Op, str]
    """Each with its basis, best first."""
    doubtful: bool = False
    declared: str | None = None
    """The agent that the commit names, if no Op was seen to write the line."""

    @property
    def status(self) -> LineStatus:
        if self.declared and not any(map(is_agents, self.ops)):
            return "declared"
        if len(self.ops) != 1 or self.doubtful:
            return "ambiguous" if self.ops else "unknown"
        return "attributed" if next(iter(self.ops.values())) in BY_CONTENT else "linked"


class Attributed(NamedTuple):
    line: BlamedLine
    by: Authorship


class Attributor:
    def __init__(self, sources: Sources, may_reformat: Callable[[Origin], bool] = lambda _: True) -> None:
        """`may_reformat` can spare the look through a commit, in a file that has no Op."""
        self.sources, self._may_reformat = sources, may_reformat
        self._links: dict[str, CommitLinks] = {}
        self._edits = EditsByFile(sources)

    def make_room(self) -> None:
        """Between two files, so that memory does not grow with the trail. Ops compare by identity."""
        if self.sources.forget_ops_if_many():
            self._links, self._edits = {}, EditsByFile(self.sources)

    def links(self, commit: str) -> CommitLinks:
        if commit not in self._links:
            self._links[commit] = CommitLinks(self.sources, commit)
        return self._links[commit]

    def lines(self, text: Text, blamed: list[BlamedLine]) -> list[Attributed]:
        """Who wrote each line. One that is older than the base, and only reformatted since, is left out."""
        found = {line.number: Attributed(line, by) for line, by in self._traced(text, blamed).items()}
        is_mixed = any(by.ops for _, by in found.values())
        for number, (line, by) in found.items():
            anchors = anchors_of(text, number) if is_mixed and number <= len(text.lines) else None
            if anchors and all(at in found for at in anchors):
                found[number] = Attributed(line, _of_closer(by, *(found[at].by for at in anchors)))
        return list(found.values())

    def _traced(self, text: Text, blamed: list[BlamedLine]) -> dict[BlamedLine, Authorship]:
        groups: dict[Origin, list[BlamedLine]] = defaultdict(list)
        for line in blamed:
            groups[line.origin].append(line)
        traced: dict[BlamedLine, Authorship] = {}
        for origin, lines in groups.items():
            found = self._from_origin(origin, {line.origin_number for line in lines})
            traced |= {line: found[line.origin_number] for line in lines if line.origin_number in found}
            claimed = [line for line in lines if line in traced and traced[line].ops]
            if claimed and (then := self.sources.text(origin.commit, origin.path)) and then.blob != text.blob:
                twins = (line for line in claimed if is_mispaired(line, text, then))
                traced |= {line: traced[line]._replace(doubtful=True) for line in twins}
        return {line: traced[line] for line in blamed if line in traced}

    def added_lines(self, file: ChangedFile, head: str) -> list[Attributed]:
        """The lines of the file at `head` that are newer than the base."""
        text = self.sources.text(head, file.path) if file.blob and not file.is_submodule else None
        if not text or not text.lines or file.blob == file.old_blob:
            return []
        return self.lines(text, blame(self.sources.repo, file.path, head, base=self.sources.base))

    def whole_file(self, file: ChangedFile, head: str | None) -> dict[Op, str]:
        """The Op behind a change that added no line: a deletion, a rename, a binary file, lines removed."""
        sources, base = self.sources, self.sources.base
        old = sources.text(base, file.path) if base else None
        new = sources.text(head, file.path) or (file.blob and Text(file.path, file.blob, b"")) or None
        landing = FileCommit(sources, Origin(head, file.path, base, file.old_path, "", "", ""))
        found: dict[str, Op] = {}
        for edit in sources.edits([file.path]):
            change = edit.change
            if change.leaves(file.blob) if file.blob else change.status == "D":
                basis = "blob" if file.blob else "path"
            elif (
                not (change.at or change.blob or change.draft)
                and is_brought(change, old, new)
                and landing.is_due(edit.op)
            ):
                basis = "path"
            else:
                continue
            found.setdefault("commit_link" if change.linked else basis, edit.op)
        return next(({found[basis]: basis} for basis in BASES if basis in found), {})

    def _from_origin(self, origin: Origin, numbers: set[int]) -> dict[int, Authorship]:
        sources = self.sources
        edits = self._edits.of(origin)
        text = sources.text(origin.commit, origin.path) if edits.count or self._may_reformat(origin) else None
        if not text or max(numbers) > len(text.lines):
            return dict.fromkeys(numbers, self._authorship(origin, []))
        claims = Claims(sources, edits, origin, text) if edits.count else None
        # Three answers, the best first: the Ops that are due in this commit, the author of the line before
        # it was reformatted, and any other Op.
        won = claims.due(numbers) if claims else {}
        rest = {at for at in numbers if at not in won or won[at][0].basis not in BY_CONTENT}
        earlier = before_reformatting(sources, origin, text, rest, has_ops=bool(won)) if rest else {}
        if claims and (rest := rest - earlier.keys()):
            late = claims.out_of_turn(rest)
            won |= {at: each for at, each in late.items() if at not in won or each[0].basis in BY_CONTENT}
        found: dict[int, Authorship] = {}
        # Most lines have the same claims as their neighbours, and share one answer.
        shared: dict[tuple[tuple[Op, str, bool], ...], Authorship] = {}
        for number in numbers - earlier.keys():
            key = tuple((claim.op, claim.basis, claim.match.doubtful) for claim in won.get(number, ()))
            if key not in shared:
                shared[key] = self._authorship(origin, won.get(number, []))
            found[number] = shared[key]
        if earlier and (old := sources.text_before(origin)):
            was = self._traced(old, list({line for lines in earlier.values() for line in lines}))
            for number, lines in earlier.items():
                if parts := [was[line] for line in lines if line in was]:
                    found[number] = _joined(parts)
        return found

    def _authorship(self, origin: Origin, won: list[LineClaim]) -> Authorship:
        ops = {claim.op: claim.basis for claim in won}
        if won and won[0].basis in BY_CONTENT:
            return Authorship(origin, ops, any(claim.match.doubtful for claim in won))
        links = (
            self.links(origin.commit) if origin.commit and origin.commit not in self.sources.cut_off else None
        )
        ops = ops or (links.for_file(origin.path) if links else {})
        # The Op changed the file, and a limit kept it from saying which lines are its own.
        is_cut = not won and any(op.changes and op.changes.leaves_out(origin.path) for op in ops)
        return Authorship(origin, ops, is_cut, links.agent if links else None)


def _of_closer(own: Authorship, above: Authorship, opener: Authorship) -> Authorship:
    """A bracket is believed only if it agrees with the statement that it closes."""
    if own.ops.keys() == opener.ops.keys():
        return own
    if opener.ops.keys() == above.ops.keys():
        return opener._replace(origin=own.origin)
    return own._replace(doubtful=True)


def _joined(parts: list[Authorship]) -> Authorship:
    """The authorship of a line that a formatter made from several. The last Op to write a part wins."""
    if all(len(part.ops) == 1 for part in parts):
        parts = [max(parts, key=lambda part: next(iter(part.ops)).id)]
    ops = {op: "content" if basis == "blob" else basis for part in parts for op, basis in part.ops.items()}
    is_mixed = any(part.doubtful or not part.ops for part in parts)
    return parts[0]._replace(ops=ops, doubtful=bool(ops) and is_mixed)
