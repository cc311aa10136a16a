"""Earlier attempts, declared commits, shallow clones and the share of lines."""

import json

import pytest
from click.testing import CliRunner

from gittrail import Trail
from gittrail.cli.commands.op.list import command as op_list
from gittrail.errors import GittrailError
from gittrail.insight.attribution.attributor import Attributor
from gittrail.insight.attribution.declarations import declared_agent
from gittrail.insight.attribution.sources import Sources
from gittrail.insight.attribution.targets import stored_lines
from gittrail.integrations.mcp.tools import Tools
from gittrail.ops.commits.riding import ride
from gittrail.setup.ci_checks import plan_check
from gittrail.setup.program_source import named_source
from tests.agents.hosts import Session, new_ops
from tests.habits.work import findings, turn
from tests.insight.test_git_work import gaps, link
from tests.insight.test_require_ops import flagged, on_main
from tests.insight.work import change, code, do, squash, statuses
from tests.insight.work import turn as recorded_turn

CREDIT = "Work\n\nCo-Authored-By: Claude <noreply@anthropic.com>"
PERSON = "Test <test@example.invalid>"


def fates(repo, target):
    return [(each["invocation_id"], each["fate"]) for each in Trail(repo.path).why(target)["attempts"]]


def test_why_lists_what_was_tried_in_a_file_or_folder(repo, tmp_path):
    kept = do(repo, {"src/a.py": code("kept")})
    failed = do(repo, {"src/a.py": code("kept") + code("failed")}, "Cache it", outcome="failed", commit=False)
    repo.git("checkout", "src/a.py")
    undone = do(repo, {"src/a.py": code("kept") + code("undone")})
    do(repo, {"src/a.py": code("kept")})
    reverted = do(repo, {"src/b.py": code("reverted")})
    landed = repo.head()
    repo.git("revert", "--no-edit", "HEAD")
    revert = repo.head()
    moved = do(repo, {"src/old.py": code("moved")})
    repo.git("mv", "src/old.py", "src/new.py")
    repo.commit("Rename")
    clone = repo.clone(tmp_path / "clone")
    assert fates(clone, "src/a.py") == [(undone, "undone"), (failed, "failed")]
    assert fates(clone, "src/b.py") == [(reverted, "reverted")]
    assert fates(clone, "src") == [(reverted, "reverted"), (undone, "undone"), (failed, "failed")]
    assert {kept, moved} <= {op["invocation_id"] for op in clone.json("why", "src/")["ops"]}
    assert "Cache it" in clone.cli("why", "src").stdout
    trail = Trail(clone.path)
    assert (trail.show(reverted)["reverted_by"], trail.show(undone)["reverted_by"]) == (revert, None)
    assert trail.why(landed)["ops"][0]["reverted_by"] == revert
    assert f"by commit {revert[:10]}" in clone.cli("op", "show", reverted).stdout
    clone.git("revert", "--no-edit", revert)
    assert trail.show(reverted)["reverted_by"] is None
    assert trail.why("src/b.py:1")["ops"][0]["invocation_id"] == reverted


def test_work_that_was_moved_to_another_file_was_not_undone(repo):
    do(repo, {"a.py": code("kept"), "twin.py": code("dropped")})
    do(repo, {"a.py": code("kept") + code("moved")})
    dropped = do(repo, {"a.py": code("kept") + code("moved") + code("dropped")})
    repo.commit("Split", {"a.py": code("kept"), "twin.py": code("dropped") + code("moved")})
    repo.commit("Go on", {"a.py": code("kept") + code("later")})
    assert fates(repo, "a.py") == [(dropped, "undone")]


def test_lines_in_doubt_are_shown_so_and_not_counted_as_lost(repo):
    sessions = [Session(repo, session=name).prompt() for name in "ab"]
    with sessions[0].call("./make-a"), sessions[1].call("./make-b"):
        repo.write("either.py", code("either"))
    sessions[0].edit("own.py", code("own")).stop()
    sessions[1].stop()
    repo.commit("Both")
    assert Trail(repo.path).lines("HEAD")["standing"]["share"] == 1
    shown = repo.cli("op", "show", new_ops(repo)[0]["invocation_id"]).stdout
    assert "A either.py (perhaps another's work)\n" in shown and "A own.py\n" in shown
    traces = map(json.loads, repo.cli("export", "--format", "agent-trace").stdout.splitlines())
    claimed = [
        file["path"] for each in traces for file in each["files"] if file["conversations"][0]["ranges"]
    ]
    assert "own.py" in claimed and "either.py" not in claimed


@pytest.mark.parametrize(
    ("author", "message", "agent"),
    [
        (PERSON, CREDIT, "claude"),
        (PERSON, "Squashed\r\n\r\n    co-authored-by: Cursor <cursoragent@cursor.com>\r\n", "cursor"),
        (PERSON, "Work\n\nCo-authored-by: Copilot <175728472+Copilot@users.noreply.github.com>", "copilot"),
        (PERSON, "Work\n\nAssisted-by: codex:demo-model", "codex"),
        (PERSON, "Work\n\nGenerated-by: Claude Code", "claude"),
        (PERSON, "Work\n\n🤖 Generated with [Claude Code](https://claude.com/claude-code)", "claude"),
        ("Devin AI <1+devin-ai-integration[bot]@users.noreply.github.com>", "Work", "devin"),
        (
            "Claude Martin <claude@example.invalid>",
            "Work\n\nCo-authored-by: Jules <jules@example.invalid>",
            None,
        ),
        (PERSON, "Work\n\nAssisted-by: Ann Other <ann@example.invalid>", None),
        (PERSON, "Work\n\nGenerated-by: protoc", None),
        (PERSON, "Work\n\nAssisted-by: none", None),
        (PERSON, "Work\n\nAssisted-by: Ann Other", None),
        (PERSON, "Work\n\nAssisted-by: GitHub Copilot", "copilot"),
        (PERSON, "Work\n\nAssisted-by: Newtool:model-2 sparse", "newtool"),
        (PERSON, "Work\n\nGenerated-by: ChatGPT 5", "chatgpt"),
        (PERSON, "Work\n\nCo-authored-by: x <1+factory-droid[bot]@users.noreply.github.com>", "droid"),
        (PERSON, "Stop mailing noreply@anthropic.com", None),
    ],
)
def test_a_commit_declares_an_agent_by_its_marks(author, message, agent):
    assert declared_agent(author, message) == agent


def test_lines_of_a_declared_commit_stay_declared_when_a_person_links_it(repo):
    repo.commit(CREDIT, {"a.py": code("a", 2)})
    assert statuses(repo, "a.py") == ["declared"] * 2
    link(repo)
    assert statuses(repo, "a.py") == ["declared"] * 2
    assert "names claude" in repo.cli("why", "a.py:1").stdout
    assert repo.cli("blame", "a.py").stdout.startswith("declared  claude 1)")


def test_the_share_of_lines(repo):
    start = repo.commit("By hand", {"a.py": code("person", 5), "logo.png": b"\0"})
    repo.commit(CREDIT, {"b.py": code("declared", 3)})
    do(repo, {"a.py": code("person", 5) + code("agent", 8)}, actor="claude", model="m1")
    do(repo, {"c.py": code("operator", 2)})
    middle = repo.commit("Cut", {"a.py": code("person", 5) + code("agent", 6)})
    do(repo, {"d.py": code("other", 2)}, actor="codex")
    trail = Trail(repo.path)
    whole = trail.lines()
    # The README came with another tool's record of an agent's Op.
    assert whole["lines"] == {"agent": 8, "declared": 4, "ambiguous": 0, "unknown": 7}
    assert whole["by_actor"] == {"claude": 6, "codex": 2, "operator": 2}
    assert (whole["by_model"]["m1"], whole["declared_by"]) == (6, {"claude": 4})
    assert whole["standing"] == {"written": 10, "stands": 8, "share": 0.8}
    assert trail.lines(f"{start}..{middle}")["lines"] == {
        "agent": 6,
        "declared": 3,
        "ambiguous": 0,
        "unknown": 2,
    }
    assert trail.lines("HEAD~..")["lines"]["agent"] == 2
    assert repo.json("stats", "--lines", "HEAD") == whole
    assert "8 (42.1%)" in repo.cli("stats", "--lines", "HEAD").stdout
    squash(repo)
    assert trail.lines("HEAD~..HEAD")["lines"]["agent"] == 8
    for bad in ("nowhere", "HEAD..nowhere", "--all"):
        with pytest.raises(GittrailError, match=bad.rpartition(".")[2]):
            trail.lines(bad)
    repo.error("stats", "--lines", "HEAD", "--actor", "claude", status=2)


def test_a_shallow_clone_says_so_and_declares_nothing_for_its_first_commit(repo, tmp_path):
    repo.commit("By hand", {"a.py": code("person", 2)})
    op = do(repo, {"b.py": code("agent")})
    repo.commit(CREDIT, {"c.py": code("c")})
    clone = repo.clone(tmp_path / "clone", "--no-local", "--depth=1")
    assert statuses(clone, "a.py") == ["unknown"] * 2
    answer = clone.json("why", "b.py:1")
    assert answer["shallow"] and answer["ops"][0]["invocation_id"] == op
    assert "--unshallow" in clone.cli("why", "a.py:1").stderr
    assert Trail(clone.path).lines()["shallow"] and not Trail(repo.path).why("a.py:1")["shallow"]


def test_a_commit_does_not_name_an_op_whose_record_only_rode_along(repo):
    trail = Trail(repo.path)
    op = trail.open("Thrown away").invocation_id
    repo.write("a.py", code("a"))
    trail.close(op, outcome="done")
    repo.git("reset", "-q", "--soft", "HEAD~")
    change(repo, {"a.py": None, "b.py": code("person")})
    repo.commit("By hand")
    assert trail.why("HEAD")["ops"] == []


def test_a_mixed_team_needs_ops_only_where_a_commit_declares_an_agent(repo):
    on_main(
        repo,
        {
            ".gittrail.toml": '[require_ops]\ncommits = "agents"\n',
            "old.py": code("old"),
            "gone.py": code("gone"),
        },
    )
    repo.commit("By hand", {"hand.py": code("hand"), "old.py": code("old", 2)})
    do(repo, {"recorded.py": code("recorded")}, commit=False)
    repo.commit(CREDIT)
    assert flagged(repo) == []
    change(repo, {"gone.py": None, "hand.py": code("hand") + code("unrecorded")})
    repo.commit(CREDIT)
    assert flagged(repo) == ["gone.py", "hand.py"]


@pytest.mark.parametrize("extra", [{}, {"app.py": code("app") + code("smuggled", 1)}])
def test_only_a_pure_revert_needs_no_op(repo, extra):
    repo.commit("Before", {"app.py": code("app"), "gone.py": code("gone"), "logo.png": b"\0"})
    change(
        repo,
        {"app.py": code("app", 2) + code("new"), "gone.py": None, "logo.png": b"\0\1", "b.py": code("b")},
    )
    mistake = repo.commit("A mistake")
    base = repo.commit("Later", {"later.py": code("later")})
    repo.git("revert", "--no-commit", mistake)
    repo.commit(f"Revert it\n\nThis reverts commit {mistake}.", extra)
    assert bool(gaps(repo, base)) == bool(extra)


UNUSED = "import os\nimport sys\n"


def commit_all(repo):
    """Returns what the hook's ride leaves waiting."""
    repo.git("add", "-A")
    ride(repo.workspace())
    repo.git("commit", "-qm", "Work")
    return repo.status()


@pytest.mark.parametrize("base", ["", code("old")], ids=["new file", "tracked file"])
@pytest.mark.parametrize(
    "tidied",
    [code("a"), UNUSED + code("a").replace("'", '"'), code("a", 2) + "\n\n" + code("a")[len(code("a", 2)) :]],
    ids=["removed", "reformatted", "spaced"],
)
def test_a_turn_that_tidies_uncommitted_lines_joins_their_commit(repo, base, tidied):
    repo.commit("Base", {".gittrail.toml": "", **({"a.py": base} if base else {})})
    turn(repo, {"a.py": base + UNUSED + code("a")})
    turn(repo, {"a.py": base + tidied})
    repo.append("a.py", code("person"))
    assert "stray_records" not in findings(repo)
    assert commit_all(repo) == []


def test_a_removal_of_committed_lines_that_was_undone_joins_no_commit(repo):
    repo.commit("Base", {".gittrail.toml": "", "a.py": UNUSED + code("a")})
    record = turn(repo, {"a.py": code("a")})
    repo.write("a.py", UNUSED + code("a") + code("person"))
    assert commit_all(repo) == [f"?? {record}"]


@pytest.mark.parametrize("files", [{"notes.py": None}, {"a.py": code("a")}], ids=["deleted", "restored"])
def test_a_turn_that_throws_uncommitted_work_away_joins_the_next_commit(repo, files):
    repo.commit("Base", {".gittrail.toml": "", "a.py": code("a")})
    change(repo, dict.fromkeys(files, code("a") + code("person")))
    turn(repo, files)
    assert "stray_records" not in findings(repo)
    repo.write("b.py", code("b"))
    assert commit_all(repo) == []


def test_a_tidying_turn_waits_for_its_file_on_a_branch_that_has_changed_that_file(repo):
    repo.commit("Base", {".gittrail.toml": "", "a.py": code("old")})
    records = [turn(repo, {"a.py": code("old") + each}) for each in (UNUSED + code("a"), code("a"))]
    repo.write("b.py", code("b"))
    repo.git("add", "b.py")
    ride(repo.workspace())
    assert {f"?? {record}" for record in records} <= set(repo.status())


def test_a_turn_that_only_reformats_counts_no_lines_and_joins_its_commit(repo):
    repo.commit("Base", {".gittrail.toml": "", "a.py": code("a", 90) + "\n\n\ncall(\n    one,\n)\n"})
    session = Session(repo).prompt("Format it")
    with session.call("ruff format"):
        repo.write("a.py", code("a", 90).replace("'", '"') + "\ncall(one)\n")
    session.stop()
    (op,) = new_ops(repo)
    assert (op["lines_added"], op["lines_removed"], op["lane"], op["changed_paths"]) == (0, 0, "A", ["a.py"])
    repo.append("a.py", code("person"))
    assert commit_all(repo) == []


def test_work_of_which_one_line_stands_is_not_called_undone(repo):
    function = "def {}(value):\n    return value + len('a')\n"
    first = do(repo, {"src/a.py": function.format("first")})
    do(repo, {"src/a.py": function.format("second")})
    assert first in [op["invocation_id"] for op in Trail(repo.path).why("src/a.py")["ops"]]
    assert fates(repo, "src/a.py") == fates(repo, "src") == []


@pytest.mark.parametrize(
    ("body", "fate"),
    [
        ("Reverts team/shop#4", "reverted"),
        ('* Revert "Retry"', "reverted"),
        ("This PR reverts #4.", "reverted"),
        ("Add a revert button instead", "undone"),
    ],
)
def test_a_squashed_revert_is_known_by_its_body(repo, body, fate):
    repo.commit("Base", {"a.py": code("a")})
    op = do(repo, {"a.py": code("a") + code("retry")})
    repo.commit(f"Back to one try (#5)\n\n{body}", {"a.py": code("a")})
    assert fates(repo, "a.py") == [(op, fate)]


def test_why_and_blame_keep_to_one_session(repo):
    repo.commit("Base", {"src/a.py": (text := code("person"))})
    for name in ("one", "two"):
        session = Session(repo, session=f"{name}-1")
        session.prompt(f"Try {name}").edit("src/a.py", text + code("gone" + name)).stop()
        session.prompt(f"Keep {name}").edit("src/a.py", text := text + code(name)).stop()
    repo.commit("Work")
    trail, tools = Trail(repo.path), Tools(repo.workspace())

    def requests(ops):
        return [op["request_text"] for op in ops]

    answer = trail.why("src/a.py", session="TWO")
    assert (requests(answer["ops"]), requests(answer["attempts"])) == (["Keep two"], ["Try two"])
    assert sum(answer["line_counts"].values()) == 4
    assert answer == tools.why("src/a.py", session="two") == repo.json("why", "src/a.py", "--session", "two")
    assert requests(trail.why("HEAD", session="one")["ops"]) == ["Keep one"]
    assert requests(trail.why("src", session="one")["ops"]) == ["Keep one", "Try one"]
    assert trail.why("src/a.py:5", session="two")["ops"] == trail.why("src", session="three")["ops"] == []
    blamed = trail.blame("src/a.py", session="one")
    assert [line["line"] for line in blamed["lines"]] == [5, 6, 7, 8]
    assert blamed == repo.json("blame", "src/a.py", "--session", "one")


def test_a_session_is_listed_whole_with_its_files_and_a_cut_list_says_so(repo, monkeypatch):
    for number in range(1, 24):
        recorded_turn(repo, number, "Go on", files={f"src/{number}.py": 1})
    monkeypatch.chdir(repo.path)
    paths = [f"src/{number}.py" for number in range(23, 0, -1)]

    def run(*arguments):
        return CliRunner().invoke(op_list, arguments, catch_exceptions=False)

    whole = run("--session", "on")
    assert ([row.split("\t")[-1] for row in whole.stdout.splitlines()], whole.stderr) == (paths, "")
    rows = json.loads(run("--session", "on", "--json").stdout)
    assert [row["changed_paths"] for row in rows] == [[path] for path in paths]
    for cut, count in ((run(), 20), (run("--session", "on", "-n", "22"), 22), (run("-n", "0"), 0)):
        assert len(cut.stdout.splitlines()) == count and "--all" in cut.stderr
    assert "--all" in run("--json").stderr and not run("-n", "24").stderr
    assert [op.row()["changed_paths"][0] for op in Trail().ops(session="on")] == paths
    tools = Tools(repo.workspace())
    assert tools.list(session="on") == {"ops": rows, "more": False}
    assert (len(tools.list()["ops"]), tools.list()["more"]) == (20, True)


def test_the_files_that_set_gittrail_up_are_in_no_share(repo):
    start = repo.head()
    do(repo, {".claude/settings.json": code("wiring", 30)}, actor="gittrail")
    do(repo, {"a.py": code("agent", 3)}, actor="claude", model="m1")
    do(repo, {"b.py": code("operator", 1)})
    shares = Trail(repo.path).lines(f"{start}..HEAD")
    assert (shares["total"], shares["setup"], shares["lines"]["agent"]) == (4, 30, 3)
    assert (shares["by_actor"], shares["by_model"]) == ({"claude": 3, "operator": 1}, {"m1": 3})


def test_a_source_that_github_cannot_run_is_refused_with_the_reason(repo):
    source = named_source(f"https://example.invalid/o/gittrail@{'a' * 40}")
    with pytest.raises(GittrailError, match=r"from example\.invalid/o/gittrail.*github\.com") as refused:
        plan_check(repo.workspace(), "github", source)
    assert "--source" not in refused.value.hint


def test_a_line_is_traced_without_reading_the_other_ops_of_its_file(repo, monkeypatch):
    ops = [do(repo, {"a.py": "".join(code(f"step{n}") for n in range(count))}) for count in range(1, 7)]
    sources = Sources(repo.workspace(), "HEAD")
    text = sources.text("HEAD", "a.py")
    ((_, by),) = stored_lines(Attributor(sources), text, (10, 10))
    assert [op.id for op in by.ops] == list(sources._ops) == [ops[2]]
    whole = Trail(repo.path).lines()
    monkeypatch.setattr("gittrail.insight.attribution.sources._MOST_OPS_KEPT", 0)
    do(repo, {"b.py": code("b")})
    assert Trail(repo.path).lines()["by_actor"]["operator"] == whole["by_actor"]["operator"] + 4 == 28


def test_a_whole_session_id_is_not_taken_for_the_start_of_another(repo):
    for name in ("run-1", "run-10"):
        Session(repo, session=name).prompt().edit(f"{name}.py").stop()
    found = {
        typed: [op.open_details["session"] for op in Trail(repo.path).ops(session=typed)]
        for typed in ("RUN-1", "run")
    }
    assert found == {"RUN-1": ["run-1"], "run": ["run-10", "run-1"]}
