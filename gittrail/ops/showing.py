"""Everything that is known about one Op."""

from gittrail.trail.events import Json
from gittrail.trail.reading import find_op
from gittrail.trail.workspace import Workspace


def show_op(workspace: Workspace, op_id: str, ref: str | None = None) -> Json:
    home, op = find_op(workspace, op_id, ref)
    return {**op.to_json(), "checkout": str(home.top)}
