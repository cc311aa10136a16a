"""The profile, action and governance context that an Op opens under."""

from collections.abc import Sequence
from typing import NamedTuple

from gittrail.ops.requests import OpenRequest
from gittrail.trail.events import Json
from gittrail.trail.workspace import Workspace


class Governed(NamedTuple):
    profile_id: str
    action: str
    router_confidence: str | None = None
    context_hash: str = ""
    glossary_check: Json | None = None
    """The fields of a `glossary_checked` event after its id, if one is due."""
    report: Json = {}  # noqa: RUF012
    """What `op open --json` tells the agent, beyond the record."""
    warnings: Sequence[str] = ()


def ungoverned(request: OpenRequest) -> Governed:
    """What is recorded when governance cannot be consulted at all."""
    return Governed(request.profile or "generic-agent", request.action or "generate")


def govern(workspace: Workspace, request: OpenRequest) -> Governed:
    return ungoverned(request)
