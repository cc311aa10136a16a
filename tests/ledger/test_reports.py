import json
import sys

import pytest

from gittrail.ledger.facts.tool_reports import MAX_REPORT_BYTES, read_reports
from gittrail.ops.decisions.trace_recording import record_stage
from gittrail.trail.requests import Reports
from tests.ledger.work import FAILING, PASSING, begin, files, finish, record, stage
from tests.support import BIN, Checkout

SOURCE = """\
import os
import sys  # noqa: F401

def vat(net):
    if net < 0:
        return 0
    return net / 5
"""
TESTS = """\
import pytest
from vat import vat

@pytest.fixture
def broken():
    raise OSError

@pytest.mark.parametrize("net", [5, 10])
def test_passes(net):
    assert vat(net) == net / 5

def test_fails():
    assert vat(5) == 2

def test_errs(broken):
    pass

@pytest.mark.skip
def test_skipped():
    pass

@pytest.mark.xfail
def test_known():
    assert False
"""
LCOV = "SF:a.py\nDA:1,{}\nDA:2,{}\nend_of_record\n"


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """A folder of reports that pytest, coverage.py and ruff wrote."""
    project = Checkout(tmp_path_factory.mktemp("reports"))
    project.write("vat.py", SOURCE)
    project.write("test_vat.py", TESTS)
    coverage = (sys.executable, "-m", "coverage")
    run = ("run", "--branch", "--include=vat.py", "-m", "pytest", "--junitxml=junit.xml")
    project.run(*coverage, *run, status=1, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1})
    for kind in ("xml", "lcov", "json"):
        project.run(*coverage, kind)
    ruff = (BIN / "ruff", "check", "--isolated", "--output-format=sarif", "vat.py")
    project.run(*ruff, "--select=F", "-o", "bad.sarif", status=1)
    project.run(*ruff, "--select=E", "-o", "clean.sarif")
    return project.path


def test_pytests_report(real):
    assert read_reports(real, junit=["junit.xml"])["tests"] == {
        "totals": {"passed": 2, "failed": 2, "skipped": 2},
        "failures": ["test_vat.test_fails", "test_vat.test_errs"],
    }


@pytest.mark.parametrize("names", [["coverage.xml"], ["coverage.lcov"], ["coverage.xml", "coverage.lcov"]])
def test_coverage_pys_reports(real, names):
    own = json.loads((real / "coverage.json").read_text())["totals"]
    totals = read_reports(real, coverage=names)["coverage"]["totals"]
    assert (
        totals
        == {"lines": own["num_statements"], "covered": own["covered_lines"]}
        == {"lines": 6, "covered": 5}
    )


def test_ruffs_reports(real):
    assert read_reports(real, sarif=["bad.sarif"]) == {"lint": {"totals": {"errors": 1, "warnings": 0}}}
    assert read_reports(real, sarif=["clean.sarif"]) == {"lint": {"totals": {"errors": 0, "warnings": 0}}}


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        ("junit", "junit.xml"),
        ("coverage", "coverage.xml"),
        ("coverage", "coverage.lcov"),
        ("sarif", "bad.sarif"),
    ],
)
def test_a_report_saved_on_windows_reads_the_same(real, tmp_path, kind, name):
    (tmp_path / name).write_bytes(b"\xef\xbb\xbf\r\n" + (real / name).read_bytes().replace(b"\n", b"\r\n"))
    assert read_reports(tmp_path, **{kind: [name]}) == read_reports(real, **{kind: [name]})


def test_real_reports_reach_the_record_through_the_command(repo, real):
    op = repo.open()
    for path in files(4):
        repo.write(path, "x\n")
    reports = (
        "--junit",
        real / "junit.xml",
        "--coverage",
        real / "coverage.xml",
        "--sarif",
        real / "clean.sarif",
    )
    assert repo.close(op, *reports, "--tokens", "1200")["decision"]["validation"] == "fail"
    checks = stage(repo, op, "validation")["decision"]["checks"]
    statuses = {name: check["status"] for name, check in checks.items()}
    assert statuses == {
        "tests": "fail",
        "coverage": "pass",
        "lint": "pass",
        "types": "not_run",
        "size": "pass",
    }
    assert stage(repo, op, "implementation")["decision"]["tokens"] == 1200
    assert record(repo, op).decided["validation"] == "fail"


def sarif(name, results, **run):
    return json.dumps({"runs": [{"tool": {"driver": {"name": name, **run}}, "results": results}]})


def test_sarif_levels_suppressions_and_type_checkers(tmp_path):
    results = [
        {"ruleId": "strict"},
        {"ruleId": "other"},
        {"level": "note"},
        {"level": "error", "suppressions": [{"kind": "inSource"}]},
        {"level": "error", "baselineState": "absent"},
        {"kind": "pass"},
    ]
    rules = [{"id": "strict", "defaultConfiguration": {"level": "error"}}]
    (tmp_path / "r").write_text(sarif("Pyright", results, rules=rules))
    assert read_reports(tmp_path, sarif=["r"]) == {"types": {"totals": {"errors": 1, "warnings": 1}}}


@pytest.mark.parametrize(
    ("kind", "content", "cause"),
    [
        ("junit", "", "it is empty"),
        ("junit", FAILING[:40], "not well-formed XML"),
        ("junit", "<coverage/>", "<coverage>, not <testsuites>"),
        ("coverage", PASSING, "<testsuite>, not <coverage>"),
        ("coverage", "<coverage><project/></coverage>", "not Cobertura"),
        ("coverage", "SF:a.py\nDA:1,1\n", "cut short"),
        ("coverage", LCOV.format(1, "x"), "line 3"),
        ("coverage", '{"totals": 1}', "XML nor LCOV"),
        ("sarif", "a.py:1: F401", "not JSON"),
        ("sarif", "[" * 100_000, "nested too deeply"),
        ("sarif", "[]", "not SARIF"),
        ("sarif", '{"runs": []}', "no run"),
        ("sarif", sarif("ruff", None), "did not finish"),
        ("sarif", sarif("ruff", [{"ruleIndex": 3}]), "the rule at index 3"),
    ],
    ids=lambda value: value[:20],
)
def test_a_malformed_report_names_its_cause(tmp_path, kind, content, cause):
    (tmp_path / "report").write_text(content)
    (report,) = read_reports(tmp_path, **{kind: ["report"]}).values()
    assert cause in report["problem"]
    assert "totals" not in report


def test_a_bad_report_never_costs_the_op_and_can_be_given_again(repo):
    op = repo.open()
    with repo.write("../huge.xml", "").open("wb") as file:
        file.truncate(MAX_REPORT_BYTES + 1)
    repo.write("../good.xml", PASSING)
    closed = repo.close(op, "--junit", "../huge.xml", "--junit", "../good.xml", "--junit", "gone.xml")
    assert "huge.xml: it is larger than the limit of 64 MiB" in closed["warnings"][0]
    assert "gone.xml: No such file" in closed["warnings"][0]
    assert (closed["commit"]["status"], record(repo, op).decided["validation"]) == ("committed", "unreadable")
    again = ("trace", "record", op, "--stage", "validation", "--junit")
    assert "gone.xml" in repo.error(*again, "gone.xml", status=2)["message"]
    repo.cli(*again, "../good.xml")
    assert record(repo, op).decided == {"lane": "A", "validation": "pass"}


@pytest.mark.parametrize(
    ("junit", "verdict"),
    [
        (None, "not_run"),
        ("<testsuites/>", "not_run"),
        ("<testsuite><testcase><skipped/></testcase></testsuite>", "not_run"),
        ('<testsuites><testsuite errors="1"/></testsuites>', "fail"),
    ],
)
def test_tests_that_did_not_run_are_no_pass(repo, junit, verdict):
    assert finish(repo, begin(repo).invocation_id, junit=junit).decision["validation"] == verdict


def test_a_report_in_the_work_tree_is_not_the_ops_work(repo):
    op = begin(repo).invocation_id
    repo.write("junit.xml", PASSING)
    assert finish(repo, op, files(3), reports=Reports(junit=["junit.xml"])).decision["lane"] == "A"


def test_coverage_is_compared_with_the_last_report_or_a_given_baseline(repo):
    repo.write(".gittrail.toml", "[ledger]\nmax_coverage_drop = 10\n")
    verdicts = []
    for hits in (1, 0):
        op = begin(repo).invocation_id
        report = str(repo.write("../lcov.info", LCOV.format(1, hits)))
        verdicts.append(finish(repo, op, files(4), reports=Reports(coverage=[report])).decision["validation"])
    assert verdicts == ["partial", "fail"]
    assert stage(repo, op, "validation")["decision"]["checks"]["coverage"]["delta"] == -50
    given = {"coverage": [report], "baseline_coverage": 55}
    assert record_stage(repo.workspace(), op, "validation", given)["validation"] == "partial"


def totals(tmp_path, kind, content):
    (tmp_path / "report").write_text(content)
    (report,) = read_reports(tmp_path, **{kind: ["report"]}).values()
    return report["totals"]


@pytest.mark.parametrize(
    ("result", "level"),
    [
        ({"ruleId": "inject"}, "errors"),
        ({"ruleId": "inject/sql"}, "errors"),
        ({"rule": {"id": "inject"}}, "errors"),
        ({"rule": {"index": 0, "toolComponent": {"index": 1}}}, "errors"),
        ({"ruleIndex": 0, "rule": {"toolComponent": {"name": "queries"}}}, "errors"),
        ({"ruleId": "shared", "rule": {"toolComponent": {"guid": "g"}}}, "errors"),
        ({"ruleId": "raised"}, "errors"),
        ({"ruleId": "shared"}, "warnings"),
        ({"ruleIndex": 0}, "warnings"),
        ({"ruleId": "inject", "level": "warning"}, "warnings"),
    ],
)
def test_a_sarif_rules_level_is_found_wherever_it_stands(tmp_path, result, level):
    def rules(level, *names):
        return [{"id": name, "defaultConfiguration": {"level": level}} for name in names]

    tool = {
        "driver": {"name": "CodeQL", "rules": rules("warning", "shared", "raised")},
        "extensions": [
            {"name": "library"},
            {"name": "queries", "guid": "g", "rules": rules("error", "inject", "shared")},
        ],
    }
    override = {"descriptor": {"id": "raised"}, "configuration": {"level": "error"}}
    run = {"tool": tool, "results": [result], "invocations": [{"ruleConfigurationOverrides": [override]}]}
    assert totals(tmp_path, "sarif", json.dumps({"runs": [run]})) == {"errors": 0, "warnings": 0, level: 1}


def test_cobertura_lines_count_once_whether_under_a_method_or_its_class(tmp_path):
    first, second = ('<line number="1" hits="0"/>', '<line number="2" hits="3"/>')
    method = f"<methods><method><lines>{first}{second}</lines></method></methods>"
    classes = (
        f'<class filename="a">{method}</class><class filename="b">{method}<lines>{second}</lines></class>'
    )
    report = f"<coverage><packages><package><classes>{classes}</classes></package></packages></coverage>"
    assert totals(tmp_path, "coverage", report) == {"lines": 4, "covered": 2}


def test_jacoco(tmp_path):
    file = '<sourcefile name="A.java"><line nr="3" mi="0" ci="4"/><line nr="4" mi="2" ci="0"/></sourcefile>'
    report = (
        '<?xml version="1.0"?><!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd">'
        f'<report><package name="a">{file}</package>'
        f'<group><package name="b">{file}</package></group></report>'
    )
    assert totals(tmp_path, "coverage", report) == {"lines": 4, "covered": 2}


@pytest.mark.parametrize(
    "report",
    [
        '<testsuite><testcase name="a"/><error message="No database"/></testsuite>',
        '<testsuites errors="1"><testsuite><testcase name="a"/></testsuite></testsuites>',
    ],
)
def test_a_fault_outside_any_case_is_a_failure(tmp_path, report):
    assert totals(tmp_path, "junit", report) == {"passed": 1, "failed": 1, "skipped": 0}


def test_googletest_and_ctest_give_results_in_attributes(tmp_path):
    said = ['status="run" result="completed"', 'status="notrun"', 'result="suppressed"', 'status="fail"']
    report = "".join(f'<testcase name="t" {each}/>' for each in said)
    assert totals(tmp_path, "junit", f"<testsuite>{report}</testsuite>") == {
        "passed": 1,
        "failed": 1,
        "skipped": 2,
    }


@pytest.mark.parametrize("empty", ["<coverage><packages/></coverage>", "<report/>", "SF:a\nend_of_record\n"])
def test_coverage_of_no_line_is_no_pass(repo, empty):
    junit, coverage = (str(repo.write(f"../{name}", text)) for name, text in (("j", PASSING), ("c", empty)))
    closed = finish(repo, begin(repo).invocation_id, reports=Reports([junit], [coverage]))
    assert closed.decision["validation"] == "unreadable"
    assert "No line is in the coverage report" in closed.warnings[0]
