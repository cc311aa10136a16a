"""Checks the ref updates of a push, on either side of it."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from gittrail.errors import CannotCheckError, UsageError
from gittrail.gate.ranges import check_span
from gittrail.gate.spans import Span, branch_update, history, primary_update
from gittrail.gate.verdict import Verdict, Violation
from gittrail.git.history import shallow_boundaries
from gittrail.git.objects import read_file
from gittrail.git.refs import Primary, branch_ref, current_branch, find_commit, find_primary, is_ancestor
from gittrail.trail.frozen import is_in_use, trusted_primary, usable_gate_settings
from gittrail.trail.workspace import Workspace


class Update(NamedTuple):
    ref: str
    old: str | None
    new: str | None


def check_push(workspace: Workspace, lines: str) -> Verdict:
    """`lines` is what git gives a pre-push hook."""
    updates = [_update(ref, old, new) for _, new, ref, old in _fields(lines, 4)]
    if not updates and (ref := os.environ.get("PRE_COMMIT_REMOTE_BRANCH")):
        # The pre-commit framework keeps git's lines to itself, and tells of the first ref alone.
        new = os.environ.get("PRE_COMMIT_TO_REF") or os.environ.get("PRE_COMMIT_LOCAL_BRANCH", "HEAD")
        updates = [_update(ref, os.environ.get("PRE_COMMIT_FROM_REF", ""), new)]
    primary = trusted_primary(workspace)
    try:
        verdict = _check_updates(workspace, primary, updates)
    except CannotCheckError:
        tips = ["HEAD", *shallow_boundaries(workspace.repo), *(primary.tips if primary else ())]
        if is_in_use(workspace.repo, tips):
            raise
        return Verdict()  # A shared hooks folder runs this in every repository.
    if verdict.violations and verdict.head not in (None, find_commit(workspace.repo, "HEAD")):
        return verdict.joined(Verdict(notices=["check out the pushed branch before you follow a hint"]))
    return verdict


def check_receive(workspace: Workspace, lines: str) -> Verdict:
    """`lines` is what git gives a pre-receive hook."""
    repo = workspace.repo
    # A server's HEAD is its default branch.
    name = workspace.settings_at("HEAD").settings.primary or current_branch(repo)
    primary = find_primary(repo, name) or find_primary(repo, None)
    own = Primary(primary.name, primary.local, None) if primary else Primary(name or "main", None, None)
    return _check_updates(workspace, own, [_update(ref, old, new) for old, new, ref in _fields(lines, 3)])


def _check_updates(workspace: Workspace, primary: Primary | None, updates: Iterable[Update]) -> Verdict:
    repo = workspace.repo
    primary_tip = primary.tips[0] if primary and primary.tips else None
    verdict = Verdict()
    seen = set()
    for ref, old, new in updates:
        head = find_commit(repo, new) if new else None  # A tag may name a blob or a tree.
        if primary and ref == branch_ref(primary.name):
            before = find_commit(repo, old) if old else None
            if old and not before:
                raise _behind_error(primary.name)
            if head is None:
                verdict = verdict.joined(_deletion(workspace, primary.name, before))
                continue
            span = primary_update(workspace, before, head)
        elif head and ref.startswith(("refs/heads/", "refs/tags/")):
            span = (
                branch_update(workspace, head, primary_tip)
                if primary_tip
                else _lone_update(workspace, old, head)
            )
        else:
            continue
        if span not in seen and span.base != span.head:
            seen.add(span)
            checked = check_span(workspace, span)
            verdict = verdict.joined(checked._replace(covered=[f"{checked.covered[0]} for {ref}"]))
    return verdict


def _lone_update(workspace: Workspace, old: str | None, head: str) -> Span:
    """With no primary, as in an agent's single-branch clone, what was pushed before is the next best base."""
    before = old and find_commit(workspace.repo, old)
    if before and is_ancestor(workspace.repo, before, head):
        return Span(before, head, None, before)
    return history(workspace, head, head)


def _behind_error(name: str) -> CannotCheckError:
    """git runs the hook before it says so itself."""
    return CannotCheckError(
        f"The remote's {name} has commits that this clone lacks, and the push would drop them.",
        hint="Run `git pull`, then push again. To replace them on purpose, `git fetch` them first.",
        code="missing_base",
    )


def _deletion(workspace: Workspace, name: str, tip: str | None) -> Verdict:
    roots = usable_gate_settings(workspace.settings_at(tip)).roots
    hint = "Make another branch the primary first, in the settings and on the server."
    violations = [
        Violation(root, "primary_deleted", "range", None, hint, f"would be deleted with {name}")
        for root in roots
        if tip and read_file(workspace.repo, tip, root)
    ]
    return Verdict(violations, covered=[f"the deletion of {name}"])


def _update(ref: str, old: str, new: str) -> Update:
    return Update(ref, old if old.strip("0") else None, new if new.strip("0") else None)


def _fields(lines: str, count: int) -> list[list[str]]:
    # The local ref comes first, and may be an expression with spaces in it.
    rows = [line.strip().rsplit(" ", count - 1) for line in lines.split("\n") if line.strip()]
    if any(len(row) != count for row in rows):
        raise UsageError(
            f"The input is not what git gives this hook: {count} fields a line.",
            hint="Pass the hook's standard input on unchanged.",
        )
    return rows
