"""Stage 8: what the checks of the work come to. Pure."""

from gittrail.ledger.engine.facts import CheckResult, ReportSummary, TraceFacts
from gittrail.ledger.engine.lanes import constraint
from gittrail.ledger.engine.results import CheckedWork, Constraint, StageResult, StageResults, stage_result
from gittrail.ledger.engine.rules import RuleSet
from gittrail.ledger.engine.stages import some

CHECKS = ("tests", "coverage", "lint", "types")
_TEST_RUNS: dict[str, CheckResult] = {
    "passed": {"status": "pass", "detail": "the agent's test commands passed"},
    "failed": {"status": "fail", "detail": "the agent's test commands failed"},
    "stale": {"status": "not_run", "detail": "code changed after the agent's last test command"},
    "unknown": {"status": "not_run", "detail": "the exit status of the agent's test commands was hidden"},
}


def validate_work(results: StageResults, facts: TraceFacts, settings: RuleSet) -> StageResult:
    """A report that was not given is `not_run`, and a pass needs tests that passed."""
    reports, implemented = facts["reports"], results["implementation"]
    checks = {name: _check(name, reports.get(name), settings) for name in CHECKS}
    checks |= {name: check for name, check in facts.get("checks", {}).items() if name not in reports}
    # A report says more than an exit status, but none hides a failure that was seen.
    if seen := _TEST_RUNS.get(facts.get("test_runs") or ""):
        was_told = "tests" in reports or "tests" in facts.get("checks", ())
        if not was_told or (seen["status"] == "fail" and checks["tests"]["status"] != "fail"):
            checks["tests"] = seen
    verdict = _verdict(checks)
    lines = implemented["decision"]["lines_changed"]
    room = settings["slice_lines"] * (len(facts.get("slices", ())) or 1)
    size = "not_run" if facts["changes"] is None else "warn" if lines > room else "pass"
    checks["size"] = {"status": size, "detail": f"{lines} of the {room} lines that the slices allow"}
    unknowns = [name for name, check in checks.items() if check["status"] in ("not_run", "unreadable")]
    failed = [
        Constraint(rule=name, detail=each["detail"])
        for name, each in checks.items()
        if each["status"] == "fail"
    ]
    if failed:
        failed.append(
            constraint("failed_checks", "B", f"checks failed: {some([each['rule'] for each in failed])}")
        )
    return stage_result(
        "validation",
        CheckedWork(verdict=verdict, checks=checks),
        implemented["confidence"],
        "completion",
        failed,
        [f"no result for {', '.join(unknowns)}"] if unknowns else [],
    )


def _verdict(checks: dict[str, CheckResult]) -> str:
    statuses = {check["status"] for check in checks.values()}
    for bad in ("fail", "unreadable"):
        if bad in statuses:
            return bad
    if checks["tests"]["status"] == "pass":
        return "pass"
    return "partial" if "pass" in statuses else "not_run"


def _check(name: str, report: ReportSummary | None, settings: RuleSet) -> CheckResult:
    if report is None:
        return {"status": "not_run", "detail": "no report was given"}
    if "totals" not in report:
        return {"status": "unreadable", "detail": report["problem"]}
    totals = report["totals"]
    if name == "tests":
        status = "fail" if totals["failed"] else "pass" if totals["passed"] else "not_run"
        detail = "{passed} passed, {failed} failed, {skipped} skipped".format(**totals)
    elif name == "coverage":
        return _with_problem(_coverage(totals, report.get("baseline"), settings), report)
    else:
        status = "fail" if totals["errors"] else "pass"
        detail = "{errors} errors, {warnings} warnings".format(**totals)
    return _with_problem({"status": status, "detail": detail}, report)


def _coverage(totals: dict[str, int], baseline: float | None, settings: RuleSet) -> CheckResult:
    if not totals["lines"]:
        return {"status": "not_run", "detail": "the report has no lines"}
    percent = 100 * totals["covered"] / totals["lines"]
    delta = None if baseline is None else round(percent - baseline, 2)
    too_low = percent < settings["min_coverage"] or -(delta or 0) > settings["max_coverage_drop"]
    return {
        "status": "fail" if too_low else "pass",
        "detail": f"{percent:.1f}% of lines" + ("" if delta is None else f", {delta:+.1f} points"),
        "percent": round(percent, 2),
        "delta": delta,
    }


def _with_problem(check: CheckResult, report: ReportSummary) -> CheckResult:
    """One unreadable file among several spoils a pass, and hides no failure."""
    if "problem" not in report or check["status"] == "fail":
        return check
    return {**check, "status": "unreadable", "detail": report["problem"]}
