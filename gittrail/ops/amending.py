"""Adds late links or a corrected outcome to a closed Op, leaving what was written as it is."""

from collections.abc import Mapping, Sequence

from gittrail.base.arguments import check_choice, check_text
from gittrail.base.jsonl import encode
from gittrail.base.shapes import fitted
from gittrail.base.times import now
from gittrail.errors import GittrailError, UsageError
from gittrail.ops.closing import Closed
from gittrail.ops.commits.committing import commit_trail_files
from gittrail.ops.commits.messages import op_message
from gittrail.ops.links import artifact_ref, link_events, linked_commit
from gittrail.ops.propagation.sending import propagate
from gittrail.trail.caller import detect_caller
from gittrail.trail.lock import locked
from gittrail.trail.reading import TrailReader, find_op
from gittrail.trail.record.details import Amendment, CloseDetails
from gittrail.trail.record.events import OUTCOMES, Completed, Outcome, additions
from gittrail.trail.warnings import settings_warnings, warn_on_failure
from gittrail.trail.workspace import Workspace
from gittrail.trail.writing import write_addendum


def amend_op(
    workspace: Workspace,
    op_id: str,
    reason: str,
    *,
    outcome: Outcome | None = None,
    artifacts: Sequence[str] = (),
    commit: str | None = None,
    decided: Mapping[str, object] | None = None,
) -> Closed:
    """`decided` is what the ledger has decided since the close."""
    check_text("reason", reason)
    if outcome:
        check_choice("outcome", outcome, OUTCOMES)
    home, op = find_op(workspace, op_id)
    refs = [artifact_ref(home, typed) for typed in artifacts]
    commit_link = linked_commit(workspace, commit)
    reason = home.mask(reason)
    warnings = settings_warnings(home)
    with locked(home.repo):
        op = TrailReader(home).op(op.id)
        if not (superseded := op.closure):
            raise GittrailError(
                f"Op {op.id} is not closed, so there is nothing to amend.",
                hint=f"Close it: gittrail op close {op.id} --outcome done",
                code="not_closed",
            )
        stated = outcome or op.closed("outcome")
        if stated not in OUTCOMES:
            raise UsageError(f"Op {op.id} has no recorded outcome to carry over.", hint="Give --outcome too.")
        why = Amendment(reason=reason, actor=detect_caller().actor, supersedes=superseded.name)
        at = now().isoformat()
        amendment = Completed(
            event="completed",
            invocation_id=op.id,
            completed_at=at,
            outcome=stated,
            closed_by="doctor_sweep" if not outcome and op.closed("closed_by") == "doctor_sweep" else "agent",
            gittrail=additions(fitted(CloseDetails, {"amendment": why, **(decided or {})})),
        )
        events = [amendment, *link_events(op.id, at, refs, commit_link)]
        path = write_addendum(home, op.id, encode(events))
        result = commit_trail_files(home, [path], op_message(op, " (amend)"))
    with warn_on_failure("Propagation", warnings):
        propagate(home, [(op.started, events)])
    return Closed(op.id, stated, op.evidence_ref, refs, commit_link, path, result, warnings)
