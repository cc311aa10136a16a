"""Makes sure of the primary branch, where a verdict on commits depends on it."""

from gittrail.config.settings import SETTINGS_FILE
from gittrail.errors import CannotCheckError
from gittrail.gate.spans import Named
from gittrail.git.refs import CONVENTIONAL_PRIMARIES, Branches, Primary
from gittrail.trail.frozen import is_in_use, trusted_primary, usable_gate_settings
from gittrail.trail.workspace import Workspace


def claims_primacy(workspace: Workspace, branch: str, tip: str) -> bool:
    """Whether the branch would be the primary, if it were the default."""
    named = workspace.settings_at(tip).settings.primary
    return branch == named if named else branch in CONVENTIONAL_PRIMARIES


def certain_primary(workspace: Workspace, base: Named | None = None) -> Primary | None:
    """Anyone who can push can make a branch called `main`, so a name alone decides nothing."""
    repo = workspace.repo
    start, base_branch = base or (None, None)
    branches = Branches(repo, workspace.settings.primary)
    primary = trusted_primary(workspace, branches)
    if default := branches.default():
        named = workspace.settings_at(default.tips[0]).settings.primary
        if base_branch == default.name:
            return default
        if named and not branches.named(named):
            raise CannotCheckError(
                f"{SETTINGS_FILE} on {default.name} names {named} as the primary, which is not here.",
                hint=f"Fetch it. If it was renamed, correct `primary`, and give {default.name} as --base.",
                code="missing_base",
            )
        return primary
    at_base = workspace.settings_at(start)
    # With no default branch to ask, every branch at origin that could be the primary must agree.
    names = {*CONVENTIONAL_PRIMARIES, workspace.settings.primary or "main"}
    found = (branches.named(name) for name in names)
    claims = {
        workspace.settings_at(each.origin).settings.primary or each.name
        for each in found
        if each and each.origin and is_in_use(repo, [each.origin])
    }
    if primary and claims and start:
        rules = usable_gate_settings(workspace.settings_at(primary.tips[0]))
        own_rules = base_branch if usable_gate_settings(at_base).roots != rules.roots else None
        claims.add(at_base.settings.primary or own_rules or primary.name)
    if len(claims) > 1:
        raise CannotCheckError(
            f"The primary could be {' or '.join(sorted(claims))}, and origin's default is not known.",
            hint="Run `git remote set-head origin --auto`.",
            code="ambiguous_name",
        )
    return branches.named(claims.pop()) if claims else primary
