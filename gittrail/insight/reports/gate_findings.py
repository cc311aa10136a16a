"""The gate's verdict as a report gives it, and the Ops that it bears on."""

from collections import defaultdict
from typing import TypedDict

from gittrail.base.layout import op_id_of
from gittrail.errors import CannotCheckError
from gittrail.gate.reports import MOST_SHOWN, headline
from gittrail.gate.rules import RULES
from gittrail.gate.uncommitted import check_uncommitted
from gittrail.gate.verdict import Verdict
from gittrail.insight.gating import run_gate
from gittrail.insight.reports.request import ReportRequest
from gittrail.trail.frozen import trusted_primary
from gittrail.trail.record.op import Op
from gittrail.trail.workspace import Workspace

_ADDED = {
    "amendment": "amended",
    "close": "closed late",
    "sweep": "swept",
    "link": "given a link",
    "erasure": "partly erased",
    "evidence": "given evidence",
    "correction": "corrected",
    "restoration": "restored",
    "other": "given a line of another kind",
}


class ShownViolation(TypedDict):
    path: str
    headline: str
    hint: str
    invocation_id: str | None


class ShownAddition(TypedDict):
    invocation_id: str
    kind: str
    outcome_before: str | None
    outcome: str | None
    reason: str | None
    actor: str | None


class ShownGate(TypedDict):
    ok: bool | None
    """None if the check could not be made."""
    summary: str
    violations: list[ShownViolation]
    total_violations: int
    notices: list[str]
    total_notices: int
    amendments: list[ShownAddition]


class GateFindings:
    def __init__(self, workspace: Workspace, request: ReportRequest) -> None:
        verdict, obstacle = _checked(workspace, request)
        self.shown = _shown(verdict, obstacle)
        self.shown_op_ids = {found["invocation_id"] for found in self.shown["violations"]}
        # By Op, or for the spine by path.
        self._tampering: dict[str, list[str]] = defaultdict(list)
        for found in verdict.violations:
            if found.rule in RULES:  # A missing seal or a failed validation is no forgery.
                self._tampering[op_id_of(found.path) or found.path].append(headline(found))
        named = (op_id_of(found.path) for found in verdict.violations)
        self.op_ids = {*filter(None, named), *(addition.invocation_id for addition in verdict.amendments)}

    def about(self, op: Op) -> list[str]:
        """How the files that the Op is read from were tampered with."""
        return [line for key in dict.fromkeys([op.id, *op.files]) for line in self._tampering.get(key, ())]


def what_was_added(added: ShownAddition) -> str:
    before, after = added["outcome_before"] or "open", added["outcome"] or "open"
    change = f"{before} to {after}" if before != after else f"still {after}"
    by, reason = added["actor"] and f" by {added['actor']}", added["reason"] and f": {added['reason']}"
    return f"{_ADDED[added['kind']]}{by or ''} ({change}){reason or ''}"


def _checked(workspace: Workspace, request: ReportRequest) -> tuple[Verdict, str | None]:
    """The verdict, and why a part of the check could not be made."""
    base, head, verdict = request.base, request.query.ref, Verdict()
    try:
        if base is None and not head and not workspace.repo.bare:  # These Ops are read from the disk.
            verdict = check_uncommitted(workspace, trusted_primary(workspace), every_byte=True)
        further = {"require_ops": request.require_ops, "require_seals": request.require_seals}
        return verdict.joined(run_gate(workspace, base=base, head=head, whole=base is None, **further)), None
    except CannotCheckError as error:
        return verdict.joined(Verdict(notices=[error.hint])), error.message


def _shown(verdict: Verdict, obstacle: str | None) -> ShownGate:
    ok = None if obstacle and verdict.ok else verdict.ok
    return {
        "ok": ok,
        "summary": ". ".join(filter(None, [None if ok is None else verdict.summary(), obstacle])),
        "violations": [
            {
                "path": found.path,
                "headline": headline(found),
                "hint": found.hint,
                "invocation_id": op_id_of(found.path),
            }
            for found in verdict.violations[:MOST_SHOWN]
        ],
        "total_violations": len(verdict.violations),
        "notices": list(verdict.notices[:MOST_SHOWN]),
        "total_notices": len(verdict.notices),
        "amendments": [
            {
                "invocation_id": added.invocation_id,
                "kind": added.kind,
                "outcome_before": added.outcome_before,
                "outcome": added.outcome,
                "reason": added.reason,
                "actor": added.actor,
            }
            for added in verdict.amendments
        ],
    }
