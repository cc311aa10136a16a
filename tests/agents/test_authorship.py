"""Which lines a turn's Op holds."""

import os
import shutil
import time

import pytest

from gittrail.capture.folding.logs import Logged
from gittrail.capture.observing.looking import look_at
from gittrail.capture.observing.places import Place
from gittrail.capture.observing.spool import has_unsettled
from gittrail.capture.recording.hook import answer_hook
from gittrail.capture.recording.settling import record_work_so_far
from gittrail.ops.closing import close_op
from gittrail.ops.opening import open_op
from gittrail.trail.caller import Caller
from gittrail.trail.requests import CloseRequest, OpenRequest
from tests.agents.hosts import NAMES, PROMPT, Session, edit_fields, new_ops, payload
from tests.insight.work import code
from tests.support import Checkout

BASE = code("base")
A_TICK = 0.05
"""Longer than a tick of the clock that files have."""


def held(repo):
    """For each Op its request, and its lines by file. A doubtful run ends in `?`."""
    return sorted(
        (op["request_text"], {file["path"]: _runs(file) for file in op["changed_files"]})
        for op in new_ops(repo)
    )


def _runs(file):
    return file.get("at", file["status"]) + (f" {file['doubtful']}?" if "doubtful" in file else "")


@pytest.fixture
def shop(repo):
    repo.commit("Base", {"vat.py": BASE})
    return repo


@pytest.mark.parametrize("host", NAMES)
def test_what_a_person_types_between_calls_is_nobodys(shop, host):
    session = Session(shop, host).prompt()
    shop.append("vat.py", "typed_first = 1\n")
    session.edit("vat.py", shop.read("vat.py") + "edited = 2\n")
    shop.append("vat.py", "typed_later = 3\n")
    shop.write("mine.py", "mine = 4\n")
    time.sleep(A_TICK)
    session.shell("cat vat.py").shell("echo made = 5 > made.py")
    shop.append("made.py", "typed_last = 6\n")
    session.stop()
    assert held(shop) == [(PROMPT, {"made.py": "1-1", "vat.py": "6-6"})]


def test_with_the_older_hooks_a_window_opens_at_the_previous_event(shop):
    session = Session(shop, old_hooks=True).prompt()
    shop.write("mine.py", "mine = 1\n")
    shop.commit("By hand", {"committed.py": "mine = 2\n"})
    shop.write("mine.py", "mine = 3\n")
    time.sleep(A_TICK)
    session.edit("a.py").shell("echo made = 1 >> vat.py").stop()
    assert held(shop) == [(PROMPT, {"a.py": "1-1", "vat.py": "5-5"})]


def test_typing_while_a_call_waits_for_permission_is_nobodys(shop, monkeypatch):
    monkeypatch.setattr("gittrail.capture.observing.observe._HOOK_START", 0)
    session = Session(shop).prompt()
    with session.call("./generate", duration_ms=100):
        shop.write("mine.py", "mine = 1\n")
        time.sleep(0.3)
        shop.write("made.py", "made = 1\n")
    assert held(session.stop().checkout) == [(PROMPT, {"made.py": "1-1"})]


def test_a_refused_call_and_escape_leave_nothing(shop):
    session = Session(shop).prompt().send("before-tool")
    shop.write("mine.py", "mine = 1\n")
    assert record_work_so_far(shop.workspace()) == []
    assert held(session.prompt("Thanks").stop().checkout) == []


def test_overlapping_calls_are_doubtful_for_both_unless_one_only_reads(shop):
    one, two = Session(shop).prompt("one"), Session(shop, "codex", "s-2").prompt("two")
    with two.call("grep -r rate . | head"):
        one.shell("echo sure = 1 > sure.py")
    with two.call("make"):
        one.shell("echo either = 1 > either.py").edit("edited.py")
    one.stop(), two.stop()
    assert held(shop) == [
        ("one", {"edited.py": "1-1", "either.py": "1-1 1-1?", "sure.py": "1-1"}),
        ("two", {"either.py": "1-1 1-1?"}),
    ]


@pytest.mark.parametrize("before", [None, BASE], ids=["new file", "edit"])
def test_an_edit_survives_a_look_between_it_and_its_hook(repo, before):
    repo.commit("Base", {"a.py": before} if before else {})
    one, two = Session(repo).prompt("one"), Session(repo, "codex", "s-2").prompt("two")
    after = (before or "") + "edited = 1\n"
    with two.call("make"):
        file = repo.write("a.py", after)
    one.send("after-tool", **edit_fields("claude", str(file), before, after)).stop(), two.stop()
    assert held(repo) == [("one", {"a.py": "5-5" if before else "1-1"})]


@pytest.mark.parametrize("command", ["pytest -q", "./serve &"])
def test_what_changes_during_tests_or_beside_a_job_is_doubtful(shop, command):
    session = Session(shop).prompt()
    with session.call(command):
        if "pytest" in command:
            shop.write("a.py", "typed = 1\n")
    if "&" in command:
        shop.write("a.py", "typed = 1\n")
    assert held(session.stop().checkout) == [(PROMPT, {"a.py": "1-1 1-1?"})]


def test_a_server_holds_up_its_turn_for_a_while_only(shop, monkeypatch):
    server = [{"id": "b1", "type": "shell", "status": "running"}]
    session = Session(shop).prompt("one").edit("a.py").stop(background_tasks=server)
    assert held(shop) == []
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + 700)
    for number in ("two", "three"):
        session.prompt(number).shell(f"echo made = 1 > {number}.py").stop(background_tasks=server)
    assert held(shop) == [
        (name, {f"{file}.py": "1-1"}) for name, file in (("one", "a"), ("three", "three"), ("two", "two"))
    ]


def test_a_background_subagent_keeps_its_request_through_the_next(shop):
    helper = [{"id": "a1", "type": "subagent", "status": "running"}]
    session = Session(shop).prompt("one").stop(background_tasks=helper).prompt("two")
    session.edit("helper.py", agent_id="a1").edit("two.py")
    session.send("prompt", prompt="<task-notification><task-id>a1</task-id></task-notification>").stop()
    assert held(shop) == [("one", {"helper.py": "1-1"}), ("two", {"two.py": "1-1"})]
    assert {op["outcome"] for op in new_ops(shop)} == {"done"}


@pytest.mark.parametrize(
    "command",
    [
        "git stash pop",
        "git stash pop && make",
        "git checkout other -- theirs.py",
        "git merge --squash other",
        "git cherry-pick other",
        "git switch other && make",
        "./update.sh",
    ],
)
def test_text_that_a_call_only_brings_back_is_no_work(shop, command):
    shop.git("switch", "-qc", "other")
    shop.commit("Theirs", {"theirs.py": code("theirs")})
    shop.git("switch", "-q", "topic")
    shop.append("vat.py", "stashed = 1\n")
    shop.write("untracked.py", "stashed = 2\n")
    shop.git("stash", "-qu")
    session = Session(shop).prompt()
    with session.call(command):
        shop.run(
            "sh",
            "-c",
            command.replace("make", "true").replace("./update.sh", "git merge other; git stash pop"),
        )
    assert held(session.stop().checkout) == []


def test_a_pull_and_a_write_in_one_call_are_told_apart(shop, tmp_path):
    teammate = shop.clone(tmp_path / "teammate")
    teammate.commit("Theirs", {"vat.py": BASE + code("theirs")})
    Session(shop).prompt().shell(f"git pull -q {teammate.path} topic && echo own = 1 >> vat.py").stop()
    assert held(shop) == [(PROMPT, {"vat.py": "9-9"})]


def test_lines_come_back_from_a_stash_with_their_authors(shop):
    session = Session(shop).prompt().edit("vat.py", BASE + "edited = 1\n")
    shop.append("vat.py", "typed = 2\n")
    session.shell("git stash").shell("git stash pop && echo made = 3 >> vat.py").stop()
    assert held(shop) == [(PROMPT, {"vat.py": "5-5,7-7"})]


def test_work_that_stays_in_a_stash_is_recorded(shop):
    Session(shop).prompt().edit("vat.py", BASE + "edited = 1\n").shell("git stash").stop()
    assert held(shop) == [(PROMPT, {"vat.py": "5-5"})]


@pytest.mark.parametrize(
    "committing",
    [
        "git commit -qam Work",
        "git add -u && git update-ref HEAD $(git commit-tree $(git write-tree) -p HEAD -m Work)",
    ],
)
@pytest.mark.parametrize("reflog", [True, False])
def test_work_is_work_however_it_is_committed(shop, committing, reflog):
    if not reflog:
        shop.run("sh", "-c", "git config core.logAllRefUpdates false; rm -rf .git/logs")
    Session(shop).prompt().shell(f"echo made = 1 >> vat.py && {committing}").stop()
    assert held(shop) == [(PROMPT, {"vat.py": "5-5"})]
    assert new_ops(shop)[0]["commit_links"] == [shop.head()]


def test_a_worktree_in_the_place_of_a_removed_one_starts_afresh(shop, tmp_path):
    Session(shop.worktree(tmp_path / "side", "first"), old_hooks=True).prompt().stop()
    shop.git("worktree", "remove", tmp_path / "side")
    shop.commit("By hand", {"mine.py": "typed = 1\n"})
    session = Session(shop, old_hooks=True).prompt()
    time.sleep(A_TICK)
    session.checkout = shop.worktree(tmp_path / "side", "second")
    session.shell("echo made = 1 > made.py").stop()
    assert held(session.checkout) == [(PROMPT, {"made.py": "1-1"})]


@pytest.mark.skipif(not shutil.which("jj"), reason="jj is not installed")
def test_jj_edit_brings_text_back_and_jj_commit_loses_none(shop, monkeypatch):
    monkeypatch.setenv("JJ_USER", "Test"), monkeypatch.setenv("JJ_EMAIL", "test@example.invalid")
    shop.run(
        "sh", "-c", "jj git init --colocate; echo typed = 1 >> vat.py; jj bookmark create mine; jj new topic"
    )
    Session(shop).prompt().shell("jj edit mine").shell("echo made = 1 >> vat.py && jj commit -m Work").stop()
    assert held(shop) == [(PROMPT, {"vat.py": "6-6"})]


def test_a_formatter_takes_no_line_from_anyone(shop):
    session = Session(shop).prompt().edit("a.py", "edited=compute('" + "long','" * 20 + "')\n")
    shop.append("a.py", "def typed():\n  return 'x'\n")
    session.shell("ruff format --no-cache a.py").stop()
    last = shop.read("a.py").splitlines().index(")") + 1
    assert held(shop) == [(PROMPT, {"a.py": f"1-{last}"})] and last > 3


def test_renames_deletions_binaries_and_ignored_files(shop):
    shop.commit("More", {"old.py": code("old"), ".gitignore": "local.py\n"})
    session = Session(shop).prompt().edit("local.py")
    session.shell(
        "git mv vat.py tax.py; echo made = 1 >> tax.py; rm old.py; printf '\\0\\1' > logo.png"
    ).stop()
    assert held(shop) == [(PROMPT, {"logo.png": "A", "old.py": "D", "tax.py": "5-5", "vat.py": "D"})]
    assert [(file.get("from"), file["removed"]) for file in new_ops(shop)[0]["changed_files"]] == [
        (None, 0), (None, 4), ("vat.py", 0), (None, 0)
    ]  # fmt: skip


def test_files_that_a_new_ignore_rule_uncovers_are_no_work(shop):
    shop.commit("Ignore", {".gitignore": "notes.py\n", "notes.py": "typed = 1\n"})
    time.sleep(A_TICK)
    Session(shop).prompt().shell("echo build > .gitignore").stop()
    assert held(shop) == [(PROMPT, {".gitignore": "1-1"})]


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        ("git add -f local/mine.py", {}),
        ("mv local/mine.py mine.py", {}),
        ("mv local shared", {}),
        ("git update-index --no-skip-worktree vat.py", {}),
        ("git add -f local/mine.py && git commit -m Add", {"local/mine.py": "1-1 1-1?"}),
        ("mv local/mine.py old.py", {"old.py": "1-1 1-1?"}),
        ("echo made = 1 > local/made.py; git add -f local", {"local/made.py": "1-1"}),
        ("mkdir lib; mv old.py lib", {"old.py": "D", "lib/old.py": "A"}),
    ],
)
def test_a_file_that_only_comes_into_sight_is_no_work(shop, command, lines):
    shop.commit("Ignore", {".gitignore": "local/\n", "old.py": code("old")})
    shop.git("update-index", "--skip-worktree", "vat.py")
    shop.append("vat.py", "typed = 1\n")
    shop.write("local/mine.py", "mine = 2\n")
    time.sleep(A_TICK)
    Session(shop).prompt().shell(command).stop()
    assert claims(shop) == lines


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        ("git format-patch -1 --stdout other | git am", {}),
        ("git am .git/theirs.patch", {}),
        ("git read-tree --prefix=lib/ -u other && git commit -m Vendor", {}),
        ("git show other:theirs.py > theirs.py", {"theirs.py": "1-1 1-1?"}),
        ("git show other:theirs.py | tee theirs.py", {"theirs.py": "1-1 1-1?"}),
        ("git diff ...other -- theirs.py | git apply", {"theirs.py": "1-1 1-1?"}),
        ("git archive other theirs.py | tar xm", {"theirs.py": "1-1 1-1?"}),
        ("git apply .git/theirs.patch", {"theirs.py": "1-1"}),
    ],
)
def test_text_that_git_copies_from_a_commit_is_never_surely_the_turns(shop, command, lines):
    shop.git("switch", "-c", "other")
    shop.commit("Theirs", {"theirs.py": "theirs = 1\n"})
    shop.git("format-patch", "-1", "--output=.git/theirs.patch")
    shop.git("switch", "-")
    Session(shop).prompt().shell(command).stop()
    assert list(shop.path.glob("**/theirs.py")) and claims(shop) == lines


def claims(repo):
    return {path: runs for _, files in held(repo) for path, runs in files.items()}


def test_a_clean_filter_changes_no_author(shop):
    shop.git("config", "filter.loud.clean", "tr a-z A-Z")
    shop.commit("Filter", {".gitattributes": "*.txt filter=loud\n"})
    session = Session(shop).prompt().edit("a.txt", "edited line\n")
    shop.append("a.txt", "typed line\n")
    session.shell("git add a.txt && git commit -qm Work").stop()
    assert held(shop) == [(PROMPT, {"a.txt": "1-1"})]


def test_an_edit_in_a_file_with_crlf(shop):
    file = shop.write("a.py", BASE.replace("\n", "\r\n"))
    session = Session(shop, "copilot").prompt()
    shop.write("a.py", f"typed = 1\n{BASE}edited = 2\n".replace("\n", "\r\n"))
    session.send("after-tool", **edit_fields("copilot", str(file), BASE, BASE + "edited = 2\n")).stop()
    assert held(shop) == [(PROMPT, {"a.py": "6-6"})]


@pytest.mark.parametrize("ending", ["", "\n"])
def test_a_patch_with_several_files_and_hunks(shop, ending):
    shop.commit("More", {"old.py": code("old")})
    session = Session(shop, "codex").prompt()
    shop.write("vat.py", "typed = 0\nfirst = 1\n" + BASE + "last = 2" + ending)
    shop.write("new.py", "added = 3\n"), (shop.path / "old.py").unlink()
    top, *_, bottom = BASE.splitlines()
    patch = (
        "*** Begin Patch\n*** Add File: new.py\n+added = 3\n*** Delete File: old.py\n"
        "*** Update File: vat.py\n"
        f"@@\n+first = 1\n {top}\n@@ base\n {bottom}\n+last = 2\n*** End of File\n*** End Patch{ending}"
    )
    session.send("after-tool", tool_name="apply_patch", tool_input={"command": patch}).stop()
    assert held(shop) == [(PROMPT, {"new.py": "1-1", "old.py": "D", "vat.py": "2-2,7-7"})]


def test_past_the_limits_source_comes_first_and_a_long_file_has_no_lines(shop, monkeypatch):
    monkeypatch.setattr("gittrail.capture.observing.looking.MAX_HASHED_FILES", 3)
    session = Session(shop).prompt()
    with session.call("npm install && ./generate"):
        for path in ("node_modules/a.js", "node_modules/b.js", "node_modules/c.js", "src/app.js"):
            shop.write(path, "made()\n")
        shop.write("table.txt", "row\n" * 100_001)
    session.stop()
    assert held(shop) == [(PROMPT, {"node_modules/a.js": "1-1", "src/app.js": "1-1", "table.txt": "A"})]


def test_an_edit_that_a_person_changed_before_accepting_is_doubtful(shop):
    file = shop.write("a.py", "either = 1\n")
    fields = {
        **edit_fields("claude", str(file), None, "either = 1\n"),
        "tool_response": {"userModified": True},
    }
    file.unlink()
    session = Session(shop).prompt()
    shop.write("a.py", "either = 1\n")
    assert held(session.send("after-tool", **fields).stop().checkout) == [(PROMPT, {"a.py": "1-1 1-1?"})]


def test_vs_code_sends_every_tool_and_only_its_writers_count(shop):
    def send(event, tool=None, **arguments):
        fields = {"tool_name": tool, "tool_input": arguments, "prompt": PROMPT}
        answer_hook(["copilot", event], payload("gemini", event, shop.path, **fields))

    send("prompt")
    shop.write("mine.py", "typed = 1\n")
    send("after-tool", "read_file", filePath=str(shop.path / "mine.py"))
    file = shop.write("vat.py", "typed = 2\n" + BASE.replace("base_3 =", "edited ="))
    replacement = {"filePath": str(file), "oldString": "base_3 =", "newString": "edited ="}
    send("after-tool", "multi_replace_string_in_file", replacements=[replacement])
    send("before-tool", "run_in_terminal", command="./generate")
    shop.write("made.py", "made = 1\n")
    send("after-tool", "run_in_terminal", command="./generate")
    send("stop")
    assert held(shop) == [(PROMPT, {"made.py": "1-1", "vat.py": "5-5"})]


def test_an_mcp_tool_gets_a_look(shop):
    session = Session(shop).prompt()
    with session.call("", tool_name="mcp__files__write"):
        shop.write("a.py", "made = 1\n")
    assert held(session.stop().checkout) == [(PROMPT, {"a.py": "1-1"})]


def test_a_sibling_repository_records_its_own_files_under_the_stricter_settings(shop, tmp_path):
    service = shop.clone(tmp_path / "service")
    service.commit("Settings", {".gittrail.toml": '[privacy]\npatterns = ["Acme"]\n'})
    shop.commit("Settings", {".gittrail.toml": '[privacy]\nrequest = "first-line"\n'})
    session = Session(shop).prompt("Bill Acme\nmonthly").edit("../service/a.py")
    session.shell("cd ../service && echo made = 1 > b.py").edit("c.py").stop()
    assert held(service) == [("Bill [masked]", {"a.py": "1-1", "b.py": "1-1"})]
    assert held(shop) == [("Bill Acme", {"c.py": "1-1"})]


def test_a_session_that_has_left_its_repository_is_found_by_where_it_started(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(shop.path))
    Session(shop).prompt().edit("a.py", cwd=str(tmp_path)).stop(cwd=str(tmp_path))
    assert held(shop) == [(PROMPT, {"a.py": "1-1"})]


def test_a_copy_of_a_repository_never_records_into_the_original(shop, tmp_path):
    Session(shop).prompt().edit("a.py")
    shop.run("cp", "-r", shop.path, copy := tmp_path / "copy")
    answer_hook(["claude", "stop"], payload("claude", "stop", copy))
    assert held(shop) == []


def test_a_commit_gets_the_work_so_far_and_later_work_continues_it(shop):
    session = Session(shop).prompt().edit("a.py")
    with session.call("echo made = 1 > b.py && git commit -a"):
        shop.write("b.py", "made = 1\n")
        (first,) = record_work_so_far(shop.workspace())
        assert record_work_so_far(shop.workspace()) == []
        shop.commit()
    session.edit("a.py", "RATE = 0.2\nlater = 1\n").stop()
    one, two = new_ops(shop)
    assert (one["invocation_id"], one["continues"], two["continues"]) == (first, None, first)
    assert [{file["path"]: file["at"] for file in op["changed_files"]} for op in (one, two)] == [
        {"a.py": "1-1", "b.py": "1-1"},
        {"a.py": "2-2"},
    ]


@pytest.mark.parametrize("is_its_own", [True, False])
def test_a_commit_in_a_worktree_that_the_open_call_made_gets_its_work(shop, tmp_path, is_its_own):
    session, new = Session(shop).prompt(), Checkout(tmp_path / "new")
    time.sleep(A_TICK)
    with session.call("git worktree add ../new && cd ../new && ./fix" if is_its_own else "git push"):
        shop.git("worktree", "add", new.path)
        new.write("made.py", "made = 1\n")
        assert len(record_work_so_far(new.workspace())) == is_its_own
        new.commit()
    session.stop()
    assert held(new) == [(PROMPT, {"made.py": "1-1"})] * is_its_own


def test_what_pre_commit_takes_off_the_disk_is_neither_undone_nor_new(shop, monkeypatch):
    shop.commit("More", {"mine.py": BASE})
    session = (
        Session(shop)
        .prompt()
        .edit("vat.py", staged := BASE + "staged = 1\n")
        .edit("vat.py", staged + "unstaged = 2\n")
    )
    shop.append("mine.py", "typed = 3\n")
    whole = {path: shop.read(path) for path in ("vat.py", "mine.py")}
    with session.call("git commit"), monkeypatch.context() as patch:
        patch.setenv("PRE_COMMIT", "1")
        shop.write("vat.py", staged), shop.write("mine.py", BASE)
        record_work_so_far(shop.workspace())
        shop.commit("Staged")
        for path, text in whole.items():
            shop.write(path, text)
    session.stop()
    assert [op["changed_files"][0]["at"] for op in new_ops(shop) if len(op["changed_files"]) == 1] == [
        "5-5",
        "6-6",
    ]


def agent_opens(repo):
    return open_op(repo.workspace(), OpenRequest("Own", caller=Caller("claude", "s-1"))).invocation_id


def close(repo, op):
    close_op(repo.workspace(), op, CloseRequest("done", make_commit=False))


def test_a_turn_adds_only_its_later_line_to_what_its_own_op_holds(shop):
    session = Session(shop).prompt()
    op = agent_opens(shop)
    session.edit("a.py", code("own", 3))
    close(shop, op)
    session.edit("a.py", code("own", 3) + "later = 1\n").stop()
    assert held(shop) == [("Own", {"a.py": "1-3"}), (PROMPT, {"a.py": "4-4"})]


def test_an_agents_own_op_leaves_out_what_hooks_saw_others_write(shop):
    session, other = Session(shop).send("start").prompt(), Session(shop, "codex", "s-2").prompt("other")
    op = agent_opens(shop)
    shop.append("vat.py", "typed = 1\n"), shop.write("mine.py", "typed = 2\n")
    session.edit("vat.py", shop.read("vat.py") + "edited = 3\n")
    other.edit("theirs.py")
    with session.call("echo made = 4 > made.py && gittrail op close"):
        shop.write("made.py", "made = 4\n")
        close(shop, op)
    session.stop(), other.stop()
    assert held(shop) == [("Own", {"made.py": "1-1", "vat.py": "6-6"}), ("other", {"theirs.py": "1-1"})]
    own = next(each for each in new_ops(shop) if each["invocation_id"] == op)
    assert (own["goal"], own["model_id"]) == (PROMPT, "demo-model")


@pytest.mark.parametrize("closed_first", [True, False])
def test_a_persons_op_does_not_take_the_lines_of_a_turn_beside_it(shop, closed_first):
    session = Session(shop).prompt()
    time.sleep(A_TICK)
    op = open_op(shop.workspace(), OpenRequest("By hand")).invocation_id
    time.sleep(A_TICK)
    session.edit("a.py")
    shop.write("mine.py", "mine = 1\n")
    for end in [lambda: close(shop, op), session.stop][:: 1 if closed_first else -1]:
        end()
    assert held(shop) == [("By hand", {"mine.py": "1-1"}), (PROMPT, {"a.py": "1-1"})]


def test_an_op_opened_in_a_call_is_the_agents_even_if_it_names_no_host(shop):
    session = Session(shop).prompt()
    with session.call("env -i gittrail op open Own"):
        op = open_op(shop.workspace(), OpenRequest("Own")).invocation_id
    session.edit("a.py")
    close(shop, op)
    assert held(session.stop().checkout) == [("Own", {"a.py": "1-1"})]


@pytest.mark.parametrize("by_shell", [False, True])
def test_a_slow_look_of_another_session_does_not_undo_what_it_missed(shop, monkeypatch, by_shell):
    session, other = Session(shop).prompt(), Session(shop, "codex", "s-2")
    slow = look_at(Place(str(shop.path)))
    session.shell("echo made = 1 > a.py") if by_shell else session.edit("a.py")
    with monkeypatch.context() as patch:
        patch.setattr("gittrail.capture.recording.settling.settle", lambda *_, **__: None)
        session.stop()  # Its fold is still waiting for the lock.
    monkeypatch.setattr("gittrail.capture.observing.looking.look_at", lambda _: slow)
    other.prompt("other")
    assert held(shop) == [(PROMPT, {"a.py": "1-1"})]


def test_a_whole_turn_of_another_session_may_come_between_an_edit_and_its_hook(shop):
    session = Session(shop).prompt()
    shop.write("a.py", "RATE = 0.2\n")
    Session(shop, "codex", "s-2").prompt("other").stop()
    session.send(
        "after-tool", tool_name="Write", tool_input={"file_path": str(shop.path / "a.py")}, tool_response={}
    )
    assert held(session.stop().checkout) == [(PROMPT, {"a.py": "1-1"})]


@pytest.mark.parametrize("removed", range(5))
def test_a_hook_killed_while_it_tidies_leaves_its_turn_settled(shop, monkeypatch, removed):
    session, remove, removals = Session(shop).prompt().edit("a.py"), Logged.remove, iter(range(removed))

    def remove_until_killed(entry):
        if next(removals, None) is None:
            raise KeyboardInterrupt
        remove(entry)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Logged, "remove", remove_until_killed)
        session.stop()
    session.stop().prompt("Now add the reduced rate too").edit("b.py", "REDUCED = 0.05\n").stop()
    assert held(shop) == [("Now add the reduced rate too", {"b.py": "1-1"}), (PROMPT, {"a.py": "1-1"})]
    assert not has_unsettled(shop.path / ".git")


def test_an_op_around_turns_leaves_out_what_they_recorded(shop):
    op = open_op(shop.workspace(), OpenRequest("Run the agent")).invocation_id
    time.sleep(0.002)
    Session(shop).prompt().edit("a.py").stop()
    shop.append("a.py", "by_the_script = 1\n")
    close(shop, op)
    assert held(shop) == [(PROMPT, {"a.py": "1-1"}), ("Run the agent", {"a.py": "2-2"})]


@pytest.mark.parametrize("killed_in", ["open_op", "close_op", "release"])
def test_a_hook_that_is_killed_while_it_records_doubles_nothing(shop, monkeypatch, killed_in):
    def die(*_):
        raise SystemExit

    session = Session(shop).prompt().edit("a.py")
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(f"gittrail.capture.recording.recorder.{killed_in}", die)
        session.stop()
    session.send("end")
    assert held(shop) == [(PROMPT, {"a.py": "1-1"})] and new_ops(shop)[0]["outcome"] == "done"


def test_a_file_that_is_no_file_blocks_nothing(shop):
    session = Session(shop).prompt()
    with session.call("mkfifo pipe; ln -s vat.py link"):
        os.mkfifo(shop.path / "pipe"), os.symlink("vat.py", shop.path / "link")
    session.send("after-tool", file="pipe").stop()
    assert held(shop) == [(PROMPT, {"link": "1-1"})]
