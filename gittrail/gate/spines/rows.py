"""Which rows a spine may gain."""

import codecs
from functools import partial
from typing import get_args

from gittrail.base.jsonl import parse_line
from gittrail.base.layout import CLOSURES_SPINE, LIFECYCLE_SPINE
from gittrail.base.times import parse_timestamp
from gittrail.gate.spines.growth import RowCheck
from gittrail.trail.reading import ROW_ID
from gittrail.trail.record.damage import CONFLICT_MARKERS, MAX_LINE_BYTES, why_unreadable
from gittrail.trail.record.events import OUTCOMES, Closer, Event
from gittrail.trail.record.op import Op


def row_check(path: str) -> RowCheck:
    return partial(row_problem, path)


def row_problem(path: str, row: bytes) -> str | None:
    """Why the spine at `path` may not gain `row`. A spine named in the settings takes any JSON object."""
    if row.startswith(codecs.BOM_UTF8):
        return "it starts with a byte order mark"
    if len(row) > MAX_LINE_BYTES:
        return f"it is {why_unreadable(row)}"
    event = parse_line(row)
    if event is None:
        if row.startswith(CONFLICT_MARKERS):
            return "it is a merge conflict marker"
        return "it is not one JSON object in UTF-8"
    if b"\r" in row[:-1]:  # Readers end a row there.
        return "it holds a carriage return"
    if path == CLOSURES_SPINE:
        return _closure_problem(event, row)
    if path == LIFECYCLE_SPINE:
        from gittrail.gate.spines.lifecycle import lifecycle_problem

        return lifecycle_problem(event)
    return None


def _closure_problem(event: Event, row: bytes) -> str | None:
    for key, allowed in (("event", ("completed",)), ("outcome", OUTCOMES), ("closed_by", get_args(Closer))):
        if event.get(key) not in allowed:
            return f"{key} is not {' or '.join(allowed)}"
    if not parse_timestamp(event.get("completed_at")):
        return "completed_at is not a time"
    # Readers find a row's Op without parsing it, and then read it as they read a record's line.
    named = ROW_ID.search(row)
    if not named or (op_id := named[1].decode()) != event.get("invocation_id"):
        return "invocation_id is not an Op's id, spelled plainly and once"
    if "gittrail" not in event:
        return None
    op = Op(op_id, "")
    op.absorb(CLOSURES_SPINE, row)
    return op.damage[0].problem if op.damage else None
