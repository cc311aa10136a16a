"""What a reviewer needs to know of a whole change."""

from collections.abc import Sequence
from typing import TypedDict

from gittrail.insight.reports.sessions import SessionSummary, checks_of, sessions_of
from gittrail.ledger.engine.lanes import LANE_ASKS
from gittrail.ledger.review.ranges import LookFirst, judge_range
from gittrail.trail.record.details import Checks
from gittrail.trail.record.op import Op
from gittrail.trail.workspace import Workspace


class Review(TypedDict):
    lane: str
    asks: str
    """What the lane asks of a reviewer."""
    reasons: list[str]
    checks: Checks
    sessions: list[SessionSummary]
    look_first: list[LookFirst]
    files: int
    added: int
    removed: int


def review_change(workspace: Workspace, base: str, head: str, ops: Sequence[Op]) -> Review:
    """`base` and `head` are commit ids, and `ops` are those whose work the change holds."""
    rows = [op.row() for op in ops]
    checks = checks_of(rows)
    judged = judge_range(workspace, base, head, ops, checks_failed=checks == "failed")
    return {
        "lane": judged.lane,
        "asks": LANE_ASKS[judged.lane],
        "reasons": judged.reasons,
        "checks": checks,
        "sessions": sessions_of(rows),
        "look_first": judged.look_first,
        "files": judged.files,
        "added": judged.added,
        "removed": judged.removed,
    }
