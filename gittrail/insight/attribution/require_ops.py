"""`gate --require-ops`: does a closed Op account for every change in a range?"""

from collections import Counter

from pathspec import GitIgnoreSpec

from gittrail.base.layout import OWN_DIRS
from gittrail.base.text import counted
from gittrail.changes.alignment import align
from gittrail.changes.prints import WORDLESS, Text, is_trivial
from gittrail.config.settings import SETTINGS_FILE, RequireOpsSettings
from gittrail.gate.verdict import Verdict, Violation, short
from gittrail.git.log.blame import BlamedLine
from gittrail.git.log.filelog import ChangedFile, Commit, changed_files, commits_touching
from gittrail.insight.attribution.adoption import is_adoption, is_wiring
from gittrail.insight.attribution.attributor import Attributor, Authorship
from gittrail.insight.attribution.commit_links import ops_brought
from gittrail.insight.attribution.exemptions import Exemptions
from gittrail.insight.attribution.sources import RecordedEdit, Sources
from gittrail.ops.commits.waiting import find_waiting
from gittrail.trail.record.op import Op
from gittrail.trail.workspace import Workspace

_MOST_LINES_SHOWN = 10


def check_coverage(workspace: Workspace, base: str | None, head: str, judged_by: str | None) -> Verdict:
    """All three are full commit ids. Exemptions come from `judged_by`, so a change cannot exempt itself."""
    parsed = workspace.settings_at(judged_by)
    settings = parsed.settings.require_ops
    exempt = GitIgnoreSpec.from_lines(settings.exempt_paths)
    files = [
        file
        for file in changed_files(workspace.repo, base, head, excluding=OWN_DIRS)
        if (file.path, file.blob) != (file.old_path, file.old_blob)  # No Op records a mode.
        and not (exempt.match_file(file.path) and exempt.match_file(file.old_path))
        and not (file.path == SETTINGS_FILE and _only_corrections_differ(workspace, base, head))
    ]
    brought = ops_brought(workspace.repo, base, head)
    if is_adoption(workspace, base, head, brought):
        files = [file for file in files if not is_wiring(workspace.repo, file.path, file.blob)]
    # The range's own Ops mostly suffice, and a fresh clone is then spared reading the whole trail.
    for only in (brought, None):
        coverage = _Coverage(Sources(workspace, head, base, only), head, brought, settings)
        if not (violations := [found for file in files if (found := coverage.gap(file))]):
            break
    violations = _pointing_at_waiting_ops(workspace, violations)
    violations += [_unvalidated(op) for op in coverage.ops() if failed_without_override(op)]
    notices = [
        f"Op {op_id} changed more than its record lists, and is taken to account for {counted(count, 'file')}"
        for op_id, count in coverage.trusted.items()
    ]
    notices += [] if parsed.is_valid("require_ops") else [f"an exemption is invalid ({parsed.problem})"]
    if violations and base is None:
        notices.append("all history was judged; `[gate] since` on the primary branch moves the start")
    return Verdict(violations, notices, [f"the Ops behind {counted(len(files), 'changed file')}"])


def failed_without_override(op: Op) -> bool:
    """Lane C work whose validation failed, where nobody has overridden the lane since seeing that."""
    decided = op.decided
    override = decided.get("override")
    excused = isinstance(override, dict) and override.get("validation") == "fail"
    return decided.get("lane") == "C" and decided.get("validation") == "fail" and not excused


class _Coverage:
    def __init__(self, sources: Sources, head: str, brought: list[str], settings: RequireOpsSettings) -> None:
        self._sources, self._base, self._head = sources, sources.base, head
        self._mask = sources.workspace.privacy.shown
        self._attributor = Attributor(sources)
        self._exemptions = Exemptions(self._attributor, settings)
        self._brought = set(filter(sources.reader.has, brought))
        self._accounting: set[str] = set()
        self.trusted: Counter[str] = Counter()

    def ops(self) -> list[Op]:
        """Those that the range brings, and older ones that account for some of it."""
        return self._sources.ops(self._brought | self._accounting)

    def gap(self, file: ChangedFile) -> Violation | None:
        left_by = {op.id for op in self._attributor.whole_file(file, self._head)}
        new = self._sources.text(self._head, file.path) if file.blob != file.old_blob else None
        if new and new.lines:
            found = self._gap_in_lines(file, new, left_by)
        else:
            self._accounting |= left_by
            found = None if left_by else self._gap_in_whole(file)
        if found and (overflowed := self._overflowed(file.path)):
            self.trusted[overflowed.id] += 1
            return None
        return found

    def _gap_in_whole(self, file: ChangedFile) -> Violation | None:
        last = next(iter(self._commits(file)), None)
        if last and self._is_excused(last, file.path):
            return None
        verb = "deleted" if not file.blob else "renamed" if file.blob == file.old_blob else "changed"
        return _uncovered(file.path, last and last.oid, f"was {verb}")

    def _gap_in_lines(self, file: ChangedFile, new: Text, left_by: set[str]) -> Violation | None:
        sources, names = self._sources, {file.path, file.old_path}
        old = sources.text(self._base, file.old_path) if self._base and file.old_blob else None
        ids = left_by | self._brought
        if (left_by or not old) and not self._surplus(new, old, sources.edits(names, ids)):
            self._accounting |= left_by  # With no line from elsewhere, there is no need to blame.
        else:
            lines = self._attributor.added_lines(file, self._head)
            writers = {op.id for _, by in lines for op, basis in by.ops.items() if self._counts(op, basis)}
            self._accounting |= writers
            ids |= writers
            surplus = self._surplus(new, old, sources.edits(names, ids))
            # Git may align a squash's diff otherwise than the Ops' diffs, and call an old line new.
            if unknown := [
                line
                for line, by in lines
                if (fingerprint := new.stream.prints[line.number - 1]) != WORDLESS
                and (fingerprint in surplus or not (left_by or is_trivial(line.text)))
                and not self._is_accounted_for(by)
            ]:
                return self._gained(file.path, unknown)
        # A record counts the lines that it removed, and does not say which. Nor did it see a filter's lines.
        changes = [edit.change for edit in sources.edits(names, ids)]
        lost = _lost(old, new) - sum(change.removed + change.added * change.filtered for change in changes)
        return self._gap_in_losses(file, lost) if lost > 0 else None

    def _gained(self, path: str, lines: list[BlamedLine]) -> Violation:
        shown = (
            f"+{line.number}: {self._mask(line.text.decode(errors='replace')).rstrip()[:200]}"
            for line in lines[:_MOST_LINES_SHOWN]
        )
        return _uncovered(
            path, lines[0].origin.commit, f"gained {counted(len(lines), 'line')}", "\n".join(shown)
        )

    def _gap_in_losses(self, file: ChangedFile, lost: int) -> Violation | None:
        suspects = []
        for commit in self._commits(file):
            if not self._is_excused(commit, file.path):
                suspects.append(commit.oid)
            elif commit.parents:
                before = (self._sources.text(commit.parents[0], name) for name in (file.path, file.old_path))
                lost -= _lost(next(filter(None, before), None), self._sources.text(commit.oid, file.path))
        if lost > 0 and suspects:
            return _uncovered(file.path, suspects[0], f"lost {counted(lost, 'line')}")
        return None

    def _surplus(self, new: Text, old: Text | None, edits: list[RecordedEdit]) -> Counter[str]:
        """The lines that the file has more often than the base and the Ops together explain."""
        known = Counter(old.stream.prints if old else ())
        for source in {edit.change.renamed_from for edit in edits}:
            if self._base and source and (text := self._sources.text(self._base, source)):
                known |= Counter(text.stream.prints)
        for edit in edits:
            ours = dict(zip(edit.stream_of(new).prints, new.stream.prints, strict=True))
            known.update(filter(None, map(ours.get, edit.prints)))
        return Counter(line for line in new.stream.prints if line != WORDLESS) - known

    def _is_accounted_for(self, by: Authorship) -> bool:
        origin = by.origin
        return any(map(self._counts, by.ops, by.ops.values())) or self._exemptions.covers(
            origin.commit or "", origin.author, origin.email
        )

    def _counts(self, op: Op, basis: str) -> bool:
        """Anyone can name an old Op in a commit message, so a trailer counts only for one that is new."""
        return bool(op.closures) and (basis != "trailer" or op.id in self._brought)

    def _is_excused(self, commit: Commit, path: str) -> bool:
        linked = self._attributor.links(commit.oid).for_file(path)
        is_linked = any(map(self._counts, linked, linked.values()))
        return is_linked or self._exemptions.covers(commit.oid, commit.author, commit.email)

    def _commits(self, file: ChangedFile) -> list[Commit]:
        return commits_touching(self._sources.repo, self._base, self._head, [file.path, file.old_path])

    def _overflowed(self, path: str) -> Op | None:
        """An Op of the range whose record was cut short at this file, or before it."""
        for op in self._sources.ops(self._brought & self._sources.lookup.find("unrecorded")):
            if op.changes and op.changes.leaves_out(path):
                return op
        return None


def _only_corrections_differ(workspace: Workspace, base: str | None, head: str) -> bool:
    """`erase` writes those, and the change that ends a leak must not be held up."""
    before, after = (workspace.settings_at(commit).settings for commit in (base, head))
    corrected = before.replaced(gate=before.gate.replaced(corrections=after.gate.corrections))
    return before != corrected == after


def _pointing_at_waiting_ops(workspace: Workspace, violations: list[Violation]) -> list[Violation]:
    """The usual cause is a turn whose record was left untracked, and a second Op would be the wrong cure."""
    waiting = find_waiting(workspace).ops if violations and not workspace.repo.bare else []
    hints = {
        file.path: f"Op {op.id} changed it, and its record is not committed. Run `gittrail op commit`."
        for op in waiting
        for file in op.changed_files
    }
    return [found._replace(hint=hints.get(found.path, found.hint)) for found in violations]


def _lost(old: Text | None, new: Text | None) -> int:
    """No diff of the two removes fewer lines with words, other than by reformatting them."""
    if not old:
        return 0
    gone = Counter(old.stream.prints) - Counter(new.stream.prints if new else ())
    del gone[WORDLESS]
    kept = {was for source in align(old.marks, new.marks).sources for was in source} if gone and new else ()
    return (gone & Counter(line for at, line in enumerate(old.stream.prints) if at not in kept)).total()


def _uncovered(path: str, commit: str | None, what: str, diff: str = "") -> Violation:
    link = short(commit) if commit else "HEAD"
    record = f"gittrail op close $(gittrail op open 'What was asked') --outcome done --commit {link}"
    hint = (
        f"Record the work with `{record}`, or exempt it under [require_ops] on the primary branch. "
        "If an agent's turn did it, run `gittrail op commit` in that checkout instead."
    )
    where = "commit" if commit else "range"
    return Violation(path, "op_required", where, commit, hint, f"{what} outside any closed Op", diff=diff)


def _unvalidated(op: Op) -> Violation:
    hint = f"If it may land anyway, say why with `gittrail trace override {op.id} --lane C --why '...'`."
    message = "is a Lane C Op that failed validation, with no override"
    return Violation(op.path, "validation_failed", "range", None, hint, message)
