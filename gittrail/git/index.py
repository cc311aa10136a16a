"""Reads and changes single entries of the index, leaving the rest as they are."""

import time
from collections.abc import Mapping, Sequence

from gittrail.git.objects import Entry, empty_tree
from gittrail.git.repo import NO_HOOKS, Repo, failure, literal, nul_joined

LOCK_PATIENCE_SECONDS = 3.0
_MOST_PATHSPECS = 100


def staged_entries(repo: Repo, paths: Sequence[str]) -> dict[str, Entry]:
    """The merged index entries of exactly these files."""
    # Many pathspecs are slow to match and can overflow the command line.
    pathspecs = [literal(path) for path in paths] if len(paths) <= _MOST_PATHSPECS else []
    wanted = set(paths)
    entries = {}
    for line in repo.fields("ls-files", "--stage", "-z", "--", *pathspecs):
        details, _, path = line.partition("\t")
        if path in wanted and details.endswith(" 0"):
            mode, oid, _ = details.split(" ")
            entries[path] = Entry(mode, oid)
    return entries


def stage(repo: Repo, entries: Mapping[str, Entry]) -> None:
    """Waits a moment for another git's lock, and never removes it."""
    if not entries:
        return
    lines = nul_joined([f"{mode} {oid}\t{path}" for path, (mode, oid) in entries.items()])
    deadline = time.monotonic() + LOCK_PATIENCE_SECONDS
    while (
        done := repo.attempt(*NO_HOOKS, "update-index", "--add", "-z", "--index-info", stdin=lines)
    ).returncode:
        if b"index.lock': File exists" not in done.stderr or time.monotonic() > deadline:
            raise failure(done)
        time.sleep(0.01)


def unstage(repo: Repo, paths: Sequence[str]) -> None:
    stage(repo, dict.fromkeys(paths, Entry("0", "0" * len(empty_tree(repo)))))
