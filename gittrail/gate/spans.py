"""Chooses the commits to check, and the settings to judge them by. Fails closed where history is missing."""

from typing import NamedTuple

from gittrail.config.settings import SETTINGS_FILE
from gittrail.errors import CannotCheckError
from gittrail.gate.verdict import short
from gittrail.git.history import branch_named_by, fork_point, shallow_boundaries
from gittrail.git.refs import Primary, find_commit, is_ancestor, merge_base, remotes
from gittrail.git.repo import Repo
from gittrail.trail.frozen import usable_gate_settings
from gittrail.trail.workspace import Workspace


class Span(NamedTuple):
    base: str | None
    """None reaches back to the first commit."""
    head: str
    landed: str | None
    """The newest commit behind `head` that the primary held before the change."""
    judged_by: str | None
    """The commit whose settings count."""
    is_history: bool = False


def primary_update(workspace: Workspace, before: str | None, head: str) -> Span:
    """From the primary's previous tip itself: a merge base would hide what a forced push drops."""
    return Span(before, head, before, before) if before else history(workspace, head, head)


def branch_update(
    workspace: Workspace, head: str, primary_tip: str | None, target: str | None = None
) -> Span:
    """From where the branch leaves its target, so that it may be rebased and pushed by force."""
    repo = workspace.repo
    line = target or primary_tip
    base = fork_point(repo, line, [head]) if line else None
    if base is None and shallow_boundaries(repo):
        raise shallow_error()
    landed = base if line == primary_tip else primary_tip and fork_point(repo, primary_tip, [head])
    # Where the primary holds the change already, its tip has the change's own settings.
    return Span(base, head, landed, base if landed == head else primary_tip)


def history(workspace: Workspace, head: str, primary_tip: str | None) -> Span:
    repo = workspace.repo
    since = usable_gate_settings(workspace.settings_at(primary_tip)).since
    start = since and find_commit(repo, since)
    if since and not start:
        if shallow_boundaries(repo):
            raise shallow_error()
        raise CannotCheckError(
            f"gate.since is '{since}', which is not a commit in this repository.",
            hint=f"Fetch it, or correct it in {SETTINGS_FILE} on the primary branch.",
            code="missing_base",
        )
    base = merge_base(repo, start, head) if start else None
    return Span(
        base, head, primary_tip and fork_point(repo, primary_tip, [head]), primary_tip, is_history=True
    )


def checkout_span(workspace: Workspace, primary: Primary | None, head: str) -> Span:
    repo = workspace.repo
    if primary is None:
        if remotes(repo):
            raise no_primary_error(repo, workspace.settings.primary)
        return history(workspace, head, None)
    if (
        primary.origin is None
        and primary.local == head
        and branch_named_by(repo, "HEAD") in (primary.name, None)
    ):
        return history(workspace, head, head)  # Nothing was pushed, so there is no previous tip.
    return branch_update(workspace, head, primary.tips[0])


def typed_span(workspace: Workspace, primary: Primary | None, base: str, head: str) -> Span:
    """The range that a user names. An all-zero or empty base, as CI gives for a new branch, is no base."""
    repo = workspace.repo
    tip = needed_commit(repo, head)
    start = needed_commit(repo, base) if base.strip("0") else None
    branch = branch_named_by(repo, head)
    if branch:
        moves_primary = primary is not None and branch == primary.name
    else:
        rewinds = start is not None and is_ancestor(repo, tip, start) and not branch_named_by(repo, base)
        moves_primary = rewinds or (primary is not None and tip in primary.tips)
    if moves_primary:
        return primary_update(workspace, start, tip)
    if start is None and primary is None:
        raise no_primary_error(repo, workspace.settings.primary)
    span = branch_update(workspace, tip, primary.tips[0] if primary else start, start)
    if span.base is None:
        raise CannotCheckError(
            f"{base} and {head} have no commit in common.",
            hint="Give the branch that this one started from, or check it whole with `gittrail gate --all`.",
            code="missing_base",
        )
    return span


def needed_commit(repo: Repo, revision: str) -> str:
    if commit := find_commit(repo, revision):
        return commit
    if shallow_boundaries(repo):
        raise shallow_error(f"'{revision}' is not in this shallow clone")
    is_id = len(revision) in (40, 64) and revision.isalnum()
    raise CannotCheckError(
        f"'{revision}' is not a commit in this repository, so the range cannot be checked.",
        hint=f"Run `git fetch origin {revision}`. A forced push may have left {short(revision)} on no branch."
        if is_id
        else "Check the spelling, or fetch it with `git fetch origin`.",
        code="missing_base",
    )


def shallow_error(cause: str = "This clone is shallow") -> CannotCheckError:
    return CannotCheckError(
        f"{cause}, so the gate cannot see what the commits changed.",
        hint="Run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`. "
        "In CI, set fetch-depth: 0 (GitHub) or GIT_DEPTH: 0 (GitLab).",
        code="shallow_history",
    )


def no_primary_error(repo: Repo, name: str | None) -> CannotCheckError:
    if shallow_boundaries(repo):
        return shallow_error()
    return CannotCheckError(
        f"The primary branch{f' {name}' if name else ''} is not in this clone, so there is no base.",
        hint="Run `git fetch origin '+refs/heads/*:refs/remotes/origin/*'`, "
        f"and if it is not main, master or develop, name it as `primary` in {SETTINGS_FILE}.",
        code="missing_base",
    )
