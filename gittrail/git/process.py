"""Starts git. Host hooks load this, and `subprocess` takes longer to load than git takes to answer."""

from __future__ import annotations

import os
import select
from contextlib import suppress
from functools import partial

from gittrail.base.system import SIGKILL, program
from gittrail.errors import CannotCheckError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from subprocess import Popen

    Folder = os.PathLike[str] | str | None


class Finished:
    def __init__(self, args: Sequence[str], returncode: int, stdout: bytes, stderr: bytes) -> None:
        self.args, self.returncode, self.stdout, self.stderr = args, returncode, stdout, stderr


def run_git(
    args: Sequence[str],
    folder: Folder,
    env: Mapping[str, str],
    stdin: bytes | int = b"",
    *,
    apart: bool = False,
) -> Finished:
    """`stdin` may be an open file. A git that runs `apart` is left to finish, whatever becomes of us."""
    content, file = (stdin, None) if isinstance(stdin, bytes) else (b"", stdin)
    with start_git(args, folder, env, stdin=file, apart=apart) as git:
        try:
            output = git.communicate(content)
        except BaseException:
            if not apart:
                git.kill()
            raise
    return Finished(args, git.wait(), *output)


def start_git(
    args: Sequence[str],
    folder: Folder,
    env: Mapping[str, str],
    *,
    stdin: int | None = None,
    quiet: bool = False,
    apart: bool = False,
) -> _Spawned | Popen[bytes]:
    """A `quiet` git has no error stream. Hosts and terminals signal a process group, and miss one `apart`."""
    command = [program("git"), "-C", os.fspath(folder or ""), *args]
    try:
        if hasattr(os, "posix_spawnp"):
            return _Spawned(command, env, stdin, quiet, apart)
        from subprocess import DEVNULL, PIPE, Popen  # Windows

        return Popen(command, env=env, stdin=stdin or PIPE, stdout=PIPE, stderr=DEVNULL if quiet else PIPE)
    except (FileNotFoundError, NotADirectoryError):
        raise CannotCheckError(
            "git was not found on PATH.", hint="Install git 2.39 or later.", code="git_missing"
        ) from None


def end_git(git: _Spawned | Popen[bytes]) -> None:
    """For one that only reads. It is killed, since a forked child of ours may keep its input open."""
    git.kill()
    with suppress(OSError), git:
        pass


class _Spawned:
    """As much of `Popen` as git needs."""

    def __init__(
        self, command: list[str], env: Mapping[str, str], stdin: int | None, quiet: bool, apart: bool
    ) -> None:
        self._status: int | None = None
        pipes = [os.pipe()[::-1], os.pipe(), os.pipe()]  # Our end of each, and git's.
        self.stdin, self.stdout, self._stderr = self._streams = [
            open(ours, mode)  # noqa: SIM115
            for (ours, _), mode in zip(pipes, ("wb", "rb", "rb"), strict=True)
        ]
        wiring = [
            (os.POSIX_SPAWN_DUP2, pipes[0][1] if stdin is None else stdin, 0),
            (os.POSIX_SPAWN_DUP2, pipes[1][1], 1),
            (os.POSIX_SPAWN_DUP2, pipes[2][1], 2),
            *([(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)] if quiet else []),
        ]
        spawn = partial(os.posix_spawnp, command[0], command, env, file_actions=wiring)
        try:
            self._id = spawn(setpgroup=0) if apart else spawn()
        except OSError:
            self._close()
            raise
        finally:
            for _, its in pipes:
                os.close(its)

    def __enter__(self) -> _Spawned:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()
        self.wait()

    def communicate(self, content: bytes) -> tuple[bytes, bytes]:
        """Writes and reads in turns, or git and we could each wait for the other."""
        inlet, rest = self.stdin.fileno(), memoryview(content)
        output = {self.stdout.fileno(): list[bytes](), self._stderr.fileno(): list[bytes]()}
        waiting, pipes = {inlet, *output}, select.poll()
        os.set_blocking(inlet, False)
        for pipe in waiting:
            pipes.register(pipe, select.POLLOUT if pipe == inlet else select.POLLIN)
        while waiting:
            for pipe, _ in pipes.poll():
                if pipe == inlet:
                    with suppress(BrokenPipeError):
                        if rest := rest[os.write(inlet, rest) :]:
                            continue
                    self.stdin.close()
                elif chunk := os.read(pipe, 2**16):
                    output[pipe].append(chunk)
                    continue
                pipes.unregister(pipe)
                waiting.remove(pipe)
        stdout, stderr = map(b"".join, output.values())
        return stdout, stderr

    def poll(self, options: int = getattr(os, "WNOHANG", 0)) -> int | None:
        if self._status is None:
            try:
                ended, status = os.waitpid(self._id, options)
            except ChildProcessError:  # Whoever started us ignores SIGCHLD, or we are a fork.
                ended, status = self._id, 0
            self._status = os.waitstatus_to_exitcode(status) if ended else None
        return self._status

    def wait(self) -> int:
        return self.poll(0) or 0

    def kill(self) -> None:
        if self.poll() is None:
            os.kill(self._id, SIGKILL)

    def _close(self) -> None:
        for stream in self._streams:
            with suppress(BrokenPipeError):
                stream.close()
