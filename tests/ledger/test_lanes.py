"""Lanes by size beside the repository's history, for an Op, a commit and a range."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gittrail.ledger.engine.paths import is_source
from gittrail.ledger.engine.sizes import usual_among
from gittrail.ledger.facts.history import usual_sizes
from gittrail.ledger.review.ranges import judge_range
from gittrail.ops.decisions.judgements import override_lane
from gittrail.ops.decisions.trace_recording import record_stage
from tests.ledger.work import (
    FAILING,
    PASSING,
    PIPELINE,
    begin,
    files,
    finish,
    fired,
    lines,
    on_main,
    record,
    replayed,
    stage,
    trace_files,
    work,
)


def grow(repo, sizes, merged_by=0):
    """A commit on main for each size, or with `merged_by`, a merged branch for each so many."""
    stream, tip = [], repo.git("rev-parse", "main")
    line = tip

    def commit(number, parents, written):
        stream.append(
            f"commit refs/heads/main\nmark :{number}\ncommitter T <t@e.invalid> {2 * 10**9 + number} +0000\n"
        )
        stream.append("data 4\nWork\n" + "".join(map("{} {}\n".format, ("from", "merge"), parents)))
        stream.extend(f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in written.items())
        return f":{number}"

    branch = {}
    for number, size in enumerate(sizes, 1):
        written = {f"old/{tip[:7]}_{number}.py": lines(size, f"n{number}")}
        line, branch = commit(2 * number, [line], written), branch | written
        if merged_by and number % merged_by == 0:
            start = tip if number == merged_by else f":{2 * (number - merged_by) + 1}"
            line, branch = commit(2 * number + 1, [start, line], branch), {}
    repo.git("fast-import", "--quiet", "--force", stdin="".join(stream))
    repo.git("merge", "-q", "--no-edit", "main")


def lane_for(repo, content):
    op = begin(repo).invocation_id
    for path, text in content.items():
        repo.write(path.format(op), text)
    return finish(repo, op).decision["lane"]


def lanes_for(repo, *sizes):
    return "".join(lane_for(repo, {"src/{}.py": lines(size)}) for size in sizes)


def test_a_short_history_has_the_default_limits(repo):
    assert lanes_for(repo, 15, 16, 100, 101) == "ABBC"


def test_the_limits_are_two_percentiles_of_the_history_for_ops_and_commits_alike(repo):
    grow(repo, range(1, 101))
    assert lanes_for(repo, 61, 62, 86, 87) == "ABBC"
    (reason,) = record(repo, max(trace_files(repo))).lane_reasons
    assert reason == "size 87 (+87 -0 source lines); Lane B ends at 86, going by the last 100 commits"
    commit = repo.commit("Add more")
    row = replayed(repo, commits="HEAD^..HEAD")[1][commit]
    assert row["reasons"][0].endswith("Lane B ends at 86, going by the last 100 commits")


def test_a_quiet_history_has_floors_and_a_branch_cannot_move_its_own_measure(repo):
    grow(repo, [1] * 60)
    assert lanes_for(repo, 2, 3, 20, 21) == "ABBC"
    repo.commit()
    repo.git("branch", "quiet", "main")
    grow(repo, [300] * 90)
    repo.git("branch", "-f", "main", "quiet")
    assert lanes_for(repo, 21) == "C"


def test_removed_source_and_other_lines_weigh_less(repo):
    on_main(repo, {"src/old.py": lines(64), "src/older.py": lines(60, "b")})
    assert lane_for(repo, {"src/older.py": ""}) == "A"
    assert lane_for(repo, {"src/old.py": ""}) == "B"
    assert (
        lane_for(repo, {"src/a.py": lines(14), "tests/test_a.py": lines(100), "uv.lock": lines(900)}) == "A"
    )
    assert lane_for(repo, {"src/b.py": lines(15), "docs/b.md": lines(1)}) == "B"


def test_code_in_any_language_is_source():
    source = ["lib/a.ex", "Main.hs", "db/001.sql", "infra/main.tf", "web/page.html"]
    other = ["CHANGES", ".gitignore", "a.yaml", "docs/conf.py", "vendor/a.go", "web/a.min.js", "a_test.go"]
    assert list(filter(is_source, source + other)) == source


def test_settings_replace_the_history_and_a_branch_can_only_lower_them(repo):
    repo.write(".gittrail.toml", "[ledger]\nlane_a_lines = 50\nlane_b_lines = 30\n")
    assert lanes_for(repo, 16, 31) == "BC"
    repo.git("clean", "-fdq")
    on_main(repo, {".gittrail.toml": "[ledger]\nlane_a_lines = 50\n"})
    assert lanes_for(repo, 50, 51) == "AB"


@pytest.mark.parametrize(
    ("path", "left", "expected"),
    [
        ("tests/test_a.py", 2, {"deleted_tests": "B"}),
        ("tests/test_a.py", 3, {}),
        ("shop/tests.py", 0, {"deleted_tests": "B"}),
        ("Shop.Tests/Cart.cs", 0, {"deleted_tests": "B"}),
        ("features/cart.feature", 0, {"deleted_tests": "B"}),
        (".gittrail-signers", 3, {"rule_file": "C"}),
    ],
)
def test_a_file_that_only_loses_lines(repo, path, left, expected):
    on_main(repo, {path: lines(4, "a")})
    op = begin(repo).invocation_id
    repo.write(path, lines(left, "a"))
    assert fired(finish(repo, op).decision) == expected


def test_ci_files_deleted_tests_and_failed_checks_are_never_lane_a(repo):
    on_main(repo, {f"tests/test_{name}.py": lines(2, name) for name in "abc"})
    assert fired(finish(repo, begin(repo).invocation_id, PIPELINE).decision) == {"ci_file": "B"}
    for command, expected in (
        (("mv", "tests/test_a.py", "tests/test_z.py"), {}),
        (("mv", "tests/test_b.py", "b.txt"), {"deleted_tests": "B"}),
        (("rm", "-q", "tests/test_c.py"), {"deleted_tests": "B"}),
    ):
        repo.commit()
        op = begin(repo).invocation_id
        repo.git(*command)
        assert fired(finish(repo, op).decision) == expected
        assert replayed(repo, commits=f"{repo.commit()}^!")[0]["lanes"]["after"]["B"] == len(expected)
    op = work(repo, touching=["a.py"], junit=FAILING)
    assert (record(repo, op).lane, record(repo, op).lane_reasons) == ("B", ["checks failed: tests"])
    again = {"junit": [str(repo.write("../again.xml", PASSING))]}
    assert record_stage(repo.workspace(), op, "validation", again)["lane"] == record(repo, op).lane == "A"


def test_an_open_op_shows_its_planned_lane(repo):
    op = begin(repo, paths=PIPELINE).invocation_id
    assert [(row["invocation_id"], row["lane"]) for row in repo.json("op", "list", "--lane", "B")] == [
        (op, "B")
    ]


def test_history_is_measured_in_steps_and_then_costs_no_git(repo, tmp_path):
    grow(repo, [5] * 250)
    counts = [
        stage(repo, work(repo), "implementation")["inputs"]["observed"]["usual"]["count"] for _ in range(3)
    ]
    assert counts == [100, 200, 250]
    workspace, tip = repo.workspace(), repo.git("rev-parse", "main")
    workspace.repo.env["GIT_TRACE2_EVENT"] = str(log := tmp_path / "git.json")
    assert usual_sizes(workspace, tip, "commits", hurry=True)["p85"] == 5
    assert not log.exists()
    (cache,) = workspace.cache_dir.glob("sizes-*")
    cache.write_text(json.dumps({"tip": tip, "usual": 7, "sizes": []}))
    assert usual_sizes(workspace, tip, "commits")["count"] == 250


def test_a_partial_clone_fetches_no_old_file_for_its_measure(repo, tmp_path):
    grow(repo, [50] * 60)
    partial = repo.clone(tmp_path / "partial", "--filter=blob:none")
    assert lanes_for(repo, 40) + lanes_for(partial, 40) == "AB"


@given(st.lists(st.integers(0, 500), min_size=1, max_size=200))
def test_each_percentile_has_its_share_at_or_below_it_and_no_more_below(sizes):
    usual = usual_among(sizes, "commits")
    for key, share in (("p60", 60), ("p85", 85)):
        below, within = sum(size < usual[key] for size in sizes), sum(size <= usual[key] for size in sizes)
        assert 100 * below <= share * len(sizes) < 100 * within


def judged(repo, ops=(), **options):
    base, head = repo.git("rev-parse", "main", "HEAD").split()
    return judge_range(repo.workspace(), base, head, [record(repo, op) for op in ops], **options)


def test_a_range_is_compared_with_whole_landings(repo):
    grow(repo, [10] * 180, merged_by=3)
    op = work(repo, touching=files(6))
    repo.commit()
    found = judged(repo, [op])
    assert (record(repo, op).lane, found.lane, found.files, found.added) == ("C", "A", 6, 30)
    assert found.reasons == [
        "size 30 (+30 -0 source lines); Lane A ends at 30, going by the last 60 landings"
    ]
    assert judged(repo, checks_failed=True)[:2] == ("B", ["checks failed"])


def test_a_tiny_range_claims_nothing_about_a_history_that_was_not_read(repo):
    repo.commit("Work", {"a.py": lines(2)})
    assert judged(repo).reasons == [
        "size 2 (+2 -0 source lines); Lane A ends at 2, or later in a busy repository"
    ]


def test_a_range_names_the_files_to_read_first_under_the_bases_rules(repo):
    rules = '[ledger]\ncritical_paths = ["*.sql"]\n'
    on_main(repo, {".gittrail.toml": rules, "tests/test_a.py": lines(2), "moved.py": lines(9, "m")})
    repo.git("rm", "-q", "tests/test_a.py")
    repo.git("mv", "moved.py", "here.py")
    written = {
        "small.py": lines(2, "s"),
        "big.py": lines(9),
        "a.md": lines(99),
        "a.sql": "x\n",
        "uv.lock": lines(99),
    }
    repo.commit("Work", written | {".gittrail.toml": ""})
    repo.git(
        "update-ref", "refs/heads/main", repo.git("commit-tree", "main^{tree}", "-p", "main", "-m", "More")
    )
    found = judged(repo)
    assert (found.lane, found.files, found.reasons[-1]) == ("C", 8, "deletes test code in tests/test_a.py")
    assert [(each["path"], each["why"]) for each in found.look_first] == [
        ("a.sql", "a critical path"),
        (".gittrail.toml", "rules that judge the work"),
        ("tests/test_a.py", "a deleted test"),
        ("big.py", "new source"),
        ("small.py", "new source"),
    ]


@pytest.mark.parametrize("raised_by", ["override", "escalation"])
def test_what_someone_raised_stays_raised_in_a_range(repo, raised_by):
    op = begin(repo).invocation_id
    if raised_by == "override":
        override_lane(repo.workspace(), op, "C", "It is risky")
    else:
        record_stage(repo.workspace(), op, "implementation", {"escalations": ["The schema changes"]})
    finish(repo, op, files(1))
    repo.commit()
    assert (judged(repo).lane, judged(repo, [op]).lane) == ("A", "C")
