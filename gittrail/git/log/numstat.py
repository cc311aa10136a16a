"""How many lines, and which, commits and ranges added and removed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gittrail.git.log.activity import NOT_OP_COMMITS
from gittrail.git.repo import PLAIN_LOG, Repo, excluded

_DIFF = ("-M", "--no-textconv", "--diff-algorithm=myers", "--no-relative", "--no-color")
_COUNTS = ("--raw", "--numstat", *_DIFF)
_LISTED = ("--no-walk=unsorted", "--stdin", "--root", "--diff-merges=first-parent")
_SKIP_LARGE_FILES = ("-c", "core.bigFileThreshold=1m")


class FileStat(NamedTuple):
    path: str
    status: str
    """`A`, `D` or `M`."""
    renamed_from: str | None
    added: int
    removed: int


class CommitStat(NamedTuple):
    oid: str
    message: str
    files: list[FileStat]


class EditedLine(NamedTuple):
    path: str
    text: bytes
    added: bool


def list_commits(repo: Repo, *revisions: str, missing_ok: bool = False) -> list[str] | None:
    """Those that are not merges, none before its parent; None if git cannot read the revisions."""
    options = ("--no-merges", "--topo-order", "--reverse", *(["--ignore-missing"] if missing_ok else []))
    done = repo.attempt("rev-list", *options, "--end-of-options", *revisions, "--")
    return done.stdout.decode().split() if done.returncode == 0 else None


def latest_work(repo: Repo, revisions: Sequence[str], most: int, *, landings: bool = False) -> list[str]:
    """Newest first, without Op commits and roots. With `landings`, a merged branch is one."""
    walk = ("--first-parent" if landings else "--no-merges", "--min-parents=1", f"--max-count={most}")
    return repo.text("rev-list", *walk, *NOT_OP_COMMITS, "--ignore-missing", *revisions, "--").split()


def commit_stats(
    repo: Repo, commits: Sequence[str], without: Sequence[str], *, quickly: bool = False
) -> list[CommitStat]:
    """Of those that change something outside the folders `without`. `quickly` counts no large file."""
    log = (*(_SKIP_LARGE_FILES if quickly else ()), *PLAIN_LOG, *_LISTED, "--format=/%H %B", *_COUNTS)
    paths = ("--full-history", "--sparse", "--", *map(excluded, without))  # No commit loses a parent.
    stats = _parsed(repo.fields(*log, *paths, stdin=_as_lines(commits)) if commits else [])
    return [commit for commit in stats if commit.files]


def range_stat(repo: Repo, old: str, new: str, without: Sequence[str]) -> list[FileStat]:
    fields = repo.fields("diff-tree", "-r", "-z", *_COUNTS, old, new, "--", *map(excluded, without))
    return _parsed(["/", *fields])[0].files


def edited_lines(repo: Repo, commits: Sequence[str]) -> dict[str, list[EditedLine]]:
    log = (*_SKIP_LARGE_FILES, *(each for each in PLAIN_LOG if each != "-z"), *_LISTED, "--format=/%H")
    output = repo.run(*log, "-p", "-U0", "--no-prefix", *_DIFF, stdin=_as_lines(commits)) if commits else b""
    found: dict[str, list[EditedLine]] = {}
    lines, path, in_hunks = list[EditedLine](), "", False
    for line in output.split(b"\n"):
        mark = line[:1]
        if in_hunks and mark in (b"+", b"-"):
            lines.append(EditedLine(path, line[1:], mark == b"+"))
        elif mark == b"/":
            lines = found[line[1:].decode()] = []
        elif mark in (b"+", b"-") and line[4:] != b"/dev/null":
            path = line[4:].decode(errors="replace").strip('"\t')
        elif mark in (b"@", b"d"):
            in_hunks = mark == b"@"
    return found


def _as_lines(commits: Sequence[str]) -> bytes:
    return "".join(f"{oid}\n" for oid in commits).encode()


def _parsed(output: list[str]) -> list[CommitStat]:
    """Each commit's header is followed by a raw entry for each file, and then by the counts."""
    fields: Iterator[str] = iter(output)
    stats: list[CommitStat] = []
    statuses: dict[str, str] = {}
    for field in fields:
        if field.startswith("/"):
            oid, _, message = field[1:].partition(" ")
            stats.append(CommitStat(oid, message, []))
        elif field.lstrip("\n").startswith(":"):
            status = field.rpartition(" ")[2][0]
            paths = [next(fields) for _ in range(2 if status == "R" else 1)]
            statuses[paths[-1]] = status if status in "AD" else "M"
        else:
            added, removed, path = field.split("\t", 2)
            earlier = None if path else next(fields)
            path = path or next(fields)
            counts = (0, 0) if added == "-" else (int(added), int(removed))
            stats[-1].files.append(FileStat(path, statuses[path], earlier, *counts))
    return stats
