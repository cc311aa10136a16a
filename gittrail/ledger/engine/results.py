"""What each stage concludes, in the form that a trace stores."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Generic, Literal, NotRequired, TypedDict, TypeVar, cast

from gittrail.ledger.engine.facts import CheckResult, ChosenStrategy, Ending, PlannedSlice, Routing
from gittrail.ledger.engine.stages import Lane


class Constraint(TypedDict):
    """What limited a choice. One with a `lane` demands at least that lane."""

    rule: str
    lane: NotRequired[Lane]
    detail: str
    pattern: NotRequired[str]


class Penalty(TypedDict):
    rule: str
    deduction: int
    detail: str


class Acceptance(TypedDict):
    accepted: bool


class Knowledge(TypedDict):
    routing: Routing
    dispatched: list[str]
    responded: list[str]
    failed: list[str]
    health: dict[str, str]


class Assessment(TypedDict):
    """The specification's ECO, the execution context object."""

    intent: str | None
    state: str
    confidence: int
    band: str
    dimensions: dict[str, CheckResult]
    checkpoints: dict[str, bool]
    constraints: list[Constraint]
    penalties: list[Penalty]


class Revision(TypedDict):
    """One by the caller has no lanes and no strategy."""

    original_intent: str | None
    new_intent: str | None
    original_lane: NotRequired[Lane]
    lane: NotRequired[Lane]
    strategy: NotRequired[str | None]
    justification: NotRequired[str]
    retrieval_mode: NotRequired[str]
    reason: str
    archived_eco: Assessment


class PlannedLane(TypedDict):
    lane: Lane
    intent: str | None


class Strategy(ChosenStrategy):
    retrieval_mode: str


class Slicing(TypedDict):
    slice_count: int
    slices: list[PlannedSlice]
    order: list[str]
    default: bool


class MeasuredWork(TypedDict):
    lane: Lane
    files: int
    created: int
    modified: int
    deleted: int
    lines_changed: int
    outside_scope: list[str]
    escalations: list[str]
    tokens: int | None
    penalties: list[Penalty]


class CheckedWork(TypedDict):
    verdict: str
    checks: dict[str, CheckResult]


_Name = TypeVar("_Name", bound=str)
_Decision = TypeVar("_Decision")


class Result(TypedDict, Generic[_Name, _Decision]):
    """The part of a stage's record that the facts and the rules determine."""

    stage: _Name
    decision: _Decision
    constraints_applied: list[Constraint]
    confidence: int
    uncertainty: list[str]
    next_stage: str | None


class StageResults(TypedDict, total=False):
    """The computed result that stands for each stage."""

    request_received: Result[Literal["request_received"], Acceptance]
    knowledge_query: Result[Literal["knowledge_query"], Knowledge]
    evidence_assessment: Result[Literal["evidence_assessment"], Assessment]
    reclassification: Result[Literal["reclassification"], Revision]
    classification: Result[Literal["classification"], PlannedLane]
    strategy_selection: Result[Literal["strategy_selection"], Strategy]
    task_decomposition: Result[Literal["task_decomposition"], Slicing]
    implementation: Result[Literal["implementation"], MeasuredWork]
    validation: Result[Literal["validation"], CheckedWork]
    completion: Result[Literal["completion"], Ending]


StageResult = (
    Result[Literal["request_received"], Acceptance]
    | Result[Literal["knowledge_query"], Knowledge]
    | Result[Literal["evidence_assessment"], Assessment]
    | Result[Literal["reclassification"], Revision]
    | Result[Literal["classification"], PlannedLane]
    | Result[Literal["strategy_selection"], Strategy]
    | Result[Literal["task_decomposition"], Slicing]
    | Result[Literal["implementation"], MeasuredWork]
    | Result[Literal["validation"], CheckedWork]
    | Result[Literal["completion"], Ending]
)


def stage_result(
    stage: str,
    decision: Mapping[str, object],
    confidence: int,
    next_stage: str | None,
    constraints: Sequence[Constraint] = (),
    uncertainty: Sequence[str] = (),
) -> StageResult:
    result = {
        "stage": stage,
        "decision": decision,
        "constraints_applied": list(constraints),
        "confidence": confidence,
        "uncertainty": list(uncertainty),
        "next_stage": next_stage,
    }
    return cast(StageResult, result)


def standing(results: Iterable[StageResult]) -> StageResults:
    """The result that counts for each stage: one that was decided again replaces the earlier one."""
    found: dict[str, StageResult] = {}
    planned: dict[str, StageResult] = {}
    for result in results:
        if result["stage"] == "implementation":
            # The work is measured again, so a reclassification by the earlier diff no longer stands.
            planned = planned or found.copy()
            found.pop("reclassification", None)
            found |= planned
        found[result["stage"]] = result
    return cast(StageResults, found)


def by_name(results: StageResults) -> Mapping[str, StageResult]:
    """For a stage whose name is known only when the program runs."""
    return cast(Mapping[str, StageResult], results)


def plain_values(decision: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in decision.items() if not isinstance(value, dict | list)}


def penalties_of(result: StageResult) -> list[Penalty]:
    if result["stage"] == "evidence_assessment" or result["stage"] == "implementation":
        return result["decision"]["penalties"]
    return []
