"""The state of a checkout: what is dirty, ignored or under way, and which other checkouts there are."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gittrail.errors import CannotCheckError
from gittrail.git.repo import Repo, excluded, literal, nul_joined
from gittrail.git.status import STATUS, parse_status

HEAD_LOG = "logs/HEAD"
_OPERATION_MARKERS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase or am",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "SQUASH_MSG": "squash merge",
    "sequencer": "cherry-pick or revert",
    "BISECT_LOG": "bisect",
}


class Status(NamedTuple):
    head: str | None
    branch: str | None
    dirty: dict[str, str]
    """Path to git's two-letter state, `??` for an untracked file."""
    unmerged: list[str]


def read_status(repo: Repo, *, within: Sequence[str] = (), excluding: Sequence[str] = ()) -> Status:
    return Status(*parse_status(repo.fields(*STATUS, *map(literal, within), *map(excluded, excluding))))


def paths_unlike_head(repo: Repo, folder: str) -> list[str]:
    """What differs from HEAD there, in the index or on disk. Untracked and ignored files count."""
    options = ("--porcelain", "-z", "-uall", "--ignored", "--no-renames")
    return [line[3:] for line in repo.fields("status", *options, "--", literal(folder))]


def operation_in_progress(repo: Repo) -> str | None:
    for marker, operation in _OPERATION_MARKERS.items():
        if (repo.git_dir / marker).exists():
            return operation
    if repo.uses_reftable:  # There these two markers are refs, not files.
        for marker in ("CHERRY_PICK_HEAD", "REVERT_HEAD"):
            if repo.attempt("rev-parse", "-q", "--verify", marker).returncode == 0:
                return _OPERATION_MARKERS[marker]
    return None


def ignore_rules(repo: Repo, paths: Sequence[str]) -> dict[str, str]:
    """For each ignored path, tracked or not, the rule that ignores it as `file:line:pattern`."""
    if not paths:
        return {}
    fields = repo.fields(
        "check-ignore", "--no-index", "-v", "-z", "--stdin", stdin=nul_joined(list(paths)), ok=(0, 1)
    )
    matches = zip(*[iter(fields)] * 4, strict=True)
    # -v also reports the negated patterns that un-ignore a path.
    return {
        path: f"{file.removeprefix(f'{repo.top}/')}:{line}:{rule}"
        for file, line, rule, path in matches
        if not rule.startswith("!")
    }


def ignored_and_untracked(repo: Repo, paths: list[str]) -> set[str]:
    return set(repo.fields("check-ignore", "-z", "--stdin", stdin=nul_joined(paths), ok=(0, 1)))


def is_sparse(repo: Repo) -> bool:
    return (repo.git_dir / "info/sparse-checkout").exists() and repo.config_flag("core.sparsecheckout")


def other_checkouts(repo: Repo) -> list[Repo]:
    if not (repo.common_dir / "worktrees").is_dir():
        return []
    found = []
    for field in repo.fields("worktree", "list", "--porcelain", "-z"):
        if field.startswith("worktree "):
            try:
                other = Repo.discover(Path(field.removeprefix("worktree ")))
            except CannotCheckError:  # Deleted without `git worktree remove`.
                continue
            if not other.bare and other.common_dir == repo.common_dir and other.git_dir != repo.git_dir:
                found.append(other)
    return found


def cone_folders(repo: Repo) -> list[str] | None:
    """Those that a sparse checkout in cone mode keeps. None for any other checkout."""
    is_cone = is_sparse(repo) and repo.config_flag("core.sparsecheckoutcone")
    return repo.text("sparse-checkout", "list").splitlines() if is_cone else None
