"""One writer at a time in a repository, across its worktrees."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from gittrail.git.repo import Repo


def locked(repo: Repo) -> AbstractContextManager[None]:
    return locked_folder(repo.common_dir)


@contextmanager
def locked_folder(folder: Path) -> Iterator[None]:
    """Not re-entrant. The system releases it when the holder dies, so it is never stale."""
    with ExitStack() as stack:
        try:
            import fcntl

            # Locking the folder itself needs no write, so sandboxed agents share this lock with everyone.
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        except (ImportError, OSError):  # Windows and NFS lock only files.
            from filelock import FileLock

            stack.enter_context(FileLock(folder / "gittrail.lock"))
        yield
