"""Ops as OpenTelemetry spans, in OTLP's JSON encoding. One Op is one trace, whose id is the Op's."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta

from gittrail import __version__
from gittrail.base.layout import id_number, id_time
from gittrail.base.shapes import fitted
from gittrail.base.times import parse_timestamp
from gittrail.trail.record.details import OpenDetails
from gittrail.trail.record.events import Event, stated_model, text_of
from gittrail.trail.record.op import Op

Envelope = dict[str, object]
"""The facts of an event or of an Op, by the names in ATTRIBUTES."""
Otlp = Mapping[str, object]

# The gen_ai names are still incubating, so this is the only place that spells them.
ATTRIBUTES = {
    "operation": "gen_ai.operation.name",
    "provider": "gen_ai.provider.name",
    "profile_id": "gen_ai.agent.id",
    "agent_name": "gen_ai.agent.name",
    "model_id": "gen_ai.request.model",
    "session": "gen_ai.conversation.id",
    "error": "error.type",
    "service": "service.name",
    "repository": "vcs.repository.name",
    "invocation_id": "gittrail.op.id",
    "event": "gittrail.event",
    "action": "gittrail.op.action",
    "actor": "gittrail.op.actor",
    "mode_of_work": "gittrail.op.mode",
    "mission_id": "gittrail.op.mission",
    "wp_id": "gittrail.op.work_package",
    "request_text": "gittrail.op.request",
    "governance_context_hash": "gittrail.op.governance_hash",
    "status": "gittrail.op.status",
    "outcome": "gittrail.op.outcome",
    "closed_by": "gittrail.op.closed_by",
    "lane": "gittrail.op.lane",
    "checks": "gittrail.op.checks",
    "evidence_ref": "gittrail.op.evidence_ref",
    "artifacts": "gittrail.op.artifacts",
    "commits": "gittrail.op.commits",
    "ref": "gittrail.artifact.ref",
    "sha": "gittrail.commit.sha",
}
_STARTED_FIELDS = (
    *("profile_id", "action", "actor", "mode_of_work", "mission_id", "wp_id"),
    *("governance_context_hash", "started_at"),
)
_PROVIDERS = {"claude": "anthropic", "codex": "openai", "gemini": "gcp.gemini"}
_INTERNAL = 1
_STATUS = {"done": {"code": 1}, "failed": {"code": 2}}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def op_context(started: Event) -> Envelope:
    """What every span says of its Op. None of it is free text."""
    details = fitted(OpenDetails, started.get("gittrail"))
    context = {key: text_of(started, key) for key in _STARTED_FIELDS}
    context |= {"model_id": stated_model(started), "session": details.get("session")}
    return {key: value for key, value in context.items() if value}


def op_span(op: Op) -> Otlp:
    """A whole Op as one span. An open one ends where it starts."""
    row = op.row()
    return _agent_span(
        {
            **row,
            "artifacts": row["artifact_links"],
            "commits": row["commit_links"],
            "governance_context_hash": op.opened("governance_context_hash"),
        }
    )


def event_span(envelope: Envelope) -> Otlp:
    """One event as it happens. The close is the Op's own span; every other event is an instant within it."""
    if envelope["event"] == "completed" and not envelope.get("amendment"):
        return _agent_span(envelope)
    at = _nanoseconds(envelope.get("at") or envelope.get("completed_at") or envelope.get("started_at"))
    name = "amendment" if envelope.get("amendment") else envelope["event"]
    return {
        "traceId": trace_id(str(envelope["invocation_id"])),
        "spanId": _span_id(json.dumps(envelope, sort_keys=True)),
        "parentSpanId": _span_id(str(envelope["invocation_id"])),
        "name": f"gittrail.{name}",
        "kind": _INTERNAL,
        "startTimeUnixNano": str(at),
        "endTimeUnixNano": str(at),
        "attributes": _attributes(envelope),
    }


def export_request(spans: Iterable[Otlp], repository: str) -> Otlp:
    """An `ExportTraceServiceRequest`."""
    scope = {"scope": {"name": "gittrail", "version": __version__}, "spans": list(spans)}
    resource = {"attributes": _attributes({"service": "gittrail", "repository": repository})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [scope]}]}


def _agent_span(fields: Envelope) -> Otlp:
    op_id, profile, outcome = str(fields["invocation_id"]), fields.get("profile_id"), fields.get("outcome")
    start = _nanoseconds(fields.get("started_at")) or id_time(op_id) * 10**6
    conventional = {
        "operation": "invoke_agent",
        "provider": _PROVIDERS.get(str(fields.get("actor")), "unknown"),
        "agent_name": profile,
        "error": outcome if outcome == "failed" else None,
    }
    return {
        "traceId": trace_id(op_id),
        "spanId": _span_id(op_id),
        "name": _valid(f"invoke_agent {profile or ''}".rstrip()),
        "kind": _INTERNAL,
        "startTimeUnixNano": str(start),
        "endTimeUnixNano": str(max(start, _nanoseconds(fields.get("completed_at")))),
        "attributes": _attributes(conventional | fields),
        "status": _STATUS.get(str(outcome), {}),
    }


def _attributes(fields: Mapping[str, object]) -> list[Otlp]:
    return [
        {
            "key": ATTRIBUTES[name],
            "value": {"stringValue": value} if type(value) is str and value.isascii() else _value(value),
        }
        for name, value in fields.items()
        if value and name in ATTRIBUTES
    ]


def _value(value: object) -> Otlp:
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(_value, value))}}
    return {"stringValue": _valid(str(value))}


def _valid(text: str) -> str:
    """A receiver rejects a whole batch for one lone surrogate."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def trace_id(op_id: str) -> str:
    return f"{id_number(op_id) % 2**128:032x}"


def _span_id(seed: str) -> str:
    return hashlib.sha256(seed.encode()).hexdigest()[:16]


def _nanoseconds(timestamp: object) -> int:
    """0 for a time that cannot be read, or that OTLP's 64 bits cannot hold."""
    moment = parse_timestamp(timestamp)
    nanoseconds = (moment - _EPOCH) // timedelta.resolution * 1000 if moment else 0
    return nanoseconds if 0 <= nanoseconds < 2**64 else 0
