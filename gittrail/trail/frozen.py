"""What is frozen. The writer and the gate both ask here."""

from gittrail.config.gate import FreezePoint, GateSettings
from gittrail.git.objects import read_file
from gittrail.git.refs import find_commit, merge_base
from gittrail.trail.layout import LOCAL_FILES, SPINES, is_within
from gittrail.trail.workspace import Workspace


def freeze_point(gate: GateSettings, path: str) -> FreezePoint | None:
    """When `path` freezes, by the innermost root that holds it; None if it is not guarded."""
    roots = [root for root in gate.roots if is_within(path, root)]
    return gate.roots[max(roots, key=len)] if roots and path not in LOCAL_FILES else None


def is_spine(gate: GateSettings, path: str) -> bool:
    return path in SPINES or path in gate.spines


def gate_settings_in_force(workspace: Workspace) -> GateSettings:
    """The primary's, so that a change cannot relax its own check; the defaults if those are invalid."""
    parsed = workspace.settings_at(workspace.primary.tips[0] if workspace.primary else None)
    return parsed.settings.gate if parsed.is_valid("gate") else GateSettings()


def frozen_content(workspace: Workspace, path: str) -> bytes | None:
    """The bytes that `path` must keep in this checkout; None if it may still change."""
    repo = workspace.repo
    committed = read_file(repo, "HEAD", path)
    if committed is None and (repo.git_dir / "MERGE_HEAD").exists():
        return read_file(repo, "MERGE_HEAD", path)
    if committed is None:
        return None
    point = freeze_point(gate_settings_in_force(workspace), path)
    if point == "primary" and workspace.primary and (head := find_commit(repo, "HEAD")):
        base = merge_base(repo, head, *workspace.primary.tips)
        return committed if base and read_file(repo, base, path) is not None else None
    return committed if point else None
