"""An Op commit in every situation that a checkout can be in."""

import pygit2
import pytest

from tests.support import KIND, record_path

HOOKS = (
    *("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"),
    *("reference-transaction", "post-index-change"),
)


def verdict(checkout, op=None):
    commit = checkout.close(op or checkout.open())["commit"]
    return commit["status"], commit["reason"]


def start_user_work(checkout):
    """A partly staged file, a staged new one and an untracked one."""
    checkout.write("README.md", "staged\n")
    checkout.write("new.txt", "new\n")
    checkout.git("add", "README.md", "new.txt")
    checkout.write("README.md", "staged\nunstaged\n")
    checkout.write("loose.txt", "loose\n")
    return user_work(checkout)


def user_work(checkout):
    return checkout.git("diff", "--cached"), checkout.git("diff"), checkout.status()


def diverge(checkout):
    checkout.commit("Ours", {"README.md": "ours\n"})
    checkout.git("switch", "-q", "-c", "other", "main")
    checkout.commit("Theirs", {"README.md": "theirs\n"})
    checkout.git("switch", "-q", "topic")


def test_the_users_work_stays_as_it_is(repo):
    work = start_user_work(repo)
    op = repo.open()
    assert verdict(repo, op) == ("committed", None)
    assert repo.git("show", "--format=", "--name-status") == f"A\t{record_path(op)}"
    assert user_work(repo) == work and repo.git("stash", "list") == ""


@pytest.mark.skipif(KIND in ("sha256", "reftable"), reason="pygit2 cannot read this kind of repository")
def test_another_reader_sees_a_commit_of_the_record_alone(repo):
    before = repo.head()
    op = repo.open("Fix it", "--profile", "implementer", "--action", "implement")
    sha = repo.close(op)["commit"]["sha"]
    independent = pygit2.Repository(repo.path)
    commit = independent.head.peel(pygit2.Commit)
    assert (str(commit.id), [*map(str, commit.parent_ids)]) == (sha, [before])
    assert commit.message == f"op(implementer): implement [{op[:8]}]\n\nOp-Id: {op}\n"
    assert [delta.new_file.path for delta in independent.diff(before, sha).deltas] == [record_path(op)]
    assert commit.tree[record_path(op)].data.decode() == repo.read(record_path(op))
    assert "op(implementer)" in repo.git("reflog", "-1", "HEAD")


def test_no_hook_of_the_users_runs(repo):
    for hook in HOOKS:
        repo.write(f".git/hooks/{hook}", f"#!/bin/sh\ntouch '{repo.path}/ran'\nexit 1\n").chmod(0o755)
    assert verdict(repo) == ("committed", None)
    assert not (repo.path / "ran").exists()


def test_the_commit_is_signed_when_git_would_sign(repo, tmp_path):
    repo.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key")
    for key, value in {
        "commit.gpgsign": "true",
        "gpg.format": "ssh",
        "user.signingkey": tmp_path / "key",
    }.items():
        repo.git("config", key, value)
    assert verdict(repo) == ("committed", None)
    assert "SSH SIGNATURE" in repo.git("cat-file", "commit", "HEAD")


def test_without_an_identity_the_record_stays_untracked_for_a_later_commit(repo, home):
    identity = (home / ".gitconfig").read_text()
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    op = repo.open()
    status, reason = verdict(repo, op)
    assert status == "failed" and "identity" in reason
    assert repo.status() == [f"?? {record_path(op)}"]
    (home / ".gitconfig").write_text(identity)
    assert repo.json("op", "commit")["invocation_ids"] == [op] and repo.status() == []


def test_a_held_index_lock_is_reported_and_left_alone(repo):
    op, before = repo.open(), repo.head()
    lock = repo.write(".git/index.lock", "")
    status, reason = verdict(repo, op)
    assert status == "failed" and "index.lock" in reason and lock.exists()
    assert (repo.head(), repo.status()) == (before, [f"?? {record_path(op)}"])


@pytest.mark.parametrize(
    ("begin", "undo"),
    [
        ("merge other", "merge --abort"),
        ("cherry-pick other", "cherry-pick --abort"),
        ("merge --squash other", "reset --merge"),
        ("revert -n HEAD", "revert --abort"),
        ("rebase other", "rebase --abort"),
        ("bisect start", "bisect reset"),
    ],
)
def test_nothing_is_committed_in_mid_operation_and_undoing_it_keeps_the_record(repo, begin, undo):
    diverge(repo)
    repo.git(*begin.split(), status=None)
    op, markers = repo.open(), set((repo.path / ".git").glob("[A-Z]*"))
    assert verdict(repo, op) == ("skipped", "operation_in_progress")
    assert set((repo.path / ".git").glob("[A-Z]*")) == markers
    repo.git(*undo.split())
    assert repo.json("op", "commit")["invocation_ids"] == [op]


def test_a_detached_head_is_skipped(repo):
    repo.git("switch", "-q", "--detach")
    assert verdict(repo) == ("skipped", "detached_head")


def test_a_commit_waiting_in_its_editor_fails_and_can_be_finished(repo):
    op = repo.open()
    repo.write("new.txt", "new\n")
    repo.git("add", "new.txt")
    editor = f"gittrail op close {op} --outcome done; echo Mine >"
    assert "cannot lock ref" in repo.run("git", "commit", env={"GIT_EDITOR": editor}, status=128).stderr
    repo.git("commit", "-q", "-F", ".git/COMMIT_EDITMSG")
    assert repo.git("show", "--format=%s", "--name-status") == "Mine\n\nA\tnew.txt"
    assert record_path(op) in repo.git("ls-tree", "-r", "HEAD")


@pytest.mark.parametrize("file", [".gitignore", ".git/info/exclude"])
def test_an_ignored_record_is_never_force_added_and_the_rule_is_named(repo, file):
    repo.write(file, "kitty-ops/\n")
    commit = repo.close(repo.open())["commit"]
    assert (commit["status"], commit["reason"]) == ("skipped", "ignored")
    assert f" {file}:1:kitty-ops/" in commit["hint"]


def test_a_negated_ignore_rule_does_not_ignore(repo):
    repo.write(".gitignore", "*.jsonl\n!kitty-ops/*.jsonl\n")
    assert verdict(repo) == ("committed", None)


def test_only_a_record_on_the_primary_turns_committing_on(empty):
    empty.commit("Start", {"kitty-ops/ops-index.jsonl": "", "kitty-ops/notes.md": "Notes"})
    empty.git("switch", "-q", "-c", "topic")
    assert verdict(empty) == ("skipped", "primary_untracked")
    empty.commit("A stray record")
    assert verdict(empty) == ("skipped", "primary_untracked")


def test_the_checked_out_branch_is_never_taken_for_the_primary(repo):
    repo.git("tag", "main", "refs/heads/main")
    repo.git("branch", "-q", "-D", "main")
    assert verdict(repo) == ("skipped", "primary_unresolved")


def test_origins_default_branch_is_the_primary_unless_it_dangles_or_the_settings_differ(repo, tmp_path):
    clone = repo.clone(tmp_path / "clone")
    assert verdict(clone) == ("refused", "protected_branch")
    clone.write(".gittrail.toml", 'primary = "main"\n')
    assert verdict(clone) == ("committed", None)
    (clone.path / ".gittrail.toml").unlink()
    clone.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/gone")
    assert verdict(clone) == ("committed", None)


def test_a_protected_branch_keeps_the_record_for_a_later_commit(repo):
    repo.git("switch", "-q", "main")
    op = repo.open()
    done = repo.cli("op", "close", op, "--outcome", "done")
    assert "Not committed" in done.stdout and "main takes no Op commits" in done.stderr
    assert "gittrail op commit" in done.stderr
    repo.cli("op", "commit", status=1)
    repo.write(".gittrail.toml", "[commit]\nprotected = []\n")
    assert repo.json("op", "commit")["commit"]["status"] == "committed"


def test_commits_can_be_switched_off(repo):
    repo.write(".gittrail.toml", "[commit]\nenabled = false\n")
    assert verdict(repo) == ("skipped", "disabled")


def test_a_staged_record_is_staged_again_even_when_no_commit_follows(repo):
    repo.git("switch", "-q", "main")
    op = repo.open()
    repo.git("add", "-A")
    repo.close(op)
    assert repo.status() == [f"A  {record_path(op)}"]


def test_records_outside_the_sparse_cone_are_committed_and_read(repo):
    repo.commit(files={"src/vat.py": "RATE = 1\n"})
    repo.git("sparse-checkout", "set", "src")
    op = repo.open()
    assert verdict(repo, op) == ("committed", None)
    repo.git("status")
    repo.git("sparse-checkout", "reapply")
    assert not (repo.path / record_path(op)).exists()
    assert repo.json("op", "show", op)["outcome"] == "done"


def test_a_partial_clone_needs_nothing_from_its_remote(repo, tmp_path):
    repo.commit(files={"assets/large.bin": "large", "src/vat.py": "RATE = 1\n"})
    repo.git("switch", "-q", "main")
    clone = repo.clone(tmp_path / "clone", "--filter=blob:none", "--sparse", "-b", "topic")
    clone.git("remote", "set-url", "origin", tmp_path / "gone")
    assert verdict(clone) == ("committed", None)
    assert "assets/large.bin" in clone.git("ls-tree", "-r", "HEAD")


def test_the_first_commit_of_an_orphan_branch(repo):
    repo.git("switch", "-q", "--orphan", "fresh")
    assert verdict(repo) == ("committed", None)
    assert repo.git("rev-list", "--count", "HEAD") == "1"
