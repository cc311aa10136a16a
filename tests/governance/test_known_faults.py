"""Faults seen in Spec Kitty 3.2.7's trail, each replayed against gittrail. Speed is left to the benchmark."""

import hashlib

import pytest

from gittrail import Trail
from gittrail.errors import CloseRefusedError
from tests.governance.project import CHARTER, GLOSSARY, TERMS, disk, foreign_op, holders
from tests.support import SEED_ID, completed, lines, op_id


def test_one_dispatch_does_not_hide_the_history(repo):
    repo.write("kitty-ops/ops-index.jsonl", "")
    op = repo.open()
    assert [each["invocation_id"] for each in repo.json("invocations", "list")] == [op, SEED_ID]


def test_evidence_is_found_from_a_subfolder_and_a_typo_is_refused(repo):
    op = foreign_op(repo)
    repo.write("src/out.log", "3 passed")
    typo = repo.error("op", "close", op, "--outcome", "done", "--evidence", "typo.log", cwd="src")
    assert "No such file" in typo["message"]
    assert repo.close(op, "--evidence", "out.log", cwd="src")["evidence_ref"] == "src/out.log"
    assert repo.read(f".kittify/evidence/{op}/evidence.md") == "3 passed"


@pytest.mark.parametrize(("place", "said"), [("main", "protected"), ("--detach", "detached")])
def test_a_close_without_a_commit_says_so(repo, place, said):
    repo.git("switch", "-q", place)
    assert said in repo.close(foreign_op(repo))["commit"]["reason"]
    assert said in repo.cli("op", "close", foreign_op(repo, 2), "--outcome", "done").stdout


def test_an_edited_outcome_is_detected(repo):
    record = f"kitty-ops/{SEED_ID}.jsonl"
    repo.write(record, repo.read(record).replace("done", "failed"))
    assert record in repo.cli("doctor", status=1).stdout
    assert "differs from its committed bytes" in repo.cli("op", "show", SEED_ID).stderr


def test_binary_evidence_does_not_half_close_an_op(repo):
    op, trail = foreign_op(repo), Trail(repo.path)
    repo.write("b.bin", b"\0\xff")
    with pytest.raises(CloseRefusedError):
        trail.close(op, outcome="done", evidence="b.bin", artifacts=["README.md"], commit="HEAD")
    assert trail.close(op, outcome="done", artifacts=["README.md"]).artifact_links == ["README.md"]


def test_a_worktrees_op_lands_on_its_own_branch(repo, tmp_path):
    head, other = repo.head(), repo.worktree(tmp_path / "other", "other")
    assert other.close(other.open())["commit"]["sha"] == repo.git("rev-parse", "other")
    assert (repo.head(), repo.status()) == (head, [])


def test_setting_up_deletes_and_rewrites_nothing(repo):
    repo.append(f"kitty-ops/{foreign_op(repo, mode_of_work=None)}.jsonl", '{"event": "compl')
    raw = f"kitty-ops/{foreign_op(repo, 2, request_text='a#b')}.jsonl"
    repo.write(raw, repo.read(raw).replace("#", "\u2028"))
    repo.commit(files={"kitty-ops/op-closures.jsonl": lines(completed(op_id(1), outcome="abandoned"))})
    repo.cli("init")
    repo.cli("doctor", "--fix")
    assert repo.git("diff", "HEAD", "--", "kitty-ops") == ""
    assert Trail(repo.path).close(op_id(2), outcome="done").commit.status == "committed"


def test_a_partly_staged_file_neither_blocks_the_commit_nor_is_stashed(repo):
    repo.write("README.md", "staged")
    repo.git("add", "README.md")
    repo.write("README.md", "unstaged")
    assert Trail(repo.path).close(foreign_op(repo), outcome="done").commit.status == "committed"
    assert (repo.git("show", ":README.md"), repo.read("README.md")) == ("staged", "unstaged")
    assert repo.git("stash", "list") == ""


def test_evidence_is_hashed_keeps_its_line_endings_and_can_be_committed(repo):
    repo.commit(files={".gittrail.toml": "[commit]\nevidence = true\n"})
    op = foreign_op(repo)
    Trail(repo.path).close(op, outcome="done", evidence_text="a\r\nb\r")
    assert repo.git("show", f"HEAD:.kittify/evidence/{op}/evidence.md") == "a\r\nb\r"
    assert repo.events(op)[1]["gittrail"]["evidence_sha256"] == hashlib.sha256(b"a\r\nb\r").hexdigest()


def test_the_record_states_only_what_happened(repo):
    trail = Trail(repo.path)
    named = trail.open("review the bug", profile="reviewer").started
    assert (named["action"], named["governance_context_available"]) == ("review", False)
    assert "model_id" not in named and trail.open("review and fix").started["action"] == "review"


def test_links_are_checked(repo):
    op, head = foreign_op(repo), repo.head()
    repo.write("src/p.py", "")
    trail = Trail(repo.path / "src")
    for bad in ({"commit": "second"}, {"artifacts": ["missing.py"]}):
        with pytest.raises(CloseRefusedError):
            trail.close(op, outcome="done", **bad)
    closed = trail.close(
        op, outcome="done", commit="HEAD", artifacts=["p.py", "https://example.invalid/pr/1"]
    )
    assert (closed.commit_link, closed.artifact_links) == (head, ["src/p.py", "https://example.invalid/pr/1"])


def test_the_trail_can_be_searched_shown_and_joined_to_commits(repo):
    op = repo.open("Fix the login", "--actor", "ada")
    commit = repo.commit(files={"login.py": "ok = True\n"})
    repo.close(op[-5:], "--commit", commit, "--artifact", "login.py")
    filters = (
        "--grep",
        "LOGIN",
        "--actor",
        "ada",
        "--since",
        "1h",
        "--path",
        "login.py",
        "--status",
        "closed",
    )
    (row,) = repo.cli("invocations", "list", *filters).stdout.splitlines()
    assert op in row and "Fix the login" in row
    assert commit in repo.cli("op", "show", op).stdout
    assert repo.json("why", commit)["ops"][0]["invocation_id"] == op


def test_a_secret_is_not_stored_and_an_ignored_trail_is_not_committed(repo):
    repo.write(".git/info/exclude", "kitty-ops/\n")
    assert repo.close(repo.open("Deploy with token=sk-FAKE123"))["commit"]["reason"] == "ignored"
    assert holders(repo, "FAKE123") == []


def test_the_governance_hash_can_be_checked_later_and_elsewhere(repo, tmp_path):
    repo.write(CHARTER, "Money is never a float.\n")
    op = Trail(repo.path).open("Fix the login bug").invocation_id
    copy = repo.copy(tmp_path / "elsewhere")
    assert Trail(copy.path).show(op)["charter_unchanged"] is True
    copy.write(CHARTER, "Floats are fine.\n")
    assert Trail(copy.path).show(op)["charter_unchanged"] is False


def test_a_torn_last_line_leaves_an_op_closable_by_an_agent_or_the_sweep(repo):
    for number in (1, 2):
        repo.append(f"kitty-ops/{foreign_op(repo, number)}.jsonl", '{"event": "compl')
    trail = Trail(repo.path)
    trail.close(op_id(1), outcome="done")
    trail.sweep()
    assert [trail.show(op_id(number))["outcome"] for number in (1, 2)] == ["done", "abandoned"]


def test_a_sweep_has_a_preview_refuses_a_negative_threshold_and_is_not_final(repo):
    op, trail = foreign_op(repo), Trail(repo.path)
    before = disk(repo)
    repo.error("doctor", "ops", "--close-stale", "--threshold", "-1", status=2)
    assert op in repo.cli("doctor", "ops", "--close-stale", "--dry-run", status=None).stdout
    assert disk(repo) == before
    trail.sweep()
    trail.amend(op, reason="It was finished", outcome="done")
    assert trail.show(op)["outcome"] == "done"


def test_glossary_conflicts_are_visible_in_any_case_and_for_several_words(repo):
    repo.write(GLOSSARY, f"{TERMS}  - surface: Work Package\n    definition: A parcel\n    status: active\n")
    opened = repo.cli("dispatch", "Fix the LANE of that work package")
    for said in (opened.stderr, repo.cli("op", "show", opened.stdout.strip()).stdout):
        assert "'lane'" in said and "'work package'" in said


def test_scripts_get_one_shape_and_json_errors_only_on_request(repo):
    without_index = repo.json("invocations", "list")
    repo.write("kitty-ops/ops-index.jsonl", lines({"invocation_id": SEED_ID}))
    assert repo.json("invocations", "list") == without_index
    close = (
        "op",
        "close",
        foreign_op(repo, mode_of_work="query"),
        "--outcome",
        "done",
        "--evidence-text",
        "x",
    )
    assert repo.error(*close)["error"] == "complete_failed"
    assert repo.cli(*close, status=1).stderr.startswith("error: ")
