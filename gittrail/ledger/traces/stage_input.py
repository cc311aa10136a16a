"""What a caller may record for each stage."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from gittrail.config.ledger import INTENTS, check_names
from gittrail.config.validation import KnownKeysOnly
from gittrail.ledger.engine.facts import PlannedSlice
from gittrail.ledger.engine.slices import slice_order
from gittrail.ledger.engine.stages import LANES
from gittrail.ledger.engine.strategies import STRATEGIES

MAX_STAGE_BYTES = 2**20
MOST_SLICES = 100
MOST_SLICE_PATHS = 1000


@dataclass(frozen=True)
class Source(KnownKeysOnly):
    status: Literal["ok", "failed"]
    detail: str = ""


@dataclass(frozen=True)
class KnowledgeQuery(KnownKeysOnly):
    """The caller's own sources, by name."""

    sources: dict[str, Source]


@dataclass(frozen=True)
class EvidenceAssessment(KnownKeysOnly):
    """Penalties that the caller has seen cause for: each one's name, and the cause."""

    signals: dict[str, str]


@dataclass(frozen=True)
class Reclassification(KnownKeysOnly):
    intent: str
    reason: str

    def __post_init__(self) -> None:
        check_names("intent", [self.intent], INTENTS)
        _check_given(reason=self.reason)


@dataclass(frozen=True)
class Classification(KnownKeysOnly):
    """An override of the lane."""

    lane: str
    why: str

    def __post_init__(self) -> None:
        check_names("lane", [self.lane.upper()], LANES)
        _check_given(why=self.why)


@dataclass(frozen=True)
class StrategySelection(KnownKeysOnly):
    strategy: str
    justification: str

    def __post_init__(self) -> None:
        check_names("strategy", [self.strategy], STRATEGIES)
        _check_given(justification=self.justification)


@dataclass(frozen=True)
class Slice(KnownKeysOnly):
    id: str
    paths: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    lines: int | None = None
    """An estimate."""

    def __post_init__(self) -> None:
        _check_given(id=self.id)
        _check_counts(lines=self.lines)

    def planned(self) -> PlannedSlice:
        return {
            "id": self.id,
            "paths": list(self.paths),
            "depends_on": list(self.depends_on),
            "lines": self.lines,
        }


@dataclass(frozen=True)
class TaskDecomposition(KnownKeysOnly):
    slices: tuple[Slice, ...]

    def __post_init__(self) -> None:
        if (
            not 0 < len(self.slices) <= MOST_SLICES
            or sum(len(s.paths) for s in self.slices) > MOST_SLICE_PATHS
        ):
            raise ValueError(f"give 1 to {MOST_SLICES} slices, with at most {MOST_SLICE_PATHS} paths in all")
        slice_order([each.planned() for each in self.slices])


@dataclass(frozen=True)
class Implementation(KnownKeysOnly):
    """gittrail measures the files and lines itself."""

    tokens: int | None = None
    escalations: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _check_counts(tokens=self.tokens)


@dataclass(frozen=True)
class Check(KnownKeysOnly):
    status: Literal["pass", "fail", "not_run"]
    detail: str = ""


@dataclass(frozen=True)
class Validation(KnownKeysOnly):
    """Paths of reports, and by name, checks that have no report."""

    junit: tuple[str, ...] = ()
    coverage: tuple[str, ...] = ()
    sarif: tuple[str, ...] = ()
    baseline_coverage: float | None = None
    checks: dict[str, Check] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 <= (self.baseline_coverage or 0) <= 100:
            raise ValueError("baseline_coverage is a percentage, from 0 to 100")
        if "size" in self.checks:
            raise ValueError("gittrail makes the size check itself; give yours another name")


@dataclass(frozen=True)
class Completion(KnownKeysOnly):
    """Only git can show that work was merged."""

    status: Literal["escalated", "abandoned"]
    reason: str

    def __post_init__(self) -> None:
        _check_given(reason=self.reason)


StageRecord = (
    KnowledgeQuery
    | EvidenceAssessment
    | Reclassification
    | Classification
    | StrategySelection
    | TaskDecomposition
    | Implementation
    | Validation
    | Completion
)
STAGE_RECORDS: dict[str, Callable[..., StageRecord]] = {
    "knowledge_query": KnowledgeQuery,
    "evidence_assessment": EvidenceAssessment,
    "reclassification": Reclassification,
    "classification": Classification,
    "strategy_selection": StrategySelection,
    "task_decomposition": TaskDecomposition,
    "implementation": Implementation,
    "validation": Validation,
    "completion": Completion,
}


def _check_given(**texts: str) -> None:
    for name, text in texts.items():
        if not text.strip():
            raise ValueError(f"{name} is empty")


def _check_counts(**counts: int | None) -> None:
    for name, count in counts.items():
        if not 0 <= (count or 0) < 2**53:
            raise ValueError(f"{name} must be a count, 0 or more")
