"""How paths and branches have moved, as the decision ledger asks it."""

import os
from collections.abc import Sequence
from contextlib import suppress

from gittrail.git.checkout import HEAD_LOG
from gittrail.git.repo import MOST_PATHSPECS, PLAIN_LOG, Repo, excluded, literal

NOT_OP_COMMITS = ("--invert-grep", "--basic-regexp", "--grep=^op(.*): ")
_LOG_BYTES_READ = 2**15


def commits_behind(repo: Repo, head: str, tip: str, most: int) -> int:
    """Counts what landed on `tip`: a merged branch is one, and an Op commit is none."""
    options = ("--count", "--first-parent", f"--max-count={most}", *NOT_OP_COMMITS)
    return int(repo.text("rev-list", *options, tip, f"^{head}", "--"))


def only_commits_since(repo: Repo, earlier: str, head: str) -> bool:
    """Whether HEAD's log shows that plain commits alone led from `earlier` to `head`. Starts no git."""
    reached = head.encode()
    with suppress(OSError), open(repo.git_dir / HEAD_LOG, "rb") as log:  # reftable has no such file.
        log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_BYTES_READ))
        for entry in reversed(log.read().splitlines()):
            move, _, message = entry.partition(b"\t")
            if reached == earlier.encode() or not message.startswith((b"commit: ", b"op(")):
                break
            if move.split(b" ")[1:2] != [reached]:
                break
            reached = move.partition(b" ")[0]
    return reached == earlier.encode()


def refs_stamp(repo: Repo, branches: Sequence[str]) -> str:
    """Changes when one of these branches or origin's default moves, in either ref format. Starts no git."""
    loose = (f"refs/{place}/{name}" for name in ("HEAD", *branches) for place in ("heads", "remotes/origin"))
    stamps = []
    for name in ("packed-refs", "reftable/tables.list", *loose):
        with suppress(OSError):  # git replaces these files whole, so a move gives a new inode and time.
            facts = os.stat(f"{repo.common_dir}/{name}")
            stamps.append(f"{name} {facts.st_ino} {facts.st_ctime_ns} {facts.st_size}")
    return " ".join([*branches, *stamps])


def tracked_files(repo: Repo, excluding: Sequence[str]) -> list[str]:
    """All of them: git would try a glob on every record of the trail, excluded or not."""
    return repo.fields("ls-files", "-z", "--", *map(excluded, excluding))


def recently_touching(repo: Repo, head: str, paths: Sequence[str], *, window: int, most: int) -> list[str]:
    """The latest that touched `paths`, among the `window` commits before `head`."""
    walk = ("--first-parent", "--min-parents=1", f"--max-count={most}", "--ignore-missing")
    return repo.text("rev-list", *walk, head, f"^{head}~{window}", "--", *map(literal, paths)).split()


def files_of_commits(repo: Repo, commits: Sequence[str], within: Sequence[str]) -> list[list[str]]:
    """What each changed against its first parent, at or under `within`."""
    if not commits:
        return []
    options = ("--no-walk", "--format=tformat:/", "--name-only", "--no-renames", "--diff-merges=first-parent")
    files: list[list[str]] = []
    for field in repo.fields(*PLAIN_LOG, *options, "--first-parent", *commits, "--", *map(literal, within)):
        if field == "/":
            files.append([])
        else:
            files[-1].append(field if files[-1] else field.removeprefix("\n"))
    return files


def files_in(repo: Repo, commit: str) -> list[str]:
    return repo.fields("ls-tree", "-r", "-z", "--name-only", "--full-tree", commit)


def landings_on(repo: Repo, tip: str, base: str | None, paths: Sequence[str]) -> list[str]:
    """What came to `tip` after `base` and touched `paths`, oldest first. A merged branch is one."""
    within = map(literal, paths) if len(paths) <= MOST_PATHSPECS else ()
    walk = ("--first-parent", "--reverse", "--ignore-missing", tip, *([f"^{base}"] if base else []))
    return repo.text("rev-list", *walk, "--", *within).split()
