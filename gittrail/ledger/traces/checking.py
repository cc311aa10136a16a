"""Tells a trace from a file that only looks like one. A clone can ship one whose hashes are right."""

from collections.abc import Mapping
from typing import get_args

from gittrail.base.shapes import fitted, fitting
from gittrail.base.times import parse_timestamp
from gittrail.ledger.engine.facts import TraceFacts
from gittrail.ledger.engine.results import StageResult
from gittrail.ledger.traces.chain import Trace
from gittrail.ledger.traces.schema import Stage

_DECISIONS = {get_args(name)[0]: shape for name, shape in map(get_args, get_args(StageResult))}


def shape_problem(trace: Trace) -> str | None:
    """What is wrong with the types in a trace whose hashes have been verified."""
    for number, stage in enumerate(trace.stages, 1):
        name, entry = stage["stage"], f"{stage['stage']} (entry {number})"
        earlier = [each["stage"] for each in trace.stages[: number - 1]]
        may_override = name == "classification" and name in earlier
        if misfit := _misfit(Stage, stage):
            return f"{entry} {misfit}"
        if stage["human_override"] and not may_override:
            return f"{entry} cannot be an override"
        if not stage["human_override"] and (misfit := _misfit(_DECISIONS[name], stage["decision"])):
            return f"{entry} {misfit}"
    first = trace.stages[0]["inputs"]
    received: TraceFacts = first["observed"] | first["reported"]
    if missing := next((fact for fact in ("request", "rules", "started_at") if fact not in received), None):
        return f"it lacks the fact '{missing}'"
    return None if parse_timestamp(trace.facts["started_at"]) else "its start is not a time"


def _misfit(shape: type[Mapping[str, object]], value: Mapping[str, object]) -> str | None:
    if fitting(shape, value) is not None:
        return None
    sound = fitted(shape, value)
    if wrong := next((key for key in value if key not in sound), None):
        return f"has a fact of the wrong shape in '{wrong}'"
    return f"lacks the fact '{min(vars(shape)['__required_keys__'] - value.keys())}'"
