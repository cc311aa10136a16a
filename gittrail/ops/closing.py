"""Closes an Op: every check first, then the evidence, then all its lines in one write, then the commit."""

from typing import NamedTuple

from gittrail.base.arguments import check_choice, check_count, check_text
from gittrail.base.jsonl import Json, encode
from gittrail.base.layout import evidence_path
from gittrail.base.shapes import fitted
from gittrail.base.times import now
from gittrail.changes.fingerprinting import account_of
from gittrail.changes.record import Changes, FileChange
from gittrail.changes.since import changes_since, linked_changes
from gittrail.changes.snapshot import Snapshot
from gittrail.errors import (
    AlreadyClosedError,
    AmbiguousOpError,
    CloseRefusedError,
    InvalidModeForEvidenceError,
    OpNotFoundError,
    UsageError,
)
from gittrail.ledger.live.deciding import UNDECIDED, ClosingDecision, decide_at_close
from gittrail.ledger.traces.chain import SampledDecision
from gittrail.ops.commits.committing import commit_trail_files, leave_uncommitted
from gittrail.ops.commits.messages import op_message
from gittrail.ops.commits.policy import CommitResult
from gittrail.ops.links import artifact_ref, link_events, linked_commit
from gittrail.ops.own_op import op_to_close
from gittrail.ops.promotion import plan_promotion
from gittrail.ops.propagation.sending import propagate
from gittrail.ops.recorded_work import own_work, remember_recorded
from gittrail.trail.evidence import evidence_hash, prepare_evidence, read_evidence, store_evidence
from gittrail.trail.lock import locked
from gittrail.trail.open_notes import OpenNote, drop_note, find_note, read_note
from gittrail.trail.reading import TrailReader
from gittrail.trail.record.details import CloseDetails
from gittrail.trail.record.events import OUTCOMES, Completed, additions, as_json
from gittrail.trail.record.op import Op
from gittrail.trail.requests import CloseRequest
from gittrail.trail.warnings import settings_warnings, warn_on_failure
from gittrail.trail.workspace import Workspace
from gittrail.trail.writing import add_to_op

EVIDENCE_MODES = ("task_execution", "mission_step")
_UNSEEN = (
    "No changes were recorded, since gittrail did not open this Op here. "
    "A close with `--commit REV` records that commit's."
)


class Closed(NamedTuple):
    invocation_id: str
    outcome: str
    evidence_ref: str | None
    artifact_links: list[str]
    commit_link: str | None
    path: str
    """The record, or the addendum if the record was frozen."""
    commit: CommitResult
    warnings: list[str]
    decision: SampledDecision | None = None

    def to_json(self) -> Json:
        return {"result": "success", **self._asdict(), "commit": self.commit._asdict()}


def close_op(workspace: Workspace, op_id: str | None, request: CloseRequest) -> Closed:
    check_choice("outcome", request.outcome, OUTCOMES)
    check_count("number of tokens", request.reports.tokens)
    if request.reason is not None:
        check_text("reason", request.reason)
    try:
        home, op = op_to_close(workspace, op_id)
    except (OpNotFoundError, AmbiguousOpError) as error:
        error.code = CloseRefusedError.code
        raise
    _require_open(op)
    evidence, evidence_ref = _evidence(home, op, request)
    artifacts = [artifact_ref(home, typed) for typed in request.artifacts]
    commit_link = linked_commit(workspace, request.commit)

    warnings: list[str] = []
    opener, note = find_note(home, op.id)
    changes, account = _what_changed(opener, op, request, note.get("snapshot"), commit_link, warnings)
    promotion = plan_promotion(home, op, request.promote, changes)
    artifacts += [ref for ref in promotion.links if ref not in artifacts]
    decided = _decide(home, op, request, note, changes)

    with locked(home.repo):
        if (again := TrailReader(home).op(op.id)).closures:  # Someone may have closed it while we looked.
            _require_open(again)
        if (latest := read_note(opener, op.id)) != note:  # Or overridden its lane.
            decided = _decide(home, op, request, latest, changes)
        warnings += decided.warnings
        completed = _completed(home, op, request, evidence, evidence_ref, account, decided)
        events = [as_json(completed), *link_events(op.id, completed["completed_at"], artifacts, commit_link)]
        evidence_files = [] if evidence is None else store_evidence(home, evidence, op.id, events[0])
        promotion.apply()
        path = add_to_op(home, op.id, encode(events))
        drop_note(opener, op.id)
        with warn_on_failure("The journal", warnings):
            remember_recorded(opener, op, account, by_turn=request.changes is not None)
            home.journal.shelter_copies()
        with warn_on_failure("Saving the decision trace", warnings):
            decided.save()
        if request.make_commit:
            commit = commit_trail_files(home, [path], op_message(op), evidence=evidence_files)
        else:
            commit = leave_uncommitted(home, [path], "deferred")
    with warn_on_failure("Propagation", warnings):
        propagate(home, [(op.started, events)])
    warnings += settings_warnings(home)
    with warn_on_failure("Tidying the journal", warnings):
        if home.journal.is_due("prune"):
            from gittrail.ops.recovery.journal_pruning import prune_journal

            prune_journal(home)
    return Closed(
        op.id, request.outcome, evidence_ref, artifacts, commit_link, path, commit, warnings, decided.decision
    )


def _decide(
    workspace: Workspace, op: Op, request: CloseRequest, note: OpenNote, changes: list[FileChange] | None
) -> ClosingDecision:
    failures: list[str] = []
    with warn_on_failure("The decision ledger", failures):
        return decide_at_close(workspace, op, request, note, changes)
    return UNDECIDED._replace(warnings=failures)


def _require_open(op: Op) -> None:
    if op.closures:
        by_sweep = " by the sweep" if op.closed("closed_by") == "doctor_sweep" else ""
        raise AlreadyClosedError(
            f"Op {op.id} was already closed{by_sweep} as {op.closed('outcome') or 'unknown'}.",
            hint=f"To add links or correct the outcome: gittrail op amend {op.id} --reason '...'",
            invocation_id=op.id,
        )
    if not op.started:
        raise CloseRefusedError(
            f"{op.path} is damaged: {op.damage[0].problem}.", hint="Run `gittrail doctor --fix`."
        )


def _evidence(workspace: Workspace, op: Op, request: CloseRequest) -> tuple[bytes | None, str | None]:
    """The bytes to store and the `evidence_ref`."""
    if request.evidence_file is None and request.evidence is None:
        return None, None
    if request.evidence_file is not None and request.evidence is not None:
        raise UsageError("An Op takes one piece of evidence.", hint="Give a file or text, not both.")
    mode = (op.opened("mode_of_work") or "").strip()
    if mode and mode not in EVIDENCE_MODES:
        raise InvalidModeForEvidenceError(
            f"Op {op.id} has mode '{mode}', and only {' and '.join(EVIDENCE_MODES)} take evidence.",
            hint="Close it without evidence. The Op is still open.",
        )
    if request.evidence_file is None:
        return prepare_evidence(workspace, request.evidence or b""), evidence_path(op.id)
    content = prepare_evidence(workspace, read_evidence(workspace.cwd / request.evidence_file))
    return content, workspace.privacy.name(workspace.stored_path(request.evidence_file))


def _what_changed(
    opener: Workspace,
    op: Op,
    request: CloseRequest,
    snapshot: Snapshot | None,
    commit_link: str | None,
    warnings: list[str],
) -> tuple[list[FileChange] | None, Changes | None]:
    """The Op's own changes, and the account of them and of its linked commit that the record keeps."""
    changes, linked, account = request.changes, [], None
    with warn_on_failure("Reading what changed", warnings):
        if changes is None and snapshot:
            changes = own_work(opener, op, changes_since(opener.repo, snapshot))
        if commit_link and request.changes is None:
            linked = linked_changes(opener.repo, commit_link, snapshot, changes or [])
    if changes is not None or linked:
        with warn_on_failure("Recording what changed", warnings):
            account = account_of(opener.repo, opener.privacy, [*(changes or ()), *linked])
            account = account._replace(unseen=changes is None)
    elif not (snapshot or commit_link) and op.opened("mode_of_work") in EVIDENCE_MODES:
        warnings.append(_UNSEEN)
    return changes, account


def _completed(
    workspace: Workspace,
    op: Op,
    request: CloseRequest,
    evidence: bytes | None,
    evidence_ref: str | None,
    changes: Changes | None,
    decided: ClosingDecision,
) -> Completed:
    counted = request.reports.tokens
    details: CloseDetails = {
        "outcome_source": request.outcome_source,
        "reason": request.reason and workspace.mask(request.reason),
        "evidence_sha256": None if evidence is None else evidence_hash(evidence),
        **fitted(CloseDetails, decided.details),
        "summary": (request.summary and workspace.privacy.summary(request.summary)) or None,
        "commands": list(request.commands),
        "checks": request.checks,
        "checked_at": request.checked_at,
        "changed_at": request.changed_at,
        "tokens": request.tokens if counted is None else {"total": counted},
        "changes": changes.stored() if changes else None,
    }
    return Completed(
        event="completed",
        invocation_id=op.id,
        completed_at=now().isoformat(),
        outcome=request.outcome,
        closed_by="agent",
        evidence_ref=evidence_ref,
        gittrail=additions(details),
    )
