"""Reads and changes single entries of the index, leaving the rest as they are."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from gittrail.git.objects import Entry, empty_tree, index_entries
from gittrail.git.repo import MOST_PATHSPECS, Repo, failure, literal, nul_joined
from gittrail.git.uninterrupted import run_to_the_end

LOCK_PATIENCE_SECONDS = 3.0


def staged_entries(repo: Repo, paths: Sequence[str]) -> dict[str, Entry]:
    """The merged index entries of exactly these files."""
    entries = index_entries(repo, paths if len(paths) <= MOST_PATHSPECS else [])
    return {path: entries[path] for path in paths if path in entries}


def untracked_files(repo: Repo, folders: Iterable[str]) -> list[str]:
    """Without ignored ones. Unlike `git status`, this looks at no tracked file."""
    return repo.fields("ls-files", "--others", "--exclude-standard", "-z", "--", *map(literal, folders))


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
    stage(repo, dict.fromkeys(paths, no_entry(repo)))


def no_entry(repo: Repo) -> Entry:
    """Staging this takes a file out of the index."""
    return Entry("0", "0" * len(empty_tree(repo)))


def stage_in_commit(repo: Repo, entries: Mapping[str, Entry]) -> None:
    """From a pre-commit hook, changes the files of the commit that is being made."""
    repo.use_hook_index()
    index = repo.index_file
    if index.suffix != ".lock" or not entries:
        stage(repo, entries)
        return
    _stage_in_locked(repo, index, entries)
    # `git commit PATH` commits a scratch index. The real one waits in its lock file, and without the new
    # files it would have the next commit delete them.
    if index.name.startswith("next-index-") and (repo.git_dir / "index.lock").exists():
        _stage_in_locked(repo, repo.git_dir / "index.lock", entries)


def _stage_in_locked(repo: Repo, index: Path, entries: Mapping[str, Entry]) -> None:
    """Through a copy: a git that outlived an aborted commit would bring the lock file back for good."""
    draft, written = repo.git_dir / f"gittrail-index-{os.getpid()}", index.stat().st_mtime_ns
    try:
        draft.write_bytes(index.read_bytes())
        os.utime(draft, ns=(written, written))  # git distrusts the entries that are as new as their index.
        stage(repo.with_variables(GIT_INDEX_FILE=str(draft)), entries)
        if index.exists():
            draft.replace(index)
    finally:
        draft.unlink(missing_ok=True)


def _lock_age(repo: Repo) -> float:
    """An old lock is an open editor's or a dead git's, and each close in the queue would wait in vain."""
    try:
        return time.time() - (repo.git_dir / "index.lock").stat().st_mtime
    except FileNotFoundError:
        return 0
