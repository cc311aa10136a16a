"""What was changed since a snapshot, committed or not, leaving out what a pull or a switch brought."""

from collections import Counter, defaultdict
from typing import NamedTuple

from gittrail.git.checkout import read_status
from gittrail.git.linediff import added_positions
from gittrail.git.moves import Move, head_moves, moved_paths
from gittrail.git.objects import read_objects
from gittrail.git.repo import Repo
from gittrail.trail.events import Json
from gittrail.trail.layout import OWN_DIRS
from gittrail.trail.snapshot import (
    MAX_HASHED_FILES,
    Snapshot,
    Version,
    split_hashes,
    stamp,
    version_of,
    versions_on_disk,
)

MAX_RECORDED_FILES = 500
MAX_RECORDED_LINES = 10_000


class FileChange(NamedTuple):
    path: str
    status: str
    """`A`, `M` or `D`."""
    blob: str | None
    added: list[str]
    """Hashes of the added lines, in order."""
    removed: int


def changes_since(repo: Repo, snapshot: Snapshot) -> list[FileChange]:
    status = read_status(repo, excluding=OWN_DIRS)
    moves = (
        head_moves(repo, snapshot["head"], status.head) if status.head not in (None, snapshot["head"]) else []
    )
    moved = [(move, moved_paths(repo, move, OWN_DIRS)) for move in moves]
    committed = {path for move, paths in moved if move.authored for path in paths}
    stamps = {path: stamp(repo, path) for path in sorted({*snapshot["stamps"], *status.dirty, *committed})}
    paths = [path for path, found in stamps.items() if snapshot["stamps"].get(path, "clean") != found]
    before = _versions_at(repo, snapshot, paths)
    after = versions_on_disk(repo, [path for path in paths if stamps[path]])
    paths = [path for path in paths if _differ(before.get(path), after.get(path))]
    pairs = [(_lines(before.get(path)), _lines(after.get(path))) for path in paths]
    brought = _lines_brought_in(
        repo, [(move, set(within) & set(paths)) for move, within in moved if not move.authored]
    )
    changes = []
    for path, (old, new), positions in zip(paths, pairs, added_positions(repo, pairs), strict=True):
        added = _without([new[position] for position in positions], brought[path])
        letter = "D" if path not in after else "M" if path in before else "A"
        blob = after[path].blob if path in after else None
        changes.append(FileChange(path, letter, blob, added, len(old) - len(new) + len(positions)))
    return changes


def recorded_changes(changes: list[FileChange]) -> Json:
    """The form that a close stores, cut to a bounded size."""
    files = []
    room = MAX_RECORDED_LINES
    for change in changes[:MAX_RECORDED_FILES]:
        kept = change.added[:room]
        room -= len(kept)
        counts = {"added": len(change.added), "removed": change.removed}
        files.append(
            {
                "path": change.path,
                "status": change.status,
                "blob": change.blob,
                **counts,
                "lines": "".join(kept),
            }
        )
    truncated = (
        len(changes) > MAX_RECORDED_FILES or sum(len(change.added) for change in changes) > MAX_RECORDED_LINES
    )
    return {"files": files, **({"truncated": True, "total_files": len(changes)} if truncated else {})}


def _versions_at(repo: Repo, snapshot: Snapshot, paths: list[str]) -> dict[str, Version]:
    versions = {path: Version(*snapshot["versions"][path]) for path in paths if path in snapshot["versions"]}
    clean = [path for path in paths if path not in snapshot["stamps"]]
    return versions | _committed_versions(repo, snapshot["head"], clean)


def _committed_versions(repo: Repo, commit: str | None, paths: list[str]) -> dict[str, Version]:
    paths = paths[:MAX_HASHED_FILES] if commit else []
    contents = read_objects(repo, [f"{commit}:{path}" for path in paths])
    return {
        path: version_of(repo, content)
        for path, content in zip(paths, contents, strict=True)
        if content is not None
    }


def _lines_brought_in(repo: Repo, moves: list[tuple[Move, set[str]]]) -> dict[str, Counter[str]]:
    brought: dict[str, Counter[str]] = defaultdict(Counter)
    for move, paths in moves:
        old, new = (_committed_versions(repo, commit, sorted(paths)) for commit in (move.old, move.new))
        for path in paths:
            brought[path] += Counter(_lines(new.get(path))) - Counter(_lines(old.get(path)))
    return brought


def _without(lines: list[str], others: Counter[str]) -> list[str]:
    kept = []
    for line in lines:
        if others[line]:
            others[line] -= 1
        else:
            kept.append(line)
    return kept


def _differ(before: Version | None, after: Version | None) -> bool:
    return before != after or (after is not None and after.blob is None)


def _lines(version: Version | None) -> list[str]:
    return split_hashes(version.lines) if version else []
