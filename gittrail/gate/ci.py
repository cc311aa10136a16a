"""Asks GitHub Actions or GitLab CI what is being changed."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from gittrail.errors import CannotCheckError
from gittrail.gate.spans import Span, branch_update, needed_commit, no_primary_error, primary_update
from gittrail.git.refs import Primary, find_commit, find_primary
from gittrail.trail.frozen import trusted_primary
from gittrail.trail.workspace import Workspace


class Pipeline(NamedTuple):
    primary: str | None
    head: str | None
    """None where a branch was deleted."""
    branch: str | None = None
    """The branch that was pushed, or that a schedule runs on."""
    before: str | None = None
    target: str | None = None
    """The branch that a pull request is for."""
    target_commit: str | None = None
    """A commit of the target, or else of the primary, for when the branch itself was not fetched."""


def current_pipeline(workspace: Workspace) -> Pipeline | None:
    """None outside CI, and in a repository that is not the pipeline's, such as one that a test made."""
    for flag, folder, read in (
        ("GITHUB_ACTIONS", "GITHUB_WORKSPACE", _github),
        ("GITLAB_CI", "CI_PROJECT_DIR", _gitlab),
    ):
        if os.environ.get(flag) == "true" and workspace.top.is_relative_to(
            Path(os.environ.get(folder) or workspace.top).resolve()
        ):
            return read()
    return None


def primary_of(workspace: Workspace, pipeline: Pipeline | None) -> Primary | None:
    return (
        find_primary(workspace.repo, pipeline.primary)
        if pipeline and pipeline.primary
        else trusted_primary(workspace)
    )


def pipeline_span(workspace: Workspace, pipeline: Pipeline) -> Span | None:
    """None where the event leaves nothing to check."""
    if pipeline.head is None:
        return None
    repo = workspace.repo
    primary = primary_of(workspace, pipeline)
    name = pipeline.primary or (primary.name if primary else None)
    head = needed_commit(repo, pipeline.head)
    if pipeline.branch and pipeline.branch == name:
        return primary_update(workspace, pipeline.before and needed_commit(repo, pipeline.before), head)
    stated = pipeline.target_commit
    primary_tip = primary.origin if primary else None
    if not primary_tip and stated and pipeline.target in (None, name):
        primary_tip = needed_commit(repo, stated)
    if not (primary_tip := primary_tip or (primary.local if primary else None)):
        raise no_primary_error(repo, name)
    target = None
    if pipeline.target not in (None, name):
        target = find_commit(repo, f"refs/remotes/origin/{pipeline.target}") or (
            stated and needed_commit(repo, stated)
        )
    span = branch_update(workspace, head, primary_tip, target)
    if span.base == head and stated and (start := find_commit(repo, stated)) and start != head:
        return branch_update(workspace, head, primary_tip, start)  # A job run again after the merge.
    return span


def _github() -> Pipeline:
    event = _github_event()
    primary = _text(event, "repository", "default_branch")
    if "pull_request" in event:
        head = _text(event, "pull_request", "head", "sha") or "HEAD"
        target = _text(event, "pull_request", "base", "ref") or _variable("GITHUB_BASE_REF")
        return Pipeline(
            primary, head, target=target, target_commit=_text(event, "pull_request", "base", "sha")
        )
    if "merge_group" in event:
        group = event["merge_group"]
        target = _branch(_text(group, "base_ref"))
        return Pipeline(
            primary,
            _text(group, "head_sha") or "HEAD",
            target=target,
            target_commit=_text(group, "base_sha"),
        )
    branch = _branch(_variable("GITHUB_REF") or _text(event, "ref"))
    if _variable("GITHUB_EVENT_NAME") == "push" and "after" in event:
        pushed = _branch(_text(event, "ref")) or branch
        return Pipeline(primary, _text(event, "after"), pushed, _text(event, "before"))
    # A schedule's payload may not name the default branch, but it runs on no other.
    primary = primary or (branch if _variable("GITHUB_EVENT_NAME") == "schedule" else None)
    return Pipeline(primary, _variable("GITHUB_SHA") or "HEAD", branch)


def _gitlab() -> Pipeline:
    primary, head = _variable("CI_DEFAULT_BRANCH"), _variable("CI_COMMIT_SHA") or "HEAD"
    target = _variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")
    stated = _variable("CI_MERGE_REQUEST_TARGET_BRANCH_SHA") or _variable("CI_MERGE_REQUEST_DIFF_BASE_SHA")
    if target or stated:
        return Pipeline(primary, head, target=target, target_commit=stated)
    branch = _variable("CI_COMMIT_BRANCH") or (
        None if _variable("CI_COMMIT_TAG") else _variable("CI_COMMIT_REF_NAME")
    )
    fork = _variable("CI_COMMIT_DEFAULT_BRANCH_BASE_SHA")
    return Pipeline(primary, head, branch, _variable("CI_COMMIT_BEFORE_SHA"), target_commit=fork)


def _github_event() -> dict[str, Any]:
    file = _variable("GITHUB_EVENT_PATH")
    try:
        event = json.loads(Path(file).read_bytes()) if file else {}
    except (OSError, ValueError, RecursionError) as error:
        cause = str(error)
    else:
        if isinstance(event, dict):
            return event
        cause = "it is not a JSON object"
    raise CannotCheckError(
        f"Cannot read GitHub's event from {file}: {cause}.",
        hint="Make that file readable in this step, or give the base yourself with --base.",
        code="missing_base",
    )


def _branch(ref: str | None) -> str | None:
    return ref.removeprefix("refs/heads/") if ref and ref.startswith("refs/heads/") else None


def _variable(name: str) -> str | None:
    return _text(os.environ.get(name))


def _text(value: object, *keys: str) -> str | None:
    """Providers spell "none" as an empty value, or as a commit id of zeros."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, str) and value.strip("0") else None
