import json
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import BIN, SEED_ID, Checkout, completed, lines, op_id, started


def files_of(checkout):
    return {
        path: path.read_bytes()
        for path in checkout.path.rglob("*")
        if path.is_file() and ".git" not in path.parts
    }


def test_a_plain_op_is_two_lines_in_spec_kittys_spelling(repo):
    op = repo.open("Runde die Mehrwertsteuer \u2028 für Käufer")
    repo.close(op)
    text = repo.read(f"kitty-ops/{op}.jsonl")
    first, second = events = repo.events(op)
    assert text == lines(*events) and text.isascii()
    assert [key for key in first if key != "router_confidence"] == [*started(op), "gittrail"]
    assert list(second) == [*completed(op), "gittrail"]
    assert first["gittrail"]["v"] == second["gittrail"]["v"] == 2
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+\+00:00", first["started_at"])


def test_an_op_stays_open_and_uncommitted_until_it_is_closed(repo):
    before = repo.head()
    op = repo.open()
    assert repo.json("op", "list")[0]["status"] == "open"
    assert (repo.head(), repo.status()) == (before, [f"?? kitty-ops/{op}.jsonl"])


def test_the_model_is_recorded_only_when_stated(repo):
    assert "model_id" not in repo.events(repo.open())[0]
    first = repo.events(repo.open("x", "--model", "acme/m", "--mission", "m1", "--wp", "WP01"))[0]
    assert (first["model_id"], first["mission_id"], first["wp_id"]) == ("acme/m", "m1", "WP01")


def test_links_are_checked_and_spelled_from_the_top(repo, tmp_path):
    repo.write("src/vat.py", "")
    outside = tmp_path / "notes.txt"
    outside.write_text("")
    op = repo.open()
    url = "https://example.invalid//pull/1?a=b"
    artifacts = ("--artifact", "vat.py", "--artifact", url, "--artifact", outside)
    head = repo.head()
    result = repo.close(op, *artifacts, "--commit", "HEAD", cwd="src")
    assert result["artifact_links"] == ["src/vat.py", url, str(outside)]
    assert repo.events(op)[-1] == {**repo.events(op)[-1], "event": "commit_link", "sha": head}
    assert list(repo.events(op)[2]) == ["event", "invocation_id", "at", "kind", "ref"]


def test_the_specifications_spellings_are_aliases(repo):
    op = repo.json("dispatch", "Fix it")["invocation_id"]
    repo.cli("profile-invocation", "complete", "-i", op, "--outcome", "FAILED")
    assert repo.json("invocations", "list", "-n", "1")[0]["outcome"] == "failed"


def test_a_request_can_come_from_stdin(repo):
    op = repo.open("-", stdin="\ufeffFirst line\nSecond\r\n")
    assert repo.events(op)[0]["request_text"] == "First line\nSecond"


def test_a_dry_run_writes_nothing(repo):
    before = files_of(repo)
    assert repo.json("op", "open", "Fix it", "--dry-run")["status"] == "dry_run"
    assert files_of(repo) == before


def test_an_id_may_be_any_unique_prefix_or_suffix(repo):
    for number in (11, 21):
        repo.write(f"kitty-ops/{op_id(number)}.jsonl", lines(started(op_id(number))))
    error = repo.error("op", "close", "01j1", "--outcome", "done")
    assert error["candidates"] == [op_id(21), op_id(11)]
    assert repo.close("21")["invocation_id"] == op_id(21)
    assert repo.json("op", "show", SEED_ID[:4].lower())["invocation_id"] == SEED_ID


def test_no_id_means_the_one_op_that_this_session_opened(repo):
    first = repo.open(env={"CLAUDE_CODE_SESSION_ID": "a"})
    second = repo.open(env={"CLAUDE_CODE_SESSION_ID": "b"})
    close = ("op", "close", "--outcome", "done")
    assert set(repo.error(*close)["candidates"]) == {first, second}
    assert repo.error(*close, env={"CLAUDE_CODE_SESSION_ID": "c"})["error"] == "complete_failed"
    assert repo.json(*close, env={"CLAUDE_CODE_SESSION_ID": "a"})["invocation_id"] == first
    assert repo.json(*close)["invocation_id"] == second
    assert "No Op is open" in repo.error(*close)["message"]


@pytest.mark.parametrize(
    ("arguments", "status", "code", "cause"),
    [
        (["--outcome", "great"], 2, "usage", "great"),
        ([], 2, "usage", "--outcome"),
        (["--outcome", "done", "--artifact", "typo.py"], 1, "complete_failed", "typo.py"),
        (["--outcome", "done", "--commit", "second"], 1, "complete_failed", "second"),
        (["--outcome", "done", "--commit", "--output=x"], 1, "complete_failed", "--output=x"),
        (["--outcome", "done", "--commit", "HEAD", "--commit", "main"], 2, "usage", "more than once"),
        (["--outcome", "done", "--evidence", "typo.log"], 1, "complete_failed", "typo.log"),
        (["--outcome", "done", "--evidence-text", "ok", "--commit", "x"], 1, "complete_failed", "'x'"),
    ],
)
def test_a_refused_close_changes_nothing(repo, arguments, status, code, cause):
    op = repo.open()
    before = files_of(repo), repo.head()
    error = repo.error("op", "close", op, *arguments, status=status)
    assert error["error"] == code and cause in error["message"]
    assert (files_of(repo), repo.head()) == before


@pytest.mark.parametrize("unknown", ["ZZZZ", op_id(9), "../../README", "", "*"])
def test_an_unknown_id_is_refused(repo, unknown):
    repo.open()
    assert repo.error("op", "close", unknown, "--outcome", "done")["error"] == "complete_failed"


@pytest.mark.parametrize(
    "arguments",
    [[" \n"], ["x", "--action", "a\nOp-Id: forged"], ["x", "--actor", ""], ["x", "--mode", "fun"]],
)
def test_a_malformed_open_is_refused(repo, arguments):
    repo.error("op", "open", *arguments, status=2)
    assert repo.status() == []


def test_a_huge_request_is_refused(repo):
    assert "1 MiB" in repo.error("op", "open", "-", stdin="x" * (2**20 + 1), status=2)["message"]


def test_a_second_close_is_refused(repo):
    error = repo.error("op", "close", SEED_ID, "--outcome", "failed")
    assert (error["error"], error["invocation_id"]) == ("already_closed", SEED_ID)
    assert "op amend" in error["hint"]


def test_of_racing_closes_exactly_one_wins(repo):
    op = repo.open()
    with ThreadPoolExecutor(6) as pool:
        runs = list(
            pool.map(lambda _: repo.cli("op", "close", op, "--outcome", "done", status=None), range(6))
        )
    assert sorted(run.returncode for run in runs) == [0, 1, 1, 1, 1, 1]
    assert [event["event"] for event in repo.events(op)] == ["started", "completed"]


def test_a_torn_line_neither_swallows_the_next_nor_blocks_the_close(repo):
    op = repo.open()
    repo.append(f"kitty-ops/{op}.jsonl", '{"event": "compl')
    repo.close(op)
    shown = repo.json("op", "show", op)
    assert shown["outcome"] == "done" and [damage["line"] for damage in shown["damage"]] == [2]


def test_a_committed_open_record_is_closed_in_an_addendum(repo):
    op = repo.open()
    repo.commit()
    frozen = repo.read(f"kitty-ops/{op}.jsonl")
    result = repo.close(op, "--artifact", "README.md")
    assert re.fullmatch(rf"kitty-ops/addenda/{op}\.\w{{26}}\.jsonl", result["path"])
    assert repo.read(f"kitty-ops/{op}.jsonl") == frozen and repo.status() == []
    assert repo.json("op", "show", op)["artifact_links"] == ["README.md"]


def test_a_root_that_freezes_at_the_primary_takes_appends_on_a_branch(repo):
    repo.git("switch", "-q", "main")
    repo.commit(files={".gittrail.toml": '[gate.roots]\n"kitty-ops" = "primary"\n'})
    repo.git("switch", "-q", "-C", "topic")
    op = repo.open()
    repo.commit()
    assert repo.close(op)["path"] == f"kitty-ops/{op}.jsonl" and repo.status() == []
    assert "addenda" in repo.json("op", "amend", SEED_ID, "--reason", "Late")["path"]


def test_an_amendment_adds_and_never_replaces(repo):
    op = repo.open()
    assert repo.error("op", "amend", op, "--reason", "Early")["error"] == "not_closed"
    repo.close(op, "--evidence-text", "3 passed")
    repo.cli("op", "amend", op, "--reason", "CI failed", "--outcome", "failed")
    repo.cli("op", "amend", op, "--reason", "Link", "--commit", "main")
    shown = repo.json("op", "show", op)
    assert [closure["outcome"] for closure in shown["closures"]] == ["done", "failed", "failed"]
    assert shown["outcome"] == "failed" and shown["evidence_ref"]
    assert shown["commit_links"] == [repo.git("rev-parse", "main")]


def test_an_op_lives_in_the_worktree_that_opened_it(repo, tmp_path):
    linked = repo.worktree(tmp_path / "linked", "other")
    topic = repo.head()
    op = linked.open()
    assert repo.close(op[-6:])["commit"]["branch"] == "other"
    assert repo.head() == topic and repo.status() == linked.status() == []
    assert linked.events(op)[1]["outcome"] == "done"


def test_invalid_settings_are_reported_and_the_op_is_recorded_anyway(repo):
    repo.write(".gittrail.toml", '[commit]\nprotcted = []\n[privacy]\nrequest = "none"\n')
    opened = repo.cli("op", "open", "A private matter")
    assert "commit.protcted" in opened.stderr and "'protected'" in opened.stderr
    op = opened.stdout.strip()
    assert repo.close(op)["commit"]["reason"] == "invalid_settings"
    assert repo.events(op)[0]["request_text"] == ""


def test_spec_kittys_index_is_kept_up_but_never_created_or_trusted(repo):
    repo.open()
    assert not (repo.path / "kitty-ops/ops-index.jsonl").exists()
    repo.write("kitty-ops/ops-index.jsonl", lines({"invocation_id": op_id(5)}))
    op = repo.open()
    assert json.loads(repo.read("kitty-ops/ops-index.jsonl").splitlines()[1])["invocation_id"] == op
    assert len(repo.json("op", "list")) == 3


@pytest.mark.parametrize("link", ["kitty-ops", "kitty-ops/addenda", ".kittify", ".kittify/evidence"])
def test_a_symlinked_folder_is_never_written_through(repo, tmp_path, link):
    op = repo.open()
    repo.commit()
    outside = tmp_path / "outside"
    (repo.path / link).mkdir(parents=True, exist_ok=True)
    (repo.path / link).rename(outside)
    (repo.path / link).symlink_to(outside)
    before = sorted(outside.rglob("*"))
    error = repo.error("op", "close", op, "--outcome", "done", "--evidence-text", "ok")
    assert "symbolic link" in error["message"] and sorted(outside.rglob("*")) == before


def test_outside_a_repository(tmp_path):
    assert Checkout(tmp_path).error("op", "open", "x", status=2)["error"] == "not_a_repository"
    assert not list(tmp_path.iterdir())


def test_without_git(repo):
    assert repo.error("op", "list", status=2, env={"PATH": "/nowhere"})["error"] == "git_missing"


def test_a_closed_pipe_is_quiet(repo):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [BIN / "gittrail", "op", "list"], cwd=repo.path, stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.parametrize("flag", ["--evidence", "--evidence-text"])
def test_a_second_piece_of_evidence_is_refused_and_not_dropped(repo, flag):
    op = repo.open()
    refusal = repo.error("op", "close", "--outcome", "done", flag, "README.md", flag, "README.md", status=2)
    assert refusal["message"] == f"{flag} was given more than once."
    assert len(repo.events(op)) == 1


def test_a_file_where_the_evidence_folder_belongs_is_named_as_the_cause(repo):
    op = repo.open()
    repo.write(".kittify", "a file")
    refusal = repo.error("op", "close", "--outcome", "done", "--evidence-text", "It ran")
    assert refusal["hint"].startswith("Move the file in its way")
    assert len(repo.events(op)) == 1


def test_a_second_commit_in_an_amendment_is_refused_and_not_dropped(repo):
    op = repo.open()
    repo.close(op)
    head = repo.head()
    refusal = repo.error("op", "amend", op, "--reason", "Late", "--commit", "@", "--commit", "@~", status=2)
    assert refusal["message"] == "--commit was given more than once."
    assert repo.head() == head


def test_the_request_may_be_given_as_in_git_commit(repo):
    op = repo.cli("op", "open", "-m", "Round VAT", "-m", "To cents").stdout.strip()
    assert repo.events(op)[0]["request_text"] == "Round VAT\n\nTo cents"
    assert repo.error("op", "open", "Round VAT", "-m", "Twice", status=2)["error"] == "usage"
    assert repo.error("op", "open", status=2)["error"] == "usage"
