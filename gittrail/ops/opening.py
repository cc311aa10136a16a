"""Opens an Op. Once the request is well-formed, nothing but the write itself can stop the record."""

from collections.abc import Mapping
from typing import NamedTuple

from gittrail.base.arguments import check_choice, check_label, check_text
from gittrail.base.jsonl import Json
from gittrail.base.shapes import without_empty
from gittrail.base.times import now
from gittrail.changes.snapshot import Snapshot, take_snapshot
from gittrail.governance.governing import Governed, govern, ungoverned
from gittrail.ledger.live.deciding import decide_at_open, save_at_open
from gittrail.ledger.traces.chain import Decision
from gittrail.ops.propagation.sending import propagate
from gittrail.ops.recorded_work import with_running_turn
from gittrail.trail.caller import detect_caller
from gittrail.trail.open_notes import save_note
from gittrail.trail.placing import start_record
from gittrail.trail.record.details import OpenDetails, Person
from gittrail.trail.record.events import MODES, OUTCOMES, Event, Started, additions, as_json, new_id
from gittrail.trail.requests import OpenRequest
from gittrail.trail.warnings import settings_warnings, warn_on_failure
from gittrail.trail.workspace import Workspace


class Opened(NamedTuple):
    invocation_id: str | None
    """None in a dry run."""
    started: Event
    governed: Governed
    decision: Decision | None
    warnings: list[str]

    def to_json(self) -> Json:
        recorded = ("profile_id", "action", "actor", "mode_of_work", "router_confidence")
        context = ("governance_context_hash", "governance_context_available")
        return {
            "invocation_id": self.invocation_id,
            **{key: self.started.get(key) for key in (*recorded, *context)},
            "status": "open" if self.invocation_id else "dry_run",
            "glossary_observations": None,
            **(self.governed.report or {}),
            "decision": self.decision,
            "close_contract": self._close_contract() if self.invocation_id else None,
            "warnings": self.warnings,
        }

    def _close_contract(self) -> Mapping[str, object]:
        return {
            "command": f"gittrail op close {self.invocation_id} --outcome <{'|'.join(OUTCOMES)}>",
            "outcomes": list(OUTCOMES),
            **({} if self.started["mode_of_work"] == "query" else {"evidence_flag": "--evidence"}),
            "artifact_flag": "--artifact",
            "commit_flag": "--commit",
        }


def open_op(workspace: Workspace, request: OpenRequest) -> Opened:
    request = _checked(workspace, with_running_turn(workspace, request))
    warnings = settings_warnings(workspace)
    governed = ungoverned(request)
    with warn_on_failure("Routing", warnings):
        governed = govern(workspace, request)
    warnings += governed.warnings
    snapshot = request.snapshot
    with warn_on_failure("Reading the work tree", warnings):
        snapshot = snapshot or take_snapshot(workspace.repo)

    event = _started(workspace, request, governed, snapshot)
    trace = decision = None
    with warn_on_failure("The decision ledger", warnings):
        trace = decide_at_open(workspace, request, event, governed, snapshot)
        decision = trace.decision()
    details = event["gittrail"] or {}
    if decision:
        details["planned_lane"] = decision["lane"]
    op_id, started = event["invocation_id"], as_json(event)
    events = [started]
    if governed.glossary_check:
        events.append({"event": "glossary_checked", "invocation_id": op_id, **governed.glossary_check})
    if request.dry_run:
        return Opened(None, started, governed, decision and {**decision, "trace_id": None}, warnings)
    start_record(workspace, op_id, events)
    if trace:
        with warn_on_failure("Saving the decision trace", warnings):
            save_at_open(workspace, trace)
    with warn_on_failure("The journal", warnings):
        save_note(
            workspace,
            op_id,
            {
                "session": details.get("session"),
                "snapshot": snapshot,
                "ledger": trace.to_json() if trace else None,
            },
        )
    with warn_on_failure("Propagation", warnings):
        propagate(workspace, [(started, [started])])
    return Opened(op_id, started, governed, decision, warnings)


def _checked(workspace: Workspace, request: OpenRequest) -> OpenRequest:
    """The request with credentials masked and its paths as the trail stores them."""
    check_text("request", request.text)
    check_choice("mode", request.mode, MODES)
    labels = {
        name: getattr(request, name) for name in ("profile", "action", "actor", "model", "mission", "wp")
    }
    for name, label in labels.items():
        check_label(name, label)
    masked: Json = {name: workspace.privacy.label(label) for name, label in labels.items() if label}
    return request._replace(
        text=workspace.mask(request.text),
        paths=[workspace.privacy.name(workspace.stored_path(path)) for path in request.paths],
        spec=request.spec and workspace.privacy.name(workspace.stored_path(request.spec)),
        **masked,
    )


def _started(
    workspace: Workspace, request: OpenRequest, governed: Governed, snapshot: Snapshot | None
) -> Started:
    moment = request.started_at or now()
    repo, privacy = workspace.repo, workspace.privacy
    caller = request.caller or detect_caller()
    caller = caller._replace(host=caller.host and privacy.label(caller.host))  # It may have named itself.
    details: OpenDetails = {
        "host": caller.host,
        "session": caller.session and privacy.name(caller.session),
        "person": without_empty(Person(name=repo.config("user.name"), email=repo.config("user.email"))),
        "goal": (request.goal and privacy.prompt(request.goal)) or None,
        "continues": request.continues,
        "base": snapshot["head"] if snapshot else None,
        "branch": privacy.name(snapshot["branch"]) if snapshot and snapshot["branch"] else None,
        "requested_profile": None
        if (request.profile or "").lower() == governed.profile_id
        else request.profile,
        "paths": list(request.paths),
        "spec": request.spec,
    }
    return Started(
        event="started",
        invocation_id=request.invocation_id or new_id(moment),
        profile_id=governed.profile_id,
        action=governed.action,
        request_text=privacy.typed_request(request.text),
        actor=request.actor or caller.actor,
        mode_of_work=request.mode,
        governance_context_hash=governed.context_hash,
        governance_context_available=bool(governed.context_hash),
        router_confidence=governed.router_confidence,
        started_at=moment.isoformat(),
        mission_id=request.mission,
        wp_id=request.wp,
        model_id=request.model,
        gittrail=additions(details),
    )
