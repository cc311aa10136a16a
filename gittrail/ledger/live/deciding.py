"""Runs the decision ledger's stages as an Op opens and closes."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from gittrail.changes.snapshot import Snapshot
from gittrail.errors import WriteFailedError
from gittrail.ledger.engine.facts import TraceFacts
from gittrail.ledger.traces import store
from gittrail.ledger.traces.chain import SampledDecision, Trace
from gittrail.trail.open_notes import OpenNote
from gittrail.trail.record.details import Decided
from gittrail.trail.record.events import Started
from gittrail.trail.requests import CloseRequest, OpenRequest
from gittrail.trail.workspace import Workspace

if TYPE_CHECKING:
    from gittrail.changes.record import FileChange
    from gittrail.governance.governing import Governed
    from gittrail.trail.record.op import Op


class ClosingDecision(NamedTuple):
    details: Decided
    """Goes into the record: the lane and the hash of the trace."""
    decision: SampledDecision | None
    save: Callable[[], None]
    """Writes the trace. Called only once the close is in the record."""
    warnings: Sequence[str] = ()


UNDECIDED = ClosingDecision({}, None, lambda: None)


def decide_at_open(
    workspace: Workspace,
    request: OpenRequest,
    started: Started,
    governed: "Governed",
    snapshot: Snapshot | None,
) -> Trace:
    """Writes no trace: the record comes first."""
    # Opening and closing are separate processes, and each loads only its own half of the ledger.
    from gittrail.ledger.live.starting import Start, start_trace

    start = Start(started["invocation_id"], started["request_text"], started["started_at"])
    return start_trace(workspace, request, start, governed, snapshot)


def save_at_open(workspace: Workspace, trace: Trace) -> None:
    if trace.needs_file:
        # The journal has the stages, and the close reports a second failure.
        with suppress(WriteFailedError):
            store.save(workspace, trace)


def decide_at_close(
    workspace: Workspace,
    op: "Op",
    request: CloseRequest,
    note: OpenNote,
    changes: "list[FileChange] | None",
) -> ClosingDecision:
    """Writes nothing. A report that cannot be read is a warning, and counts as `unreadable`."""
    from gittrail.ledger.live import ending

    given = request.reports
    named = {workspace.stored_path(path) for path in (*given.junit, *given.coverage, *given.sarif)}
    has_facts = note.get("ledger") or changes is not None or named
    if not has_facts and not store.find_file(store.roots(workspace), op.id):
        return UNDECIDED
    warnings: list[str] = []
    trace = open_trace(workspace, op, note, warnings)
    # A report file that the tests wrote is no part of the work.
    work = changes and [change for change in changes if change.path not in named]
    counted = request.tokens["total"] if request.tokens and given.tokens is None else given.tokens
    tokens: TraceFacts = {} if counted is None else {"tokens": counted}
    # A caller that measured the work itself may have opened the Op after it, when all of it looked dirty.
    snapshot = note.get("snapshot") if request.changes is None else None
    measured = ending.change_facts(workspace, work, snapshot["stamps"] if snapshot else ())
    ending.add_implementation(workspace, trace, measured, tokens, warnings)
    warnings += _validate(workspace, trace, request)
    if request.outcome != "done":
        reason = workspace.mask(request.reason) if request.reason else f"closed as {request.outcome}"
        ending.add_completion(trace, ending.ENDINGS[request.outcome], reason)

    def save() -> None:
        if trace.needs_file:
            store.save(workspace, trace)
        ending.remember_coverage(workspace, trace)
        for top in store.roots(workspace):
            if os.access(top, os.W_OK):
                store.rotate(top)

    decision: SampledDecision = {**trace.decision(), "sampled": False}
    if decision["lane"] != "A":
        from gittrail.ledger.traces.labels import is_sampled

        decision["sampled"] = is_sampled(trace.id, decision["lane"], trace.settings["sample_rate"])
    return ClosingDecision(ending.record_details(trace), decision, save, warnings)


def _validate(workspace: Workspace, trace: Trace, request: CloseRequest) -> list[str]:
    """Adds the validation stage, from the reports and the test runs that hooks saw. Returns warnings."""
    from gittrail.ledger.live import ending

    began = time.perf_counter()
    reports = ending.report_facts(workspace, request.reports)
    ending.add_validation(trace, reports, seconds=time.perf_counter() - began, test_runs=request.checks)
    again = f"It counts as unreadable. To give it again: gittrail trace record {trace.id} --stage validation"
    warnings = [f"{report['problem']} {again}" for report in reports.values() if "problem" in report]
    tests = trace.results["validation"]["decision"]["checks"]["tests"]
    if "tests" in reports and tests["status"] == "not_run":
        warnings.append(f"No test ran in {', '.join(request.reports.junit)}, so it is no pass.")
    return warnings


def decide_at_sweep(workspace: Workspace, op_id: str, note: OpenNote) -> None:
    """Ends the trace of an Op that the sweep abandoned. What it changed can no longer be told."""
    from gittrail.ledger.live import ending

    if not (stages := note.get("ledger")) or not (trace := Trace.from_json(stages, op_id)).needs_file:
        return
    if "implementation" not in trace.results:
        ending.add_implementation(workspace, trace, ending.change_facts(workspace, None), {}, [])
    ending.add_validation(trace, {})
    ending.add_completion(trace, "abandoned", "left open, and closed by the sweep", seen=True)
    store.save(workspace, trace)


def open_trace(workspace: Workspace, op: "Op", note: OpenNote, warnings: list[str]) -> Trace:
    """An open Op's trace: the journal's, else the file's, else one made now from the record."""
    if stages := note.get("ledger"):
        try:
            return Trace.from_json(stages, op.id)
        except ValueError as problem:
            warnings.append(f"The journal's copy of the trace was set aside: {problem}.")
    if file := store.find_file(store.roots(workspace), op.id):
        try:
            return file.load()
        except store.DamagedTraceError as error:
            warnings.append(f"{error.message} It was decided again from the record.")
    from gittrail.ledger.live.starting import start_trace_late

    return start_trace_late(workspace, op)
