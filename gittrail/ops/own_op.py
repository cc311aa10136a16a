"""Which Op a close means when it names none."""

from gittrail.errors import AmbiguousOpError, OpNotFoundError
from gittrail.git.checkout import read_status
from gittrail.ops.actor import detect_caller
from gittrail.trail.journal import OPEN_OPS
from gittrail.trail.layout import TRAIL_DIR, record_path
from gittrail.trail.op import Op
from gittrail.trail.reading import TrailReader
from gittrail.trail.workspace import Workspace


def own_open_op(workspace: Workspace) -> Op:
    reader = TrailReader(workspace)
    opened_here = reader.ops(filter(reader.has, workspace.journal.note_keys(OPEN_OPS)))
    candidates = [op for op in opened_here if op.status == "open"]
    session = detect_caller().session
    own = [op for op in candidates if not session or op.open_details.get("session") == session]
    listed = own or [op for op in reader.ops() if op.status == "open"]
    if not listed:
        raise OpNotFoundError("No Op is open here.", hint="Open one with `gittrail op open`, or give an id.")
    own = own or _opened_by_another_tool(workspace, listed, session)
    if len(own) == 1:
        return own[0]
    listed = own or listed
    opener = "This session" if session else "This checkout"
    lines = "".join(
        f"\n  {op.id}  {' '.join((op.opened('request_text') or '').split())[:60]}" for op in listed[:20]
    )
    raise AmbiguousOpError(
        f"{opener} opened {len(own) or 'none'} of the open Ops:{lines}",
        hint="Give the id of the one to close.",
        candidates=[op.id for op in listed],
    )


def _opened_by_another_tool(workspace: Workspace, ops: list[Op], session: str | None) -> list[Op]:
    """A record that no commit brought and no checkout's journal knows can only have been written here."""
    known = {op_id for each in (workspace, *workspace.others) for op_id in each.journal.note_keys(OPEN_OPS)}
    dirty = read_status(workspace.repo, within=[TRAIL_DIR]).dirty
    return [
        op
        for op in ops
        if op.id not in known
        and dirty.get(record_path(op.id), "").startswith(("?", "A"))
        and (not session or op.open_details.get("session") in (None, session))
    ]
