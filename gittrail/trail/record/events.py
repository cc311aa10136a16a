"""The lines of a record. Key order and JSON spelling are Spec Kitty's; our additions go under one key."""

import os
from collections.abc import Mapping
from datetime import datetime
from typing import Literal, NotRequired, TypedDict, TypeVar, cast, get_args

from gittrail.base.layout import spelled_id
from gittrail.base.shapes import without_empty
from gittrail.trail.record.details import FORMAT_VERSION, Checks, CloseDetails, OpenDetails

Outcome = Literal["done", "failed", "abandoned"]
Mode = Literal["task_execution", "mission_step", "query"]
Closer = Literal["agent", "doctor_sweep"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
MODES: tuple[Mode, ...] = get_args(Mode)
ERASURE = "erasure"
Event = Mapping[str, object]
"""A line as anyone may have written it."""


class Started(TypedDict):
    """Line 1 of a record."""

    event: Literal["started"]
    invocation_id: str
    profile_id: str
    action: str
    request_text: str
    actor: str
    mode_of_work: Mode
    governance_context_hash: str
    governance_context_available: bool
    router_confidence: NotRequired[str | None]
    started_at: str
    mission_id: NotRequired[str | None]
    wp_id: NotRequired[str | None]
    model_id: NotRequired[str | None]
    gittrail: NotRequired[OpenDetails | None]


class Completed(TypedDict):
    """A close, an amendment or a sweep's row."""

    event: Literal["completed"]
    invocation_id: str
    completed_at: str
    outcome: Outcome
    closed_by: Closer
    evidence_ref: NotRequired[str | None]
    gittrail: NotRequired[CloseDetails | None]


class ArtifactLink(TypedDict):
    """A result of the Op: a URL or a path."""

    event: Literal["artifact_link"]
    invocation_id: str
    at: str
    kind: NotRequired[str]
    ref: str


class CommitLink(TypedDict):
    """A commit that the Op made, by its full id."""

    event: Literal["commit_link"]
    invocation_id: str
    at: str
    sha: str


class LateChecks(TypedDict):
    """The result of tests that the Op's session ran after the close. `at` is when they ended."""

    event: Literal["checked"]
    invocation_id: str
    at: str
    checks: Checks


class Erasure(TypedDict, total=False):
    """Says that a text was masked in some of an Op's files."""

    event: str
    invocation_id: str
    at: str
    reason: str
    actor: str
    paths: list[str]
    evidence_sha256: str


Details = TypeVar("Details", OpenDetails, CloseDetails)


def text_of(event: Event, key: str) -> str | None:
    value = event.get(key)
    return value if isinstance(value, str) else None


def stated_model(started: Event) -> str | None:
    """The model that ran. What Spec Kitty stores under this name is only its router's recommendation."""
    return text_of(started, "model_id") if started.get("gittrail") else None


def as_json(event: Started | Completed) -> Event:
    return {key: value for key, value in event.items() if value is not None}


def additions(details: Details) -> Details:
    """The value of the `gittrail` key."""
    return without_empty(cast(Details, {"v": FORMAT_VERSION, **details}))


def new_id(moment: datetime) -> str:
    return spelled_id(int(moment.timestamp() * 1000), os.urandom(10))
