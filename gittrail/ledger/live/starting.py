"""Starts an Op's trace: gathers the facts, finds the rules, and records stages 1 to 6."""

import time
from typing import TYPE_CHECKING, NamedTuple

from gittrail import __version__
from gittrail.base.times import now
from gittrail.changes.snapshot import Snapshot
from gittrail.governance.governing import Governed, govern
from gittrail.governance.router import Route
from gittrail.ledger.engine.decide import Rules
from gittrail.ledger.engine.facts import RequestFacts, Routing, SourceHealth, TraceFacts
from gittrail.ledger.engine.rules import stricter
from gittrail.ledger.engine.steps.intents import read_intents
from gittrail.ledger.facts.collect import collect
from gittrail.ledger.facts.rulebook import (
    PrimaryRules,
    conflicting_terms,
    conflicts_on_primary,
    primary_rules,
    routing_answer,
    settings_as_rules,
)
from gittrail.ledger.traces.chain import Trace
from gittrail.privacy.masking import MASK
from gittrail.trail.requests import OpenRequest
from gittrail.trail.workspace import Workspace

if TYPE_CHECKING:
    from gittrail.trail.record.op import Op


class Start(NamedTuple):
    """What the Op's record says of its open."""

    op_id: str
    stored_text: str
    at: str


def start_trace(
    workspace: Workspace,
    request: OpenRequest,
    start: Start,
    governed: Governed,
    snapshot: Snapshot | None,
    command: str = "op open",
) -> Trace:
    began = time.perf_counter()
    primary = primary_rules(workspace, remember=not request.dry_run)
    own = settings_as_rules(workspace, workspace.settings.ledger)
    settings = stricter(primary.get("settings", own), own)
    asked: RequestFacts = {
        "text": start.stored_text,
        "mode": request.mode,
        "profile": request.profile,
        "action": request.action,
        "spec": request.spec,
        "paths": list(request.paths),
    }
    knowledge = collect(workspace, asked, snapshot, primary.get("tip"), remember=not request.dry_run)
    if knowledge["scope"] or knowledge["unmerged"]:
        knowledge = workspace.privacy.values(knowledge)
    knowledge["sources"] |= _governance_health(governed)

    withheld = start.stored_text.strip() != request.text.strip()
    routing = _routing(workspace, governed, primary, request.text, start.stored_text if withheld else None)
    received: TraceFacts = {
        "command": command,
        "started_at": start.at,
        "base": snapshot["head"] if snapshot else None,
        "spec_sha256": knowledge.pop("spec_sha256", None),
        "version": __version__,
        "rules": settings,
    }
    if withheld:
        # The text may not be kept, so its reading is, and replay has nothing to read again.
        intents = read_intents({**asked, "text": request.text}, routing, settings["keywords"])
        received["withheld_reading"] = {"routing": {**routing, "reason": ""}, "intents": intents}

    trace = Trace(start.op_id, [])
    trace.decide(
        "request_received",
        "task_decomposition",
        rules=Rules(settings, lambda _: routing),
        observed={"request_received": received, "knowledge_query": knowledge},
        reported={"request_received": {"request": asked}},
        looking={"knowledge_query": time.perf_counter() - began},
    )
    return trace


def start_trace_late(workspace: Workspace, op: "Op") -> Trace:
    """From the record, for an Op that another tool opened or whose Lane A stages are gone."""
    request = OpenRequest(
        workspace.mask(op.opened("request_text") or ""),
        mode="query" if op.opened("mode_of_work") == "query" else "task_execution",
        paths=op.open_details.get("paths", []),
    )
    start = Start(op.id, request.text, (op.started_at or now()).isoformat())
    # What was dirty at the time is not on record.
    unknown = Snapshot(head=None, branch=None, unmerged=[], stamps={}, versions={})
    return start_trace(
        workspace, request, start, govern(workspace, request), unknown, "rebuilt from the record"
    )


def _routing(
    workspace: Workspace, governed: Governed, primary: PrimaryRules, text: str, stored_part: str | None
) -> Routing:
    """The request's profile and its ambiguous terms. `stored_part` is given if the record withholds some."""
    terms = conflicting_terms(governed.scan)
    terms += conflicts_on_primary(workspace, primary, text, terms)
    # A term is a word of the request, and may be stored only where the request's text is.
    conflicts = [
        workspace.mask(term) if stored_part is None or term.casefold() in stored_part.casefold() else MASK
        for term in terms
    ]
    unrouted = Route(governed.profile_id, governed.action, "generic_fallback", "", problem="ROUTER_FAILED")
    return routing_answer(governed.route or unrouted, conflicts)


def _governance_health(governed: Governed) -> dict[str, SourceHealth]:
    problem = governed.glossary_check["error_msg"] if governed.glossary_check else None
    glossary: SourceHealth = (
        {"status": "failed", "detail": problem}
        if problem
        else {"status": "ok" if governed.scan else "absent"}
    )
    return {"router": {"status": "ok" if governed.route else "failed"}, "glossary": glossary}
