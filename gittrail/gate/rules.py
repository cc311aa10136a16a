"""The settings that judge a change, and what a change may do to them."""

from collections.abc import Sequence

from gittrail.config.gate import GateSettings
from gittrail.config.settings import SETTINGS_FILE, ParsedSettings
from gittrail.git.objects import Entry, read_objects
from gittrail.trail.frozen import usable_gate_settings
from gittrail.trail.workspace import Workspace


def settings_to_judge_by(workspace: Workspace, commit: str | None) -> tuple[GateSettings, list[str]]:
    """The settings at `commit`, and the notices that they call for."""
    parsed = workspace.settings_at(commit)
    gate = usable_gate_settings(parsed)
    if not parsed.is_valid("gate"):
        return gate, [f"the primary's settings are invalid, so the defaults apply ({parsed.problem})"]
    return gate, [] if gate.roots else [f"[gate.roots] in {SETTINGS_FILE} is empty, so nothing is guarded"]


def settings_problem(workspace: Workspace, before: Sequence[Entry | None], after: Entry | None) -> str | None:
    """What a change breaks in `[gate]`. Settings that were invalid already are not its doing."""
    changed = _parsed(workspace, after)
    if changed.is_valid("gate") or not all(_parsed(workspace, entry).is_valid("gate") for entry in before):
        return None
    return (changed.problem or "").removeprefix(f"{SETTINGS_FILE}: ")


def _parsed(workspace: Workspace, entry: Entry | None) -> ParsedSettings:
    return workspace.parse_settings(read_objects(workspace.repo, [entry.oid])[0] if entry else None)
