"""Which commit or branch a waiting record belongs to, going by content and never by time."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from gittrail.changes.blocks import CONVINCING_LINES
from gittrail.changes.locating import Recorded
from gittrail.changes.presence import Sign, texts_in, work_in, work_on_disk
from gittrail.changes.prints import WITHHELD, WORDLESS
from gittrail.changes.record import FileChange
from gittrail.git.objects import object_ids
from gittrail.git.refs import current_branch, find_commit, merge_base
from gittrail.trail.record.op import Op
from gittrail.trail.workspace import Workspace

_MOST_MOVES_TRIED = 200


def of_the_commit(workspace: Workspace, ops: Sequence[Op], paths: Collection[str]) -> set[str]:
    """Those whose work is in the commit being made, which changes `paths`."""
    repo = workspace.repo
    work = {op.id: [file for file in op.changed_files if file.path in paths] for op in ops}
    # A person may have moved a file before committing it.
    vanished = [
        (op, file)
        for op in ops
        for file in op.changed_files
        if file.has_words and not file.partial and not os.path.lexists(repo.top / file.path)
    ]
    in_head = object_ids(repo, [f"HEAD:{path}" for path in paths]) if vanished else []
    created = [path for path, oid in zip(paths, in_head, strict=False) if not oid]
    for op, file in vanished if len(vanished) * len(created) <= _MOST_MOVES_TRIED else ():
        work[op.id] += (file._replace(path=path) for path in created)
    signs = work_in(repo, workspace.privacy, "HEAD", ":0", work)
    return _believed(workspace, ops, signs)


def applied_from_elsewhere(workspace: Workspace, ops: Sequence[Op]) -> set[str]:
    """Rival agents write much the same, so the commit must have a file just as their sitting left it."""
    staged = texts_in(workspace.repo, ":0", _work(ops))

    def is_staged(file: FileChange) -> bool:
        text, known = staged.get(file.path), len({*file.words.split()} - {WITHHELD, WORDLESS})
        # Without the whole file's id, a line or two of an old file may be the same by chance.
        needed = 1 if file.blob or file.status == "A" else CONVINCING_LINES
        return bool(text and known >= needed and Recorded(file).stands_unmoved(text))

    exact = [op for op in ops if any(map(is_staged, op.own_files))]
    sittings = [_sitting(op) for op in exact if op.open_details.get("session")]
    return {op.id for op in ops if op in exact or _sitting(op) in sittings}


def of_the_branch(workspace: Workspace, ops: Sequence[Op]) -> set[str]:
    """Those whose work this branch has committed, and those that ran on it and left nothing to commit."""
    if not ops:
        return set()
    repo, primary, privacy = workspace.repo, workspace.primary, workspace.privacy
    branch, head = current_branch(repo), find_commit(repo, "HEAD")
    here = [op for op in ops if branch and op.open_details.get("branch") == privacy.name(branch)]
    found, candidates = _with_nothing_to_commit(workspace, here), ops if head else []
    if head and primary and primary.name != branch:
        # Work that the primary has already is no part of this branch's pull request.
        on_branch = work_in(repo, privacy, merge_base(repo, head, *primary.tips), head, _work(ops))
        candidates = [op for op in ops if on_branch.get(op.id)]
    for base, begun_there in _by_base(workspace, candidates).items():
        found |= _believed(workspace, begun_there, work_in(repo, privacy, base, "HEAD", _work(begun_there)))
    return found


def discarded(workspace: Workspace, ops: Sequence[Op]) -> set[str]:
    """Those whose work this checkout does not have: it was undone, stashed, or left on another branch."""
    repo, privacy = workspace.repo, workspace.privacy
    present = _with_nothing_to_commit(workspace, ops)
    for base, begun_there in _by_base(workspace, ops).items():
        work = _work(begun_there)
        for signs in (work_on_disk(repo, privacy, base, work), work_in(repo, privacy, base, "HEAD", work)):
            present |= _believed(workspace, begun_there, signs)
    return _work(ops).keys() - with_overwritten(ops, present)


def attempts_behind(workspace: Workspace, ops: Sequence[Op], found: set[str]) -> set[str]:
    """Work that is gone, where its own session replaced it, undid it or redid its file in a `found` Op."""
    replaced = with_overwritten(ops, found) - found
    later = [op for op in ops if op.id in found and op.open_details.get("session")]
    tried = [
        op
        for op in ops
        if op.id not in found
        and op.id not in replaced
        and not any(file.left_in or file.linked for file in op.changed_files)
        and any(
            each.id > op.id
            and _sitting(each) == _sitting(op)
            and (not each.changed_files or _by_sitting(each).keys() & _by_sitting(op))
            for each in later
        )
    ]
    return replaced | (discarded(workspace, tried) if tried else set())


def _believed(workspace: Workspace, ops: Sequence[Op], signs: Mapping[str, Sign]) -> set[str]:
    """The Ops whose work counts as present, given the signs of it.

    A match of content always counts. Work that has no fingerprints counts if its shape fits and the Op ran on
    this branch, or if other work of the same sitting on the same file was found.
    """
    found = {op_id for op_id, sign in signs.items() if sign == Sign.CONTENT}
    if unsure := [op for op in ops if signs.get(op.id) in (Sign.NAME, Sign.SHAPE)]:
        branch = current_branch(workspace.repo)
        here = (None, branch and workspace.privacy.name(branch))
        beside = {key for op in ops if op.id in found for key in _by_sitting(op)}
        found |= {
            op.id
            for op in unsure
            if (signs[op.id] == Sign.SHAPE and (not branch or op.open_details.get("branch") in here))
            or not beside.isdisjoint(_by_sitting(op))
        }
    return found


def _sitting(op: Op) -> list[object]:
    """Its session, branch and base commit."""
    return [op.open_details.get(key) for key in ("session", "branch", "base")]


def _by_sitting(op: Op) -> dict[tuple[object, ...], FileChange]:
    return {(*_sitting(op), file.path): file for file in op.changed_files}


def _with_nothing_to_commit(workspace: Workspace, ops: Sequence[Op]) -> set[str]:
    """The Ops that changed nothing, or left each file as their base commit has it."""
    found = set()
    for base, begun_there in _by_base(workspace, [op for op in ops if op.own_files]).items():
        for op in begun_there if base else ():
            files = op.changed_files
            were = object_ids(workspace.repo, [f"{base}:{file.path}" for file in files])
            if all(
                not file.left_in and (file.leaves(was) if was else file.status == "D")
                for file, was in zip(files, were, strict=True)
            ):
                found.add(op.id)
    return found | {op.id for op in ops if not op.changed_files}


def _work(ops: Iterable[Op]) -> dict[str, list[FileChange]]:
    return {op.id: files for op in ops if (files := op.changed_files)}


def _by_base(workspace: Workspace, ops: Iterable[Op]) -> dict[str | None, list[Op]]:
    """By the commit that they began on. A linked commit may be that very one, so it is compared with none."""
    groups = defaultdict(list)
    for op in ops:
        base = op.open_details.get("base") if op.own_files else None
        groups[object_ids(workspace.repo, [f"{base}^{{commit}}"])[0] if base else None].append(op)
    return groups


def with_overwritten(ops: Iterable[Op], found: set[str]) -> set[str]:
    """Adds the earlier steps to the same result: Ops whose lines their own session went on to replace."""
    found = set(found)
    removed_since: dict[tuple[object, ...], int] = defaultdict(int)
    for op in sorted(ops, key=lambda op: op.closed("completed_at") or "", reverse=True):
        files = _by_sitting(op)
        if any(removed_since[key] >= max(file.added, 1) for key, file in files.items()):
            found.add(op.id)
        for key, file in files.items() if op.id in found else ():
            # A file that was made anew shows that all earlier work on it had been thrown away.
            removed_since[key] = 0 if file.status == "A" else removed_since[key] + file.removed
    return found
