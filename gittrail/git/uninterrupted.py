"""Runs the git commands that need more care than the rest: those that take locks, and those that sign."""

import os
import signal
import subprocess
from contextlib import ExitStack

from gittrail.base.system import program
from gittrail.errors import GitError
from gittrail.git.config import hooks_off
from gittrail.git.repo import Completed, Repo

_ATOMIC_PIPE_BYTES = 512  # The least that POSIX promises.
SIGNER_SECONDS = 15
SIGNER_SECONDS_AT_A_TERMINAL = 120


def run_to_the_end(repo: Repo, *args: str, stdin: bytes = b"") -> Completed:
    """Killing gittrail must leave no lock behind.

    So git gets a session of its own, since hosts and terminals signal a whole process group.
    """
    with ExitStack() as stack:
        source = subprocess.PIPE
        if len(stdin) > _ATOMIC_PIPE_BYTES:  # git would act on the half that a killed writer left in a pipe.
            from tempfile import TemporaryFile

            file = stack.enter_context(TemporaryFile(dir=repo.git_dir))
            file.write(stdin)
            file.seek(0)
            source, stdin = file.fileno(), b""
        git = stack.enter_context(
            subprocess.Popen(
                (program("git"), *hooks_off(repo), *args),
                cwd=repo.top,
                env=repo.env,
                stdin=source,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        )
        output = git.communicate(stdin)
    return subprocess.CompletedProcess(git.args, git.returncode, *output)


def run_signer(repo: Repo, *args: str, stdin: bytes) -> Completed:
    """Gives up on a signer whose prompt nobody answers."""
    # Only a session of its own lets us end the signer too, but there it could not ask at the terminal.
    apart = os.name == "posix" and not os.isatty(0)
    seconds = SIGNER_SECONDS_AT_A_TERMINAL if os.isatty(0) else SIGNER_SECONDS
    pipe = subprocess.PIPE
    with subprocess.Popen(
        (program("git"), *args),
        cwd=repo.top,
        env=repo.env,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        start_new_session=apart,
    ) as git:
        try:
            output = git.communicate(stdin, timeout=seconds)
        except subprocess.TimeoutExpired:
            raise GitError(
                f"The signer did not answer within {seconds} seconds.", hint="Unlock the signing key."
            ) from None
        finally:
            if git.returncode is None and apart:
                os.killpg(git.pid, signal.SIGKILL)
            git.kill()
    return subprocess.CompletedProcess(git.args, git.returncode, *output)
