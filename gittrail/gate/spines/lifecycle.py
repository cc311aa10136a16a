"""The rows of Spec Kitty's lifecycle spine."""

from dataclasses import dataclass
from typing import Literal

from gittrail.base.layout import LIFECYCLE_SPINE
from gittrail.base.times import parse_timestamp
from gittrail.config.validation import InvalidDataError, validate
from gittrail.trail.record.events import Event


@dataclass(kw_only=True, eq=False, repr=False)
class LifecycleRow:
    """One phase of a mission step, as Spec Kitty logs it."""

    agent: str
    at: str
    canonical_action_id: str
    mission_id: str
    phase: Literal["started", "completed", "failed", "abandoned"]
    reason: str | None = None
    wp_id: str | None = None
    metadata: dict[str, str] | None = None


def lifecycle_problem(event: Event) -> str | None:
    try:
        row = validate(LifecycleRow, event, LIFECYCLE_SPINE)
    except InvalidDataError as error:
        return str(error.problems[0])
    return None if parse_timestamp(row.at) else "at is not a time"
