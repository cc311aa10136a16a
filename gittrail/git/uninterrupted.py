"""Runs the git commands that need more care than the rest: those that take locks, and those that sign."""

import os
from functools import partial

from gittrail.base.system import program
from gittrail.errors import GitError
from gittrail.git.config import hooks_off
from gittrail.git.process import Finished, run_git
from gittrail.git.repo import Repo

_ATOMIC_PIPE_BYTES = 512  # The least that POSIX promises.
SIGNER_SECONDS = 15
SIGNER_SECONDS_AT_A_TERMINAL = 120


def run_to_the_end(repo: Repo, *args: str, stdin: bytes = b"") -> Finished:
    """Killing gittrail must leave no lock behind."""
    run = partial(run_git, (*hooks_off(repo), *args), repo.top, repo.env, apart=True)
    if len(stdin) <= _ATOMIC_PIPE_BYTES:
        return run(stdin)
    from tempfile import TemporaryFile

    # git would act on the half that a killed writer left in a pipe.
    with TemporaryFile(dir=repo.git_dir) as file:
        file.write(stdin)
        file.seek(0)
        return run(file.fileno())


def run_signer(repo: Repo, *args: str, stdin: bytes) -> Finished:
    """Gives up on a signer whose prompt nobody answers."""
    import signal
    import subprocess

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
    return Finished(args, git.returncode, *output)
