"""Judges the finished work (stage 7), and reclassifies it (3a) where it contradicts the plan."""

from collections.abc import Iterator, Sequence

from gittrail.ledger.engine.facts import ScopeEntry, TraceFacts
from gittrail.ledger.engine.lanes import (
    constraint,
    files_changed,
    identity,
    lane_of,
    lines_changed,
    work_constraints,
)
from gittrail.ledger.engine.paths import is_supporting
from gittrail.ledger.engine.penalties import fired_by_paths, itemise, score
from gittrail.ledger.engine.results import (
    MeasuredWork,
    Penalty,
    PlannedLane,
    Revision,
    StageResult,
    StageResults,
    stage_result,
)
from gittrail.ledger.engine.rules import RuleSet
from gittrail.ledger.engine.slices import covered
from gittrail.ledger.engine.stages import some
from gittrail.ledger.engine.steps.dimensions import Fired, weigh_coverage, weigh_graph
from gittrail.ledger.engine.strategies import select_strategy

_MOST_LISTED = 20
_ABOUT_THE_PLAN = (
    "scope_undeclared",
    "unresolved_path",
    "dirty_working_tree",
    "no_tests_in_scope",
    "unowned_path",
    "hub_node_cap",
    "history_truncated",
)
"""Penalties for the files that the work was expected to touch. The real diff has the last word on those."""


def judge_work(planned: StageResults, facts: TraceFacts, settings: RuleSet) -> Iterator[StageResult]:
    """The implementation, then a reclassification if one is due."""
    assessment, classified = planned["evidence_assessment"]["decision"], planned["classification"]
    changes = facts["changes"] or []
    paths = [change["path"] for change in changes]
    files, found = files_changed(facts), work_constraints(facts, settings)
    renamed = facts["file_count"] - files
    earlier, recorded = classified["constraints_applied"], facts.get("recorded_lane") or "A"
    if recorded > lane_of([*earlier, *found]):
        found.append(constraint("recorded_lane", recorded, "the Op's record says so"))
    if facts.get("escalations"):
        found.append(constraint("escalation", "C", some(facts["escalations"])))
    constraints = list({identity(each): each for each in (*earlier, *found)}.values())
    penalties = _penalties(assessment["penalties"], facts, paths, settings)
    confidence, lane = score(penalties), lane_of(constraints)
    outside = _outside_scope(facts, paths) if _promised(facts) else []
    statuses = [change["status"] for change in changes]
    decision: MeasuredWork = {
        "lane": lane,
        "files": files,
        "created": statuses.count("A") - renamed,
        "modified": statuses.count("M") + renamed,
        "deleted": statuses.count("D") - renamed,
        "lines_changed": lines_changed(changes),
        "outside_scope": outside[:_MOST_LISTED],
        "escalations": facts.get("escalations", []),
        "tokens": facts.get("tokens"),
        "penalties": penalties,
    }
    reasons = _contradictions(classified["decision"], lane, files, outside)
    following = "reclassification" if reasons else "validation"
    yield stage_result("implementation", decision, confidence, following, constraints, _unmeasured(facts))
    if reasons:
        intent = classified["decision"]["intent"]
        new_intent = "change" if intent == "inquiry" and files else intent
        revision: Revision = {
            "original_intent": intent,
            "new_intent": new_intent,
            "original_lane": classified["decision"]["lane"],
            "lane": lane,
            **select_strategy(new_intent, lane, facts.get("chosen_strategy"))[0],
            "reason": "; ".join(reasons),
            "archived_eco": assessment,
        }
        yield stage_result("reclassification", revision, confidence, "validation", found)


def _penalties(
    planned: list[Penalty], facts: TraceFacts, paths: Sequence[str], settings: RuleSet
) -> list[Penalty]:
    fired = fired_by_paths(paths, settings)
    if touched := facts.get("touched"):
        signals = facts.get("signals", {})
        planned = [each for each in planned if each["rule"] not in _ABOUT_THE_PLAN or each["rule"] in signals]
        fired |= _fired_by_diff(facts, touched, paths, settings)
    listed = {penalty["rule"] for penalty in planned}
    return [
        *planned,
        *itemise({rule: detail for rule, detail in fired.items() if rule not in listed}, settings),
    ]


def _fired_by_diff(
    facts: TraceFacts, touched: list[ScopeEntry], paths: Sequence[str], settings: RuleSet
) -> Fired:
    fired: Fired = {}
    scope = [*(entry["path"] for entry in facts["scope"]), *_promised(facts)]
    if scope and not covered(paths, scope):
        fired["scope_missed"] = f"the work changed nothing in {some(list(dict.fromkeys(scope)))}"
    elif scope and (outside := _outside_scope(facts, paths)):
        fired["outside_scope"] = f"the work also changed {some(outside)}"
    if dirty := facts.get("dirty_before"):
        fired["dirty_working_tree"] = f"there were uncommitted changes in {some(dirty)}"
    weigh_coverage(touched, fired)
    weigh_graph(facts, touched, settings, fired)
    return fired


def _promised(facts: TraceFacts) -> list[str]:
    """Only a scope that was declared is a promise; a request may mention a file in passing."""
    return [*facts["request"]["paths"], *(path for each in facts.get("slices", ()) for path in each["paths"])]


def _outside_scope(facts: TraceFacts, paths: Sequence[str]) -> list[str]:
    inside = set(covered(paths, [*_promised(facts), *(entry["path"] for entry in facts["scope"])]))
    return [path for path in paths if path not in inside and not is_supporting(path)]


def _contradictions(planned: PlannedLane, lane: str, files: int, outside: Sequence[str]) -> list[str]:
    reasons = [f"the work outgrew Lane {planned['lane']}"] if lane > planned["lane"] else []
    reasons += ["an inquiry changed files"] if planned["intent"] == "inquiry" and files else []
    return reasons + ([f"outside the declared scope: {some(outside)}"] if outside else [])


def _unmeasured(facts: TraceFacts) -> list[str]:
    unknowns = ["what the work changed"] if facts["changes"] is None else []
    if facts["file_count"] > (listed := len(facts["changes"] or ())):
        unknowns.append(f"only {listed} of {facts['file_count']} files are listed")
    if unread := [change["path"] for change in facts["changes"] or () if change.get("unread")]:
        unknowns.append(f"how many lines changed in {some(unread)}")
    return unknowns + (["how many tokens were used"] if facts.get("tokens") is None else [])
