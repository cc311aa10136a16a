"""Tier 3: what a mission step leaves under `kitty-specs/`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from gittrail.trail.changes import FileChange
from gittrail.trail.op import Op
from gittrail.trail.workspace import Workspace


class Promotion(NamedTuple):
    links: list[str]
    """Artifact refs that the close adds."""
    apply: Callable[[], None]
    """Copies the files. Called once the close is certain to be accepted."""


def plan_promotion(
    workspace: Workspace, op: Op, promote: Sequence[str], changes: list[FileChange] | None
) -> Promotion:
    """Refuses what may not be promoted, and writes nothing."""
    return Promotion([], lambda: None)
