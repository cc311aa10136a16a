"""The forms of the gate that judge commits."""

import shlex

from gittrail.errors import CannotCheckError, describe
from gittrail.gate.ci import Offer, current_pipeline, pipeline_offers, primary_of
from gittrail.gate.primaries import certain_primary, claims_primacy
from gittrail.gate.ranges import check_span
from gittrail.gate.spans import (
    Named,
    Span,
    branch_update,
    checkout_span,
    history,
    named,
    needed_commit,
    no_primary_error,
    primary_update,
    shallow_error,
    typed_span,
)
from gittrail.gate.uncommitted import check_uncommitted
from gittrail.gate.verdict import Verdict
from gittrail.git.history import shallow_boundaries
from gittrail.git.refs import Primary, find_commit, remotes
from gittrail.trail.workspace import Workspace


def check_checkout(workspace: Workspace) -> Verdict:
    """The index, every byte on disk, and the commits since the base, which in CI the provider gives."""
    pipeline = current_pipeline(workspace)
    verdict = check_uncommitted(workspace, primary_of(workspace, pipeline), every_byte=True)
    head = find_commit(workspace.repo, "HEAD")
    if head is None:
        return verdict
    try:
        if not pipeline:
            return verdict.joined(
                _check(workspace, checkout_span(workspace, certain_primary(workspace), head))
            )
        for offer in pipeline_offers(workspace, pipeline):
            verdict = verdict.joined(_check_offer(workspace, offer))
        return verdict
    except CannotCheckError as error:
        if verdict.ok:
            raise
        return verdict.joined(Verdict(notices=[f"no commits were checked. {describe(error)}"]))


def check_range(workspace: Workspace, base: str, head: str | None = None) -> Verdict:
    """Needs no work tree. An all-zero or empty base, as CI gives for a new branch, is no base."""
    end = named(workspace.repo, head or "HEAD")
    start = named(workspace.repo, base) if base.strip("0") else None
    primary = _primary(workspace, start)
    span = typed_span(workspace, primary, start, end)
    verdict = check_span(workspace, span._replace(options=span.options or f" --base {shlex.quote(base)}"))
    is_typed = start and start.branch and claims_primacy(workspace, start.branch, start.commit)
    return verdict if primary or is_typed else _without_primary(workspace, verdict)


def check_all(workspace: Workspace, head: str | None = None) -> Verdict:
    """All history, or since the setting `gate.since`."""
    if not head and not find_commit(workspace.repo, "HEAD"):
        return Verdict(covered=["a history with no commits"])
    primary, end = _primary(workspace), needed_commit(workspace.repo, head or "HEAD")
    verdict = check_span(workspace, history(workspace, end, primary.tips[0] if primary else None))
    return verdict if primary else _without_primary(workspace, verdict)


def _without_primary(workspace: Workspace, verdict: Verdict) -> Verdict:
    """A violation stands. A pass would say nothing of the primary that a remote has."""
    if verdict.ok and remotes(workspace.repo):
        raise no_primary_error(workspace.repo, workspace.settings.primary)
    return verdict


def _primary(workspace: Workspace, base: Named | None = None) -> Primary | None:
    pipeline = current_pipeline(workspace)
    is_told = pipeline and (pipeline.default_branch or pipeline.in_fork)
    return primary_of(workspace, pipeline) if is_told else certain_primary(workspace, base)


def _check_offer(workspace: Workspace, offer: Offer) -> Verdict:
    if offer.kind == "proposal":
        span = branch_update(workspace, offer.head, offer.onto, offer.target)
    else:
        span = primary_update(workspace, offer.onto if offer.kind == "update" else None, offer.head)
    verdict = _check(workspace, span)
    ranges = [checked._replace(is_routine=offer.kind == "history") for checked in verdict.ranges]
    return Verdict(notices=offer.notices).joined(verdict._replace(ranges=ranges))


def _check(workspace: Workspace, span: Span) -> Verdict:
    if span.base == span.head and shallow_boundaries(workspace.repo):
        raise shallow_error()
    return check_span(workspace, span)
