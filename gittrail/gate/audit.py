"""Judges files by their steps through a range. The index and the disk are judged as one more step."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from gittrail.config.gate import GateSettings
from gittrail.gate.contents import Blobs
from gittrail.gate.corrections import correction_for, only_masks
from gittrail.gate.spans import Span
from gittrail.gate.spines import RowCheck, SpineHistory, extends, find_breach
from gittrail.gate.suspicion import may_be_damaged, may_repair_spine
from gittrail.gate.verdict import short
from gittrail.git.history import Step, commits_between, first_parent_line, steps_by_path
from gittrail.git.objects import Entry, list_files
from gittrail.git.refs import find_commit, merge_base
from gittrail.git.repo import MOST_PATHSPECS, Repo
from gittrail.trail.frozen import freeze_point, is_spine

Files = Mapping[str, Entry | None]
_STEPS_IN_MEMORY = 32


class Finding(NamedTuple):
    path: str
    rule: str
    commit: str | None
    owed: Entry
    found: Entry | None
    source: str | None
    """A commit that holds what is owed."""
    detail: str = ""
    repaired: bytes | None = None
    """For a spine, the bytes that mend it."""


class Excuse(NamedTuple):
    """Why a change to a frozen file passes."""

    path: str
    reason: str


def row_check(path: str) -> RowCheck:
    from gittrail.gate.rows import row_problem

    return partial(row_problem, path)


def pathspecs_for(gate: GateSettings, paths: Sequence[str]) -> list[str]:
    return list(paths if len(paths) <= MOST_PATHSPECS else gate.roots)


class Audit:
    def __init__(
        self, repo: Repo, gate: GateSettings, blobs: Blobs, span: Span, steps: Mapping[str, list[Step]]
    ) -> None:
        """`steps` has every path to be judged, even one that no commit touched."""
        self._repo, self._gate, self._blobs, self._span, self._steps = repo, gate, blobs, span, steps
        self._pathspecs = pathspecs_for(gate, list(steps))

    def judge(self, tips: Files) -> list[Finding | Excuse]:
        """What stands against each file as the tip has it."""
        results = [result for path, tip in tips.items() if (result := self._judge(path, tip))]
        doubtful = [result.path for result in results if isinstance(result, Finding) and result.found]
        restored = self._restored({path: tips[path] for path in doubtful if path in self._at_base})
        reasons = dict.fromkeys(restored, "is back to its first frozen bytes")
        gone = [result.path for result in results if isinstance(result, Finding) and not result.found]
        reasons |= dict.fromkeys(self._displacing(gone), "made way for the frozen file that it displaced")
        return [
            Excuse(result.path, reasons[result.path]) if result.path in reasons else result
            for result in results
        ]

    def _displacing(self, paths: list[str]) -> list[str]:
        """The new files that cannot stand beside the base's, such as a link that took a root's place."""
        new = [path for path in paths if path not in self._at_base]
        if not new or not self._span.base:
            return []
        frozen = list_files(self._repo, self._span.base, list(self._gate.roots))
        folders = {folder for path in frozen for folder in _folders_above(path)}
        return [path for path in new if path in folders or not frozen.keys().isdisjoint(_folders_above(path))]

    def _judge(self, path: str, tip: Entry | None) -> Finding | Excuse | None:
        owed, source = self._owed(path)
        if is_spine(self._gate, path) and (owed is None or (tip or owed).mode == owed.mode):
            return self._judge_spine(path, tip, owed, source)
        if owed is None:
            return None
        # Merging a change that the primary made before the base is not this range's doing.
        culprits = [
            step.commit
            for step in self._steps[path]
            if step.after != owed and owed in step.before and step.commit
        ]
        if tip == owed:
            return Excuse(path, f"was changed in {short(culprits[0])}, and is mended") if culprits else None
        if correction := correction_for(self._gate.corrections, path, owed, tip):
            return Excuse(path, f"is {'changed' if tip else 'deleted'} by a correction: {correction.reason}")
        if tip and tip.mode == owed.mode and self._masked_before_landing(path, owed, tip):
            return Excuse(
                path, "was masked before it landed; earlier commits keep the text until you squash them"
            )
        return Finding(path, _rule(owed, tip), culprits[-1] if culprits else None, owed, tip, source)

    def _owed(self, path: str) -> tuple[Entry | None, str | None]:
        """What the file froze as, and the commit where it did."""
        if freeze_point(self._gate, path) == "primary":
            return self._as_landed(path)
        if path in self._at_base:
            return self._at_base[path], self._span.base
        origins = (step for step in self._steps[path] if step.commit and not any(step.before))
        return next(((step.after, step.commit) for step in origins), (None, None))

    def _as_landed(self, path: str) -> tuple[Entry | None, str | None]:
        if path in self._at_held:
            return self._at_held[path], self._held
        arrivals = (step for step in self._steps[path] if step.after and step.commit in self._primary_line)
        return next(((step.after, step.commit) for step in arrivals), (None, None))

    def _masked_before_landing(self, path: str, owed: Entry, tip: Entry) -> bool:
        """`erase` may mask what has not landed, since rewriting the branch could do the same unseen."""
        if path in self._at_held or (self._span.is_history and self._as_landed(path)[0] not in (None, tip)):
            return False
        contents = self._blobs.read([owed, tip])
        return only_masks(path, contents[owed], contents[tip])

    def _judge_spine(
        self, path: str, tip: Entry | None, owed: Entry | None, source: str | None
    ) -> Finding | Excuse | None:
        start, steps = self._at_base.get(path), self._steps[path]
        if freeze_point(self._gate, path) == "primary":
            start, steps = (
                self._at_held.get(path),
                [step for step in steps if step.commit in self._primary_line],
            )
            steps.append(Step(None, (steps[-1].after if steps else start,), tip))
        ends = self._blobs.read([start, tip])
        spine = SpineHistory(ends[start], row_check(path))
        reason = None
        for step, parents, after in self._with_contents(steps):
            # An old correction must not license cutting off the rows that came after it.
            outgrown = step.after and any(extends(content, after) for content in (*parents, spine.base))
            before = next(filter(None, step.before), None)
            if (
                before
                and not outgrown
                and (found := correction_for(self._gate.corrections, path, before, step.after))
            ):
                spine.restart(after)
                reason = f"is changed by a correction: {found.reason}"
            else:
                spine.follow(step.commit, parents, after)
        if breach := spine.breach_at(ends[tip]):
            entry = owed or tip or next(step.after for step in steps if step.after)
            rule = breach.rule if tip else "deleted"
            return Finding(
                path,
                rule,
                breach.commit,
                entry,
                tip,
                source,
                breach.detail,
                spine.repaired(breach, ends[tip]),
            )
        if owed and not tip and not reason:
            return Finding(path, "deleted", None, owed, None, source)
        if mended := next((breach.commit for breach in spine.breaches if breach.commit), None):
            reason = reason or f"was changed in {short(mended)}, and is mended"
        return Excuse(path, reason) if reason else None

    def _with_contents(self, steps: list[Step]) -> Iterator[tuple[Step, list[bytes], bytes]]:
        for start in range(0, len(steps), _STEPS_IN_MEMORY):
            batch = steps[start : start + _STEPS_IN_MEMORY]
            contents = self._blobs.read(entry for step in batch for entry in (*step.before, step.after))
            for step in batch:
                yield step, [contents[entry] for entry in step.before], contents[step.after]

    def _restored(self, tips: Files) -> set[str]:
        """The files that the base holds damaged, and that the tip has as they first froze."""
        repo, base = self._repo, self._span.base
        if not base or self._span.is_history or not self._may_restore(base, tips):
            return set()
        start = self._gate.since and find_commit(repo, self._gate.since)
        if self._gate.since and not start:
            return set()
        # Only the base's own history is asked: a range can bring an older-looking forgery along.
        span = Span(merge_base(repo, start, base) if start else None, base, self._held, None, is_history=True)
        graph = commits_between(repo, span.base, [base])
        earlier = steps_by_path(repo, graph, pathspecs_for(self._gate, list(tips)))
        steps = {path: earlier.get(path, []) for path in tips}
        damage = Audit(repo, self._gate, self._blobs, span, steps).judge(
            {path: self._at_base[path] for path in tips}
        )
        restored = set()
        for finding in damage:
            if isinstance(finding, Finding) and (tip := tips[finding.path]) and tip.mode == finding.owed.mode:
                if finding.repaired is None:
                    restored |= {finding.path} if tip == finding.owed else set()
                elif not find_breach(
                    None, [finding.repaired], self._blobs.read([tip])[tip], row_check(finding.path)
                ):
                    restored.add(finding.path)
        return restored

    def _may_restore(self, base: str, tips: Files) -> bool:
        spines = [path for path in tips if is_spine(self._gate, path)]
        for path in spines:
            ends = self._blobs.read([self._at_base[path], tips[path]])
            if may_repair_spine(ends[self._at_base[path]], ends[tips[path]], row_check(path)):
                return True
        others = [(path, self._at_base[path]) for path in tips if path not in spines]
        return bool(others) and may_be_damaged(self._repo, base, others)

    @cached_property
    def _held(self) -> str | None:
        """What the primary held as the range began."""
        base, landed = self._span.base, self._span.landed
        return base if base == landed else base and landed and merge_base(self._repo, base, landed)

    @cached_property
    def _primary_line(self) -> Mapping[str | None, object]:
        """The commits of the range at which the primary once stood, as far as history can tell."""
        base, landed = self._span.base, self._span.landed
        return dict.fromkeys(first_parent_line(self._repo, base, landed)) if landed and landed != base else {}

    @cached_property
    def _at_base(self) -> dict[str, Entry]:
        return list_files(self._repo, self._span.base, self._pathspecs) if self._span.base else {}

    @cached_property
    def _at_held(self) -> dict[str, Entry]:
        if self._held == self._span.base:
            return self._at_base
        return list_files(self._repo, self._held, self._pathspecs) if self._held else {}


def _folders_above(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:length]) for length in range(1, len(parts))]


def _rule(owed: Entry, found: Entry | None) -> str:
    if found is None:
        return "deleted"
    if found.mode[:3] != owed.mode[:3]:
        return "type_changed"
    return "modified" if found.oid != owed.oid else "mode_changed"
