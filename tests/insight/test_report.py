"""What a report says, and a pull request's summary."""

import json
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gittrail import Trail
from gittrail.gate.verdict import Addition, AdditionKind
from gittrail.insight.reports import line_share, report
from gittrail.insight.reports.gate_findings import what_was_added
from gittrail.insight.reports.sessions import checks_of
from gittrail.trail.record.op import Op
from tests.agents.hosts import Session
from tests.insight.work import code, do, record, turn
from tests.support import SEED_ID, op_id


def in_view(summary):
    return summary.partition("<details>")[0]


def land(repo):
    repo.commit()
    repo.git("branch", "-f", "main")


def test_the_decision_chain_is_given_only_if_it_verifies(repo, tmp_path):
    do(repo, {".gittrail.toml": ""}, "Refactor the settings")
    clone = repo.clone(tmp_path / "clone")
    assert ["Classification", "Lane C"] in Trail(clone.path).report()["ops"][0]["decision"]["stages"]
    (trace,) = repo.path.glob(".ai-index/traces/*/*.json")
    trace.write_text(trace.read_text().replace("Refactor the", "Polish the"))
    decision = Trail(repo.path).report()["ops"][0]["decision"]
    assert "damaged" in decision["note"] and "stages" not in decision


def test_a_shallow_clone_is_not_checked(repo, tmp_path):
    repo.commit()
    shallow = repo.clone(tmp_path / "shallow", "--depth=1")
    assert "Gate not checked" in shallow.cli("report", "--format", "markdown").stdout
    assert "Gate not checked" in shallow.cli("report").stdout
    shallow.append(f"kitty-ops/{SEED_ID}.jsonl", "{}\n")
    found = Trail(shallow.path).report()
    assert found["gate"]["ok"] is False and "shallow" in found["gate"]["summary"]
    assert found["ops"][0]["violations"]


def test_a_pull_requests_summary_holds_its_own_ops(repo, tmp_path):
    op = do(repo, {"vat.py": code("vat")}, "Round VAT")
    repo.git("switch", "-q", "main")
    landed_since = record(repo, 1, {})
    repo.commit()
    bare = repo.clone(tmp_path / "shop.git", "--bare")
    bare.cli("report", "--base", "main", "--head", "topic", "-o", tmp_path / "summary.md")
    summary = (tmp_path / "summary.md").read_text()
    assert f"| `{op}` | Round VAT | operator | done | A | <code>vat.py</code>, +4 -0 |" in summary
    assert "Gate passed" in summary and SEED_ID not in summary and landed_since not in summary
    assert repo.error("report", "--base", "nowhere", status=2)["error"] == "unknown_revision"


def test_many_small_turns_are_one_change_on_one_screen(repo):
    turn(repo, 1, "ok")
    turn(repo, 2, "Move billing to the new tax service")
    for number in range(3, 31):
        repo.write(f"src/part_{number}.py", code(f"part{number}", 10 * number))
        turn(repo, number, "go on", checks="passed", files={f"src/part_{number}.py": 10 * number})
    repo.commit()
    trail = Trail(repo.path)
    review = trail.report(base="main")["review"]
    assert (review["lane"], review["checks"], review["files"]) == ("C", "passed", 28) and review["reasons"]
    assert review["look_first"][0]["path"] == "src/part_30.py"
    (session,) = review["sessions"]
    assert session == {
        "session": "one",
        "goal": "Move billing to the new tax service",
        "actor": "claude",
        "person": {"name": "Tester", "email": "tester@example.invalid"},
        "model_id": "demo-model",
        "checks": "passed",
        "ops": [op_id(number) for number in range(1, 31)],
    }
    summary = trail.review_summary("main")
    assert summary == repo.cli("report", "--base", "main", "--format", "markdown").stdout
    assert repo.json("report", "--base", "main")["review"] == json.loads(json.dumps(review))
    shown = in_view(summary)
    assert len(shown.splitlines()) < 30 and "go on" not in shown and summary.count("| go on |") == 28
    for fact in ("Lane C", session["goal"], "Tester", "demo-model", "checks passed", "src/part_30.py"):
        assert fact in shown


def test_ops_with_no_session_are_not_given_one_goal(repo):
    for number, request in enumerate(["Round VAT to cents", "Cache the cart", "Export refunds"]):
        record(repo, number, {}, request_text=request)
    repo.commit()
    assert "| Round VAT to cents (and 2 other requests) |" in in_view(Trail(repo.path).review_summary("main"))


def test_failed_checks_leave_lane_a_and_no_filter_hides_them(repo):
    for number in range(1, 9):
        turn(
            repo, number, f"Task {number}", session=f"s{number}", checks="failed" if number == 7 else "passed"
        )
    repo.commit("Work", {"vat.py": code("vat", 1)})
    found = repo.json("report", "--base", "main", "--grep", "Task 1")
    assert [op["invocation_id"] for op in found["ops"]] == [op_id(1)]
    assert found["review"]["checks"] == "failed" and found["review"]["lane"] != "A"
    summary = Trail(repo.path).review_summary("main")
    assert "Task 7" in in_view(summary) and "More sessions (3)" in summary


def test_every_amendment_and_late_close_is_listed(repo):
    amended = [
        turn(repo, number, f"Old task {number}", outcome="failed", checks="failed") for number in range(1, 8)
    ]
    late = record(repo, 8, request_text="Left open")
    land(repo)
    trail = Trail(repo.path)
    for op in amended:
        trail.amend(op, reason="It was fine", outcome="done")
    trail.close(late, outcome="done")
    repo.commit()
    found, summary = trail.report(base="main"), trail.review_summary("main")
    assert {added["invocation_id"] for added in found["gate"]["amendments"]} == {*amended, late}
    assert summary.count("amended by operator (failed to done): It was fine") == 7
    assert f"`{late}` Left open: **closed late" in summary and "failed to done" in in_view(summary)
    assert [session["ops"] for session in found["review"]["sessions"]] == [[late]]
    assert found["review"]["checks"] == "not_run" and summary.count("| done, **amended**") == 7


@pytest.mark.parametrize("kind", get_args(AdditionKind))
def test_every_kind_of_addition_is_put_into_words(kind):
    added = Addition(SEED_ID, kind, "", None, "done", "Late", "codex")._asdict()
    assert what_was_added(added).endswith(" by codex (open to done): Late")


def test_a_forged_outcome_is_marked_in_the_summary(repo):
    op = record(repo, 1, {"outcome": "failed"})
    land(repo)
    record(repo, 1, {"outcome": "done"})
    repo.commit()
    summary = Trail(repo.path).review_summary("main")
    assert "Gate failed" in summary and op in in_view(summary) and "| done, **tampered** |" in summary


@pytest.mark.parametrize("limit", ["MOST_FILES_UNASKED", "MOST_OPS_UNASKED"])
def test_the_share_of_lines(repo, monkeypatch, limit):
    do(repo, {"vat.py": code("vat", 3)}, actor="claude")
    repo.commit("By hand", {"cart.py": code("cart", 1)})
    trail = Trail(repo.path)
    assert trail.report(base="main")["lines"] == {"agent": 3, "declared": 0, "ambiguous": 0, "unknown": 1}
    assert "4 lines added in this change:** 75% recorded as an agent's, 25% not" in trail.review_summary(
        "main"
    )
    assert trail.report()["lines"]["agent"] == 3
    monkeypatch.setattr(line_share, limit, 1)
    assert trail.report()["lines"] is None and "--lines HEAD" in trail.report()["lines_of"]
    assert sum(trail.report(lines="HEAD")["lines"].values()) == 5
    assert repo.error("report", "--lines", "nowhere", status=2)["error"] == "unknown_revision"


def test_a_pass_does_not_speak_for_what_a_person_added(repo):
    session = Session(repo).prompt().edit("vat.py", code("vat"))
    with session.call("pytest"):
        pass
    session.stop()
    repo.commit("VAT")
    assert "; checks passed." in Trail(repo.path).review_summary("main")
    repo.commit("By hand", {"vat.py": code("vat") + "broken()\n"})
    assert "checks passed, but perhaps without 1 line that" in Trail(repo.path).review_summary("main")


def test_a_partial_clone_that_cannot_fetch_still_gets_its_summary(repo, tmp_path):
    repo.commit("Start", {"vat.py": code("old")})
    land(repo)
    for name in ("first", "second", "third"):
        do(repo, {"vat.py": code("old") + code(name)}, actor="claude")
    clone = repo.clone(tmp_path / "clone", "--filter=blob:none")
    clone.git("diff", "origin/main")
    clone.git("remote", "set-url", "origin", tmp_path / "gone")
    found = Trail(clone.path).report(base="origin/main")
    assert found["review"]["added"] == 4 and found["gate"]["ok"]
    assert found["lines"] is None and found["lines_of"].startswith("Not counted")


def test_a_share_is_never_rounded_to_all_or_nothing():
    assert [line_share.share(count, 1000) for count in (0, 1, 500, 999, 1000)] == [
        "0%",
        "<1%",
        "50%",
        ">99%",
        "100%",
    ]


def test_a_summary_fits_in_a_comment(repo):
    for number in range(80):
        turn(repo, number, "@ " * 500, session=f"{number}{'@ ' * 100}", actor="@ " * 100)
    repo.commit()
    summary = Trail(repo.path).review_summary("main")
    assert len(summary) < 65_536 and summary.count("<details>") == summary.count("</details>")
    sessions = summary.partition("More sessions (75)")[2].partition("</details>")[0]
    assert f"And {75 - sessions.count('| no checks seen |')} more" in sessions
    assert f"And {80 - summary.count('| done |')} more" in summary.partition("80 Ops: 80 done")[2]


def test_bulky_ops_leave_room_for_fewer(empty, monkeypatch):
    monkeypatch.setattr(report, "MAX_LISTED_CHARACTERS", 20_000)
    for number in range(20):
        record(empty, number, {}, request_text="x" * 9000)
    found = Trail(empty.path).report()
    assert found["stats"]["total"] == 20 and 3 <= len(found["ops"]) <= 5
    assert found["ops"][0]["invocation_id"] == op_id(19) and found["ops"][0]["is_cut"]


def rows(*turns):
    return [
        Op(op_id(number), "").row()
        | {"session": session, "checks": checks, "validation": validation, "changed_paths": ["a.py"]}
        | {"started_at": f"{2000 + number}-01-01", "completed_at": f"{2000 + number}-01-02"}
        for number, (session, checks, validation) in enumerate(turns)
    ]


@pytest.mark.parametrize(
    ("turns", "result"),
    [
        ([], "not_run"),
        ([("a", "failed", None), ("a", "passed", None)], "passed"),
        ([("a", "failed", None), ("a", "not_run", None)], "failed"),
        ([("a", "failed", None), ("b", "passed", None)], "failed"),
        ([("a", "passed", None), ("b", "not_run", None)], "stale"),
        ([("a", "passed", None), ("a", "unknown", None)], "unknown"),
        ([(None, None, "fail"), (None, None, "pass")], "failed"),
        ([("a", "passed", "fail")], "failed"),
        ([(None, None, "pass")], "passed"),
    ],
)
def test_checks_over_several_ops(turns, result):
    assert checks_of(rows(*turns)) == checks_of(rows(*turns)[::-1]) == result


def test_checks_do_not_pass_beside_an_op_whose_edits_have_no_time():
    edited, passed = rows(("a", None, None), ("b", None, "pass"))
    assert checks_of([edited, passed]) == "passed"
    assert checks_of([edited | {"completed_at": passed["completed_at"]}, passed]) == "stale"


@given(
    st.lists(
        st.tuples(st.sampled_from("abc"), st.sampled_from(["passed", "failed", "stale", None]), st.none())
    )
)
def test_checks_pass_only_after_the_last_edit_and_with_no_failure_standing(turns):
    last_results = {session: checks for session, checks, _ in turns if checks in ("passed", "failed")}
    earned = bool(turns) and turns[-1][1] == "passed" and "failed" not in last_results.values()
    assert (checks_of(rows(*turns)) == "passed") == earned
