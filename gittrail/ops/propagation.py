"""Sends events on, where the checkout has consented."""

from collections.abc import Sequence

from gittrail.trail.events import Json
from gittrail.trail.workspace import Workspace


def propagate(workspace: Workspace, batches: Sequence[tuple[Json, list[Json]]]) -> None:
    """Each batch is an Op's started event and the events just written for it."""
