"""The share of lines in a report: which are counted, and how they are worded."""

from itertools import islice
from typing import TypedDict

from gittrail.base.layout import OWN_DIRS
from gittrail.errors import GitError
from gittrail.git.log.filelog import changed_files
from gittrail.git.refs import find_commit
from gittrail.insight.attribution.shares import LineCounts, line_shares
from gittrail.insight.reports.request import ReportRequest
from gittrail.trail.reading import TrailReader
from gittrail.trail.workspace import Workspace

MOST_FILES_UNASKED = 300
MOST_OPS_UNASKED = 1000
"""Counting blames every file and tries every Op that changed it, which at a larger size takes minutes."""


class LinesCounted(TypedDict):
    lines: LineCounts | None
    lines_of: str
    """Which lines were counted, or why none were."""


def count_lines(workspace: Workspace, request: ReportRequest, change: str | None) -> LinesCounted:
    """Those that were asked for, else those that the change adds, else all where that is quick."""
    head = request.query.ref or "HEAD"
    if not (request.lines or change) and (request.brief or not _is_quick(workspace, head)):
        return {"lines": None, "lines_of": f"Not counted. `gittrail report --lines {head}` counts them."}
    revisions = request.lines or change or head
    try:
        shares = line_shares(workspace, revisions, only_new_ops=not request.lines)
    except GitError as error:  # A partial clone may be unable to fetch old files, and the rest still holds.
        return {"lines": None, "lines_of": f"Not counted. {error.message}"}
    which = f"added in {request.lines or 'this change'}" if shares["base"] else f"at {revisions}"
    limit = ", as far as a shallow clone shows" if shares["shallow"] else ""
    return {"lines": shares["lines"], "lines_of": f"lines {which}{limit}"}


def _is_quick(workspace: Workspace, head: str) -> bool:
    repo, commit = workspace.repo, find_commit(workspace.repo, head)
    if not commit or repo.is_partial_clone:
        return False
    if any(islice(TrailReader(workspace, commit).ids(), MOST_OPS_UNASKED, None)):
        return False
    return len(changed_files(repo, None, commit, excluding=OWN_DIRS)) <= MOST_FILES_UNASKED


def worded(lines: LineCounts | None) -> list[tuple[str, str, int]]:
    """Each kind's name, what it means, and its count."""
    if not lines:
        return []
    return [
        ("agent", "recorded as an agent's", lines["agent"]),
        ("declared", "in commits that name an agent", lines["declared"]),
        ("ambiguous", "perhaps an agent's", lines["ambiguous"]),
        ("unknown", "not known to be an agent's", lines["unknown"]),
    ]


def share(count: int, total: int) -> str:
    """Never rounded to all or nothing."""
    percent = round(100 * count / total)
    return "<1%" if count and not percent else ">99%" if percent == 100 and count < total else f"{percent}%"
