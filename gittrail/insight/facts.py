"""What follows from an Op's record, worded once for every reader."""

from datetime import datetime

from gittrail.trail.events import Json
from gittrail.trail.op import Op
from gittrail.trail.times import parse_timestamp


def state(op: Op) -> str:
    """The outcome; else `open`, `damaged`, or `unknown` for an old close that gave none."""
    return op.closed("outcome") or ("unknown" if op.closures else op.status)


def worked_until(op: Op) -> datetime | None:
    """The agent's own close. A sweep or an amendment comes later and says nothing of the work's length."""
    closes = (closure.event for closure in op.closures if closure.kind == "close")
    return parse_timestamp(next(closes, {}).get("completed_at"))


def duration_seconds(op: Op) -> float | None:
    start, end = op.started_at, worked_until(op)
    return (end - start).total_seconds() if start and end and start <= end else None


def line_count(file: Json, key: str) -> int:
    """A changed file's `added` or `removed`."""
    count = file.get(key)
    return count if type(count) is int and 0 <= count < 2**31 else 0


def failed_validation(op: Op) -> bool:
    """And nobody has overridden that since."""
    decided = op.decided
    return decided.get("validation") == "failed" and not decided.get("override")
