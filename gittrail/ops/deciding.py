"""Runs the decision ledger's stages as an Op opens and closes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gittrail.ops.governing import Governed
from gittrail.ops.requests import CloseRequest, OpenRequest
from gittrail.trail.changes import FileChange
from gittrail.trail.events import Json
from gittrail.trail.op import Op
from gittrail.trail.snapshot import Snapshot
from gittrail.trail.workspace import Workspace


class ClosingDecision(NamedTuple):
    details: Json
    """Goes into the record: the lane and the hash of the trace."""
    decision: Json | None
    save: Callable[[], None]
    """Writes the trace. Called only once the close is in the record."""
    warnings: Sequence[str] = ()


UNDECIDED = ClosingDecision({}, None, lambda: None)


def decide_at_open(
    workspace: Workspace, request: OpenRequest, started: Json, governed: Governed, snapshot: Snapshot | None
) -> tuple[Json | None, Json | None]:
    """The decision to show, and the stages to keep in the journal until the close."""
    return None, None


def decide_at_close(
    workspace: Workspace, op: Op, request: CloseRequest, stages: Json | None, changes: list[FileChange] | None
) -> ClosingDecision:
    """Writes nothing."""
    return UNDECIDED


def decide_at_sweep(workspace: Workspace, op_id: str, stages: Json | None) -> None:
    """Ends the trace of an Op that the sweep abandoned."""
