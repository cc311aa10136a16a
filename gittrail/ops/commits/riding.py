"""The ride: from the pre-commit hook, records join the commit that holds their work, and stay out of others.

Every commit runs this, so what only a waiting record needs is loaded when there is one.
"""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gittrail.base.files import is_plain, read_if_present
from gittrail.base.layout import TRAIL_DIR, is_own, op_id_of
from gittrail.base.text import counted
from gittrail.gate.verdict import Verdict, Violation
from gittrail.git.commit import store_files
from gittrail.git.index import no_entry, stage_in_commit, untracked_files
from gittrail.git.objects import Entry, object_id, read_objects
from gittrail.git.pending import ids_as_added, staged_changes
from gittrail.git.repo import MOST_PATHSPECS, Repo
from gittrail.ops.commits.fetching import (
    RECENT_COPIES,
    absent_records,
    committed_before,
    from_other_branches,
    from_other_checkouts,
    is_format_1,
    with_attempts_and_losses,
)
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
    ops, wanted, unexplained = _of_the_waiting(workspace, waiting, staged.work)
    sessions = {op.open_details.get("session") for op in ops if op.id in wanted}
    recent = [path for path in written[-RECENT_COPIES:] if path not in waiting]
    absent = absent_records(workspace, recent, {*staged.work, *filter(None, sessions)}) if staged.work else {}
    elsewhere = committed_before(repo, list(absent))
    joining = [
        *from_other_branches(workspace, unexplained, elsewhere),
        *from_other_checkouts(workspace, unexplained),
    ]
    lost = {path: content for path, content in absent.items() if path not in elsewhere}
    if not (ops or lost):
        return joining, []
    from gittrail.ops.commits.policy import evidence_of, shared_evidence

    wanted, restored = with_attempts_and_losses(workspace, staged.work, ops, wanted, lost)
    notices += (
        f"restored {path} from the journal, since it belongs with this commit" for path in restored[:1]
    )
    held = [op for op in ops if op.id in wanted and is_format_1(op) and op.path in untracked]
    notices += _notice_once(workspace, "held", [op.path for op in held], _HELD)
    taken = wanted - {op.id for op in held}
    joining += [*restored, *(path for path in waiting if op_id_of(path) in taken)]
    joining += shared_evidence(workspace, evidence_of(workspace, [op for op in ops if op.id in taken]))
    # A commit of records alone is meant as one. Beside other work, `git add -A` has swept them up.
    strays = {op.id for op in ops if op.changed_files and op.id not in wanted and staged.work}
    swept = [path for path in staged.records if op_id_of(path) in strays and workspace.journal.has_copy(path)]
    brought = committed_before(repo, swept)
    return joining, [path for path in swept if path not in brought]


def _of_the_waiting(
    workspace: Workspace, waiting: Sequence[str], work: set[str]
) -> tuple[list["Op"], set[str], set[str]]:
    """The closed Ops, the ids of those whose work is here, and the changed files that none accounts for."""
    if not waiting:
        return [], set(), work
    from gittrail.ops.commits.belonging import of_the_branch, of_the_commit
    from gittrail.trail.reading import TrailReader

    ids = sorted(set(filter(None, map(op_id_of, waiting))))
    ops = [op for op in TrailReader(workspace).ops(ids) if op.closures]
    wanted = of_the_commit(workspace, ops, work)
    unexplained = work - {file.path for op in ops if op.id in wanted for file in op.changed_files}
    return ops, wanted | of_the_branch(workspace, [op for op in ops if op.id not in wanted]), unexplained


def _notice_once(workspace: Workspace, kind: str, paths: Sequence[str], words: str) -> list[str]:
    """About the records that this checkout has not been told of."""
    journal, records = workspace.journal, {op_id_of(path) or "": path for path in sorted(paths)[::-1]}
    new = {op_id: path for op_id, path in records.items() if journal.note(kind, op_id) is None}
    for op_id, path in new.items():
        journal.put_note(kind, op_id, {"path": path})
    return [words.format(counted(len(new), "record"), min(new.values()))] if new else []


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

    brought = committed_before(repo, list(unlike))
    message = "is not what gittrail wrote, by the journal's copy"
    return [
        Violation(path, "edited_record", "index", None, HINT, message, "gittrail doctor --fix")
        for path, content in unlike.items()
        if brought.get(path) != object_id(repo, content) and is_edited(workspace, path, content)
    ]
