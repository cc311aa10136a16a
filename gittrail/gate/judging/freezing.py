"""Whether each file kept, through a range of commits, the bytes that it froze with."""

from collections.abc import Collection, Sequence
from functools import cached_property

from gittrail.base.layout import folders_above, is_record, owner_of
from gittrail.gate.corrections import correction_for, only_masks
from gittrail.gate.judging.additions import judge_additions
from gittrail.gate.judging.case import Case, Excuse, Finding, Ruling, Rulings
from gittrail.gate.judging.new_entries import entry_problem, second_place
from gittrail.gate.judging.returns import judge_returns
from gittrail.gate.judging.spine_rulings import judge_spine_history
from gittrail.gate.judging.subtrees import without_subtrees
from gittrail.gate.verdict import short
from gittrail.git.history import Change, Graph, Step, first_parent_line
from gittrail.git.objects import FILE_MODE, Entry
from gittrail.trail.frozen import freeze_point, is_spine
from gittrail.trail.reading import TrailReader


def judge_history(
    case: Case, graph: Graph, start: str | None, head: str, *, landed: str | None = None
) -> Rulings:
    """The files of `start` are frozen as they are there. The commits up to `landed` are the primary's own."""
    steps = {
        path: taken
        for path, taken in case.steps(graph).items()
        if (is_spine(case.gate, path) or any(step.alters for step in taken)) and case.guards(path)
    }
    history = _History(case, graph, start, head, landed)
    rulings = Rulings(
        (path, ruling) for path, taken in steps.items() if (ruling := history.judge(path, taken))
    )
    # Only what is gone can be another project's: a file that stays must answer for all its past.
    gone = {
        path: steps[path]
        for path, ruling in rulings.items()
        if isinstance(ruling, Finding) and (not ruling.found or ruling.repaired is not None)
    }
    for path, own in without_subtrees(case, graph, head, gone).items():
        rulings[path] = history.judge(path, own) or Excuse(path, "of a subtree's own history is left out")
    return rulings


def first_versions(steps: Sequence[Step]) -> dict[Entry, str | None]:
    """Each version that a commit added the file as, with the first commit that did."""
    added = [(step.after, step.commit) for step in steps if step.after and not any(step.before)]
    return {entry: dict(reversed(added))[entry] for entry, _ in added}


def _is_edit(step: Step) -> bool:
    """A merge that keeps one parent's version makes none."""
    return step.alters and step.after not in step.before


class _History:
    def __init__(self, case: Case, graph: Graph, start: str | None, head: str, landed: str | None) -> None:
        self._case, self._graph, self._start, self._head, self._landed = case, graph, start, head, landed

    def judge(self, path: str, steps: list[Step]) -> Ruling | None:
        case = self._case
        held, found = case.file(self._start, path), case.file(self._head, path)
        waits = freeze_point(case.gate, path) == "primary"
        counted = [step for step in steps if step.commit in self._line] if waits else steps
        if is_spine(case.gate, path) and (not held or not found or held.mode == found.mode):
            last = [Step(None, (counted[-1].after if counted else held,), found)] if waits else []
            ruling = judge_spine_history(case, Change(path, held, found), self._start, [*counted, *last])
            is_sure = not waits
        else:
            ruling = self._judge_file(path, steps if held else counted, held, found)
            is_sure = not isinstance(ruling, Finding) or self._is_sure(ruling, steps, waits=waits)
        if not isinstance(ruling, Finding):
            return ruling
        # Under a `primary` root, only a merge shows when a file landed. Other commits may be a branch's own.
        if waits and not held and ruling.repaired is None and len(self._graph[ruling.source or ""]) < 2:
            return Excuse(
                path, "changed after its first commit, and history cannot tell whether it had landed"
            )
        if not held and not found and self._was_refused(path, steps):
            return Excuse(path, "was refused, and is removed")
        return ruling._replace(needs_correction=bool(self._landed) and not is_sure)

    def _judge_file(
        self, path: str, steps: list[Step], held: Entry | None, found: Entry | None
    ) -> Ruling | None:
        owed, source = (held, self._start) if held else self._frozen_as(path, steps, found)
        if owed is None:
            return None
        # Merging a change that the primary made before the start is not this range's doing.
        culprits = [step.commit for step in steps if step.after != owed and owed in step.before]
        if found == owed and not held and len(first_versions(steps)) > 1:
            return Excuse(path, "has more than one first version in history, and stands as it is")
        if found == owed:
            return (
                Excuse(path, f"was changed in {short(culprits[0] or '')}, and is mended")
                if culprits
                else None
            )
        ruling = self._case.compare(path, owed, found, source, in_past=not held)
        if isinstance(ruling, Excuse):
            return ruling
        # `erase` may mask what has not landed, since rewriting the branch could do the same unseen.
        # After a rebase or a fast-forward, only its own note in the Op tells that from damage.
        if (
            not held
            and self._only_masks(ruling)
            and (self._as_it_landed(steps)[0] in (None, found) or self._is_erased(path))
        ):
            return Excuse(
                path, "was masked before it landed; earlier commits keep the text until you squash them"
            )
        # What a correction has replaced, such as a secret, must never be put back.
        for commit, _, after in reversed(steps):
            if after and after != owed and correction_for(self._case.gate.corrections, path, owed, after):
                culprits = [step.commit for step in steps if step.after != after and after in step.before]
                ruling = ruling._replace(owed=after, source=commit)
                break
        return ruling._replace(commit=culprits[-1] if culprits else None)

    def _frozen_as(
        self, path: str, steps: list[Step], found: Entry | None
    ) -> tuple[Entry | None, str | None]:
        firsts = first_versions(steps)
        if freeze_point(self._case.gate, path) == "primary":
            return self._as_it_landed(steps)
        if not firsts:  # It comes from before the start, which lacks it.
            earlier = zip(steps[0].before, self._graph[steps[0].commit or ""], strict=True) if steps else ()
            return next(((entry, parent) for entry, parent in earlier if entry and found), (None, None))
        if len(firsts) > 1 and (landed := self._as_it_landed(steps))[0] in firsts:
            return landed
        # Two branches may add one file differently, and a merge may keep either. No commit may switch them.
        if found in firsts and any(map(_is_edit, steps)):
            firsts = {entry: commit for entry, commit in firsts.items() if entry != found} or firsts
        return (found, firsts[found]) if found and found in firsts else next(iter(firsts.items()))

    def _as_it_landed(self, steps: list[Step]) -> tuple[Entry | None, str | None]:
        """The primary may have been a merge's second parent, so a first version taken from there stands."""
        landed: tuple[Entry | None, str | None] = None, None
        firsts = first_versions(steps).keys() - {step.after for step in steps if _is_edit(step)}
        for commit, (ours, *theirs), after in steps:
            takes_theirs = after != ours and after in theirs and after in firsts
            if after and commit in self._line and (not landed[0] or takes_theirs):
                landed = after, commit
        return landed

    def _is_sure(self, finding: Finding, steps: list[Step], *, waits: bool) -> bool:
        """Whether history proves what it should be. A draft or an unmasked text may never have landed."""
        firsts = first_versions(steps)
        others = {step.after for step in steps} - {None, finding.owed}
        versions = (finding._replace(rule="modified", found=entry) for entry in others)
        if len(firsts) > 1 or any(map(self._only_masks, versions)):  # What was masked must not come back.
            return False
        never_landed = firsts and self._as_it_landed(steps)[0] not in firsts
        return not finding.found or not (waits or never_landed)

    def _only_masks(self, finding: Finding) -> bool:
        return finding.rule == "modified" and only_masks(
            finding.path, self._case.read(finding.owed), self._case.read(finding.found)
        )

    def _is_erased(self, path: str) -> bool:
        op_id = owner_of(path)
        erasures = TrailReader(self._case.workspace, self._head).op(op_id).erasures if op_id else []
        return any(path in erasure.get("paths", ()) for erasure in erasures)

    def _was_refused(self, path: str, steps: list[Step]) -> bool:
        """What could never land is not frozen, or a branch that had committed it would be stuck."""
        firsts = first_versions(steps)
        return bool(firsts) and all(
            commit and self._could_not_land(Change(path, None, entry), commit)
            for entry, commit in firsts.items()
        )

    def _could_not_land(self, added: Change, commit: str) -> bool:
        case, path, parent = self._case, added.path, next(iter(self._graph[commit]), None)
        if any(judge_returns(case, parent, {path: added})):
            return True
        is_plain_record = is_record(path) and added.after and added.after.mode == FILE_MODE
        if is_plain_record and not second_place(case, self._head, path):
            return False
        has_a_bad_name = any(entry_problem(case, commit, each) for each in (*folders_above(path), path))
        return has_a_bad_name or bool(judge_additions(case, parent, commit, {path: added})[0])

    @cached_property
    def _line(self) -> Collection[str | None]:
        """The commits at which the primary once stood, as far as history can tell."""
        return set(first_parent_line(self._case.repo, self._start, self._landed)) if self._landed else ()
