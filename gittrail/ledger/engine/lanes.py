"""The lane is the highest that any constraint demands."""

from collections.abc import Iterable, Sequence

from gittrail.ledger.engine.facts import FileCount, TraceFacts
from gittrail.ledger.engine.paths import (
    is_ci_file,
    is_lock_file,
    is_rule_file,
    is_source,
    is_test,
    matches,
    module_of,
)
from gittrail.ledger.engine.results import Constraint
from gittrail.ledger.engine.rules import RuleSet
from gittrail.ledger.engine.sizes import size_constraint
from gittrail.ledger.engine.stages import LANES, Lane, some
from gittrail.privacy.masking import MASK

LANE_ASKS = {
    "A": "Passing checks are enough; a glance will do.",
    "B": "Read the files that are listed first, and see that the checks passed.",
    "C": "Have a person who knows this code read all of it.",
}
_SHORTEST_TEST = 2


def constraint(rule: str, lane: Lane, detail: str) -> Constraint:
    return {"rule": rule, "lane": lane, "detail": detail}


def lane_reasons(constraints: Iterable[Constraint], facts: TraceFacts, settings: RuleSet) -> list[str]:
    """Why the work has its lane, the strictest reason first. In Lane A that is its size."""
    if ordered := sorted(constraints, key=lambda each: each["lane"], reverse=True):
        return [each["detail"] for each in ordered]
    if (changes := facts.get("changes")) is None:
        return ["no rule asks for more, and the work was not measured"]
    return [size_constraint(changes, facts.get("usual"), settings)["detail"]]


def identity(constraint: Constraint) -> str:
    """A key that stays the same for a constraint, whichever files set it off."""
    return f"{constraint['lane']} {constraint['rule']} {constraint.get('pattern', '')}".rstrip()


def lane_of(constraints: Iterable[Constraint]) -> Lane:
    return max((each["lane"] for each in constraints), default=LANES[0])


def overridden_lane(constraints: Iterable[Constraint], lane: Lane, covered: Sequence[str]) -> Lane:
    """An override sets aside the constraints that it `covered` when it was given, and no later one."""
    later = (each for each in constraints if identity(each) not in covered)
    return max(lane, lane_of(later))


def path_constraints(paths: Sequence[str], settings: RuleSet) -> list[Constraint]:
    """What touching any one of these paths demands."""
    found: list[Constraint] = [
        {**constraint("critical_path", "C", f"{some(matched)} matches '{pattern}'"), "pattern": pattern}
        for patterns in settings["critical_paths"]
        for pattern, matched in matches(patterns, paths).items()
    ]
    if rule_files := list(filter(is_rule_file, paths)):
        found.append(constraint("rule_file", "C", f"rules that judge the work are in {some(rule_files)}"))
    if pipelines := list(filter(is_ci_file, paths)):
        found.append(constraint("ci_file", "B", f"CI is defined in {some(pipelines)}"))
    if hidden := [path for path in paths if MASK in path]:
        found.append(constraint("masked_path", "C", f"{some(hidden)} is masked, so it cannot be checked"))
    return found


def breadth_constraints(paths: Sequence[str], files: int, settings: RuleSet) -> list[Constraint]:
    """What touching all of these paths demands, where a project counts files or modules."""
    found = []
    for lane, most in ((LANES[2], settings["lane_b_files"]), (LANES[1], settings["lane_a_files"])):
        if most is not None and files > most:
            found.append(constraint("many_files", lane, f"{files} files, more than {most}"))
            break
    if (most := settings["lane_b_modules"]) is not None:
        modules = sorted({module for path in paths if (module := module_of(path, settings["module_roots"]))})
        if len(modules) > min(most, 1):
            lane = "C" if len(modules) > most else "B"
            found.append(constraint("many_modules", lane, f"{len(modules)} modules: {some(modules)}"))
    return found


def work_constraints(facts: TraceFacts, settings: RuleSet) -> list[Constraint]:
    """What a diff demands, whether it is an Op's, a commit's or a pull request's."""
    changes = facts["changes"] or []
    paths = [change["path"] for change in changes]
    found = [*path_constraints(paths, settings), *breadth_constraints(paths, files_changed(facts), settings)]
    if (size := size_constraint(changes, facts.get("usual"), settings))["lane"] != "A":
        found.append(size)
    if (lines := lines_changed(changes)) > settings["slice_lines"]:
        found.append(constraint("many_lines", "B", f"{lines} lines, more than {settings['slice_lines']}"))
    if gone := deleted_tests(changes):
        found.append(constraint("deleted_tests", "B", f"deletes test code in {some(gone)}"))
    if unread := [each["path"] for each in changes if each.get("unread") and is_source(each["path"])]:
        found.append(constraint("unmeasured", "B", f"too large to measure: {some(unread)}"))
    if facts["file_count"] > len(changes):
        found.append(constraint("unmeasured", "C", f"{facts['file_count']} files are too many to check"))
    return found


def files_changed(facts: TraceFacts) -> int:
    """A rename is listed as two entries, and counts as one file."""
    return facts["file_count"] - sum("from" in change for change in facts["changes"] or ())


def lines_changed(changes: Iterable[FileCount]) -> int:
    return sum(change["added"] + change["removed"] for change in changes if not is_lock_file(change["path"]))


def deleted_tests(changes: Sequence[FileCount]) -> list[str]:
    """Also a file that was renamed to something that is no test, or that lost lines and gained none."""
    tests = [change for change in changes if is_test(change["path"])]
    kept = {change.get("from") for change in tests}
    return [
        change["path"]
        for change in tests
        if change["path"] not in kept
        and (change["status"] == "D" or (change["removed"] >= _SHORTEST_TEST and not change["added"]))
    ]
