"""Whether an Op commit may be made here and now."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gittrail.config.settings import SETTINGS_FILE
from gittrail.git.checkout import ignore_rules, operation_in_progress
from gittrail.git.objects import read_objects
from gittrail.trail.layout import ID, TRAIL_DIR
from gittrail.trail.workspace import Workspace

_LATER = "then run `gittrail op commit`."
_RECORD_IN_TREE = re.compile(rf" {ID}\.jsonl\0".encode())


class CommitResult(NamedTuple):
    status: str
    """`committed`, `skipped`, `refused` or `failed`."""
    reason: str | None = None
    sha: str | None = None
    branch: str | None = None
    hint: str | None = None


def obstacle(workspace: Workspace, paths: Sequence[str], branch: str | None) -> CommitResult | None:
    """Why these files must not be committed to `branch`; None if they may."""
    settings = workspace.settings

    def skipped(reason: str, hint: str) -> CommitResult:
        return CommitResult("skipped", reason, branch=branch, hint=hint)

    if workspace.parsed_settings.problem:
        return skipped("invalid_settings", f"Correct {SETTINGS_FILE}, {_LATER}")
    if not settings.commit.enabled:
        return skipped("disabled", f"Add {TRAIL_DIR}/ to your own next commit.")
    if rules := ignore_rules(workspace.repo, paths):
        return skipped(
            "ignored", f"To keep the trail in git, remove the rule {next(iter(rules.values()))}, {_LATER}"
        )
    if operation := operation_in_progress(workspace.repo):
        return skipped("operation_in_progress", f"Finish the {operation}, {_LATER}")
    if branch is None:
        return skipped("detached_head", f"Switch to a branch, {_LATER}")
    primary = workspace.primary
    if primary is None:
        return skipped(
            "primary_unresolved",
            f"Run `gittrail init` and commit, or fetch the primary, {_LATER}",
        )
    trees = read_objects(workspace.repo, [f"{tip}:{TRAIL_DIR}" for tip in primary.tips])
    if not any(tree and _RECORD_IN_TREE.search(tree) for tree in trees):
        return skipped(
            "primary_untracked",
            f"{primary.name} tracks no Op yet. Run `gittrail init` and commit its files there, {_LATER}",
        )
    protected = settings.commit.protected
    if branch in ((primary.name, "main", "master") if protected is None else protected):
        hint = f"Switch to a topic branch, or set `[commit] protected = []` for trunk work, {_LATER}"
        return CommitResult("refused", "protected_branch", branch=branch, hint=hint)
    return None
