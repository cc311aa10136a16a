"""What is frozen. The writer and the gate both ask here."""

from collections.abc import Sequence

from gittrail.base.layout import LOCAL_FILES, SPINES, TRAIL_DIR
from gittrail.config.gate import FreezePoint, GateSettings
from gittrail.config.settings import SETTINGS_FILE, ParsedSettings
from gittrail.git.objects import object_ids, read_file
from gittrail.git.refs import Branches, Primary, find_commit, is_ancestor, merge_base
from gittrail.git.repo import Repo
from gittrail.trail.workspace import Workspace


def freeze_point(gate: GateSettings, path: str) -> FreezePoint | None:
    """When `path` freezes, by the innermost root that holds it; None if it is not guarded."""
    if path in LOCAL_FILES:
        return None
    while path and path not in gate.roots:
        path = path.rpartition("/")[0]
    return gate.roots.get(path)


def is_spine(gate: GateSettings, path: str) -> bool:
    return path in SPINES or path in gate.spines


def trusted_primary(workspace: Workspace, branches: Branches | None = None) -> Primary | None:
    """The branch that the default branch's settings name. The checkout's count only while it has no trail.

    Otherwise a change could name its own branch as the primary, and be judged by its own settings.
    """
    wished = workspace.settings.primary
    branches = branches or Branches(workspace.repo, wished)
    usual = branches.usual()
    if usual and (agreed := workspace.settings_at(usual.tips[0]).settings.primary):
        return branches.named(agreed) or usual
    if not wished or (usual and is_in_use(workspace.repo, usual.tips[:1])):
        return usual
    return branches.named(wished)


def is_in_use(repo: Repo, commits: Sequence[str]) -> bool:
    """Whether one of the commits has settings or a trail."""
    names = [f"{commit}:{path}" for commit in commits for path in (SETTINGS_FILE, TRAIL_DIR)]
    return any(object_ids(repo, names))


def usable_gate_settings(parsed: ParsedSettings) -> GateSettings:
    return parsed.settings.gate if parsed.is_valid("gate") else GateSettings()


def gate_settings_in_force(workspace: Workspace) -> GateSettings:
    """The primary's, so that a change cannot relax its own check; the defaults if those are invalid."""
    primary = trusted_primary(workspace)
    return usable_gate_settings(workspace.settings_at(primary.tips[0] if primary else None))


def last_landed(workspace: Workspace, primary: Primary | None, heads: Sequence[str]) -> str | None:
    """The newest commit behind `heads` that the primary holds. `primary` roots freeze there."""
    newest = None
    for tip in primary.tips if primary and heads else ():
        base = merge_base(workspace.repo, tip, *heads)
        if base and (newest is None or is_ancestor(workspace.repo, newest, base)):
            newest = base
    return newest


def frozen_content(workspace: Workspace, path: str) -> bytes | None:
    """The bytes that `path` must keep in this checkout; None if it may still change."""
    repo = workspace.repo
    committed = read_file(repo, "HEAD", path)
    if committed is None and (repo.git_dir / "MERGE_HEAD").exists():
        return read_file(repo, "MERGE_HEAD", path)
    if committed is None:
        return None
    point = freeze_point(gate_settings_in_force(workspace), path)
    if point == "primary" and (head := find_commit(repo, "HEAD")):
        base = last_landed(workspace, trusted_primary(workspace), [head])
        return committed if base and read_file(repo, base, path) is not None else None
    return committed if point else None
