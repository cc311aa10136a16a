"""Checks the ref updates of a push, on either side of it."""

import os
from collections.abc import Iterable, Sequence, Set
from itertools import takewhile
from typing import NamedTuple

from gittrail.errors import CannotCheckError, UsageError
from gittrail.gate.primaries import claims_primacy
from gittrail.gate.ranges import check_span
from gittrail.gate.rules import RULES
from gittrail.gate.spans import Span, branch_update, history, primary_update
from gittrail.gate.verdict import Verdict, Violation
from gittrail.git.history import shallow_boundaries
from gittrail.git.objects import read_file
from gittrail.git.refs import (
    CONVENTIONAL_PRIMARIES,
    Branches,
    Primary,
    branch_ref,
    current_branch,
    find_commit,
    is_ancestor,
    real_ref,
    remotes,
)
from gittrail.git.repo import Repo
from gittrail.trail.frozen import is_in_use, trusted_primary, usable_gate_settings
from gittrail.trail.workspace import Workspace


class Update(NamedTuple):
    ref: str
    old: str | None
    new: str | None


def check_push(workspace: Workspace, lines: str, remote: str | None = None) -> Verdict:
    """`lines` and `remote` are what git gives a pre-push hook. The hook of release 0.1.0 names no remote."""
    updates = [_update(ref, old, new) for _, new, ref, old in _fields(lines, 4)]
    if not updates and (ref := os.environ.get("PRE_COMMIT_REMOTE_BRANCH")):
        # The pre-commit framework keeps git's lines to itself, and tells of the first ref alone.
        new = os.environ.get("PRE_COMMIT_TO_REF") or os.environ.get("PRE_COMMIT_LOCAL_BRANCH", "HEAD")
        updates = [_update(ref, os.environ.get("PRE_COMMIT_FROM_REF", ""), new)]
    remote = remote or os.environ.get("PRE_COMMIT_REMOTE_NAME")
    branches = Branches(workspace.repo, workspace.settings.primary)
    primary = trusted_primary(workspace, branches)
    is_elsewhere = (
        primary and primary.origin and remote not in (None, "origin") and remote in remotes(workspace.repo)
    )
    default = branches.default()
    guarded = {branch_ref(each.name) for each in (primary, default) if each}
    if not default:  # The true primary may be one that this clone has never fetched.
        guarded |= {
            ref
            for ref, old, _ in updates
            if old and claims_primacy(workspace, ref.removeprefix(branch_ref("")), old)
        }
    try:
        verdict = _check_updates(workspace, primary, set() if is_elsewhere else guarded, updates)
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
    branches = Branches(repo)
    primary = trusted_primary(workspace, branches)
    # Also every name that would take over as the primary, if someone pushed it.
    usual = branches.usual()
    rivals = (
        ()
        if branches.default()
        else takewhile(lambda name: not usual or name != usual.name, CONVENTIONAL_PRIMARIES)
    )
    named = workspace.settings_at(usual.tips[0]).settings.primary if usual else None
    names = filter(None, (current_branch(repo), usual and usual.name, named, *rivals))
    guarded = {real_ref(repo, branch_ref(name)) for name in names}
    updates = _through_symbolic_refs(
        repo, [_update(ref, old, new) for old, new, ref in _fields(lines, 3)], guarded
    )
    guarded |= {
        ref for ref, old, _ in updates if ref == branch_ref(workspace.settings_at(old).settings.primary or "")
    }
    own = primary._replace(origin=None) if primary and primary.local else None
    return _check_updates(workspace, own, guarded, updates).joined(_replacements(updates))


def _check_updates(
    workspace: Workspace, primary: Primary | None, guarded: Set[str], updates: Sequence[Update]
) -> Verdict:
    """An update of a `guarded` ref is a landing. Any other may be landed on the primary later."""
    repo = workspace.repo
    tip = primary.tips[0] if primary else None
    verdict = Verdict()
    seen = set()
    heirs = _heirs(workspace, primary, guarded, updates)
    for ref, old, new in _through_symbolic_refs(repo, updates, heirs):
        head = find_commit(repo, new) if new else None  # A tag may name a blob or a tree.
        spans = []
        if ref in guarded or ref in heirs:
            before, name = find_commit(repo, old) if old else None, ref.removeprefix(branch_ref(""))
            if old and not before:
                raise _behind_error(name)
            if head is None:
                verdict = verdict.joined(_deletion(workspace, name, tip if ref in heirs else before))
                continue
            takes_over = primary and primary.name != name and (not before or ref in heirs)
            spans = [primary_update(workspace, tip if takes_over else before, head)]
            if primary and primary.name == name and primary.origin not in (None, before):
                spans.append(branch_update(workspace, head, tip))  # The remote may not be origin after all.
        elif head and ref.startswith(("refs/heads/", "refs/tags/")):
            spans = [branch_update(workspace, head, tip) if tip else _lone_update(workspace, old, head)]
        for span in spans:
            if span not in seen and span.base != span.head:
                seen.add(span)
                checked = check_span(workspace, span)
                verdict = verdict.joined(checked._replace(covered=[f"{checked.covered[0]} for {ref}"]))
    return verdict


def _heirs(
    workspace: Workspace, primary: Primary | None, guarded: Set[str], updates: Sequence[Update]
) -> set[str]:
    """The branches that this push makes the primary. They may move in it, after they were judged fit."""
    if not primary or len(updates) < 2:
        return set()
    names = {workspace.settings_at(new).settings.primary for ref, _, new in updates if ref in guarded}
    return {real_ref(workspace.repo, branch_ref(name)) for name in names if name and name != primary.name}


def _through_symbolic_refs(repo: Repo, updates: Sequence[Update], refs: Set[str]) -> list[Update]:
    """A symbolic ref moves the branch that it points to, which matters if that is one of `refs`."""
    tips = {find_commit(repo, ref) for ref in refs}
    return [
        each._replace(ref=real_ref(repo, each.ref)) if each.old and each.old in tips else each
        for each in updates
    ]


def _lone_update(workspace: Workspace, old: str | None, head: str) -> Span:
    """With no primary, as in an agent's single-branch clone, what was pushed before is the next best base."""
    before = old and find_commit(workspace.repo, old)
    if before and is_ancestor(workspace.repo, before, head):
        return primary_update(workspace, before, head)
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
    rule = RULES["primary_deleted"]
    violations = [
        Violation(root, "primary_deleted", "range", None, rule.advice, rule.message.format(name))
        for root in roots
        if tip and read_file(workspace.repo, tip, root)
    ]
    return Verdict(violations, covered=[f"the deletion of {name}"])


def _replacements(updates: Iterable[Update]) -> Verdict:
    """The gate ignores them, and plain git follows them."""
    rule = RULES["replacement_ref"]
    refs = [ref for ref, _, new in updates if new and ref.startswith("refs/replace/")]
    violations = [Violation(ref, "replacement_ref", "range", None, rule.advice, rule.message) for ref in refs]
    return Verdict(violations, covered=refs)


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
