"""One lane for a whole range of commits, such as a pull request, and the files to read first."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypedDict

from gittrail.base.layout import OWN_DIRS
from gittrail.git.history import fork_points
from gittrail.git.log.numstat import range_stat
from gittrail.git.objects import empty_tree
from gittrail.ledger.engine.facts import FileCount, TraceFacts
from gittrail.ledger.engine.lanes import (
    constraint,
    deleted_tests,
    lane_of,
    lane_reasons,
    path_constraints,
    work_constraints,
)
from gittrail.ledger.engine.paths import is_lock_file, is_source
from gittrail.ledger.engine.results import Constraint
from gittrail.ledger.engine.rules import RuleSet, stricter
from gittrail.ledger.engine.sizes import FLOORS, size_of
from gittrail.ledger.engine.stages import Lane, known_lane
from gittrail.ledger.facts.history import file_counts, usual_sizes
from gittrail.ledger.facts.rulebook import settings_as_rules
from gittrail.trail.record.op import Op
from gittrail.trail.workspace import Workspace

_MOST_TO_READ_FIRST = 5
_WHY = {"critical_path": "a critical path", "rule_file": "rules that judge the work", "ci_file": "a CI file"}


class LookFirst(TypedDict):
    path: str
    added: int
    removed: int
    why: str


class RangeLane(NamedTuple):
    lane: Lane
    reasons: list[str]
    """Never empty. Those of the highest lane come first."""
    look_first: list[LookFirst]
    files: int
    added: int
    removed: int


def judge_range(
    workspace: Workspace, base: str, head: str, ops: Sequence[Op] = (), *, checks_failed: bool = False
) -> RangeLane:
    """Judges what `head` would bring to `base`, by the rules of `base` and the size of earlier landings."""
    repo, name = workspace.repo, workspace.privacy.name
    stats = range_stat(repo, next(iter(fork_points(repo, base, head)), empty_tree(repo)), head, OWN_DIRS)
    settings = stricter(
        settings_as_rules(workspace, workspace.settings_at(base).settings.ledger, base),
        settings_as_rules(workspace, workspace.settings.ledger),
    )
    changes = file_counts(stats)
    facts: TraceFacts = {"changes": changes, "file_count": len(changes)}
    if size_of(changes) > FLOORS[0]:
        facts["usual"] = usual_sizes(workspace, base, "landings")
    constraints = [*work_constraints(facts, settings), *_raised_by(ops)]
    if checks_failed:
        constraints.append(constraint("failed_checks", "B", "checks failed"))
    look_first = [
        LookFirst(path=name(each["path"]), added=each["added"], removed=each["removed"], why=why)
        for each, why in _by_interest(changes, settings)[:_MOST_TO_READ_FIRST]
    ]
    return RangeLane(
        lane_of(constraints),
        list(map(name, lane_reasons(constraints, facts, settings))),
        look_first,
        len(stats),
        sum(each.added for each in stats),
        sum(each.removed for each in stats),
    )


def _raised_by(ops: Sequence[Op]) -> Iterator[Constraint]:
    """Overrides and escalations. They only raise a lane, since the change under review supplies them."""
    for op in ops:
        override = op.decided.get("override") or {}
        if (lane := known_lane(override.get("lane"))) and lane != "A":
            yield constraint("override", lane, f"{override.get('who')} put Op {op.id} in Lane {lane}")
        elif op.decided.get("escalated") and not override:
            yield constraint("escalation", "C", f"Op {op.id} was escalated")


def _by_interest(changes: list[FileCount], settings: RuleSet) -> list[tuple[FileCount, str]]:
    """Each file with why to read it: those that set off a rule, deleted tests, source, and then the rest."""
    gone, renamed = set(deleted_tests(changes)), {each.get("from") for each in changes}
    groups: dict[str, list[tuple[FileCount, str]]] = {name: [] for name in (*_WHY, "test", "source", "other")}
    for each in sorted(changes, key=lambda each: -each["added"] - each["removed"]):
        path = each["path"]
        rules = [found["rule"] for found in path_constraints([path], settings)]
        if rule := next((rule for rule in _WHY if rule in rules), None):
            groups[rule].append((each, _WHY[rule]))
        elif path in gone:
            groups["test"].append((each, "a deleted test"))
        elif (each["added"] or each["removed"]) and path not in renamed and not is_lock_file(path):
            how = "changed" if "from" in each else {"A": "new", "D": "deleted"}.get(each["status"], "changed")
            if is_source(path):
                groups["source"].append((each, f"{how} source"))
            else:
                groups["other"].append((each, how))
    return [pair for group in groups.values() for pair in group]
