"""The ride: from the pre-commit hook, records join the commit that holds their work, and stay out of others.

Every commit runs this, so what only a waiting record needs is loaded when there is one.
"""

import json
import os
import re
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gittrail.base.files import is_plain, read_if_present
from gittrail.base.layout import TRAIL_DIR, is_own, is_record, op_id_of
from gittrail.base.text import counted
from gittrail.gate.verdict import Verdict, Violation
from gittrail.git.commit import store_files
from gittrail.git.index import no_entry, stage_in_commit, untracked_files
from gittrail.git.objects import Entry, object_id, object_ids, read_objects
from gittrail.git.pending import ids_as_added, staged_changes
from gittrail.git.repo import MOST_PATHSPECS, Repo
from gittrail.git.upkeep import distinct_trees
from gittrail.trail.workspace import Workspace

if TYPE_CHECKING:
    from gittrail.trail.record.op import Op

_HELD = (
    "did not add {} from gittrail 0.1.0, such as {}. That version masked less, so look for secrets in each, "
    "then run `gittrail op commit`"
)
_LEFT_OUT = (
    "left out {} of work that is not in this commit, such as {}. "
    "Each waits for its own work; `gittrail op commit --all` commits them without it"
)
_RECENT_COPIES = 100
_CHANGED_PATH = re.compile(rb'"path": ("(?:[^"\\]|\\.)*")')


class _Staged(NamedTuple):
    """What the commit would add to HEAD as it stands."""

    records: dict[str, Entry]
    """New records and addenda."""
    work: set[str]
    """The changed files outside the trail."""


def ride(workspace: Workspace) -> Verdict:
    repo = workspace.repo
    repo.use_hook_index()
    changes = staged_changes(repo)
    staged = _Staged(
        {each.path: each.after for each in changes if each.after and not each.before and op_id_of(each.path)},
        {each.path for each in changes if not is_own(each.path)},
    )
    notices: list[str] = []
    joining, leaving = _choose(workspace, staged, notices) if _may_ride(workspace) else ([], [])
    staying = {path: entry for path, entry in staged.records.items() if path not in {*joining, *leaving}}
    if edited := _edited(workspace, joining, staying):
        return Verdict(edited, notices=notices)
    stage_in_commit(repo, store_files(repo, joining) | dict.fromkeys(leaving, no_entry(repo)))
    return Verdict(notices=[*notices, *_notice_once(workspace, "left-out", leaving, _LEFT_OUT)])


def restage_op_commits(repo: Repo) -> None:
    """Puts back what an Op commit staged, after `git commit` has overwritten the index with an older one."""
    repo.use_hook_index()
    stale = {
        each.path: each.before
        for each in staged_changes(repo, [TRAIL_DIR])
        if each.before and is_plain(repo.top / each.path)
    }
    on_disk = zip(stale.items(), ids_as_added(repo, list(stale)), strict=True)
    stage_in_commit(repo, {path: entry for (path, entry), oid in on_disk if oid == entry.oid})


def _may_ride(workspace: Workspace) -> bool:
    if workspace.parsed_settings.problem or not workspace.settings.commit.ride:
        return False
    if workspace.is_set_up:
        return True
    from gittrail.ops.commits.policy import primary_obstacle

    return primary_obstacle(workspace) is None


def _choose(workspace: Workspace, staged: _Staged, notices: list[str]) -> tuple[list[str], list[str]]:
    """The files to add to the commit, and the staged ones to take out of it."""
    repo = workspace.repo
    written = workspace.journal.copied_paths()
    # Only the days that this checkout has written to, so that years of trail cost nothing.
    folders = {path.rpartition("/")[0] for path in written if op_id_of(path)}
    searched = folders if 0 < len(folders) <= MOST_PATHSPECS else [TRAIL_DIR]
    untracked = [path for path in untracked_files(repo, searched) if op_id_of(path)]
    waiting = [path for path in (*untracked, *staged.records) if is_plain(workspace.top / path)]
    joining, leaving, unexplained = [], [], set(staged.work)
    if waiting:
        from gittrail.ops.commits import belonging
        from gittrail.ops.commits.policy import evidence_of, shared_evidence
        from gittrail.trail.reading import TrailReader

        ids = sorted(set(filter(None, map(op_id_of, waiting))))
        ops = [op for op in TrailReader(workspace).ops(ids) if op.closures]
        wanted = belonging.of_the_commit(workspace, ops, staged.work)
        unexplained -= {file.path for op in ops if op.id in wanted for file in op.changed_files}
        wanted |= belonging.of_the_branch(workspace, [op for op in ops if op.id not in wanted])
        wanted |= _attempts(workspace, ops, wanted)
        held = [op for op in ops if op.id in wanted and _is_format_1(op) and op.path in untracked]
        notices += _notice_once(workspace, "held", [op.path for op in held], _HELD)
        taken = wanted - {op.id for op in held}
        joining = [path for path in waiting if op_id_of(path) in taken]
        joining += shared_evidence(workspace, evidence_of(workspace, [op for op in ops if op.id in taken]))
        # A commit of records alone is meant as one. Beside other work, `git add -A` has swept them up.
        strays = {op.id for op in ops if op.changed_files and op.id not in wanted and staged.work}
        swept = [path for path in staged.records if op_id_of(path) in strays]
        swept = [path for path in swept if workspace.journal.has_copy(path)]
        brought = _committed_before(repo, swept)
        leaving = [path for path in swept if path not in brought]
    recent = [path for path in written[-_RECENT_COPIES:] if is_record(path) and path not in waiting]
    if staged.work and (absent := _absent(workspace, staged.work, recent)):
        elsewhere = _committed_before(repo, list(absent))
        joining += _from_other_branches(workspace, unexplained, elsewhere)
        lost = {path: content for path, content in absent.items() if path not in elsewhere}
        if restored := _from_journal(workspace, staged.work, lost):
            joining += restored
            notices.append(f"restored {restored[0]} from the journal, since this commit holds its work")
    return [*joining, *_from_other_checkouts(workspace, unexplained)], leaving


def _is_format_1(op: "Op") -> bool:
    return 1 in (op.open_details.get("v"), op.close_details.get("v"))


def _attempts(workspace: Workspace, ops: Sequence["Op"], wanted: set[str]) -> set[str]:
    """Those that were tried on the way to the wanted work. A blob id would confirm a guess at their text."""
    from gittrail.ops.commits.belonging import attempts_behind

    tried = attempts_behind(workspace, ops, wanted)
    committed = _committed_before(workspace.repo, [op.path for op in ops if op.id in tried])
    for op in (op for op in ops if op.id in tried and op.path not in committed):
        from gittrail.trail.placing import drop_blob_ids

        drop_blob_ids(workspace, op.path)
    return tried


def _notice_once(workspace: Workspace, kind: str, paths: Sequence[str], words: str) -> list[str]:
    """About the records that this checkout has not been told of."""
    journal, records = workspace.journal, {op_id_of(path) or "": path for path in sorted(paths)[::-1]}
    new = {op_id: path for op_id, path in records.items() if journal.note(kind, op_id) is None}
    for op_id, path in new.items():
        journal.put_note(kind, op_id, {"path": path})
    return [words.format(counted(len(new), "record"), min(new.values()))] if new else []


def _absent(workspace: Workspace, paths: Collection[str], recent: Sequence[str]) -> dict[str, bytes]:
    """The journal's copy of each record that names one of `paths`, and is neither on disk nor in HEAD."""
    journal, repo = workspace.journal, workspace.repo
    here = object_ids(repo, [f"HEAD:{path}" for path in recent])
    absent = [path for path, oid in zip(recent, here, strict=True) if not oid]
    spelled = {json.dumps(path).encode() for path in paths}
    return {
        path: copies[0]
        for path, copies in journal.copies_of(absent).items()
        if not spelled.isdisjoint(_CHANGED_PATH.findall(b"".join(copies)))
        and not os.path.lexists(workspace.top / path)
    }


def _of_the_commit(workspace: Workspace, paths: Collection[str], contents: Mapping[str, bytes]) -> list["Op"]:
    if not (paths and contents):
        return []
    from gittrail.ops.commits.belonging import of_the_commit
    from gittrail.trail.record.op import Op

    ops = [Op.parse(path, content) for path, content in contents.items()]
    wanted = of_the_commit(workspace, ops, paths)
    return [op for op in ops if op.id in wanted]


def _from_other_branches(workspace: Workspace, paths: Collection[str], blobs: Mapping[str, str]) -> list[str]:
    """Work that is split over two branches needs its record on both. Returns those that it put on disk."""
    contents = _read(workspace.repo, blobs)
    taken = [op.path for op in _of_the_commit(workspace, paths, contents)]
    for path in taken:
        from gittrail.trail.placing import place

        place(workspace, path, contents[path])
    return taken


def _from_other_checkouts(workspace: Workspace, paths: Collection[str]) -> list[str]:
    """Hosts apply what agents did in a worktree as a patch. Returns the files that it put on disk."""
    written = workspace.journal.copied_paths(by_others=True)[-_RECENT_COPIES:] if paths else []
    if not (written and (absent := _absent(workspace, paths, list(filter(is_record, written))))):
        return []
    from gittrail.ops.commits.belonging import applied_from_elsewhere
    from gittrail.trail.placing import place

    ops = [op for op in _of_the_commit(workspace, paths, absent) if op.started and not _is_format_1(op)]
    ids = applied_from_elsewhere(workspace, ops)
    taken = [path for path in written if op_id_of(path) in ids]
    frozen = _read(workspace.repo, _committed_before(workspace.repo, taken))
    for path, copies in workspace.journal.copies_of(taken).items():
        place(workspace, path, frozen.get(path, copies[0]))
    return taken


def _read(repo: Repo, blobs: Mapping[str, str]) -> dict[str, bytes]:
    contents = read_objects(repo, [*blobs.values()])
    return {path: content or b"" for path, content in zip(blobs, contents, strict=True)}


def _from_journal(workspace: Workspace, paths: Collection[str], lost: Mapping[str, bytes]) -> list[str]:
    """`git clean` takes a waiting record and leaves its work. Returns the files that it put back."""
    if not (ids := {op.id for op in _of_the_commit(workspace, paths, lost) if not _is_format_1(op)}):
        return []
    from gittrail.ops.recovery.losses import restore_losses

    return [loss.path for loss in restore_losses(workspace, ids) if is_plain(workspace.top / loss.path)]


def _committed_before(repo: Repo, paths: Sequence[str]) -> dict[str, str]:
    """The blob of each that a branch has, or had before a reset. A merge or a squash brings such records."""
    found: dict[str, str] = {}
    for tip in ["ORIG_HEAD", *distinct_trees(repo, TRAIL_DIR)] if paths else ():
        oids = object_ids(repo, [f"{tip}:{path}" for path in paths])
        found |= {path: oid for path, oid in zip(paths, oids, strict=True) if oid}
    return found


def _edited(workspace: Workspace, joining: Sequence[str], staying: Mapping[str, Entry]) -> list[Violation]:
    """Those that would be frozen with other text than gittrail wrote."""
    repo = workspace.repo
    contents = {path: read_if_present(workspace.top, path) for path in joining if op_id_of(path)}
    contents |= zip(staying, read_objects(repo, [entry.oid for entry in staying.values()]), strict=True)
    copies = workspace.journal.copies_of(contents)
    unlike = {
        path: each or b"" for path, each in contents.items() if copies[path] and each not in copies[path]
    }
    if not unlike:
        return []
    from gittrail.ops.recovery.edits import HINT, is_edited

    brought = _committed_before(repo, list(unlike))
    message = "is not what gittrail wrote, by the journal's copy"
    return [
        Violation(path, "edited_record", "index", None, HINT, message, "gittrail doctor --fix")
        for path, content in unlike.items()
        if brought.get(path) != object_id(repo, content) and is_edited(workspace, path, content)
    ]
