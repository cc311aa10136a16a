"""What was changed since a snapshot, committed or not, leaving out what a pull, merge or switch did."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from gittrail.base.layout import OWN_DIRS
from gittrail.changes.compare import Provenance, compare, in_context
from gittrail.changes.marks import split_marks, text_lines
from gittrail.changes.record import FileChange
from gittrail.changes.resolutions import Resolved, resolved_in_commit, resolved_on_disk
from gittrail.changes.snapshot import ABSENT, Snapshot, Version, stamp, versions_in_commit, versions_on_disk
from gittrail.git.checkout import Status, read_status
from gittrail.git.log.moves import Move, head_moves, join_of, join_under_way, paths_between
from gittrail.git.refs import find_commit, is_ancestor
from gittrail.git.repo import Repo

_MOST_BRANCHES_LEFT = 20


class _Step(NamedTuple):
    move: Move
    resolved: dict[str, Resolved]
    own_paths: set[str]


def changes_since(repo: Repo, snapshot: Snapshot) -> list[FileChange]:
    """A path comes more than once if it was changed in different ways on several branches."""
    status = read_status(repo, excluding=OWN_DIRS)
    steps = [_step(repo, move) for move in _moves_since(repo, snapshot, status.head)]
    changes = _in_checkout(repo, snapshot, steps, status)
    for count in _departures(steps)[::-1][:_MOST_BRANCHES_LEFT]:
        tip = steps[count - 1].move.new
        if not (status.head and is_ancestor(repo, tip, status.head)):
            left = _in_commit(repo, snapshot, steps[:count])
            changes += [change._replace(left_in=tip) for change in _beyond(changes, left)]
    return sorted(changes, key=lambda change: change.path)


def linked_changes(
    repo: Repo, commit: str, snapshot: Snapshot | None, seen: list[FileChange]
) -> list[FileChange]:
    """What a commit changed, unless it was made here since the snapshot or `seen` holds that already."""
    if snapshot and _was_made_since(repo, snapshot, commit):
        return []
    from gittrail.git.log.filelog import read_commit

    parents = read_commit(repo, commit).parents
    parent = next(iter(parents), None)
    step = _step(repo, Move(parent, commit, True, join_of(repo, parents)))
    clean = Snapshot(head=parent, branch=None, unmerged=[], stamps={}, versions={})
    return [change._replace(linked=True) for change in _beyond(seen, _in_commit(repo, clean, [step]))]


def _moves_since(repo: Repo, snapshot: Snapshot, head: str | None) -> list[Move]:
    return head_moves(repo, snapshot["head"], snapshot.get("reflog_size"), head)


def _was_made_since(repo: Repo, snapshot: Snapshot, commit: str) -> bool:
    return any(
        is_ancestor(repo, commit, move.new) and not (move.old and is_ancestor(repo, commit, move.old))
        for move in _moves_since(repo, snapshot, find_commit(repo, "HEAD"))
        if move.authored and (commit == move.new or not move.join)
    )


def _step(repo: Repo, move: Move) -> _Step:
    if move.join:
        resolved = resolved_in_commit(repo, move.join, move.new)
        return _Step(move, resolved, set(resolved))
    return _Step(move, {}, paths_between(repo, move.old, move.new, OWN_DIRS) if move.authored else set())


def _departures(steps: list[_Step]) -> list[int]:
    """For each switch away from new commits, how many steps came before it."""
    counts, worked = [], False
    for count, step in enumerate(steps):
        if step.move.is_switch and worked:
            counts.append(count)
        worked = bool(step.own_paths) or (worked and not step.move.is_switch)
    return counts


def _in_checkout(repo: Repo, snapshot: Snapshot, steps: list[_Step], status: Status) -> list[FileChange]:
    own = {*snapshot["stamps"], *(path for step in steps for path in step.own_paths)}
    stamps = {path: stamp(repo, path) for path in sorted({*own, *status.dirty})}
    stamps = {path: found for path, found in stamps.items() if snapshot["stamps"].get(path, "clean") != found}
    if stamps and (join := join_under_way(repo, status.head)):
        resolved = resolved_on_disk(repo, join, stamps)
        stamps = {path: found for path, found in stamps.items() if path in own or path in resolved}
        steps = [*steps, _Step(Move(join.ours, join.theirs, True, join), resolved, set(resolved))]
    after = versions_on_disk(repo, [path for path, found in stamps.items() if found])
    return _changes(repo, snapshot, steps, list(stamps), after)


def _in_commit(repo: Repo, snapshot: Snapshot, steps: list[_Step]) -> list[FileChange]:
    """As if the work had ended with the last of the steps."""
    paths = sorted({path for step in steps for path in step.own_paths})
    return _changes(repo, snapshot, steps, paths, versions_in_commit(repo, steps[-1].move.new, paths))


def _changes(
    repo: Repo, snapshot: Snapshot, steps: list[_Step], paths: list[str], after: dict[str, Version]
) -> list[FileChange]:
    before = {path: Version(*snapshot["versions"][path]) for path in paths if path in snapshot["versions"]}
    clean = [path for path in paths if path not in snapshot["stamps"]]
    before |= versions_in_commit(repo, snapshot["head"], clean)
    paths = [path for path in paths if _differ(before.get(path), after.get(path))]
    return compare(paths, before, after, _provenance(repo, steps, set(paths))) if paths else []


def _differ(before: Version | None, after: Version | None) -> bool:
    if before and after:
        return before.blob != after.blob or after.blob is None
    return before != after


def _provenance(repo: Repo, steps: list[_Step], paths: set[str]) -> dict[str, Provenance]:
    """For each file, the lines that pulls, merges and switches brought or took, which are not the Op's.

    Lines that one move took away and another brought back cancel out.
    """
    found: dict[str, Provenance] = defaultdict(lambda: Provenance(Counter(), set()))
    for move, resolved, _ in steps:
        if move.authored and not move.join:
            continue
        ends = (move.join.base, move.join.theirs) if move.join else (move.old, move.new)
        moved = sorted(paths & paths_between(repo, *ends, OWN_DIRS))
        old, new = (versions_in_commit(repo, commit, moved) for commit in ends)
        for path in moved:
            found[path].others.update(split_marks(new.get(path, ABSENT).lines))
            found[path].others.subtract(split_marks(old.get(path, ABSENT).lines))
        for path, (lines, written) in resolved.items():
            found[path].written.update(in_context(lines, position) for position in written)
    return found


def _beyond(known: list[FileChange], others: Iterable[FileChange]) -> list[FileChange]:
    """Those of `others` that are no mere copy of a known change, as a rebase or a squash makes."""
    by_path = defaultdict(list)
    for change in known:
        by_path[change.path].append(change)
    return [other for other in others if not any(_holds(change, other) for change in by_path[other.path])]


def _holds(change: FileChange, other: FileChange) -> bool:
    written = _written(other)
    return written <= _written(change) if written else change.blob == other.blob


def _written(change: FileChange) -> Counter[bytes]:
    if not change.work:
        return Counter()
    lines = text_lines(change.work.content)
    return Counter(lines[position].removesuffix(b"\r") for position in change.work.own)
