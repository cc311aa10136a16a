"""Checks the index and the disk.

This runs on every commit, so it reads no history, and loads no judge, while records are only being added.
"""

from collections.abc import Mapping, Sequence

from gittrail.base.layout import (
    ATTRIBUTES_FILE,
    SEALS_DIR,
    attribute_files,
    is_record,
    is_within,
    op_id_of,
    record_paths,
)
from gittrail.config.gate import GateSettings
from gittrail.config.settings import SETTINGS_FILE
from gittrail.gate.settings import settings_to_judge_by
from gittrail.gate.verdict import Verdict
from gittrail.git.checkout import is_sparse
from gittrail.git.history import Step, combine
from gittrail.git.objects import FILE_MODE, Entry, empty_tree, object_ids, read_objects
from gittrail.git.pending import (
    entries_checked_out,
    entries_that_look_changed,
    heads_being_merged,
    index_changes,
)
from gittrail.git.refs import Primary, find_commit
from gittrail.git.repo import Repo
from gittrail.trail.frozen import freeze_point, is_spine, trusted_primary
from gittrail.trail.workspace import Workspace


def check_staged(workspace: Workspace) -> Verdict:
    """The commit being made, and the disk by git's own change detection."""
    return check_uncommitted(workspace, trusted_primary(workspace), every_byte=False)


def check_uncommitted(workspace: Workspace, primary: Primary | None, *, every_byte: bool) -> Verdict:
    repo = workspace.repo
    repo.use_hook_index()
    tip = primary.tips[0] if primary else None
    gate, notices = settings_to_judge_by(workspace, tip)
    roots = list(gate.roots)
    head = find_commit(repo, "HEAD")
    parents = [head, *heads_being_merged(repo)] if head else []
    paths = [*roots, SETTINGS_FILE, *attribute_files(roots)]
    diffs = [index_changes(repo, parent, paths) for parent in parents or [empty_tree(repo)]]
    staged = combine(None, diffs)
    conflicted = {change.path for change in diffs[0] if change.unmerged}
    listed = _entries_to_read(repo, roots, every_byte=every_byte) if roots else {}
    for path in conflicted:
        listed.pop(path, None)
    on_disk, unstored = _disk_steps(repo, staged, listed, len(diffs))
    if every_byte:
        from gittrail.gate.disk import shadowing_records

        twins = shadowing_records(repo, listed, unstored)
        on_disk |= {path: Step(None, (None,) * len(diffs), entry) for path, entry in twins.items()}
    disk = "every byte on disk" if every_byte else "the files that git sees changed on disk"
    verdict = Verdict(notices=notices, covered=["the index", disk])
    files = {change.path: change.after for change in diffs[0]}
    for where, steps, contents in (("index", staged, {}), ("disk", on_disk, unstored)):
        files |= {path: step.after for path, step in steps.items()}
        if doubtful := {path for path in steps if not _is_plain(repo, gate, head, path, steps, contents)}:
            from gittrail.gate.pending import judge_pending

            options = "" if every_byte else " --staged"
            verdict = verdict.joined(
                judge_pending(
                    workspace, gate, tip, parents, files, contents, doubtful, conflicted, where, options
                )
            )
    return verdict


def _entries_to_read(repo: Repo, roots: Sequence[str], *, every_byte: bool) -> dict[str, Entry]:
    if every_byte:
        return entries_checked_out(repo, roots, sparse=is_sparse(repo))
    return entries_that_look_changed(repo, roots)


def _is_plain(
    repo: Repo,
    gate: GateSettings,
    head: str | None,
    path: str,
    steps: Mapping[str, Step],
    contents: Mapping[str, bytes],
) -> bool:
    """A new record or seal, what a merge brings as it is, and more rows on a spine need no judge."""
    step = steps[path]
    if not freeze_point(gate, path):
        sets_rules = path.endswith(ATTRIBUTES_FILE) or is_within(path, SETTINGS_FILE)
        return not sets_rules or step.after in step.before
    if is_spine(gate, path):
        return _only_grows(repo, path, step, contents)
    if any(step.before) or not step.after:
        return not step.alters
    if step.after.mode != FILE_MODE or not is_record(path):
        return step.after.mode == FILE_MODE and is_within(path, SEALS_DIR) and path != SEALS_DIR
    (other,) = set(record_paths(op_id_of(path) or "")) - {path}
    return other not in steps and not (head and object_ids(repo, [f"{head}:{other}"])[0])


def _only_grows(repo: Repo, path: str, step: Step, contents: Mapping[str, bytes]) -> bool:
    from gittrail.gate.spines.growth import find_breach
    from gittrail.gate.spines.rows import row_check

    if not step.after or {entry.mode for entry in (*step.before, step.after) if entry} != {FILE_MODE}:
        return False
    *parents, after = (
        contents.get(entry.oid) or read_objects(repo, [entry.oid])[0] if entry else b""
        for entry in (*step.before, step.after)
    )
    whole = [parent for parent in parents if parent is not None]
    return after is not None and whole == parents and not find_breach(whole, after, row_check(path))


def _disk_steps(
    repo: Repo, staged: dict[str, Step], listed: dict[str, Entry], parents: int
) -> tuple[dict[str, Step], dict[str, bytes]]:
    """The guarded files that differ on disk from the index, and their bytes by blob id."""
    # A file that no parent has is new, and may still change.
    expected = {
        path: entry for path, entry in listed.items() if path not in staged or any(staged[path].before)
    }
    contents: dict[str, bytes] = {}
    if not expected:
        return {}, contents
    from gittrail.gate.disk import differing_files

    steps = {
        path: Step(None, staged[path].before if path in staged else (expected[path],) * parents, entry)
        for path, entry in differing_files(repo, expected, contents).items()
    }
    return steps, contents
