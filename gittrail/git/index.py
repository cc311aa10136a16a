"""Reads and changes single entries of the index, leaving the rest as they are."""

import time
from collections.abc import Mapping, Sequence

from gittrail.git.objects import Entry, empty_tree, index_entries
from gittrail.git.repo import MOST_PATHSPECS, Repo, failure, nul_joined
from gittrail.git.uninterrupted import run_to_the_end

LOCK_PATIENCE_SECONDS = 3.0


def staged_entries(repo: Repo, paths: Sequence[str]) -> dict[str, Entry]:
    """The merged index entries of exactly these files."""
    entries = index_entries(repo, paths if len(paths) <= MOST_PATHSPECS else [])
    return {path: entries[path] for path in paths if path in entries}


def stage(repo: Repo, entries: Mapping[str, Entry]) -> None:
    """Waits a moment for another git's lock, and never removes it."""
    if not entries:
        return
    lines = nul_joined([f"{mode} {oid}\t{path}" for path, (mode, oid) in entries.items()])
    deadline = time.monotonic() + LOCK_PATIENCE_SECONDS
    while (
        done := run_to_the_end(repo, "update-index", "--add", "-z", "--index-info", stdin=lines)
    ).returncode:
        is_locked = b"index.lock': File exists" in done.stderr
        if not is_locked or time.monotonic() > deadline or _lock_age(repo) > LOCK_PATIENCE_SECONDS:
            raise failure(done)
        time.sleep(0.01)


def unstage(repo: Repo, paths: Sequence[str]) -> None:
    stage(repo, dict.fromkeys(paths, Entry("0", "0" * len(empty_tree(repo)))))


def _lock_age(repo: Repo) -> float:
    """An old lock is an open editor's or a dead git's, and each close in the queue would wait in vain."""
    try:
        return time.time() - (repo.git_dir / "index.lock").stat().st_mtime
    except FileNotFoundError:
        return 0
