"""What commits did to files."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from gittrail.git.objects import SUBMODULE_MODE, empty_tree, read_objects
from gittrail.git.repo import PLAIN_LOG, Repo, excluded, literal


class FileVersion(NamedTuple):
    commit: str
    authored: int
    blob: str

    @property
    def is_deletion(self) -> bool:
        return not self.blob.strip("0")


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

    @property
    def first_parent(self) -> str | None:
        return self.parents[0] if self.parents else None


def file_versions(
    repo: Repo, base: str | None, tip: str, pathspecs: Sequence[str]
) -> dict[str, list[FileVersion]]:
    """For each file, what the commits after `base` made of it, newest first."""
    options = ("--format=%H %at", "--topo-order", "--raw", "--root", "--no-abbrev", "--no-renames")
    revisions = (*([f"^{base}"] if base else []), tip)
    fields = iter(repo.fields(*PLAIN_LOG, *options, *revisions, "--", *pathspecs))
    versions = defaultdict(list)
    commit = authored = ""
    for field in fields:
        if field.lstrip().startswith(":"):
            versions[next(fields)].append(FileVersion(commit, int(authored or 0), field.split(" ")[3]))
        else:
            commit, _, authored = field.partition(" ")
    return dict(versions)


def last_change(repo: Repo, commit: str, path: str) -> str | None:
    return repo.text("rev-list", "-n1", commit, "--", literal(path)) or None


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


def read_stored_commit(repo: Repo, oid: str) -> Commit:
    """With no process of its own, and so with no mailmap and no regard for a shallow clone's ends."""
    header, _, message = (read_objects(repo, [oid])[0] or b"").decode(errors="replace").partition("\n\n")
    author = re.search(r"^author (.*?) ?<(.*)>", header, re.MULTILINE)
    name, email = author.groups() if author else ("", "")
    return Commit(oid, re.findall(r"^parent (\w+)", header, re.MULTILINE), name, email, message)


def commits_touching(
    repo: Repo, base: str | None, head: str, paths: Sequence[str], *, saying: str = ""
) -> list[Commit]:
    """Those after `base` that changed one of `paths`, newest first. `saying` is a pattern for messages."""
    grep = ("--extended-regexp", f"--grep={saying}") if saying else ()
    return _commits(repo, *grep, *([f"^{base}"] if base else []), head, "--", *map(literal, paths))


def latest_commits(repo: Repo, head: str, most: int) -> list[Commit]:
    """Newest first, without merges."""
    return _commits(repo, "--no-merges", f"-n{most}", head, "--")


def _commits(repo: Repo, *selection: str) -> list[Commit]:
    entries = repo.fields(*PLAIN_LOG, "--format=%H%n%P%n%aN%n%aE%n%B", *selection)
    parts = (entry.split("\n", 4) for entry in entries)
    return [Commit(oid, parents.split(), author, email, text) for oid, parents, author, email, text in parts]
