"""Adds the stages that follow the work to a trace: implementation, validation and completion."""

import time
from collections.abc import Container, Sequence

from gittrail.base.shapes import fitted
from gittrail.base.text import one_line
from gittrail.changes.record import FileChange
from gittrail.config.ledger import MOST_FILES_LISTED
from gittrail.ledger.engine.facts import CheckResult, FileCount, ReportSummary, TraceFacts
from gittrail.ledger.traces.chain import Trace
from gittrail.trail.record.details import Decided, Override
from gittrail.trail.requests import Reports
from gittrail.trail.workspace import Workspace

ENDINGS = {"done": "merged", "failed": "escalated", "abandoned": "abandoned"}
_COVERAGE_NOTE = ("ledger", "coverage")


def change_facts(
    workspace: Workspace, changes: Sequence[FileChange] | None, dirty: Container[str] = ()
) -> TraceFacts:
    """`dirty` holds the paths that had uncommitted changes before the work."""
    listed = list(map(_counted, (changes or ())[:MOST_FILES_LISTED]))
    dirty_before = [each["path"] for each in listed if each["path"] in dirty][:50]
    return {
        "changes": None if changes is None else workspace.privacy.values(listed),
        "file_count": len(changes or ()),
        "dirty_before": workspace.privacy.values(dirty_before),
    }


def _counted(change: FileChange) -> FileCount:
    count: FileCount = {
        "path": change.path,
        "status": change.status,
        "added": change.added,
        "removed": change.removed,
    }
    if change.renamed_from:
        count["from"] = change.renamed_from
    if change.partial and not (change.added or change.removed):
        count["unread"] = True
    return count


def add_implementation(
    workspace: Workspace, trace: Trace, measured: TraceFacts, reported: TraceFacts, warnings: list[str]
) -> None:
    began, stage = time.perf_counter(), "implementation"
    measured = {"touched": [], "reviewers": [], **measured}
    if changes := measured["changes"]:
        from gittrail.ledger.facts.touched import look_at_work

        found = look_at_work(workspace, changes, trace.facts, warnings)
        owners = {name for entry in found["touched"] for name in entry["owners"] or ()}
        measured |= {
            **workspace.privacy.values(found),
            "reviewers": sorted(map(workspace.privacy.name, owners)),
        }
    looking = {stage: time.perf_counter() - began}
    trace.decide(stage, stage, observed={stage: measured}, reported={stage: reported}, looking=looking)


def report_facts(
    workspace: Workspace, given: Reports, baseline: float | None = None
) -> dict[str, ReportSummary]:
    """Coverage is compared with `baseline`, else with the last report that this checkout was given."""
    if not (given.junit or given.coverage or given.sarif):
        return {}
    from gittrail.ledger.facts.tool_reports import read_reports

    reports = read_reports(workspace.cwd, junit=given.junit, coverage=given.coverage, sarif=given.sarif)
    if "coverage" in reports:
        last = (workspace.journal.note(*_COVERAGE_NOTE) or {}).get("percent")
        reports["coverage"]["baseline"] = last if baseline is None else baseline
    return workspace.privacy.values(reports)


def add_validation(
    trace: Trace,
    reports: dict[str, ReportSummary],
    checks: dict[str, CheckResult] | None = None,
    seconds: float = 0,
    test_runs: str | None = None,
) -> None:
    """A check that is not given again keeps its earlier result."""
    facts = trace.facts
    earlier = {
        name: report for name, report in facts.get("reports", {}).items() if name not in (checks or {})
    }
    reported: TraceFacts = {"reports": earlier | reports}
    observed: TraceFacts = {}
    if test_runs or (facts.get("test_runs") and "tests" in {*reports, *(checks or ())}):
        observed["test_runs"] = test_runs
    if checks:
        reported["checks"] = facts.get("checks", {}) | checks
    trace.decide(
        "validation",
        "validation",
        observed={"validation": observed},
        reported={"validation": reported},
        looking={"validation": seconds},
    )


def remember_coverage(workspace: Workspace, trace: Trace) -> None:
    check = trace.results["validation"]["decision"]["checks"]["coverage"]
    if check["status"] == "pass" and "percent" in check:
        workspace.journal.put_note(*_COVERAGE_NOTE, {"percent": check["percent"]})


def add_completion(trace: Trace, status: str, reason: str | None, *, seen: bool = False) -> None:
    """`seen` says that gittrail found the ending out for itself. Otherwise a caller reported it."""
    facts: dict[str, TraceFacts] = {"completion": {"completion": {"status": status, "reason": reason}}}
    observed, reported = (facts, {}) if seen else ({}, facts)
    trace.decide("completion", "completion", observed=observed, reported=reported, by_caller=not seen)


def record_details(trace: Trace) -> Decided:
    """What the permanent record keeps of the decision."""
    decided, override = trace.decision(), trace.override
    reasons = sorted(decided["constraints"], key=lambda each: each["lane"], reverse=True)[:5]
    return {
        "lane": decided["lane"],
        # Traces stay on one machine, and a reviewer elsewhere needs to know why.
        "lane_reasons": [one_line(each["detail"], 200) for each in reasons],
        "trace_hash": trace.head if trace.needs_file else None,
        "validation": None if decided["validation"] == "not_run" else decided["validation"],
        "escalated": bool(trace.facts.get("escalations")) or None,
        "override": override
        and fitted(Override, {key: value for key, value in override.items() if key != "covers"}),
    }
