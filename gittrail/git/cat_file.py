"""One `git cat-file` that answers all of a command's questions about objects."""

import os
import weakref
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gittrail.errors import GitError
from gittrail.git.process import end_git, start_git

_BATCH = "--batch-command=%(objecttype) %(objectsize) %(objectname)"
_SMALL_WINDOWS = ("-c", "core.packedGitWindowSize=16m", "-c", "core.packedGitLimit=96m")
"""Otherwise git keeps every pack that it has read in memory."""


class Stored(NamedTuple):
    kind: str
    size: int
    oid: str
    content: bytes


class CatFile:
    def __init__(self, top: Path, env: Mapping[str, str]) -> None:
        self.env = dict(env)
        self.index: str | None = None
        """The stamp of the index, once git has been asked about it."""
        self._git = git = start_git(
            (*_SMALL_WINDOWS, "cat-file", _BATCH, "--buffer", "-z"), top, env, quiet=True
        )
        assert git.stdin and git.stdout
        self._questions, self._answers = git.stdin, git.stdout
        weakref.finalize(self, end_git, git)

    @property
    def is_running(self) -> bool:
        """Never in a forked child, which thus starts its own."""
        return self._git.poll() is None

    def ask(self, names: Iterable[str], *, with_content: bool) -> list[Stored | None]:
        """For each object id, revision or `commit:path`; None where there is no such object."""
        command = "contents" if with_content else "info"
        questions = [os.fsencode(f"{command} {name}\0") for name in names]
        try:
            with suppress(OSError):  # git has ended, which the missing answer reports.
                # git answers none before the flush, so neither of us waits for the other to read.
                self._questions.write(b"".join([*questions, b"flush\0"]))
                self._questions.flush()
            return [self._answer(question, with_content) for question in questions]
        except BaseException:
            self._git.kill()  # Its unread answers would be taken for those of the next question.
            self._git.wait()
            raise

    def _answer(self, question: bytes, with_content: bool) -> Stored | None:
        # A name that git cannot resolve comes back as given, line breaks and all, so it has no fixed shape.
        header = self._answers.readline()
        name = question.partition(b" ")[2][:-1]
        fields = header.decode(errors="replace").split(" ")
        if header and (
            len(fields) != 3 or not fields[1].isdigit() or header.startswith(name.partition(b"\n")[0])
        ):
            for _ in range(name.count(b"\n")):
                self._answers.readline()
            return None
        size = int(fields[1]) if header else 0
        content = self._answers.read(size) if with_content else b""
        if not header or (with_content and not self._answers.read(1)):
            raise GitError(
                f"git cat-file could not read {os.fsdecode(name)}.",
                hint="In a partial clone, fetch it. Otherwise check the repository with `git fsck`.",
            )
        return Stored(fields[0], size, fields[2][:-1], content)
