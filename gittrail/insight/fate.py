"""An Op as `op show` gives it, with what later commits did to its work."""

from gittrail.ops.showing import Shown, show_op
from gittrail.trail.workspace import Workspace


class ShownWithFate(Shown):
    reverted_by: str | None


def show_with_fate(workspace: Workspace, op_id: str, ref: str | None = None) -> ShownWithFate:
    shown = show_op(workspace, op_id, ref)
    if not shown["changed_paths"]:
        return {**shown, "reverted_by": None}
    from gittrail.insight.attribution.attempts import reverted_by
    from gittrail.insight.attribution.sources import Sources

    sources, op_id = Sources(workspace, ref), shown["invocation_id"]
    ops = sources.ops([op_id] if sources.reader.has(op_id) else [])
    return {**shown, "reverted_by": reverted_by(sources, ops).get(op_id)}
