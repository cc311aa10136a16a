"""Fingerprints under formatters, filters, partial staging and odd clocks, and what they must hide."""

import os
import random
import re
import shutil
import sys
from itertools import pairwise

import pytest

from gittrail import Trail
from gittrail.changes.alignment import align
from gittrail.changes.marks import marks_of
from gittrail.changes.prints import Text
from gittrail.changes.record import MAX_RECORDED_FILES, MAX_RECORDED_LINES
from tests.agents.hosts import PROMPT, Session, new_ops
from tests.insight.test_git_work import gaps, link
from tests.insight.work import change, code, do, owners, squash, statuses

CALL = "{0}_total=compute('{0}_net','{0}_gross','{0}_rate',{0}_scale*11,rounding='half even',cents=True)\n"
SPREAD = "def {0}(order,\n    rate):\n  if not order: pass\n  return {{'{0}':order,\n    'rate':rate}}\n"
SECRET = "DB_PASSWORD = 'x7Kq9vLm2Rp4Zt8W'\n"


def untidy(name):
    return (CALL + SPREAD).format(name)


def ruff(repo, length=88):
    repo.run(sys.executable, "-m", "ruff", "format", "-q", "--no-cache", f"--line-length={length}", ".")


def owners_by_name(repo, path):
    """For each name that the file's lines hold, the Ops that those lines are attributed to."""
    found = {}
    for line in Trail(repo.path).blame(path)["lines"]:
        for name in re.findall("agent|person|older", line["text"]):
            op = line["ops"][0]["invocation_id"] if line["status"] == "attributed" else line["status"]
            found.setdefault(name, set()).add(op)
    return found


def stored(repo, op):
    return {file["path"]: file for file in repo.events(op)[-1]["gittrail"]["changes"]["files"]}


@pytest.mark.parametrize("tracked", [True, False])
def test_lines_survive_a_formatter_at_the_commit_and_two_later_sweeps(repo, tracked):
    older = do(repo, {"a.py": untidy("older")}, commit=tracked)
    repo.append("a.py", untidy("person"))
    op = do(repo, {"a.py": repo.read("a.py") + untidy("agent")}, commit=False)
    expected = {"older": {older}, "person": {"unknown"}, "agent": {op}}
    for length in (88, 40, 200):
        ruff(repo, length)
        assert owners_by_name(repo, "a.py") == expected
        repo.commit(f"Format to {length}")
        assert owners_by_name(repo, "a.py") == expected
    squash(repo)
    assert owners_by_name(repo, "a.py") == expected


def test_an_op_that_only_reformats_takes_no_line_and_a_sweep_needs_no_op(repo):
    repo.commit("By hand", {"a.py": untidy("person")})
    older = do(repo, {"a.py": untidy("person") + untidy("older")})
    before = repo.head()
    sweep = Trail(repo.path).open("Run the formatter", actor="claude")
    ruff(repo)
    Trail(repo.path).close(sweep.invocation_id, outcome="done")
    repo.commit("Format")
    assert owners_by_name(repo, "a.py") == {"person": {"unknown"}, "older": {older}}
    (file,) = Trail(repo.path).show(sweep.invocation_id)["changed_files"]
    assert (file["path"], file["added"], file["removed"], file.get("at")) == ("a.py", 0, 0, None)
    ruff(repo, 40)
    repo.commit("Format by hand")
    assert gaps(repo, before) == []
    number = repo.read("a.py").splitlines().index('    "older_net",') + 1
    answer = Trail(repo.path).why(f"a.py:{number}")
    assert answer["commit"]["subject"].startswith("Format") and answer["written_in"]["sha"] == before
    assert Trail(repo.path).lines(f"{before}..HEAD")["total"] == repo.read("a.py").splitlines().count("")


@pytest.mark.parametrize("edited", ["x = net - 1", "x = net + 1 + fee", "y, x = net + 1", "# x = net + 1"])
def test_a_person_who_changes_more_than_the_layout_has_the_line(repo, edited):
    op = do(repo, {"a.py": f"{code('a', 3)}x = net + 1\n{code('b', 3)}"}, commit=False)
    repo.commit("Edited", {"a.py": f"{code('a', 3)}{edited}\n{code('b', 3)}"})
    assert owners(repo, "a.py") == [op] * 3 + [None] + [op] * 3


def test_prose_survives_other_bullets_and_emphasis(repo):
    op = do(repo, {"a.md": "* one *thing* here\n* another __thing__\n"}, commit=False)
    repo.commit("Formatted", {"a.md": "- one _thing_ here\n- another **thing**\n"})
    assert owners(repo, "a.md") == [op, op]


@pytest.mark.parametrize("seed", range(20))
def test_rewrapped_lines_come_from_the_lines_that_held_their_words(seed):
    chance = random.Random(seed)
    words = [f"word{number}" for number in range(120)]

    def wrapped(words):
        cuts = sorted({0, *range(0, len(words), 12), *chance.sample(range(len(words)), 25), len(words)})
        return [words[start:stop] for start, stop in pairwise(cuts)]

    old, new = wrapped(words), wrapped(words)
    boundary = next(at for at, line in enumerate(new) if line[0] == "word60")
    new.insert(boundary, ["fresh"])
    marks = (
        marks_of("a.py", "".join(f"  {', '.join(line)}\n" for line in side).encode()) for side in (old, new)
    )
    for line, source in zip(new, align(*marks).sources, strict=True):
        assert set(line) <= {word for at in source for word in old[at]} if line != ["fresh"] else not source


def test_partly_staged_work_is_found_in_both_commits(repo):
    before = code("top") + code("middle", 9) + code("end")
    repo.commit("Before", {"a.py": before})
    first = before.replace("top_1 =", "first =")
    both = first.replace("end_1 =", "second =")
    op = do(repo, {"a.py": both}, commit=False)
    repo.commit("Half", {"a.py": first})
    repo.commit("The rest", {"a.py": both})
    assert [at for at, owner in enumerate(owners(repo, "a.py")) if owner == op] == [1, 14]


@pytest.mark.parametrize("date", ["2001-01-01T00:00:00Z", "2090-01-01T00:00:00Z"])
def test_no_answer_rests_on_a_commits_time(repo, monkeypatch, tmp_path, date):
    for name in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(name, date)
    repo.commit("By hand", {"a.py": code("twin") + code("person")})
    op = do(repo, {"a.py": repo.read("a.py") + code("twin") + code("agent")}, commit=False)
    repo.commit("With a line by hand", {"a.py": repo.read("a.py") + code("later", 1)})
    expected = [None] * 8 + [op] * 8 + [None]
    assert owners(repo, "a.py") == expected
    repo.git("switch", "-q", "main")
    repo.commit("Meanwhile", {"other.txt": "other\n"})
    repo.git("rebase", "-q", "main", "topic")
    assert owners(repo.clone(tmp_path / "clone", "--no-local", "--single-branch"), "a.py") == expected


def test_work_that_was_committed_before_its_record_is_found_after_a_rebase(repo, tmp_path):
    trail = Trail(repo.path)
    op = trail.open("Work").invocation_id
    for count in (4, 8):
        repo.write("a.py", code("agent", count))
        repo.git("add", "a.py")
        repo.git("commit", "-qm", "Work")
    trail.close(op, outcome="done")
    repo.git("switch", "-q", "main")
    repo.commit("Meanwhile", {"other.txt": "other\n"})
    repo.git("rebase", "-q", "main", "topic")
    assert owners(repo.clone(tmp_path / "clone", "--no-local", "--single-branch"), "a.py") == [op] * 8


def test_lines_that_a_squash_shows_out_of_order_are_ambiguous(repo):
    do(repo, {"a.py": code("long", 30) + code("moved", 6)})
    repo.commit("By hand", {"a.py": code("moved", 6) + code("long", 30)})
    squash(repo)
    assert statuses(repo, "a.py") == ["ambiguous"] * 6 + ["attributed"] * 30


def test_a_clean_filter_changes_the_lines_and_not_their_numbers(repo):
    repo.git("config", "filter.strip.clean", "sed -e '/^OUT/d' -e 's/count: .*/count: null/'")
    repo.commit(
        "Before", {".gitattributes": "*.nb filter=strip\n", "a.nb": "OUT 1\nOUT 2\n" + code("person", 2)}
    )
    before = repo.head()
    trail = Trail(repo.path)
    op = trail.open("Add a cell").invocation_id
    repo.append("a.nb", "count: 7\n" + code("agent", 2) + "OUT 3\n")
    trail.close(op, outcome="done")
    repo.git("cat-file", "-e", stored(repo, op)["a.nb"]["blob"], status=1)
    repo.commit()
    assert stored(repo, op)["a.nb"]["at"] == "5-7"
    assert stored(repo, op)["a.nb"]["blob"] == repo.git("rev-parse", "HEAD:a.nb")
    assert owners(repo, "a.nb") == [None] * 4 + [op] * 3 + [None]
    assert [each["invocation_id"] for each in trail.why("a.nb:7")["ops"]] == [op]
    assert gaps(repo, before) == []


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_a_file_in_lfs_is_recorded_as_its_pointer(repo):
    repo.git("lfs", "install", "--local", "--skip-repo")
    repo.git("config", "--global", "filter.lfs.process", "git-lfs filter-process")
    before = repo.commit("Use LFS", {".gitattributes": "*.bin filter=lfs -text\n"})
    ops = [do(repo, {"model.bin": b"\0" * size}) for size in (100, 17 * 2**20)]
    assert "git-lfs" in repo.git("show", "HEAD:model.bin")
    assert Trail(repo.path).why("model.bin")["ops"][0]["invocation_id"] == ops[1]
    assert gaps(repo, before) == gaps(repo, "HEAD~2") == []
    repo.commit("By hand", {"model.bin": b"\0" * 300})
    assert len(gaps(repo, before)) == 1


def test_no_hash_is_made_of_what_may_be_a_secret(repo):
    repo.commit("Before", {"tracked.py": code("kept"), "plain.py": code("kept"), "secrets.yaml": "a: 1\n"})
    repo.write("local.cfg", "PIN=4821\n")
    repo.append("tracked.py", SECRET)
    files = {
        ".env": "COLOUR=blue\n",
        "secrets.yaml": "a: 1\ncolour: blue\n",
        "local.cfg": "PIN=4821\nDEBUG=1\n",
        "new.py": code("a", 1) + SECRET + code("b", 1),
        "tracked.py": repo.read("tracked.py") + code("agent", 1),
        "plain.py": code("kept") + code("agent", 1),
    }
    found = stored(repo, do(repo, files, commit=False))
    assert [path for path in files if found[path]["blob"] or "digest" in found[path]] == ["plain.py"]
    assert found[".env"]["words"] == found["secrets.yaml"]["words"] == "?"
    assert found["secrets.yaml"]["beside"] == found["tracked.py"]["beside"] == "? ^"
    assert re.fullmatch(r"[0-9a-f]{4}\w \? [0-9a-f]{4}\w", found["new.py"]["words"])
    assert re.fullmatch("[0-9a-f]{4}3", found["local.cfg"]["words"])
    assert not {"beside", "around", "lines"} & {*found["local.cfg"], *found["new.py"]}


def test_a_line_without_a_fingerprint_is_ambiguous_and_passes_the_gate(repo):
    do(repo, {"a.py": code("a", 2) + SECRET + code("b", 2), ".env": "COLOUR=blue\n"})
    assert statuses(repo, "a.py") == ["attributed"] * 2 + ["ambiguous"] + ["attributed"] * 2
    assert statuses(repo, ".env") == ["ambiguous"]
    assert gaps(repo, "main") == []


@pytest.mark.parametrize("folder", ["app/node_modules", "downloaded"])
def test_source_comes_before_what_was_installed(repo, folder):
    installed = {
        f"{folder}/{number}.js": f"exports.n = {number}\n" for number in range(MAX_RECORDED_FILES + 9)
    }
    op = do(repo, {**installed, "src/app.js": code("app")}, commit=False)
    repo.commit("With work by hand", {"src/hand.js": code("hand"), "zed.js": code("hand")})
    assert owners(repo, "src/app.js") == [op] * 4
    assert owners(repo, "src/hand.js") == [None] * 4
    assert len(gaps(repo, "main")) == 2


def test_a_new_file_past_the_limit_is_the_ops_while_it_is_unchanged(repo):
    op = do(repo, {"big.py": code("big", MAX_RECORDED_LINES + 5)})
    assert Trail(repo.path).why(f"big.py:{MAX_RECORDED_LINES + 3}")["ops"][0]["invocation_id"] == op


def test_a_file_that_a_person_renames_before_git_sees_it_keeps_its_op(repo):
    op = do(repo, {"draft.py": code("agent", 9)}, commit=False)
    os.rename(repo.path / "draft.py", repo.path / "final.py")
    repo.commit()
    assert owners(repo, "final.py") == [op] * 9


def test_linking_a_formatted_commit_relabels_no_line(repo):
    op = do(repo, {"a.py": untidy("agent")}, commit=False)
    change(repo, {"a.py": untidy("agent") + untidy("person")})
    ruff(repo)
    repo.commit()
    link(repo)
    for rewrite in (lambda repo: None, squash):
        rewrite(repo)
        assert owners_by_name(repo, "a.py") == {"agent": {op}, "person": {"linked"}}


def test_a_turn_records_a_binary_file_again_only_if_it_changed_again(repo):
    session = Session(repo).prompt()
    with session.call("./draw"):
        do(repo, {"same.png": b"\0a", "again.png": b"\0a"}, commit=False)
        repo.write("again.png", b"\0b")
    session.stop()
    assert [op["changed_paths"] for op in new_ops(repo) if op["request_text"] == PROMPT] == [["again.png"]]


def test_a_line_that_fills_a_file_is_found_after_the_file_has_shrunk(repo):
    op = do(repo, {"a.py": code("agent") + "total += 1\n" * 200}, commit=False)
    repo.commit("Cut", {"a.py": "total += 1\n" * 70})
    assert owners(repo, "a.py").count(op) >= 66


@pytest.mark.parametrize("seed", range(3))
def test_remembered_passages_give_the_stretches_of_the_whole_file(seed):
    chance = random.Random(seed)
    lengths = chance.choices((0, 1, 3, 9, 60, 119, 120, 130), (30, 30, 9, 9, 1, 1, 1, 1), k=150)
    rows = [" ".join(chance.choices(("a", "bc", "+", "é"), k=length)) for length in lengths]
    for version in (rows, rows[:70] + [""] * 130 + rows[72:]):
        stream = Text("a.py", "", "\n".join(version).encode()).stream
        whole = stream.rewrapped(range(len(stream.prints)))
        wanted = chance.sample(sorted(whole), len(whole) // 2)
        assert wanted and stream.rewrapped_anywhere(wanted) == {each: whole[each] for each in wanted}
