"""`gate --require-ops`: does a closed Op account for every change in a range?"""

from collections import Counter
from collections.abc import Iterable

from pathspec import GitIgnoreSpec

from gittrail.config.settings import RequireOpsSettings
from gittrail.gate.verdict import Verdict, Violation, counted, short
from gittrail.git.filelog import ChangedFile, Commit, changed_files, commits_between
from gittrail.insight.attribution import Attributed, Attributor
from gittrail.insight.edits import Text, is_trivial
from gittrail.insight.facts import failed_validation, line_count
from gittrail.insight.links import ops_brought
from gittrail.insight.sources import Sources
from gittrail.trail.events import Json
from gittrail.trail.layout import OWN_DIRS, record_path
from gittrail.trail.lookup import has_full_account
from gittrail.trail.op import Op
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
    ]
    coverage = _Coverage(workspace, base, head, settings)
    violations = [found for file in files if (found := coverage.gap(file))]
    violations += [_unvalidated(op) for op in coverage.ops() if op.lane == "C" and failed_validation(op)]
    notices = [
        f"Op {op_id} changed more than its record lists, and is taken to account for {counted(count, 'file')}"
        for op_id, count in coverage.trusted.items()
    ]
    notices += [] if parsed.is_valid("require_ops") else [f"an exemption is invalid ({parsed.problem})"]
    return Verdict(violations, notices, [f"the Ops behind {counted(len(files), 'changed file')}"])


class _Coverage:
    def __init__(
        self, workspace: Workspace, base: str | None, head: str, settings: RequireOpsSettings
    ) -> None:
        self._mask, self._base, self._head = workspace.mask, base, head
        self._sources = sources = Sources(workspace, head)
        self._attributor = Attributor(sources)
        self._authors = {author.strip().casefold() for author in settings.exempt_authors}
        self._brought = set(filter(sources.reader.has, ops_brought(sources.repo, base, head)))
        self._accounting: set[str] = set()
        self.trusted: Counter[str] = Counter()

    def ops(self) -> list[Op]:
        """Those that the range brings, and older ones that account for some of it."""
        return [self._sources.op(op_id) for op_id in sorted(self._brought | self._accounting)]

    def gap(self, file: ChangedFile) -> Violation | None:
        sources = self._sources
        left_by = {op.id for op in self._attributor.whole_file(file)}
        new = sources.blob_text(file.blob) if file.blob and file.blob != file.old_blob else None
        if new and new.numbers:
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
        lines = self._attributor.added_lines(file, self._base, self._head)
        writers = {op.id for line in lines for op, basis in line.ops.items() if self._counts(op, basis)}
        self._accounting |= writers | (set() if lines else left_by)
        names = {file.path, file.old_path}
        nearby = self._brought & {
            op_id for name in names for op_id in self._sources.lookup.find("path", name)
        }
        entries = self._entries(nearby | writers | left_by, names)
        old = self._sources.blob_text(file.old_blob) if file.old_blob else None
        unknown = [line for line in lines if not self._is_accounted_for(line)]
        if unknown := unknown and self._truly_new(unknown, new, old, entries, bool(left_by)):
            shown = (
                f"+{line.number}: {self._mask(line.text.decode(errors='replace')).rstrip()[:200]}"
                for line, _ in unknown[:_MOST_LINES_SHOWN]
            )
            what = f"gained {counted(len(unknown), 'line')}"
            return _uncovered(file.path, unknown[0].line.origin.commit, what, "\n".join(shown))
        # A record counts the lines that it removed and does not say which.
        lost = _lost(old, new) - sum(line_count(entry, "removed") for _, entry in entries)
        others = []
        for commit in self._commits(file) if lost > 0 else ():
            if not self._is_excused(commit, file.path):
                others.append(commit.oid)
            elif commit.parents:
                before = (self._sources.text(commit.parents[0], name) for name in names)
                lost -= _lost(next(filter(None, before), None), self._sources.text(commit.oid, file.path))
        return (
            _uncovered(file.path, others[0], f"lost {counted(lost, 'line')}") if lost > 0 and others else None
        )

    def _entries(self, ids: Iterable[str], names: set[str]) -> list[tuple[Op, Json]]:
        ops = map(self._sources.op, ids)
        return [(op, entry) for op in ops for entry in op.changed_files if entry["path"] in names]

    def _truly_new(
        self,
        lines: list[Attributed],
        new: Text,
        old: Text | None,
        entries: list[tuple[Op, Json]],
        exact: bool,
    ) -> list[Attributed]:
        """Git may align a squash's diff otherwise than the Ops' diffs, and call an old line new."""
        known = Counter(old.hashes if old else ())
        for op, entry in entries:
            known.update(line for edit in self._sources.edits(op.id, [entry["path"]]) for line in edit.hashes)
            if (
                self._base
                and entry.get("from")
                and (source := self._sources.text(self._base, str(entry["from"])))
            ):
                known |= Counter(source.hashes)
        surplus = Counter(new.hashes[1:-1]) - known
        return [
            found
            for found in lines
            if new.hashes[found.line.number] in surplus or not (exact or is_trivial(found.line.text))
        ]

    def _is_accounted_for(self, found: Attributed) -> bool:
        origin = found.line.origin
        return (
            not found.line.text.strip()
            or self._is_exempt(origin.author, origin.email)
            or any(self._counts(op, basis) for op, basis in found.ops.items())
        )

    def _counts(self, op: Op, basis: str) -> bool:
        """Anyone can name an old Op in a commit message, so a trailer counts only for one that is new."""
        return bool(op.closures) and (basis != "trailer" or op.id in self._brought)

    def _is_excused(self, commit: Commit, path: str) -> bool:
        linked = self._attributor.links(commit.oid).for_file(path)
        return self._is_exempt(commit.author, commit.email) or any(map(self._counts, linked, linked.values()))

    def _is_exempt(self, name: str, email: str) -> bool:
        return not self._authors.isdisjoint((name.casefold(), email.casefold()))

    def _commits(self, file: ChangedFile) -> list[Commit]:
        return commits_between(self._sources.repo, self._base, self._head, [file.path, file.old_path])

    def _overflowed(self, path: str) -> Op | None:
        """An Op of the range whose record was cut short at this file, or before it."""
        for op in map(self._sources.op, sorted(self._brought & self._sources.lookup.find("unrecorded"))):
            if (files := op.changed_files) and not has_full_account(op):
                entry = next((file for file in files if file["path"] == path), None)
                unlisted = line_count(op.close_details["changes"], "total_files") > len(files)
                if entry.get("partial") if entry else unlisted and path > files[-1]["path"]:
                    return op
        return None


def _lost(old: Text | None, new: Text | None) -> int:
    """No diff of the two removes fewer lines that are not blank."""
    if not old:
        return 0
    kept = Counter(new.hashes if new else ())
    return (
        Counter(mark for mark, line in zip(old.hashes, old.lines, strict=True) if line.strip()) - kept
    ).total()


def _uncovered(path: str, commit: str | None, what: str, diff: str = "") -> Violation:
    hint = (
        'Record the work: gittrail op open "..." && '
        f"gittrail op close --outcome done --commit {short(commit) if commit else 'HEAD'}. "
        "Or exempt the path or the author under [require_ops] on the primary branch."
    )
    where = "commit" if commit else "range"
    return Violation(path, "op_required", where, commit, hint, f"{what} outside any closed Op", diff=diff)


def _unvalidated(op: Op) -> Violation:
    hint = f"If the change may land anyway, say why: gittrail trace override {op.id} --lane C --why '...'"
    message = "is a Lane C Op that failed validation, with no override"
    return Violation(record_path(op.id), "validation_failed", "range", None, hint, message)
