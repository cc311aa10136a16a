"""How HEAD got from one commit to the next, and what each step changed."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from gittrail.git.checkout import HEAD_LOG
from gittrail.git.objects import empty_tree
from gittrail.git.refs import merge_base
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


def head_moves(repo: Repo, start: str | None, end: str, since: int | None = None) -> list[Move]:
    """Oldest first. Without a reflog that reaches back to `start`, the whole way counts as authored.

    HEAD may have passed `start` again on the way, so `since` gives the `reflog_size` when it set out.
    """
    fewest = _entries_since(repo, start, since) if start and since else 0
    found = (_moves_back_to(repo, start, fewest, fewest + depth) for depth in _REFLOG_DEPTHS)
    return next(filter(None, found), [Move(start, end, authored=True)])


def _entries_since(repo: Repo, start: str, size: int) -> int:
    with suppress(OSError), open(repo.git_dir / HEAD_LOG, "rb") as log:
        log.seek(size)
        if (entries := log.read()).startswith(f"{start} ".encode()):  # Else git has expired older entries.
            # Renaming the branch logs a move to no commit, which `git log` leaves out.
            return entries.count(b"\n") - entries.count(f" {'0' * len(start)} ".encode())
    return 0


def _moves_back_to(repo: Repo, start: str | None, fewest: int, depth: int) -> list[Move]:
    options = ("-g", f"-n{depth}", "--format=%H %gs")
    log = [entry.partition(" ")[::2] for entry in repo.fields(*PLAIN_LOG, *options, "HEAD", "--")]
    olds = [*(commit for commit, _ in log[1:]), *([None] if len(log) < depth else [])]
    moves: list[Move] = []
    for count, ((new, reason), old) in enumerate(zip(log, olds, strict=False), 1):
        authored = reason.startswith(_AUTHORING)
        if moves and moves[-1].authored == authored:
            moves[-1] = moves[-1]._replace(old=old)
        else:
            moves.append(Move(old, new, authored))
        if old == start and count >= fewest:
            return moves[::-1]
    return []


def unfinished_merge(repo: Repo, head: str | None) -> Move | None:
    """The other side's work, which is in the work tree although HEAD has not moved yet."""
    marker = repo.git_dir / "MERGE_HEAD"
    theirs = marker.read_text().partition("\n")[0] if marker.exists() else None
    return Move(merge_base(repo, head, theirs), theirs, authored=False) if head and theirs else None


def moved_paths(repo: Repo, move: Move, excluding: Sequence[str]) -> list[str]:
    pathspecs = map(excluded, excluding)
    options = ("-r", "-z", "--name-only", "--no-renames", "--end-of-options")
    return repo.fields("diff-tree", *options, move.old or empty_tree(repo), move.new, "--", *pathspecs)
