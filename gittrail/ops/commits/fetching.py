"""Finds the records that a commit needs beyond those that wait with its work, and puts them on disk.

Every commit runs this, so what only such a record needs is loaded when there is one.
"""

import json
import os
import re
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

from gittrail.base.files import is_plain
from gittrail.base.layout import TRAIL_DIR, is_record, op_id_of
from gittrail.git.objects import object_ids, read_objects
from gittrail.git.repo import Repo
from gittrail.git.upkeep import distinct_trees
from gittrail.trail.workspace import Workspace

if TYPE_CHECKING:
    from gittrail.trail.record.op import Op

RECENT_COPIES = 100
_PATH_OR_SESSION = re.compile(rb'"(?:path|session)": ("(?:[^"\\]|\\.)*")')


def absent_records(workspace: Workspace, among: Sequence[str], names: Collection[str]) -> dict[str, bytes]:
    """The journal's copy of each that names one of these files or sessions, and is not on disk or in HEAD."""
    records = list(filter(is_record, among))
    here = object_ids(workspace.repo, [f"HEAD:{path}" for path in records])
    absent = [path for path, oid in zip(records, here, strict=True) if not oid]
    spelled = {json.dumps(name).encode() for name in names}
    return {
        path: copies[0]
        for path, copies in workspace.journal.copies_of(absent).items()
        if not spelled.isdisjoint(_PATH_OR_SESSION.findall(b"".join(copies)))
        and not os.path.lexists(workspace.top / path)
    }


def from_other_branches(workspace: Workspace, paths: Collection[str], blobs: Mapping[str, str]) -> list[str]:
    """Work that is split over two branches needs its record on both. Returns those that it put on disk."""
    if not (paths and blobs):
        return []
    from gittrail.trail.placing import place

    contents = _read(workspace.repo, blobs)
    taken = [op.path for op in _of_the_commit(workspace, paths, contents)]
    for path in taken:
        place(workspace, path, contents[path])
    return taken


def from_other_checkouts(workspace: Workspace, paths: Collection[str]) -> list[str]:
    """Hosts apply what agents did in a worktree as a patch. Returns the files that it put on disk."""
    written = workspace.journal.copied_paths(by_others=True)[-RECENT_COPIES:] if paths else []
    if not (written and (absent := absent_records(workspace, written, paths))):
        return []
    from gittrail.ops.commits.belonging import applied_from_elsewhere
    from gittrail.trail.placing import place

    ops = [op for op in _of_the_commit(workspace, paths, absent) if op.started and not is_format_1(op)]
    ids = applied_from_elsewhere(workspace, ops)
    taken = [path for path in written if op_id_of(path) in ids]
    frozen = _read(workspace.repo, committed_before(workspace.repo, taken))
    for path, copies in workspace.journal.copies_of(taken).items():
        place(workspace, path, frozen.get(path, copies[0]))
    return taken


def with_attempts_and_losses(
    workspace: Workspace,
    paths: Collection[str],
    waiting: list["Op"],
    wanted: set[str],
    lost: Mapping[str, bytes],
) -> tuple[set[str], list[str]]:
    """Adds to the wanted ids what was tried on the way, and the records that `git clean` took.

    Also returns the files that it put back.
    """
    from gittrail.ops.commits.belonging import attempts_behind, of_the_commit

    cleaned = [op for op in _parsed(lost) if not is_format_1(op)]
    wanted = wanted | (of_the_commit(workspace, cleaned, paths) if cleaned else set())
    tried, restored = attempts_behind(workspace, [*waiting, *cleaned], wanted), []
    if ids := {op.id for op in cleaned} & (wanted | tried):
        from gittrail.ops.recovery.losses import restore_losses

        restored = [
            loss.path for loss in restore_losses(workspace, ids) if is_plain(workspace.top / loss.path)
        ]
    _hide_unsent_text(workspace, [op for op in (*waiting, *cleaned) if op.id in tried])
    return wanted | tried, restored


def committed_before(repo: Repo, paths: Sequence[str]) -> dict[str, str]:
    """The blob of each that a branch has, or had before a reset. A merge or a squash brings such records."""
    found: dict[str, str] = {}
    for tip in ["ORIG_HEAD", *distinct_trees(repo, TRAIL_DIR)] if paths else ():
        oids = object_ids(repo, [f"{tip}:{path}" for path in paths])
        found |= {path: oid for path, oid in zip(paths, oids, strict=True) if oid}
    return found


def is_format_1(op: "Op") -> bool:
    return 1 in (op.open_details.get("v"), op.close_details.get("v"))


def _hide_unsent_text(workspace: Workspace, attempts: Sequence["Op"]) -> None:
    """A blob id would confirm a guess at what they wrote, which git never received."""
    if not (ops := [op for op in attempts if any(file.blob for file in op.changed_files)]):
        return
    from gittrail.proof.sealed_by import seals_of
    from gittrail.trail.placing import drop_blob_ids

    committed, sealed = committed_before(workspace.repo, [op.path for op in ops]), seals_of(workspace, ops)
    for op in ops:
        if not (op.path in committed or op.id in sealed or is_format_1(op)):
            drop_blob_ids(workspace, op.path)


def _of_the_commit(workspace: Workspace, paths: Collection[str], contents: Mapping[str, bytes]) -> list["Op"]:
    from gittrail.ops.commits.belonging import of_the_commit, with_overwritten

    ops = _parsed(contents)
    wanted = with_overwritten(ops, of_the_commit(workspace, ops, paths))
    return [op for op in ops if op.id in wanted]


def _parsed(contents: Mapping[str, bytes]) -> list["Op"]:
    from gittrail.trail.record.op import Op

    return [Op.parse(path, content) for path, content in contents.items()]


def _read(repo: Repo, blobs: Mapping[str, str]) -> dict[str, bytes]:
    contents = read_objects(repo, [*blobs.values()])
    return {path: content or b"" for path, content in zip(blobs, contents, strict=True)}
