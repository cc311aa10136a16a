"""An Op's decision chain, in a few words for each stage."""

from gittrail.trail.events import Json
from gittrail.trail.op import Op
from gittrail.trail.workspace import Workspace


class Chains:
    def __init__(self, workspace: Workspace) -> None:
        self._top = workspace.top

    def of(self, op: Op) -> Json | None:
        if op.decided.get("trace_hash"):
            return {"note": "The trace is not in this checkout: it stays where the Op ran, for 90 days."}
        return {"note": "Lane A work leaves no trace."} if op.lane == "A" else None
