"""Writes a turn's work as Ops, one for each checkout, and closes what an agent left open."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gittrail.base.digests import digest
from gittrail.base.layout import spelled_id
from gittrail.capture.folding.checkouts import Watched, fold_checkouts, release
from gittrail.capture.folding.sessions import Session
from gittrail.capture.folding.turns import SECOND, Turn
from gittrail.capture.folding.versions import Versions
from gittrail.capture.folding.work import changed_files
from gittrail.capture.observing.hosts import HOSTS
from gittrail.capture.observing.observations import Part
from gittrail.capture.observing.spool import clock
from gittrail.capture.recording.account import commands_run, stored_commands
from gittrail.capture.recording.checking import Tested, add_late_result, judge_tests, spelled_time
from gittrail.capture.recording.transcripts import Told
from gittrail.changes.fingerprinting import fingerprinted, without_lines
from gittrail.changes.record import FileChange
from gittrail.changes.relevance import is_prose
from gittrail.changes.since import changes_since
from gittrail.changes.snapshot import Snapshot
from gittrail.errors import AlreadyClosedError, CannotCheckError
from gittrail.git.checkout import ignored_and_untracked
from gittrail.git.repo import Repo
from gittrail.ops.closing import close_op
from gittrail.ops.opening import open_op
from gittrail.ops.recorded_work import opened_by, recorded_by_others
from gittrail.privacy.policy import Privacy
from gittrail.trail.caller import Caller
from gittrail.trail.open_notes import noted_ids, read_note
from gittrail.trail.reading import TrailReader
from gittrail.trail.record.events import Outcome
from gittrail.trail.requests import CloseRequest, OpenRequest
from gittrail.trail.warnings import is_failure
from gittrail.trail.workspace import Workspace

if TYPE_CHECKING:
    from gittrail.capture.recording.settling import Folded

NO_PROMPT = "(no prompt was reported)"
NO_TEXT = "(no text was stored)"
_REASONS = {"failed": "The host reported an error.", "abandoned": "The turn was interrupted."}


class _Share(NamedTuple):
    """A turn's unrecorded work in one checkout."""

    checkout: Watched
    workspace: Workspace
    """Where it is recorded, which is another checkout if that one is gone."""
    since: int
    paths: list[str]
    changes: list[FileChange]
    """Without what other Ops hold."""


class Recorder:
    def __init__(self, folded: "Folded") -> None:
        self.folded = folded
        self._workspace = cache(self._find_workspace)
        self._versions = cache(self._find_versions)
        self._checkouts: dict[str, Watched] | None = None

    def record(self, turn: Turn, *, final: bool, only: str | None = None) -> list[str]:
        ids = []
        for share in self._shares(turn, only):
            notable = final and any(
                step.get("notable") or (step.get("discards") and share.checkout.has_discarded(turn, call))
                for call in turn.calls
                if call.ended and call.announced > share.since and share.checkout.top in call.tops
                for step in call.seen["steps"]
            )
            if not (
                share.paths
                or notable
                or any("test" in step for call in turn.calls for step in call.seen["steps"])
            ):
                continue
            told = Told(turn)
            tested = judge_tests(turn, commands_run(turn, told.statuses), share.checkout, self.folded.now)
            if tested and final:
                turn.failing[share.checkout.top] = tested.failing
            if tested and not share.changes and str(share.workspace.top) == share.checkout.top:
                add_late_result(share.workspace, turn, tested)
            if share.paths or notable:
                ids += self._record(
                    turn, share, told, tested, final=final, needs_op=notable or bool(share.changes)
                )
        return ids

    def unrecorded_paths(self, turn: Turn) -> list[str]:
        return [change.path for share in self._shares(turn, None) for change in share.changes]

    def _shares(self, turn: Turn, only: str | None) -> Iterator[_Share]:
        folded = self.folded
        if self._checkouts is None:
            self._checkouts = fold_checkouts(folded.observations, folded.turns, self._versions, folded.now)
        for top, checkout in self._checkouts.items():
            if only not in (None, top):
                continue
            here = self._workspace(top)
            homes = filter(None, (here, self._workspace(turn.top or top), folded.workspace))
            repository = checkout.versions.repo.common_dir
            if home := next((each for each in homes if each.repo.common_dir == repository), None):
                since = part["at"] if (part := turn.last_part(top)) else turn.began
                changes = changed_files(checkout, turn, on_disk=here is not None)
                paths = [change.path for change in changes]
                yield _Share(
                    checkout, home, since, paths, changes and _in_no_other_op(home, turn, since, changes)
                )

    def _record(
        self, turn: Turn, share: _Share, told: Told, tested: Tested | None, *, final: bool, needs_op: bool
    ) -> list[str]:
        top = share.checkout.top
        op_id = _op_id(share.since, turn.key, top) if needs_op else None
        seen = self.folded.note(turn, "recorded")
        seen["transcripts"] = told.read_to if op_id else {}
        seen["part"] = Part(
            op=op_id, top=top, recorded_in=str(share.workspace.top), paths=share.paths, at=seen["at"]
        )
        if op_id:
            self.folded.spool.add({**seen, "pending": True})
            self._write_op(op_id, turn, share, told, tested, final=final)
        self.folded.keep(turn, seen)
        release(self._checkouts or {}, turn, seen)
        return [op_id] if op_id else []

    def _write_op(
        self, op_id: str, turn: Turn, share: _Share, told: Told, tested: Tested | None, *, final: bool
    ) -> None:
        workspace, checkout = share.workspace, share.checkout
        privacy = workspace.privacy
        if (home := turn.top and self._workspace(turn.top)) and home.top != workspace.top:
            privacy = privacy.stricter(home.privacy)
        opening, outcome = _opening(op_id, turn, share, told, privacy), _outcome(turn, told, final=final)
        ran, summary = commands_run(turn, told.statuses), turn.summary or (told.message if final else None)
        touches = (checkout.files[change.path].touches.get(turn) for change in share.changes)
        commits = {touch.commit for touch in touches if touch}
        code = {change.path for change in share.changes if not is_prose(change.path)}
        closing = _closing(outcome, _REASONS.get(outcome), "host" if final else "commit")._replace(
            changes=share.changes,
            commit=next((commit for commit in reversed(checkout.commits) if commit in commits), None),
            artifacts=_records_of_other_tools(workspace, share.since),
            summary=summary and privacy.summary(summary),
            commands=stored_commands([each for each in ran if each.call.announced > share.since], privacy),
            checks=tested.checks if tested else "not_run",
            checked_at=tested.ended if tested else None,
            changed_at=max((spelled_time(at) for at, path in checkout.changes if path in code), default=None),
            tokens=told.tokens,
        )
        # A hook that was killed may have opened it already.
        warnings = [] if TrailReader(workspace).has(op_id) else open_op(workspace, opening).warnings
        for warning in dict.fromkeys([*warnings, *close_op(workspace, op_id, closing).warnings]):
            if is_failure(warning):  # The rest is advice for someone at a terminal.
                self.folded.log(f"{turn.session.host} stop", warning)

    def _find_workspace(self, top: str) -> Workspace | None:
        own = self.folded.workspace
        return own if top == str(own.top) else _checkout_at(top)

    def _find_versions(self, repository: str) -> Versions | None:
        own = self.folded.workspace.repo
        if repository == str(own.common_dir):
            return Versions(own)
        linked = any(spool.repository == repository for spool in self.folded.spools)
        return Versions(Repo.discover(Path(repository))) if linked else None


def abandon_open_ops(workspace: Workspace, session: Session) -> None:
    """Those that the session opened. Nobody said that they were done."""
    for op in TrailReader(workspace).existing(noted_ids(workspace)):
        host, name = op.open_details.get("host"), op.open_details.get("session")
        during = any(turn.began < opened_by(op.id) <= turn.last + 1000 for turn in session.turns)
        if op.status == "open" and host == session.host and (name == session.name if name else during):
            with suppress(AlreadyClosedError):
                close_op(workspace, op.id, _closing("abandoned", "The session ended with the Op open."))


def was_written(own: Workspace, part: Part) -> bool:
    workspace = own if part["recorded_in"] == str(own.top) else _checkout_at(part["recorded_in"])
    if not workspace or not (op_id := part["op"]):
        return True
    reader = TrailReader(workspace)
    return reader.has(op_id) and reader.op(op_id).status != "open"


def _checkout_at(top: str) -> Workspace | None:
    with suppress(CannotCheckError):
        if str((found := Workspace.discover(Path(top))).top) == top:
            return found
    return None


def _in_no_other_op(
    workspace: Workspace, turn: Turn, since: int, changes: list[FileChange]
) -> list[FileChange]:
    """Takes out the lines that the turn's own Ops hold, or will hold once they are closed."""
    repo, held = workspace.repo, recorded_by_others(workspace, turn, since)
    for op_id in noted_ids(workspace):
        note = read_note(workspace, op_id) if opened_by(op_id) > turn.began else {}
        snapshot, is_a_turns = note.get("snapshot"), op_id == _op_id(since, turn.key, str(workspace.top))
        if (
            snapshot
            and not is_a_turns
            and turn.may_have_opened(note.get("session"), opened_by(op_id), clock())
        ):
            held += fingerprinted(repo, workspace.privacy, changes_since(repo, snapshot))
    ignored = ignored_and_untracked(repo, [change.path for change in changes])
    return without_lines(repo, [change for change in changes if change.path not in ignored], held)


def _op_id(since: int, *parts: str) -> str:
    """The same for the same work, so that a second attempt finds what the first has written."""
    return spelled_id(since // 1000, digest("sha256", repr((since, parts)).encode())[:10])


def _opening(op_id: str, turn: Turn, share: _Share, told: Told, privacy: Privacy) -> OpenRequest:
    text = privacy.prompt(turn.text or "")
    if not text.strip():
        text = NO_PROMPT if turn.text is None else NO_TEXT
    start = share.checkout.look_before(share.since)
    earlier_ops = [part["op"] for part in turn.parts if part["op"] and part["top"] == share.checkout.top]
    return OpenRequest(
        text,
        model=turn.model or told.model,
        caller=Caller(turn.session.host, turn.session.name),
        started_at=datetime.fromtimestamp(share.since / SECOND, UTC),
        snapshot=Snapshot(head=start["head"], branch=start["branch"], unmerged=[], stamps={}, versions={}),
        goal=turn.goal and privacy.prompt(turn.goal),
        continues=earlier_ops[-1] if earlier_ops else None,
        invocation_id=op_id,
    )


def _outcome(turn: Turn, told: Told, *, final: bool) -> Outcome:
    if not final:
        return "done"
    ending = turn.ending or "abandoned"
    # Where no hook reported the error, the transcript does.
    unreported = ending == "abandoned" or HOSTS[turn.session.host].silent_failure
    return "failed" if told.failed and unreported else ending


def _closing(outcome: Outcome, reason: str | None, source: str = "host") -> CloseRequest:
    return CloseRequest(outcome, reason=reason, outcome_source=source, make_commit=False)


def _records_of_other_tools(workspace: Workspace, since: int) -> list[str]:
    """Those begun during the turn. They hold no lines, so the turn's Op is still needed, and links them."""
    reader = TrailReader(workspace)
    ops = reader.ops(sorted(takewhile(lambda op_id: opened_by(op_id) > since, reader.ids())))
    return [str(workspace.top / op.path) for op in ops if op.started and not op.open_details]
