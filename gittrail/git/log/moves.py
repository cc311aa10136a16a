"""How HEAD got from one commit to the next, and what each step changed."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from gittrail.git.checkout import HEAD_LOG
from gittrail.git.objects import empty_tree
from gittrail.git.refs import find_commit, merge_base
from gittrail.git.repo import PLAIN_LOG, Repo, excluded

_AUTHORING = ("commit", "cherry-pick", "revert", "am:")
_REPLAYED_BY_HAND = ("(continue)", "commit (rebase)")
_SHALLOW, _DEEP = 16, 1000  # git parses a commit for each entry, and few Ops need more than the first.


class Join(NamedTuple):
    """The three versions that a merge, or one step of a rebase, starts from."""

    base: str | None
    ours: str
    theirs: str


class Move(NamedTuple):
    old: str | None
    new: str
    authored: bool
    """A commit made here, as opposed to a pull, clean merge, clean rebase, reset or switch."""
    join: Join | None = None
    """Of a merge or a rebase step that was committed by hand, and so is only partly authored."""
    is_switch: bool = False


class _Entry(NamedTuple):
    commit: str
    parents: list[str]
    likeness: tuple[str, str]
    """The author's time and the subject, which a rebase keeps."""
    reason: str

    @property
    def action(self) -> str:
        return self.reason.partition(": ")[0]


def reflog_size(repo: Repo) -> int:
    """Marks this moment in HEAD's log: its bytes, or its entries where it is not a file."""
    if repo.uses_reftable:
        return int(repo.attempt("rev-list", "-g", "--count", "HEAD", "--").stdout or 0)
    with suppress(OSError):
        return (repo.git_dir / HEAD_LOG).stat().st_size
    return 0


def head_moves(repo: Repo, start: str | None, since: int | None, end: str | None) -> list[Move]:
    """Oldest first. Without a reflog that reaches back to `start`, the whole way counts as authored.

    HEAD may have passed `start` again, or ended there, so `since` gives the `reflog_size` when it set out.
    """
    count = 0 if since is None else _entries_since(repo, start, since)
    if end is None or (end == start and not count):
        return []
    for depth in (count + _SHALLOW, count + _DEEP):
        log = _entries(repo, "-g", f"-n{depth}", "HEAD")
        olds = [*(entry.commit for entry in log[1:]), *([None] if log and len(log) < depth else [])]
        if start in olds[(least := max(count - 1, 0)) :]:
            return _moves(repo, log, olds[: olds.index(start, least) + 1])
    return [] if end == start else [Move(start, end, authored=True)]


def join_of(repo: Repo, parents: Sequence[str]) -> Join | None:
    return Join(merge_base(repo, *parents[:2]), *parents[:2]) if len(parents) > 1 else None


def join_under_way(repo: Repo, head: str | None) -> Join | None:
    """The merge, or the step of a rebase, that has stopped for its conflicts."""
    if head and (repo.git_dir / "MERGE_HEAD").exists() and (theirs := find_commit(repo, "MERGE_HEAD")):
        return join_of(repo, [head, theirs])
    rebase = repo.git_dir / "rebase-merge"
    stopped = (rebase / "stopped-sha").exists() and not (rebase / "amend").exists()
    if head and stopped and (theirs := find_commit(repo, "REBASE_HEAD")):
        return Join(find_commit(repo, f"{theirs}^"), head, theirs)
    return None


def paths_between(repo: Repo, old: str | None, new: str, excluding: Sequence[str]) -> set[str]:
    if old == new:
        return set()
    pathspecs = map(excluded, excluding)
    options = ("-r", "-z", "--name-only", "--no-renames", "--end-of-options")
    return set(repo.fields("diff-tree", *options, old or empty_tree(repo), new, "--", *pathspecs))


def _entries_since(repo: Repo, start: str | None, size: int) -> int:
    if repo.uses_reftable:
        return max(reflog_size(repo) - size, 0)
    with suppress(OSError), open(repo.git_dir / HEAD_LOG, "rb") as log:
        log.seek(size)
        entries = log.read()
        if not size or entries.startswith(f"{start} ".encode()):  # Else git has expired older entries.
            # Renaming the branch logs a move to no commit, which `git log` leaves out.
            return len(re.findall(rb"(?m)^\w+ (?!0+ )", entries))
    return 0


def _entries(repo: Repo, *selection: str) -> list[_Entry]:
    fields = repo.fields(*PLAIN_LOG, "--format=%H%n%P%n%at%n%s%n%gs", *selection, "--")
    rows = (field.split("\n", 4) for field in fields)
    return [_Entry(oid, parents.split(), (at, subject), reason) for oid, parents, at, subject, reason in rows]


def _moves(repo: Repo, log: list[_Entry], olds: list[str | None]) -> list[Move]:
    """Neighbouring steps of one kind become one move."""
    moves: list[Move] = []
    for place, old in reversed(list(enumerate(olds))):
        entry = log[place]
        replayed = entry.action.endswith(_REPLAYED_BY_HAND)
        if entry.action == "commit (merge)" or replayed:
            join = join_of(repo, entry.parents) or _replayed_join(repo, entry, place)
            moves.append(Move(old, entry.commit, True, join))
            continue
        move = Move(old, entry.commit, entry.reason.startswith(_AUTHORING), None, entry.action == "checkout")
        if moves and moves[-1].authored == move.authored and not (moves[-1].join or move.is_switch):
            moves[-1] = moves[-1]._replace(new=move.new)
        else:
            moves.append(move)
    return moves


def _replayed_join(repo: Repo, entry: _Entry, place: int) -> Join | None:
    """The reflog does not name the commit that was replayed, so it is looked for on the branch as it was."""
    log = _entries(repo, "-g", f"-n{place + _DEEP}", "HEAD")[place:]
    start = next((at for at, older in enumerate(log[:-1]) if older.action.endswith("(start)")), None)
    if not entry.parents or start is None:
        return None
    tip = log[start + 1]
    originals = _entries(repo, f"-n{_DEEP}", "--reverse", tip.commit, f"^{entry.commit}")
    replayed = sum(older.likeness == entry.likeness for older in log[1:start])
    alike = [other for other in originals if other.likeness == entry.likeness][replayed:]
    reworded = (other for other in originals if other.likeness[0] == entry.likeness[0])
    original = alike[0] if alike else next(reworded, tip)
    return Join(next(iter(original.parents), None), entry.parents[0], original.commit)
