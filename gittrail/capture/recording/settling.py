"""Runs the fold, and records what it finds: at a turn's end, at a commit, or for `doctor`."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gittrail.capture.folding.logs import Logged, in_order, linked_spools, read_logs
from gittrail.capture.folding.sessions import fold_turns
from gittrail.capture.folding.turns import Turn
from gittrail.capture.observing.looking import look_at
from gittrail.capture.observing.observations import Observation
from gittrail.capture.observing.places import Place
from gittrail.capture.observing.spool import UNSETTLED, Spool, clock, has_unsettled
from gittrail.capture.recording.tidying import forget_what_cannot_be_folded, tidy
from gittrail.capture.recording.upgrading import take_over_old_turns
from gittrail.errors import describe
from gittrail.trail.caller import detect_caller
from gittrail.trail.lock import locked, locked_folder
from gittrail.trail.open_notes import noted_ids
from gittrail.trail.workspace import Workspace

if TYPE_CHECKING:
    from gittrail.capture.recording.recorder import Recorder


class Folded:
    """All that the journal holds of sessions, as of one moment."""

    def __init__(self, workspace: Workspace, spools: list[Spool]) -> None:
        self.workspace, self.spools = workspace, spools
        self.spool = Spool(str(workspace.repo.common_dir))
        self.logs = [entry for entry in read_logs(spools) if self._stands(entry)]
        self.observations = in_order(self.logs)
        self.sessions = fold_turns(self.observations)
        self.turns = [turn for session in self.sessions for turn in session.turns]
        self._position = max((seen["at"] for seen in self.observations), default=0)
        self.now = max(clock(), self._position)

    @cached_property
    def recorder(self) -> "Recorder":
        from gittrail.capture.recording.recorder import Recorder

        return Recorder(self)

    def unsettled(self) -> list[Turn]:
        return sorted((turn for turn in self.turns if not turn.settled), key=lambda turn: turn.began)

    def note(self, turn: Turn, kind: str) -> Observation:
        """An observation of our own, which takes its place straight after all that was folded."""
        self._position += 1
        session = turn.session
        return {
            "at": self._position,
            "kind": kind,
            "host": session.host,
            "session": session.name,
            "turn": turn.key,
        }

    def keep(self, turn: Turn, seen: Observation) -> None:
        self.logs.append(Logged(self.spool, UNSETTLED, self.spool.add(seen), seen))
        turn.session.take(seen)

    def finish(self, turn: Turn) -> list[str]:
        """A turn that used no tool has changed nothing, so nothing more is loaded for it."""
        worked = any("call" in seen for seen in turn.observations) or any(turn.windows(self.now))
        ids = self.recorder.record(turn, final=True) if worked else []
        if turn.text is None and any(seen["kind"] in ("stop", "lost-prompt") for seen in turn.observations):
            self.log(
                turn.session.host,
                "A turn's prompt was not observed, so its record may be missing or incomplete.",
            )
        self.keep(turn, {**self.note(turn, "settled"), "failing": turn.failing})
        return ids

    def log(self, hook: str, message: str) -> None:
        from gittrail.capture.recording.hook_log import log_hook_error

        log_hook_error(self.workspace, hook, message)

    def _stands(self, entry: Logged) -> bool:
        """A hook may have been killed between noting that it would write an Op and noting that it had."""
        if not (seen := entry.observation) or not seen.get("pending"):
            return True
        from gittrail.capture.recording.recorder import was_written

        if stands := was_written(self.workspace, seen["part"]):
            entry.spool.write(entry.folder, entry.name, {**seen, "pending": False})
        else:
            entry.remove()
        return stands


def settle(workspace: Workspace, *, ended: tuple[str, str | None] | None = None) -> None:
    """Records the turns that are over. `ended` is a host's session that has just ended."""
    with fold_journal(workspace) as folded:
        record_each(folded, [turn for turn in folded.unsettled() if turn.is_over(folded.now)], folded.finish)
        for session in folded.sessions:
            if (session.host, session.name) == ended:
                for checkout in filter(noted_ids, workspace.checkouts):
                    from gittrail.capture.recording.recorder import abandon_open_ops

                    abandon_open_ops(checkout, session)
        tidy(folded)
    if len(workspace.journal.folders()) > 1:  # Hooks can write to the git directory where the agent cannot.
        with locked(workspace.repo):
            workspace.journal.shelter_copies()


def record_work_so_far(workspace: Workspace) -> list[str]:
    """Writes what running turns have done here as Ops, for a commit. Later work continues them."""
    if not has_unsettled(workspace.repo.common_dir):
        return []
    place = Place(str(workspace.top))
    look = look_at(place)
    if "PRE_COMMIT" in os.environ:
        look["staged_only"] = True
    place.spool.add({"at": clock(), "kind": "look", "looks": [look]})
    with fold_journal(workspace) as folded:
        for turn in folded.unsettled():
            by_the_agent = turn.is_run_by(*detect_caller())
            turn.mark_open_call(place.top, folded.now, by_the_agent=by_the_agent, born=look["born"])

        def record(turn: Turn) -> list[str]:
            over = turn.is_over(folded.now) and not look.get("staged_only")
            return folded.finish(turn) if over else folded.recorder.record(turn, final=False, only=place.top)

        ids = record_each(folded, folded.unsettled(), record)
        tidy(folded)
    return ids


def record_each(folded: Folded, turns: list[Turn], record: Callable[[Turn], list[str]]) -> list[str]:
    """A turn that cannot be recorded now keeps its observations, and holds up no other."""
    ids = []
    for turn in turns:
        try:
            ids += record(turn)
        except Exception as error:
            folded.log(turn.session.host, f"A turn is not recorded yet: {describe(error)}")
    return ids


@contextmanager
def fold_journal(workspace: Workspace) -> Iterator[Folded]:
    """Hosts can send one event twice at once. This is not the trail's lock, which a close takes inside it."""
    spools = linked_spools(str(workspace.repo.common_dir))
    with ExitStack() as stack:
        for spool in spools:
            stack.enter_context(locked_folder(Path(spool.repository, "objects")))
        take_over_old_turns(workspace)
        try:
            yield Folded(workspace, spools)
        except Exception:
            forget_what_cannot_be_folded(spools)
            raise
