"""Starting git, and hashing, against the standard library's way of doing each."""

import hashlib
import os
import random
import subprocess
import sys

import pytest

from gittrail.base import digests
from gittrail.errors import CannotCheckError, GitError
from gittrail.git.process import run_git
from gittrail.git.repo import Repo
from tests.support import BIN


@pytest.fixture(params=["posix_spawn", "subprocess"])
def either_way(request, monkeypatch):
    if request.param == "subprocess":
        monkeypatch.delattr(os, "posix_spawnp", raising=False)


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize("size", [0, 1, 3 * 2**20])
@pytest.mark.parametrize("script", ["cat", "tee /dev/stderr", "echo no >&2; exit 7"])
def test_all_three_streams_flow_at_any_size(repo, script, size):
    args, content = ("-c", f"alias.x=!{script}", "x"), random.Random(size).randbytes(size)
    ours = run_git(args, repo.path, os.environ, content)
    theirs = subprocess.run(["git", *args], cwd=repo.path, input=content, capture_output=True)
    assert (ours.returncode, ours.stdout, ours.stderr) == (theirs.returncode, theirs.stdout, theirs.stderr)


@pytest.mark.usefixtures("either_way")
def test_a_missing_git_is_named(repo, monkeypatch):
    monkeypatch.setenv("PATH", str(repo.path))
    with pytest.raises(CannotCheckError, match="not found on PATH"):
        run_git(["version"], repo.path, os.environ)


@pytest.mark.usefixtures("either_way")
def test_a_git_that_works_meanwhile_fails_only_if_it_is_asked(repo):
    ours = Repo.discover(repo.path)
    with ours.meanwhile("rev-list", "nowhere"), ours.meanwhile("rev-parse", "HEAD") as answer:
        assert answer() == repo.git("rev-parse", "HEAD").strip()
    with ours.meanwhile("rev-list", "nowhere") as answer, pytest.raises(GitError, match="nowhere"):
        answer()


@pytest.mark.skipif(os.name != "posix", reason="It needs a POSIX shell.")
def test_an_op_is_committed_by_a_command_that_has_no_input(repo):
    op = repo.open()
    repo.run("sh", "-c", f'"$0" op close {op} --outcome done <&-', BIN / "gittrail")
    assert op in repo.git("show", "--name-only", "--format=")


@pytest.mark.parametrize("algorithm", ["sha1", "sha256"])
@pytest.mark.parametrize("built_in", [True, False])
def test_digests_are_hashlibs(monkeypatch, algorithm, built_in):
    monkeypatch.setattr(digests, "_hashed_bytes", 0)
    digests._module.cache_clear()
    for name in () if built_in else ("_sha1", "_sha2", "_sha256"):
        monkeypatch.setitem(sys.modules, name, None)
    for content in (b"", b"abc", bytes(2**20), b"abc"):
        assert digests.digest(algorithm, content) == hashlib.new(algorithm, content).digest()


@pytest.mark.parametrize("closing", ["<&-", ">&-", "2>&-"])
def test_a_closed_stream_does_not_stop_a_close(repo, closing):
    op = repo.json("op", "open", "Fix the rounding")["invocation_id"]
    repo.run("sh", "-c", f"gittrail op close {op} --outcome done {closing}")
    assert repo.status() == [] and op in repo.git("ls-files")
