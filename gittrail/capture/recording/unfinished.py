"""Turns that have not ended, for `doctor`."""

from typing import NamedTuple

from gittrail.capture.folding.turns import SECOND
from gittrail.capture.recording.settling import fold_journal, record_each
from gittrail.capture.recording.tidying import tidy
from gittrail.trail.caller import detect_caller
from gittrail.trail.workspace import Workspace


class UnfinishedTurn(NamedTuple):
    host: str
    idle_minutes: int
    paths: list[str]


def unfinished_turns(workspace: Workspace) -> list[UnfinishedTurn]:
    """Those with unrecorded changes: interrupted, or still running in another terminal."""
    with fold_journal(workspace) as folded:
        return [
            UnfinishedTurn(turn.session.host, (folded.now - turn.last) // SECOND // 60, paths)
            for turn in folded.unsettled()
            if not turn.is_run_by(*detect_caller()) and (paths := folded.recorder.unrecorded_paths(turn))
        ]


def abandon_unfinished_turns(workspace: Workspace) -> list[str]:
    with fold_journal(workspace) as folded:
        others = [turn for turn in folded.unsettled() if not turn.is_run_by(*detect_caller())]
        ids = record_each(folded, others, folded.finish)
        tidy(folded)
    return ids
