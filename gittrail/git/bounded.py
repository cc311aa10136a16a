"""Reads a committed file in one git process, and stops at a limit."""

import os
import subprocess

from gittrail.git.repo import Repo, failure


def read_up_to(repo: Repo, commit: str, path: str, limit: int) -> bytes | None:
    """At most one byte more than `limit`, so that the caller can tell that it was too much."""
    command = ("git", "cat-file", "--batch=%(objectsize)")
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=repo.top, env=repo.env, stdin=pipe, stdout=pipe, stderr=pipe) as git:
        assert git.stdin and git.stdout and git.stderr
        with git.stdin:
            git.stdin.write(os.fsencode(f"{commit}:{path}\n"))
        size = git.stdout.readline().strip()
        wanted = min(int(size), limit + 1) if size.isdigit() else 0
        content = git.stdout.read(wanted)
        if not size or len(content) < wanted:
            cause = git.stderr.read()
            raise failure(subprocess.CompletedProcess(command, git.wait(), b"", cause))
        git.kill()
    return content if size.isdigit() else None
