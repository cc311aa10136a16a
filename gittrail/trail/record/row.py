"""One Op as a flat row. Lists, filters, statistics, reports and exports all read this."""

from collections.abc import Mapping
from typing import TypedDict

from gittrail.trail.record.details import Checks, Person, Tokens


class ShownDamage(TypedDict):
    path: str
    line: int
    problem: str


class OpRow(TypedDict):
    """Times are spelled as the record spells them."""

    invocation_id: str
    record: str
    profile_id: str | None
    action: str | None
    request_text: str | None
    goal: str | None
    actor: str | None
    person: Person | None
    session: str | None
    continues: str | None
    model_id: str | None
    mode_of_work: str | None
    mission_id: str | None
    wp_id: str | None
    branch: str | None
    started_at: str | None
    status: str
    outcome: str | None
    closed_by: str | None
    completed_at: str | None
    duration_seconds: float | None
    summary: str | None
    checks: Checks | None
    checked_at: str | None
    """When the last test run behind `checks` ended."""
    changed_at: str | None
    """When hooks last saw its code change."""
    tokens: Tokens | None
    lane: str | None
    validation: str | None
    evidence_ref: str | None
    lines_added: int
    lines_removed: int
    changed_paths: list[str]
    artifact_links: list[str]
    commit_links: list[str]
    legacy: bool
    damage: list[ShownDamage]


_BULKY = ("artifact_links", "commit_links")


def listed(row: OpRow) -> Mapping[str, object]:
    """What a list of many Ops gives of each."""
    return {key: value for key, value in row.items() if key not in _BULKY}


def state(outcome: str | None, status: str) -> str:
    """The outcome; else `open`, `damaged`, or `unknown` for an old close that gave none."""
    return outcome or ("unknown" if status == "closed" else status)
