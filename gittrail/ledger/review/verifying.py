"""Checks traces against their own hashes, and against the hash in each Op's permanent record."""

from typing import TypedDict

from gittrail.ledger.review.reading import all_files, load_each, locate
from gittrail.ledger.traces.chain import Trace
from gittrail.trail.reading import TrailReader
from gittrail.trail.record.op import Op
from gittrail.trail.workspace import Workspace


class VerifiedTrace(TypedDict):
    trace_id: str
    ok: bool
    problem: str | None
    anchored: bool
    erased_stages: list[str]


class Verification(TypedDict):
    ok: bool
    """No trace is damaged, which also holds when there is none."""
    checked: int
    traces: list[VerifiedTrace]


def verify_traces(workspace: Workspace, fragment: str | None = None) -> Verification:
    """One trace, or all of them."""
    if fragment is None:
        readers = [TrailReader(home) for home in workspace.checkouts]
        rows = []
        for file, trace in load_each(all_files(workspace)):
            op = next((reader.op(file.id) for reader in readers if reader.has(file.id)), None)
            rows.append(_row(file.id, trace, op))
    else:
        located = locate(workspace, fragment)
        trace = next(load_each([located.file]))[1] if located.file else located.load()
        rows = [_row(located.id, trace, located.op)]
    return {"ok": all(row["ok"] for row in rows), "checked": len(rows), "traces": rows}


def _row(trace_id: str, trace: Trace | str, op: Op | None) -> VerifiedTrace:
    recorded = op and op.decided.get("trace_hash")
    problem = trace if isinstance(trace, str) else trace_problem(trace, op)
    erased = (
        [] if isinstance(trace, str) else [stage["stage"] for stage in trace.stages if "erased_hash" in stage]
    )
    return {
        "trace_id": trace_id,
        "ok": problem is None,
        "problem": problem,
        "anchored": problem is None and bool(recorded),
        "erased_stages": erased,
    }


def trace_problem(trace: Trace, op: Op | None) -> str | None:
    """How a trace that is sound in itself disagrees with the record."""
    if op is None or "trace_hash" not in op.decided:
        return None
    # An amendment made on another machine names that machine's trace, so any hash on record will do.
    recorded = [closure.details.get("trace_hash") for closure in op.closures]
    anchors = [number for number, stage in enumerate(trace.stages, 1) if stage["hash"] in recorded]
    if not anchors:
        return "it is not the trace whose hash is in the Op's record"
    # Only a completion is added without amending the record.
    for stage in trace.stages[anchors[-1] :]:
        if stage["stage"] != "completion" or stage["human_override"]:
            return f"{stage['stage']} was added after the close, and the Op's record does not have it"
    lane = trace.decision()["lane"]
    if trace.stages[anchors[-1] - 1]["hash"] == op.decided["trace_hash"] and lane != op.lane:
        return f"it comes to Lane {lane}, and the Op's record says {op.lane}"
    return None
