"""A trace: stages that are only ever added, each holding the hash of the one before."""

import json
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import cast

from gittrail.base.digests import sha256_hex
from gittrail.base.times import now
from gittrail.errors import GittrailError
from gittrail.ledger.engine.decide import Rules, decide
from gittrail.ledger.engine.facts import Ending, TraceFacts
from gittrail.ledger.engine.lanes import identity, overridden_lane
from gittrail.ledger.engine.outcome import Conclusion, next_steps, outcome
from gittrail.ledger.engine.results import StageResult, StageResults, plain_values, stage_result, standing
from gittrail.ledger.engine.rules import RuleSet
from gittrail.ledger.engine.stages import FOLLOWS, Lane
from gittrail.ledger.engine.strategies import RETRIEVAL_MODES
from gittrail.ledger.traces.schema import OverrideEntry, Stage, TraceDocument, result_of

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


class StageOrderError(GittrailError):
    code = "stage_out_of_order"


class Decision(Conclusion):
    """What a trace comes to, with any override applied."""

    trace_id: str | None
    computed_lane: Lane
    override: OverrideEntry | None
    completion: Ending | None
    reviewers: list[str]
    next_steps: list[str]


class SampledDecision(Decision):
    sampled: bool


class Trace:
    def __init__(self, trace_id: str, stages: list[Stage]) -> None:
        self.id = trace_id
        self.stages = stages

    @classmethod
    def from_json(cls, document: Mapping[str, object], trace_id: str) -> "Trace":
        """A ValueError says how the chain is broken."""
        if problem := _chain_problem(document, trace_id):
            raise ValueError(problem)
        return cls(trace_id, cast(list[Stage], document["stages"]).copy())

    def to_json(self) -> TraceDocument:
        return {"v": 1, "trace_id": self.id, "head": self.head, "stages": self.stages}

    @property
    def head(self) -> str:
        return self.stages[-1]["hash"]

    @property
    def facts(self) -> TraceFacts:
        """Everything that the stages observed or were told."""
        facts: TraceFacts = {}
        for stage in self.stages:
            facts |= stage["inputs"]["observed"]
            facts |= stage["inputs"]["reported"]
        return facts

    @property
    def settings(self) -> RuleSet:
        """The `[ledger]` rules that it ran under."""
        return self.facts["rules"]

    @property
    def rules(self) -> Rules:
        """Those that it ran under, with the request routed as it was then."""
        return Rules(self.settings, lambda _: self.results["knowledge_query"]["decision"]["routing"])

    @property
    def started_at(self) -> datetime:
        return datetime.fromisoformat(self.facts["started_at"]).astimezone(UTC)

    @property
    def computed(self) -> list[StageResult]:
        return [result_of(stage) for stage in self.stages if not stage["human_override"]]

    @property
    def results(self) -> StageResults:
        return standing(self.computed)

    @property
    def override(self) -> OverrideEntry | None:
        return next(
            (stage["human_override"] for stage in reversed(self.stages) if stage["human_override"]), None
        )

    @property
    def needs_file(self) -> bool:
        """Whether the trace is kept: it left Lane A at some stage, or has a refusal or an override."""
        return outcome(self.results)["state"] != "ok" or any(
            stage["human_override"]
            or any(each.get("lane", "A") != "A" for each in stage["constraints_applied"])
            or stage["decision"].get("state", "ok") != "ok"
            for stage in self.stages
        )

    def decision(self) -> Decision:
        results, override, reviewers = self.results, self.override, self.facts.get("reviewers", [])
        decided = outcome(results)
        computed_lane = decided["lane"]
        if override:
            decided["lane"] = overridden_lane(decided["constraints"], override["lane"], override["covers"])
        return {
            "trace_id": self.id,
            **decided,
            "computed_lane": computed_lane,
            "override": override,
            "completion": results["completion"]["decision"] if "completion" in results else None,
            "reviewers": reviewers,
            "next_steps": next_steps(decided, reviewers),
        }

    def require(self, stage: str) -> None:
        """Refuses a stage whose predecessor has not been recorded."""
        needed = FOLLOWS[stage]
        if needed and all(each["stage"] != needed for each in self.stages):
            raise StageOrderError(
                f"Trace {self.id} cannot have {stage} yet: {needed} is missing.",
                hint=f"Record it first: gittrail trace record {self.id} --stage {needed} FILE",
                missing=needed,
            )

    def decide(
        self,
        first: str,
        last: str,
        *,
        observed: Mapping[str, TraceFacts] = {},
        reported: Mapping[str, TraceFacts] = {},
        looking: Mapping[str, float] = {},
        by_caller: bool = False,
        rules: Rules | None = None,
    ) -> None:
        """Runs the engine from stage `first` to `last`, and appends each result.

        `observed` and `reported` give the new facts by stage, as gittrail saw them or was told them.
        `looking` gives the seconds that it took to gather them. `by_caller` says that a caller decided the
        first stage.
        """
        self.require(first)
        facts = self.facts
        for new in (*observed.values(), *reported.values()):
            facts |= new
        began = time.perf_counter()
        for result in decide(facts, rules or self.rules, first, last, self.computed):
            name = result["stage"]
            seconds = time.perf_counter() - began + looking.get(name, 0)
            decided_by = "caller" if by_caller and name == first else "gittrail"
            self._append(result, decided_by, observed.get(name), reported.get(name), seconds)
            began = time.perf_counter()

    def add_override(self, lane: Lane, who: str, why: str, *, by_person: bool, seen: str | None) -> None:
        """Keeps what the rules computed. `seen` is the validation verdict that whoever overrides had."""
        decided = self.decision()
        computed, constraints = decided["computed_lane"], decided["constraints"]
        decision = {"lane": lane, "computed_lane": computed, "retrieval_mode": RETRIEVAL_MODES[lane]}
        following = self.stages[-1]["next_stage"]
        self._append(
            stage_result("classification", decision, decided["confidence"], following, constraints),
            "human" if by_person else "caller",
            override={
                "who": who,
                "what": f"Lane {decided['lane']} to {lane}",
                "why": why,
                "at": now().isoformat(),
                "lane": lane,
                "computed_lane": computed,
                "validation": seen,
                "covers": list(map(identity, constraints)),
            },
        )

    def _append(
        self,
        result: Mapping[str, object],
        decided_by: str,
        observed: TraceFacts | None = None,
        reported: TraceFacts | None = None,
        seconds: float = 0,
        override: OverrideEntry | None = None,
    ) -> None:
        before = self.stages[-1] if self.stages else None
        stage = {
            "stage": result["stage"],
            "trace_id": self.id,
            "at": now().isoformat(),
            "decided_by": decided_by,
            "inputs": {
                # The hash of the stage before vouches for the rest of its decision.
                "previous": before and {"stage": before["stage"], **plain_values(before["decision"])},
                "observed": observed or {},
                "reported": reported or {},
            },
            **result,
            "human_override": override,
            "duration_ms": round(seconds * 1000, 3),
            "previous_hash": before and before["hash"],
        }
        self.stages.append(cast(Stage, {**stage, "hash": content_hash(stage)}))


def content_hash(stage: Mapping[str, object]) -> str:
    """Of the values, not of the bytes: a trace that an editor has reformatted still verifies."""
    content = dict(stage)
    content.pop("hash", None)
    content.pop("erased_hash", None)
    return sha256_hex(_canonical(content).encode())


def _chain_problem(document: Mapping[str, object], trace_id: str) -> str | None:
    if document.get("v") != 1:
        return f"its format is version {document.get('v')!r}, and this gittrail reads 1"
    stages = document.get("stages")
    if not stages or not isinstance(stages, list) or not all(isinstance(stage, dict) for stage in stages):
        return "it has no list of stages"
    seen: set[str | None] = {None}
    previous = None
    for number, stage in enumerate(stages, 1):
        name = str(stage.get("stage"))
        if name not in FOLLOWS:
            return f"entry {number} is not a known stage"
        if content_hash(stage) != (stage.get("erased_hash") or stage.get("hash")):
            return f"{name} (entry {number}) was changed after it was recorded"
        if stage.get("trace_id") != trace_id:
            return f"{name} (entry {number}) belongs to another trace"
        if FOLLOWS[name] not in seen:
            return f"{name} (entry {number}) has no {FOLLOWS[name]} before it"
        if stage.get("previous_hash") != previous:
            return f"{name} (entry {number}) does not hold the hash of the entry before it"
        seen.add(name)
        previous = stage.get("hash")
    if document.get("trace_id") != trace_id:
        return "it names another trace"
    if document.get("head") != previous or "task_decomposition" not in seen:
        return f"entries are missing after {name} (entry {number})"
    return None
