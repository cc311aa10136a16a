"""Runs the git commands that take git's locks, so that killing gittrail cannot leave one behind."""

import subprocess
from contextlib import ExitStack

from gittrail.git.repo import NO_HOOKS, Completed, Repo

_ATOMIC_PIPE_BYTES = 512  # The least that POSIX promises.


def run_to_the_end(repo: Repo, *args: str, stdin: bytes = b"") -> Completed:
    """git gets a session of its own, since hosts and terminals signal a whole process group."""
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
                ("git", *NO_HOOKS, *args),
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
