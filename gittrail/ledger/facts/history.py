"""The usual size of this repository's changes. Each commit is measured once, and its size is cached."""

import json
import time
from contextlib import suppress
from typing import TypedDict

from gittrail.base import files
from gittrail.base.jsonl import parse_line
from gittrail.base.layout import OWN_DIRS
from gittrail.base.shapes import fitted
from gittrail.errors import WriteFailedError
from gittrail.git.log.numstat import FileStat, commit_stats, latest_work
from gittrail.ledger.engine.facts import FileCount, UsualSizes
from gittrail.ledger.engine.sizes import size_of, usual_among
from gittrail.trail.workspace import Workspace

WINDOWS = {"commits": 1000, "landings": 200}
_MEASURED_IN_A_HURRY = 100
_SECONDS_TRUSTED = 24 * 3600


class _Measured(TypedDict, total=False):
    tip: str
    """Set once every commit of the window has been measured."""
    at: float
    usual: UsualSizes
    sizes: dict[str, float | None]
    """None for a commit that changed only the trail."""


def usual_sizes(workspace: Workspace, tip: str, kind: str, *, hurry: bool = False) -> UsualSizes:
    """The usual size of the latest `commits`, or of whole `landings` (merged branches), up to `tip`.

    A close is in a `hurry`: yesterday's answer will do, and a cold cache fills over several calls, newest
    commits first.
    """
    repo, window, name = workspace.repo, WINDOWS[kind], f"sizes-of-{kind}-1"
    known = fitted(_Measured, parse_line(files.read_if_present(workspace.cache_dir, name) or b""))
    sizes = known.get("sizes", {})
    fresh = hurry and len(sizes) >= window and 0 <= time.time() - known.get("at", 0) < _SECONDS_TRUSTED
    if "usual" in known and (fresh or known.get("tip") == tip):
        return known["usual"]
    listed = latest_work(repo, [tip], window, landings=kind == "landings")
    unmeasured = [oid for oid in listed if oid not in sizes]
    batch = unmeasured[: _MEASURED_IN_A_HURRY if hurry else None]
    sizes |= measure(workspace, batch)
    sizes = {oid: sizes[oid] for oid in listed if oid in sizes}
    usual = usual_among((size for size in sizes.values() if size is not None), kind)
    measured: _Measured = {"at": time.time(), "usual": usual, "sizes": sizes}
    if batch == unmeasured:
        measured["tip"] = tip
    with suppress(WriteFailedError):
        files.replace(workspace.cache_dir, name, json.dumps(measured).encode())
    return usual


def measure(workspace: Workspace, commits: list[str]) -> dict[str, float | None]:
    """The size of each commit. A partial clone measures none, since git would fetch every old file."""
    if workspace.repo.is_partial_clone:
        return {}
    stats = commit_stats(workspace.repo, commits, OWN_DIRS, quickly=True)
    return dict.fromkeys(commits) | {commit.oid: size_of(file_counts(commit.files)) for commit in stats}


def file_counts(stats: list[FileStat]) -> list[FileCount]:
    counts: list[FileCount] = []
    for path, status, earlier, added, removed in stats:
        counts.append({"path": path, "status": status, "added": added, "removed": removed})
        if earlier:
            counts[-1] |= {"status": "A", "from": earlier}
            counts.append({"path": earlier, "status": "D", "added": 0, "removed": 0})
    return counts
