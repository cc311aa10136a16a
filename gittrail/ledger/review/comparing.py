"""Decides a trace again under other rules, and says what moved, why, and whether for the better. Pure."""

from collections.abc import Iterable, Mapping
from typing import NotRequired, TypedDict, final

from gittrail.ledger.engine.decide import Rules, decide
from gittrail.ledger.engine.facts import CheckResult, TraceFacts
from gittrail.ledger.engine.lanes import identity, lane_reasons
from gittrail.ledger.engine.outcome import Conclusion, Headline, outcome
from gittrail.ledger.engine.results import (
    Constraint,
    Penalty,
    StageResult,
    StageResults,
    by_name,
    penalties_of,
    plain_values,
    standing,
)
from gittrail.ledger.engine.stages import LANES, STAGES, Lane
from gittrail.ledger.traces.chain import Trace
from gittrail.ledger.traces.labels import ANSWERS, Label

RESULTS = ("improved", "degraded", "same", "changed", "not_replayable")
_FIELDS = ("state", "lane", "confidence", "intent", "strategy", "validation")
_CAUSES = ("penalty:", "constraint:", "check:", "routing")
View = dict[str, object]
"""The values that a replay compares, by name."""


class Judgement(TypedDict):
    """What a decision is measured against. `proxy` names the sign that stands in for a person."""

    lane: Lane | None
    answer: str | None
    proxy: str | None


class Delta(TypedDict):
    field: str
    before: object
    after: object


class StageSides(TypedDict):
    name: str
    before: View
    after: View


class Comparison(TypedDict):
    result: str
    before: Headline
    after: Headline
    delta: list[Delta]
    rules: list[str]
    label: Judgement | None
    engine_drift: bool
    stage: NotRequired[StageSides]


@final
class ReplayRow(Comparison):
    trace_id: str
    request_text: str
    reasons: list[str]
    """For the lane that it has now, changed or not."""


@final
class NotReplayed(TypedDict):
    trace_id: str
    result: str
    reason: str


def replay_trace(
    trace: Trace, rules: Rules, judgement: Judgement | None, stage: str | None = None
) -> ReplayRow | NotReplayed:
    facts, recorded = trace.facts, trace.results
    last = next(name for name in reversed(STAGES) if name in recorded)
    try:
        decided = decide_again(facts, rules, last)
        row = compare(recorded, decided, judgement, stage)
        if row["result"] != "same":
            # If the old rules no longer give the recorded result either, gittrail itself has changed.
            under_old_rules = decide_again(facts, trace.rules, last)
            row["engine_drift"] = _view(under_old_rules, stage) != _view(recorded, stage)
    except KeyError as error:
        return not_replayable(trace.id, f"it lacks the fact {error}")
    except ValueError as error:
        return not_replayable(trace.id, f"a fact cannot be used ({error})")
    return {
        "trace_id": trace.id,
        "request_text": facts["request"]["text"],
        **row,
        "reasons": reasons_for(decided, facts, rules),
    }


def decide_again(facts: TraceFacts, rules: Rules, last: str) -> StageResults:
    return standing(decide(facts, rules, STAGES[0], last))


def reasons_for(results: StageResults, facts: TraceFacts, rules: Rules) -> list[str]:
    return lane_reasons(outcome(results)["constraints"], facts, rules.settings)


def tally(counts: Mapping[str, object]) -> str:
    return ", ".join(f"{counts[result]} {result}" for result in RESULTS)


def not_replayable(trace_id: str, reason: str) -> NotReplayed:
    return {"trace_id": trace_id, "result": "not_replayable", "reason": reason}


def compare(
    old: StageResults, new: StageResults, label: Judgement | None, stage: str | None = None
) -> Comparison:
    before, after = _side(outcome(old)), _side(outcome(new))
    was, now = _view(old, stage), _view(new, stage)
    moved = [key for key in was | now if was.get(key) != now.get(key)]
    # Another profile or a second reason for the same lane is no other decision.
    if not stage and not any(key in _FIELDS or key.startswith("penalty:") for key in moved):
        moved = []
    row: Comparison = {
        "result": _judge(before, after, label, moved) if moved else "same",
        "before": before,
        "after": after,
        "delta": [{"field": key, "before": was.get(key), "after": now.get(key)} for key in moved],
        "rules": _responsible(_view(old, None), _view(new, None)) if moved else [],
        "label": label,
        "engine_drift": False,
    }
    if stage:
        row["stage"] = {"name": stage, "before": was, "after": now}
    return row


def _side(decided: Conclusion) -> Headline:
    return {
        "state": decided["state"],
        "lane": decided["lane"],
        "confidence": decided["confidence"],
        "intent": decided["intent"],
        "strategy": decided["strategy"],
        "validation": decided["validation"],
    }


def strongest(label: Label | None, trace: Trace, fate: Judgement | None) -> Judgement | None:
    """The best evidence on whether a decision was right.

    A person's label or override comes first, then a failed validation, then `fate`, which is what became of
    the work's commit, and last a passed validation.
    """
    lane = (label["lane"] if label else None) or (trace.override["lane"] if trace.override else None)
    if label or lane:
        return {"lane": lane, "answer": label["answer"] if label else None, "proxy": None}
    verdict = trace.decision()["validation"]
    if verdict == "fail":
        return {"lane": None, "answer": "n", "proxy": "failed_validation"}
    # Good signs count too, or lowering every score would look like an improvement.
    return fate or (
        {"lane": None, "answer": "y", "proxy": "passed_validation"} if verdict == "pass" else None
    )


def _judge(before: Headline, after: Headline, label: Judgement | None, moved: list[str]) -> str:
    """Nearer to the label is better. Higher confidence is not: deleting every penalty would look best."""
    if label is None:
        return "changed"
    lane = label["lane"] if "lane" in moved else None
    answer = label["answer"] if "confidence" in moved else None

    def error(side: Headline) -> tuple[int, float]:
        return (
            abs(LANES.index(side["lane"]) - LANES.index(lane)) if lane else 0,
            (side["confidence"] - 100 * ANSWERS[answer]) ** 2 if answer else 0,
        )

    if error(after) == error(before):
        return "changed"
    return "improved" if error(after) < error(before) else "degraded"


def _responsible(was: View, now: View) -> list[str]:
    """The rules that explain a difference between two views."""
    causes = [key for key in was | now if key.startswith(_CAUSES) and was.get(key) != now.get(key)]
    causes += ["keywords"] if was["intent"] != now["intent"] else []
    return causes or ["keywords"]


def _view(results: StageResults, stage: str | None) -> View:
    """One stage's decision, or with no `stage` the whole, as flat values that can be compared."""
    if stage is None:
        decided = outcome(results)
        view = {**_side(decided), **_reasons(decided["penalties"], decided["constraints"])}
        view |= _details(results["knowledge_query"])
        return view | (_details(results["validation"]) if "validation" in results else {})
    if not (result := by_name(results).get(stage)):
        return {}
    reasons = _reasons(penalties_of(result), result["constraints_applied"])
    return {
        **plain_values(result["decision"]),
        "confidence": result["confidence"],
        **reasons,
        **_details(result),
    }


def _reasons(penalties: Iterable[Penalty], constraints: Iterable[Constraint]) -> View:
    lanes: dict[str, str] = {}
    for each in constraints:
        key = f"constraint:{identity(each).partition(' ')[2] if 'lane' in each else each['rule']}"
        lanes[key] = max(each.get("lane", "applies"), lanes.get(key, ""))
    return {**{f"penalty:{each['rule']}": each["deduction"] for each in penalties}, **lanes}


def _details(result: StageResult) -> View:
    if result["stage"] == "knowledge_query":
        routing = result["decision"]["routing"]
        return {"routing": routing["problem"] or f"{routing['profile_id']}: {routing['action']}"}
    if result["stage"] == "evidence_assessment":
        return _statuses("dimension", result["decision"]["dimensions"])
    return _statuses("check", result["decision"]["checks"]) if result["stage"] == "validation" else {}


def _statuses(kind: str, table: Mapping[str, CheckResult]) -> View:
    return {f"{kind}:{name}": each["status"] for name, each in table.items()}
