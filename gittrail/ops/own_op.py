"""Which Op a close means, and where it is."""

from collections.abc import Iterable

from gittrail.base.layout import TRAIL_DIR, abbreviates
from gittrail.base.text import one_line
from gittrail.errors import AmbiguousOpError, OpNotFoundError
from gittrail.git.checkout import read_status
from gittrail.trail.caller import detect_caller
from gittrail.trail.open_notes import noted_ids
from gittrail.trail.queries.query import Query, select_ops
from gittrail.trail.reading import TrailReader, find_op
from gittrail.trail.record.op import Op
from gittrail.trail.workspace import Workspace


def op_to_close(workspace: Workspace, op_id: str | None) -> tuple[Workspace, Op]:
    reader, typed = TrailReader(workspace), (op_id or "").strip()
    opened_here = noted_ids(workspace)
    meant = [each for each in opened_here if abbreviates(typed, each)]
    gone = {each for each in meant if not reader.has(each)}
    away = _bring_back(workspace, gone) if gone else []
    if op_id is None:
        return workspace, _own_open_op(workspace, away)
    try:
        return find_op(workspace, op_id)
    except OpNotFoundError:
        if typed and len(away) == 1:
            return workspace, away[0]
        raise


def _bring_back(workspace: Workspace, ids: set[str]) -> list[Op]:
    """Restores the records that the work deleted, and returns those that it committed on another branch.

    These stay there, since a copy here would block a merge of that branch. Their close is an addendum.
    """
    from gittrail.git.upkeep import distinct_trees
    from gittrail.ops.recovery.losses import restore_losses

    restore_losses(workspace, ids)
    here, found = TrailReader(workspace), dict[str, Op]()
    missing = [op_id for op_id in ids if not here.has(op_id)]
    for commit in distinct_trees(workspace.repo, TRAIL_DIR) if missing else ():
        there = TrailReader(workspace, commit).existing(missing)
        found |= {op.id: op for op in there if op.closures or op.id not in found}
    return list(found.values())


def _own_open_op(workspace: Workspace, away: list[Op]) -> Op:
    opened_here = TrailReader(workspace).existing(noted_ids(workspace))
    session = detect_caller().session
    own = _open_in(session, opened_here) or _open_in(session, away)
    listed = own or list(select_ops(workspace, Query(status="open")))
    if not listed:
        raise OpNotFoundError("No Op is open here.", hint="Open one with `gittrail op open`, or give an id.")
    own = own or _opened_by_another_tool(workspace, listed, session)
    if len(own) == 1:
        return own[0]
    listed = own or listed
    opener = "This session" if session else "This checkout"
    lines = "".join(f"\n  {op.id}  {one_line(op.opened('request_text'))[:60]}" for op in listed[:20])
    raise AmbiguousOpError(
        f"{opener} opened {len(own) or 'none'} of the open Ops:{lines}",
        hint="Give the id of the one to close.",
        candidates=[op.id for op in listed],
    )


def _open_in(session: str | None, ops: Iterable[Op]) -> list[Op]:
    return [op for op in ops if op.status == "open" and session in (None, op.open_details.get("session"))]


def _opened_by_another_tool(workspace: Workspace, ops: list[Op], session: str | None) -> list[Op]:
    """A record that no commit brought and no checkout's journal knows can only have been written here."""
    known = {op_id for each in workspace.checkouts for op_id in noted_ids(each)}
    dirty = read_status(workspace.repo, within=[TRAIL_DIR]).dirty
    return [
        op
        for op in ops
        if op.id not in known
        and dirty.get(op.path, "").startswith(("?", "A"))
        and (not session or op.open_details.get("session") in (None, session))
    ]
