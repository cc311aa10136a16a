"""The shape of a trace file. `trace verify` checks it, and the published JSON Schema is made from it."""

from dataclasses import dataclass
from typing import Any, Literal

from gittrail.config.validation import Closed


@dataclass(frozen=True)
class Inputs(Closed):
    previous: dict[str, Any] | None
    """The stage before, and the plain values of its decision."""
    observed: dict[str, Any]
    """Facts that gittrail gathered."""
    reported: dict[str, Any]
    """Facts that the caller gave."""


@dataclass(frozen=True)
class Constraint(Closed):
    rule: str
    detail: str
    lane: Literal["A", "B", "C"] | None = None
    pattern: str | None = None


@dataclass(frozen=True)
class Override(Closed):
    who: str
    what: str
    why: str
    at: str
    lane: Literal["A", "B", "C"]
    computed_lane: Literal["A", "B", "C"]
    validation: str | None
    """The verdict that stood when the override was given."""
    covers: list[str]
    """The constraints that had fired by then."""


@dataclass(frozen=True)
class Stage(Closed):
    stage: str
    trace_id: str
    at: str
    decided_by: Literal["gittrail", "caller", "human"]
    inputs: Inputs
    decision: dict[str, Any]
    constraints_applied: list[Constraint]
    confidence: int
    uncertainty: list[str]
    human_override: Override | None
    duration_ms: float
    next_stage: str | None
    previous_hash: str | None
    hash: str
    erased_hash: str | None = None
    """The hash of what is left, where `gittrail erase` took text out."""


@dataclass(frozen=True)
class TraceDocument(Closed):
    v: Literal[1]
    trace_id: str
    head: str
    stages: list[Stage]
