"""Work that did not last, as lists and reports show it."""

from gittrail import Trail
from gittrail.integrations.mcp.tools import Tools
from tests.insight.work import code, do


def test_lists_and_reports_mark_work_that_did_not_last(repo):
    repo.commit("Base", {"a.py": code("a")})
    base = repo.head()
    reverted = do(repo, {"a.py": code("a") + code("retry")})
    repo.commit('Revert "Retry" (#5)', {"a.py": code("a")})
    revert = repo.head()
    undone = do(repo, {"a.py": code("a") + code("first")})
    kept = do(repo, {"a.py": code("a") + code("second")})
    expected = {kept: None, undone: None, reverted: revert}
    for rows in (repo.json("op", "list", "-n", "3"), repo.json("report", "--path", "a.py")["ops"]):
        assert {row["invocation_id"]: row["reverted_by"] for row in rows} == expected
    states = [row.split("\t")[2] for row in repo.cli("op", "list", "-n", "3").stdout.splitlines()]
    assert states == ["done", "done", "done, reverted"]
    assert Tools(repo.workspace()).list(1, ref=f"{revert}~")["ops"][0]["reverted_by"] is None
    assert {op["invocation_id"]: op["reverted_by"] for op in Trail(repo.path).why(".")["ops"]} == expected
    review = repo.cli("report", "--base", base, "--format", "markdown").stdout
    outcomes = [row.split(" | ")[3] for row in review.splitlines() if row.startswith("| `")]
    assert outcomes == ["done", "done, **undone**", "done, **reverted**"]
