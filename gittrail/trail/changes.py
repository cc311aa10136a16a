"""What was changed since a snapshot, committed or not, leaving out what a pull, merge or switch did."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from gittrail.git.checkout import read_status
from gittrail.git.linediff import added_positions
from gittrail.git.moves import Move, head_moves, moved_paths, unfinished_merge
from gittrail.git.repo import Repo
from gittrail.trail.events import Json
from gittrail.trail.layout import OWN_DIRS
from gittrail.trail.snapshot import (
    Snapshot,
    Version,
    split_hashes,
    stamp,
    versions_in_commit,
    versions_on_disk,
)

MAX_RECORDED_FILES = 500
MAX_RECORDED_LINES = 10_000
MAX_RECORDED_RUNS = 2_000
EDGE = "ffffffff"
"""Stands for the line above a file's first, and the line below its last."""
_ABSENT = Version(None, "")
_MOST_SHARERS = 20
"""A line that more deleted files have says nothing about which of them was renamed."""


class Run(NamedTuple):
    """Consecutive added lines, and the hashes of their two neighbours."""

    first: int
    last: int
    above: str
    below: str


class FileChange(NamedTuple):
    path: str
    status: str
    """`A`, `M` or `D`. A rename is a `D`, and an `A` whose lines are counted against the old file."""
    blob: str | None
    added: list[str]
    """Hashes of the added lines, in order."""
    removed: int
    runs: Sequence[Run] = ()
    renamed_from: str | None = None
    unread: bool = False
    """A limit kept the lines from being compared."""


def changes_since(repo: Repo, snapshot: Snapshot) -> list[FileChange]:
    status = read_status(repo, excluding=OWN_DIRS)
    start, end = snapshot["head"], status.head
    moves = head_moves(repo, start, end, snapshot.get("reflog_size")) if end and end != start else []
    moved = [(move, moved_paths(repo, move, OWN_DIRS)) for move in moves]
    committed = {path for move, paths in moved if move.authored for path in paths}
    stamps = {path: stamp(repo, path) for path in sorted({*snapshot["stamps"], *status.dirty, *committed})}
    paths = [path for path, found in stamps.items() if snapshot["stamps"].get(path, "clean") != found]
    before = _versions_at(repo, snapshot, paths)
    after = versions_on_disk(repo, [path for path in paths if stamps[path]])
    paths = [path for path in paths if _differ(before.get(path), after.get(path))]
    foreign = [(move, set(within) & set(paths)) for move, within in moved if not move.authored]
    if paths and (merge := unfinished_merge(repo, status.head)):
        # git merges into no dirty file, so one that was dirty in the snapshot had been merged by then.
        merged = set(moved_paths(repo, merge, OWN_DIRS)).intersection(paths).difference(snapshot["stamps"])
        theirs = versions_in_commit(repo, merge.new, sorted(merged))
        paths = [path for path in paths if path not in merged or _differ(theirs.get(path), after.get(path))]
        foreign.append((merge, merged.intersection(paths)))
    return _compare(repo, paths, before, after, _others_lines(repo, foreign))


def recorded_changes(changes: list[FileChange]) -> Json:
    """The form that a close stores, cut to a bounded size."""
    files = {}
    lines_left, runs_left = MAX_RECORDED_LINES, MAX_RECORDED_RUNS
    truncated = len(changes) > MAX_RECORDED_FILES
    # Smallest first, so that one generated file cannot crowd out the source.
    for change in sorted(changes[:MAX_RECORDED_FILES], key=lambda change: len(change.added)):
        runs = change.runs[:runs_left]
        lines = change.added[: min(lines_left, sum(run.last - run.first + 1 for run in runs))]
        lines_left, runs_left = lines_left - len(lines), runs_left - len(runs)
        partial = change.unread or len(lines) < len(change.added)
        truncated |= partial
        optional = {
            "from": change.renamed_from,
            "at": ",".join(f"{run.first}-{run.last}" for run in runs),
            "around": "".join(run.above + run.below for run in runs),
            "partial": partial,
        }
        files[change.path] = {
            "path": change.path,
            "status": change.status,
            "blob": change.blob,
            "added": len(change.added),
            "removed": change.removed,
            "lines": "".join(lines),
            **{key: value for key, value in optional.items() if value},
        }
    cut = {"truncated": True, "total_files": len(changes)} if truncated else {}
    return {"files": [files[path] for path in sorted(files)], **cut}


def _versions_at(repo: Repo, snapshot: Snapshot, paths: list[str]) -> dict[str, Version]:
    versions = {path: Version(*snapshot["versions"][path]) for path in paths if path in snapshot["versions"]}
    clean = [path for path in paths if path not in snapshot["stamps"]]
    return versions | versions_in_commit(repo, snapshot["head"], clean)


def _differ(before: Version | None, after: Version | None) -> bool:
    if before and after:
        return before.blob != after.blob or after.blob is None
    return before != after


def _compare(
    repo: Repo,
    paths: list[str],
    before: dict[str, Version],
    after: dict[str, Version],
    others: dict[str, Counter[str]],
) -> list[FileChange]:
    sources = _renames(
        {path: before[path] for path in paths if path not in after},
        {path: after[path] for path in paths if path not in before},
    )
    gone = set(sources.values())
    sides = [
        (_ABSENT if path in gone else before.get(sources.get(path, path), _ABSENT), after.get(path, _ABSENT))
        for path in paths
    ]
    unread = [old.lines is None or new.lines is None for old, new in sides]
    pairs = [
        ([], []) if skipped else (split_hashes(old.lines), split_hashes(new.lines))
        for (old, new), skipped in zip(sides, unread, strict=True)
    ]
    changes = []
    for path, (old, new), positions, skipped in zip(
        paths, pairs, added_positions(repo, pairs), unread, strict=True
    ):
        own = _own_positions(new, positions, +others[path])
        removed_by_others = others[path] and -others[path] & (Counter(old) - Counter(new))
        changes.append(
            FileChange(
                path=path,
                status="D" if path not in after else "M" if path in before else "A",
                blob=after.get(path, _ABSENT).blob,
                added=[new[position] for position in own],
                removed=len(old) - len(new) + len(positions) - removed_by_others.total(),
                runs=_runs(new, own),
                renamed_from=sources.get(path),
                unread=skipped,
            )
        )
    return changes


def _renames(deleted: dict[str, Version], created: dict[str, Version]) -> dict[str, str]:
    """New path to old, for files that are the same or share at least half of their distinct lines."""
    if not deleted or not created:
        return {}
    marks = {
        path: set(split_hashes(version.lines)) or {version.blob or path}
        for path, version in (deleted | created).items()
    }
    holders = defaultdict(list)
    for path in deleted:
        for mark in marks[path]:
            holders[mark].append(path)
    pairs = []
    for new in created:
        telling = (holders[mark] for mark in marks[new] if len(holders[mark]) <= _MOST_SHARERS)
        for old, _ in Counter(path for paths in telling for path in paths).most_common(3):
            share = len(marks[old] & marks[new]) / max(len(marks[old]), len(marks[new]))
            pairs.append((share, new, old))
    sources: dict[str, str] = {}
    unmatched = set(deleted)
    for share, new, old in sorted(pairs, reverse=True):
        if share >= 0.5 and new not in sources and old in unmatched:
            sources[new] = old
            unmatched.remove(old)
    return sources


def _others_lines(repo: Repo, moves: list[tuple[Move, set[str]]]) -> dict[str, Counter[str]]:
    """How often the moves together added each line of each file; negative for one that they removed."""
    others: dict[str, Counter[str]] = defaultdict(Counter)
    for move, paths in moves:
        ends = [versions_in_commit(repo, commit, sorted(paths)) for commit in (move.old, move.new)]
        for path in paths:
            old, new = (split_hashes(end.get(path, _ABSENT).lines) for end in ends)
            others[path].update(new)
            others[path].subtract(old)
    return others


def _own_positions(lines: list[str], positions: list[int], others: Counter[str]) -> list[int]:
    own = []
    for position in positions:
        if others[lines[position]]:
            others[lines[position]] -= 1
        else:
            own.append(position)
    return own


def _runs(lines: list[str], positions: list[int]) -> list[Run]:
    framed = [EDGE, *lines, EDGE]
    runs = []
    for _, group in groupby(enumerate(positions), key=lambda pair: pair[1] - pair[0]):
        numbers = [position + 1 for _, position in group]
        runs.append(Run(numbers[0], numbers[-1], framed[numbers[0] - 1], framed[numbers[-1] + 1]))
    return runs
