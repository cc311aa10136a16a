"""Adds what a pipeline knows to a stage of a trace."""

import json
from dataclasses import asdict

from gittrail.base.arguments import check_choice
from gittrail.changes.since import changes_since
from gittrail.config.ledger import check_names
from gittrail.config.validation import validate
from gittrail.errors import InvalidFileError, UsageError
from gittrail.ledger.engine.facts import CheckResult, TraceFacts
from gittrail.ledger.engine.stages import PLANNING
from gittrail.ledger.engine.strategies import allowed_strategies
from gittrail.ledger.live import ending
from gittrail.ledger.traces import stage_input as given
from gittrail.ledger.traces.chain import StageOrderError
from gittrail.ops.decisions.judgements import override_lane
from gittrail.ops.decisions.trace_editing import EditedTrace, Editing, edit_trace
from gittrail.trail.requests import Reports
from gittrail.trail.workspace import Workspace


def record_stage(
    workspace: Workspace, op_id: str, stage: str, data: object, source: str = "the record"
) -> EditedTrace:
    """Adds what a pipeline knows to a stage, and decides again from there. A refusal changes nothing."""
    check_choice("stage", stage, list(given.STAGE_RECORDS))
    record: given.StageRecord = validate(given.STAGE_RECORDS[stage], data, source)
    if len(json.dumps(asdict(record))) > given.MAX_STAGE_BYTES:
        raise UsageError(
            f"{source} is larger than the limit of {given.MAX_STAGE_BYTES >> 20} MiB.", hint="Give less."
        )
    if isinstance(record, given.Classification):
        return override_lane(workspace, op_id, record.lane, record.why)

    def add(editing: Editing) -> None:
        _check_order(editing, stage)
        if isinstance(record, given.Implementation):
            _implement(editing, record)
        elif isinstance(record, given.Validation):
            _validate(editing, record)
        elif isinstance(record, given.Completion):
            ending.add_completion(editing.trace, record.status, editing.home.mask(record.reason))
        else:
            facts = editing.home.privacy.values(_planning_facts(editing, record, source))
            by_caller = stage not in ("knowledge_query", "evidence_assessment")
            editing.trace.decide(stage, PLANNING[-1], reported={stage: facts}, by_caller=by_caller)

    return edit_trace(workspace, op_id, f"Recorded the {stage} stage.", add)


def _check_order(editing: Editing, stage: str) -> None:
    trace, results = editing.trace, editing.trace.results
    trace.require(stage)
    if stage in PLANNING and "implementation" in results:
        cause = "the implementation is recorded, so the plan can no longer change"
    elif stage == "implementation" and editing.op.closures:
        cause = "the Op is closed, and the close measured its work"
    elif stage == "completion" and not editing.op.closures:
        raise StageOrderError(
            f"Trace {trace.id} cannot have a completion while its Op is open.",
            hint=f"The close records it: gittrail op close {trace.id} --outcome failed --reason '...'",
        )
    elif stage == "completion" and "completion" in results:
        cause = f"it has ended as {results['completion']['decision']['status']}"
    else:
        return
    raise StageOrderError(
        f"Trace {trace.id} is past {stage}: {cause}.", hint="Open a new Op for further work."
    )


def _planning_facts(editing: Editing, record: given.StageRecord, source: str) -> TraceFacts:
    facts, settings = editing.trace.facts, editing.trace.settings
    if isinstance(record, given.KnowledgeQuery):
        sources = facts.get("caller_sources", {}).copy()
        for name, each in record.sources.items():
            sources[name] = {"status": each.status, "detail": each.detail}
        return {"caller_sources": sources}
    if isinstance(record, given.EvidenceAssessment):
        try:
            check_names("penalty", record.signals, [*settings["penalties"], *settings["new_penalties"]])
        except ValueError as error:
            hint = "Define a new one under [ledger.new_penalties] before the Op opens."
            raise InvalidFileError(f"{source}: {error}.", hint=hint, code="unknown_penalty") from None
        return {"signals": facts.get("signals", {}) | record.signals}
    if isinstance(record, given.Reclassification):
        return {"new_intent": {"intent": record.intent, "reason": record.reason}}
    if isinstance(record, given.StrategySelection):
        intent = editing.trace.decision()["intent"]
        if record.strategy not in (allowed := allowed_strategies(intent)):
            raise InvalidFileError(
                f"{source}: the strategy {record.strategy} is not allowed for {intent}.",
                hint=f"Use one of: {', '.join(allowed)}; or record a reclassification first.",
                code="strategy_not_allowed",
            )
        return {"chosen_strategy": {"strategy": record.strategy, "justification": record.justification}}
    assert isinstance(record, given.TaskDecomposition)
    stored = editing.home.stored_path
    return {"slices": [{**each.planned(), "paths": list(map(stored, each.paths))} for each in record.slices]}


def _implement(editing: Editing, record: given.Implementation) -> None:
    home, trace, snapshot = editing.home, editing.trace, editing.snapshot
    changes = changes_since(editing.opener.repo, snapshot) if snapshot else None
    measured = ending.change_facts(home, changes, snapshot["stamps"] if snapshot else ())
    reported: TraceFacts = {
        "escalations": [*trace.facts.get("escalations", []), *map(home.mask, record.escalations)]
    }
    if record.tokens is not None:
        reported["tokens"] = record.tokens
    ending.add_implementation(home, trace, measured, reported, editing.warnings)


def _validate(editing: Editing, record: given.Validation) -> None:
    home, files = editing.home, Reports(record.junit, record.coverage, record.sarif)
    reports = ending.report_facts(home, files, record.baseline_coverage)
    if problems := [report["problem"] for report in reports.values() if "problem" in report]:
        raise InvalidFileError(" ".join(problems), hint="Write the report again. The trace is unchanged.")
    checks = {
        name: CheckResult(status=each.status, detail=each.detail) for name, each in record.checks.items()
    }
    ending.add_validation(editing.trace, reports, home.privacy.values(checks))
    ending.remember_coverage(home, editing.trace)
