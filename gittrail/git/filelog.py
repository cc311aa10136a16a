"""What commits did to files."""

from collections.abc import Sequence
from typing import NamedTuple

from gittrail.git.objects import SUBMODULE_MODE, empty_tree
from gittrail.git.repo import PLAIN_LOG, Repo, excluded, literal


class FileVersion(NamedTuple):
    commit: str
    authored: int
    blob: str


class ChangedFile(NamedTuple):
    path: str
    old_path: str
    old_blob: str | None
    blob: str | None
    is_submodule: bool


class Commit(NamedTuple):
    oid: str
    parents: list[str]
    author: str
    email: str
    message: str


def file_versions(repo: Repo, tip: str, paths: Sequence[str], since: int | None) -> list[FileVersion]:
    """Newest first, back to the time `since`."""
    options = ["--format=%H %at", "--raw", "--root", "--no-abbrev", "--no-renames", "--diff-filter=d"]
    options += [f"--max-age={since}"] if since else []
    fields = iter(repo.fields(*PLAIN_LOG, *options, tip, "--", *map(literal, paths)))
    versions = []
    commit, authored = "", "0"
    for field in fields:
        if field.lstrip().startswith(":"):
            versions.append(FileVersion(commit, int(authored or 0), field.split(" ")[3]))
            next(fields)
        else:
            commit, _, authored = field.partition(" ")
    return versions


def paths_written(repo: Repo, base: str | None, head: str, folder: str) -> list[str]:
    """The files under `folder` that `head` adds or changes."""
    options = ("-r", "-z", "--name-only", "--no-renames", "--diff-filter=d")
    return repo.fields("diff-tree", *options, base or empty_tree(repo), head, "--", literal(folder))


def changed_files(repo: Repo, base: str | None, head: str, *, excluding: Sequence[str]) -> list[ChangedFile]:
    pathspecs = map(excluded, excluding)
    options = ("-r", "-z", "-M")
    fields = iter(repo.fields("diff-tree", *options, base or empty_tree(repo), head, "--", *pathspecs))
    files = []
    for field in fields:
        _, mode, old, new, status = field.split(" ")
        old_path = next(fields)
        path = next(fields) if status.startswith("R") else old_path
        old_blob, blob = (oid if oid.strip("0") else None for oid in (old, new))
        files.append(ChangedFile(path, old_path, old_blob, blob, mode == SUBMODULE_MODE))
    return files


def read_commit(repo: Repo, commit: str) -> Commit:
    return _commits(repo, "-n1", commit, "--")[0]


def commits_touching(repo: Repo, base: str | None, head: str, paths: Sequence[str]) -> list[Commit]:
    """Those after `base` that changed one of `paths`, newest first."""
    return _commits(repo, *([f"^{base}"] if base else []), head, "--", *map(literal, paths))


def _commits(repo: Repo, *selection: str) -> list[Commit]:
    entries = repo.fields(*PLAIN_LOG, "--format=%H%n%P%n%aN%n%aE%n%B", *selection)
    parts = (entry.split("\n", 4) for entry in entries)
    return [Commit(oid, parents.split(), author, email, text) for oid, parents, author, email, text in parts]
