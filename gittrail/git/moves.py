"""How HEAD got from one commit to the next, and what each step changed."""

from collections.abc import Sequence
from typing import NamedTuple

from gittrail.git.objects import empty_tree
from gittrail.git.repo import PLAIN_LOG, Repo, excluded

_AUTHORING = (
    "commit:",
    "commit (initial)",
    "commit (amend)",
    "commit (cherry-pick)",
    "cherry-pick",
    "revert",
    "am:",
)
_REFLOG_DEPTHS = (16, 1000)  # git parses a commit for each entry, and few Ops need more than the first.


class Move(NamedTuple):
    old: str | None
    new: str
    authored: bool
    """A commit made here, as opposed to a pull, merge, rebase, reset or switch."""


def head_moves(repo: Repo, start: str | None, end: str) -> list[Move]:
    """Oldest first. Without a reflog that reaches back to `start`, the whole way counts as authored."""
    found = (_moves_back_to(repo, start, depth) for depth in _REFLOG_DEPTHS)
    return next(filter(None, found), [Move(start, end, authored=True)])


def _moves_back_to(repo: Repo, start: str | None, depth: int) -> list[Move]:
    options = ("-g", f"-n{depth}", "--format=%H %gs")
    log = [entry.partition(" ")[::2] for entry in repo.fields(*PLAIN_LOG, *options, "HEAD", "--")]
    olds = [*(commit for commit, _ in log[1:]), *([None] if len(log) < depth else [])]
    moves: list[Move] = []
    for (new, reason), old in zip(log, olds, strict=False):
        authored = reason.startswith(_AUTHORING)
        if moves and moves[-1].authored == authored:
            moves[-1] = moves[-1]._replace(old=old)
        else:
            moves.append(Move(old, new, authored))
        if old == start:
            return moves[::-1]
    return []


def moved_paths(repo: Repo, move: Move, excluding: Sequence[str]) -> list[str]:
    pathspecs = map(excluded, excluding)
    options = ("-r", "-z", "--name-only", "--no-renames", "--end-of-options")
    return repo.fields("diff-tree", *options, move.old or empty_tree(repo), move.new, "--", *pathspecs)
