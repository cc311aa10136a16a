"""One `git cat-file` for a whole question, where each answer decides which blob is wanted next."""

import os
import subprocess
import weakref
from contextlib import suppress

from gittrail.errors import GitError
from gittrail.git.blobs import Blob
from gittrail.git.repo import Repo


class BlobReader:
    def __init__(self, repo: Repo) -> None:
        git = subprocess.Popen(
            ("git", "cat-file", "--batch-command=%(objecttype) %(objectsize) %(objectname)", "-z"),
            cwd=repo.top,
            env=repo.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert git.stdin and git.stdout
        self._questions, self._answers = git.stdin, git.stdout
        weakref.finalize(self, git.communicate)

    def read(self, name: str, limit: int) -> Blob | None:
        """The blob that an id or `commit:path` names, if it names one."""
        answer = self._ask("info", name)
        if not answer.startswith(b"blob "):
            for _ in range(name.count("\n") if b":" in answer else 0):
                self._answers.readline()  # "<name> missing" repeats the name as given.
            return None
        _, size, oid = answer.decode().split()
        if int(size) > limit:
            return Blob(oid, None)
        self._ask("contents", oid)
        return Blob(oid, self._answers.read(int(size) + 1)[:-1])

    def _ask(self, command: str, name: str) -> bytes:
        with suppress(BrokenPipeError):
            self._questions.write(os.fsencode(f"{command} {name}\0"))
            self._questions.flush()
        if answer := self._answers.readline():
            return answer
        raise GitError(f"git cat-file could not read {name}.", hint="Check the repository with `git fsck`.")
