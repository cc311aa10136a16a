"""Stages 1 to 6: what is decided before the work. Pure."""

from collections.abc import Callable, Iterator

from gittrail.ledger.engine.facts import PlannedSlice, RequestFacts, Routing, ScopeEntry, TraceFacts
from gittrail.ledger.engine.lanes import breadth_constraints, lane_of, path_constraints
from gittrail.ledger.engine.results import (
    Acceptance,
    Knowledge,
    PlannedLane,
    Revision,
    Slicing,
    StageResult,
    stage_result,
)
from gittrail.ledger.engine.rules import RuleSet
from gittrail.ledger.engine.slices import default_slices, slice_faults, slice_order
from gittrail.ledger.engine.steps.assessment import assess, source_health
from gittrail.ledger.engine.steps.intents import read_intents
from gittrail.ledger.engine.strategies import select_strategy


def plan(
    facts: TraceFacts, settings: RuleSet, consult: Callable[[RequestFacts], Routing]
) -> Iterator[StageResult]:
    request, withheld = facts["request"], facts.get("withheld_reading")
    privacy = ["the privacy settings withhold the request's text"] if withheld else []
    yield stage_result("request_received", Acceptance(accepted=True), 100, "knowledge_query", (), privacy)

    routing = withheld["routing"] if withheld else consult(request)
    yield _knowledge_query(facts, routing)

    intents = withheld["intents"] if withheld else read_intents(request, routing, settings["keywords"])
    assessment = assess(facts, settings, routing, intents)
    confidence, intent, asked = assessment["confidence"], assessment["intent"], facts.get("new_intent")
    unknowns = [] if intent else ["what kind of work the request asks for"]
    unknowns += [] if facts["scope"] else ["which files the work will touch"]
    following = "reclassification" if asked else "classification"
    yield stage_result(
        "evidence_assessment", assessment, confidence, following, assessment["constraints"], unknowns
    )

    if asked:
        revision: Revision = {
            "original_intent": intent,
            "new_intent": asked["intent"],
            "reason": asked["reason"],
            "archived_eco": assessment,
        }
        yield stage_result("reclassification", revision, confidence, "classification")
        intent = asked["intent"]

    paths = [entry["path"] for entry in facts["scope"] if _may_change(entry, intents["creates"])]
    files = sum(not path.endswith("/") for path in paths)
    constraints = [
        *path_constraints([entry["path"] for entry in facts["scope"]], settings),
        *breadth_constraints(paths, files, settings),
        *assessment["constraints"],
    ]
    lane = lane_of(constraints)
    unknowns = [] if files and files == len(paths) else ["how many files the work will change"]
    planned: PlannedLane = {"lane": lane, "intent": intent}
    yield stage_result("classification", planned, confidence, "strategy_selection", constraints, unknowns)

    strategy, limits = select_strategy(intent, lane, facts.get("chosen_strategy"))
    yield stage_result("strategy_selection", strategy, confidence, "task_decomposition", limits)

    yield _task_decomposition(facts.get("slices"), paths, settings, confidence)


def _task_decomposition(
    given: list[PlannedSlice] | None, paths: list[str], settings: RuleSet, confidence: int
) -> StageResult:
    slices = given or default_slices(paths, settings)
    slicing: Slicing = {
        "slice_count": len(slices),
        "slices": slices,
        "order": slice_order(given) if given else [each["id"] for each in slices],
        "default": not given,
    }
    faults = slice_faults(given, settings) if given else []
    return stage_result("task_decomposition", slicing, confidence, "implementation", faults)


def _may_change(entry: ScopeEntry, creates: bool) -> bool:
    """A pasted stack trace names a library's files, which are ignored or not in the repository at all."""
    return entry["origin"] == "declared" or (not entry["ignored"] if entry["exists"] else creates)


def _knowledge_query(facts: TraceFacts, routing: Routing) -> StageResult:
    health = source_health(facts)

    def having(*statuses: str) -> list[str]:
        return [name for name, source in health.items() if source["status"] in statuses]

    decision: Knowledge = {
        "routing": routing,
        "dispatched": having("ok", "failed"),
        "responded": having("ok"),
        "failed": having("failed"),
        "health": {name: source["status"] for name, source in health.items()},
    }
    unknowns = [
        f"{name}: {health[name].get('detail') or 'not set up'}" for name in having("absent", "failed")
    ]
    return stage_result("knowledge_query", decision, 100, "evidence_assessment", (), unknowns)
