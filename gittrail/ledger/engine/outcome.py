"""What a trace's stages come to."""

from typing import TypedDict

from gittrail.ledger.engine.penalties import LEAST_CONFIDENCE
from gittrail.ledger.engine.results import Constraint, Penalty, StageResults, penalties_of
from gittrail.ledger.engine.stages import Lane, some

LEAST_CONFIDENCE_TO_ADVISE = 60
_REMEDIES = {
    "unresolved_path": "Check the paths",
    "glossary_conflict": "Say which sense is meant",
    "freshness_warn": "Update the branch",
    "freshness_escalate": "Update the branch",
    "freshness_block": "Update the branch",
    "dirty_working_tree": "Commit the earlier changes first",
    "no_tests_in_scope": "Add a test",
    "hub_node_cap": "Run the whole test suite",
}


class Headline(TypedDict):
    state: str
    lane: Lane
    confidence: int
    intent: str | None
    strategy: str | None
    validation: str | None


class Conclusion(Headline):
    penalties: list[Penalty]
    constraints: list[Constraint]


def outcome(results: StageResults) -> Conclusion:
    """The state, lane and confidence by the rules alone. `Trace.decision` applies any override."""
    assessed, planned = results["evidence_assessment"], results["classification"]
    worked = results.get("implementation")
    final = worked or planned
    intent, strategy = planned["decision"]["intent"], results["strategy_selection"]["decision"]["strategy"]
    state = "ok" if assessed["decision"]["state"] == "unknown" and intent else assessed["decision"]["state"]
    if state == "ok" and final["confidence"] < LEAST_CONFIDENCE:
        state = "insufficient_evidence"
    if revised := results.get("reclassification"):
        intent = revised["decision"]["new_intent"] or intent
        strategy = revised["decision"].get("strategy") or strategy
    checked = results["validation"]["constraints_applied"] if "validation" in results else []
    raised = [each for each in checked if "lane" in each]
    return {
        "state": state,
        "lane": max([final["decision"]["lane"], *(each["lane"] for each in raised)]),
        "confidence": final["confidence"],
        "intent": intent,
        "strategy": strategy,
        "validation": results["validation"]["decision"]["verdict"] if "validation" in results else None,
        "penalties": penalties_of(worked or assessed),
        "constraints": [*final["constraints_applied"], *raised],
    }


def next_steps(decided: Conclusion, reviewers: list[str]) -> list[str]:
    if decided["state"] != "ok" or decided["confidence"] < LEAST_CONFIDENCE_TO_ADVISE:
        return []
    if decided["validation"] is None:
        steps = [
            f"{_REMEDIES[penalty['rule']]}: {penalty['detail']}."
            for penalty in decided["penalties"]
            if penalty["rule"] in _REMEDIES
        ]
        return steps + (["Close with a test report: --junit FILE."] if decided["lane"] != "A" else [])
    steps = ["Mend the failed checks."] if decided["validation"] == "fail" else []
    if decided["lane"] == "C":
        steps.append(f"Have {some(reviewers) or 'a person'} review the work.")
    return steps
