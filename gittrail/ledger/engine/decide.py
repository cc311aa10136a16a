"""The whole decision, from facts and rules alone. Live runs and replay both decide here."""

from collections.abc import Callable, Iterator, Sequence
from itertools import dropwhile
from typing import NamedTuple

from gittrail.ledger.engine.facts import RequestFacts, Routing, TraceFacts
from gittrail.ledger.engine.results import StageResult, stage_result, standing
from gittrail.ledger.engine.rules import RuleSet
from gittrail.ledger.engine.stages import PLANNING, STAGES


class Rules(NamedTuple):
    """The `[ledger]` settings, and a function that routes a request and scans it for glossary terms."""

    settings: RuleSet
    consult: Callable[[RequestFacts], Routing]


def decide(
    facts: TraceFacts, rules: Rules, first: str, last: str, recorded: Sequence[StageResult] = ()
) -> Iterator[StageResult]:
    """The stages from `first` to `last`, on top of those `recorded`. A missing fact is a KeyError."""
    results = list(recorded)
    wanted = STAGES[STAGES.index(first) : STAGES.index(last) + 1]

    def stages() -> Iterator[StageResult]:
        # An open and a close are separate processes, and each loads only its own half of the engine.
        if first in PLANNING:
            from gittrail.ledger.engine.steps.planning import plan

            planned = plan(facts, rules.settings, rules.consult)
            yield from dropwhile(lambda result: result["stage"] != first, planned)
        if "implementation" in wanted:
            from gittrail.ledger.engine.steps.judging import judge_work

            yield from judge_work(standing(results), facts, rules.settings)
        if "validation" in wanted:
            from gittrail.ledger.engine.steps.validating import validate_work

            yield validate_work(standing(results), facts, rules.settings)
        if "completion" in wanted:
            confidence = standing(results)["validation"]["confidence"]
            yield stage_result("completion", facts["completion"], confidence, None)

    for result in stages():
        results.append(result)  # The next stage reads it.
        yield result
