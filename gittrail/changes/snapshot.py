"""The work tree's state at one moment. It holds hashes only, never a file's text."""

import os
from typing import NamedTuple, NotRequired, TypedDict

from gittrail.base.files import read_plain
from gittrail.base.layout import OWN_DIRS
from gittrail.changes.disk import (
    MAX_HASHED_BYTES,
    MAX_HASHED_FILE_BYTES,
    MAX_HASHED_FILES,
    file_facts,
    stamp_of,
)
from gittrail.changes.marks import marks_of
from gittrail.changes.relevance import by_relevance
from gittrail.git.checkout import read_status
from gittrail.git.log.moves import reflog_size
from gittrail.git.objects import object_id, read_blobs
from gittrail.git.repo import Repo


class Version(NamedTuple):
    """One file's content. Whatever a limit kept us from learning is None."""

    blob: str | None
    lines: str | None
    """Its marks; empty for a binary file."""
    content: bytes | None = None


ABSENT = Version(None, "")


class Snapshot(TypedDict):
    head: str | None
    branch: str | None
    unmerged: list[str]
    stamps: dict[str, str | None]
    """Size and times of each dirty file; None for a deleted one."""
    versions: dict[str, tuple[str | None, str | None]]
    """Without their content."""
    reflog_size: NotRequired[int]


def take_snapshot(repo: Repo) -> Snapshot:
    status = read_status(repo, excluding=OWN_DIRS)
    stamps = {path: stamp(repo, path) for path in status.dirty}
    versions = versions_on_disk(repo, [path for path, found in stamps.items() if found])
    return Snapshot(
        head=status.head,
        branch=status.branch,
        unmerged=status.unmerged,
        stamps=stamps,
        versions={path: (version.blob, version.lines) for path, version in versions.items()},
        reflog_size=reflog_size(repo),
    )


def stamp(repo: Repo, path: str) -> str | None:
    return stamp_of(facts) if (facts := file_facts(str(repo.top), path)) else None


def versions_on_disk(repo: Repo, paths: list[str]) -> dict[str, Version]:
    versions = dict.fromkeys(paths, Version(None, None))
    budget = MAX_HASHED_BYTES
    for path in by_relevance(paths)[:MAX_HASHED_FILES]:
        try:
            content = content_on_disk(repo, path, min(budget, MAX_HASHED_FILE_BYTES))
        except OSError:
            continue
        budget -= len(content)
        versions[path] = Version(object_id(repo, content), marks_of(path, content), content)
    return versions


def content_on_disk(repo: Repo, path: str, limit: int) -> bytes:
    """As git sees it: a symbolic link's content is its target's name."""
    file = f"{repo.top}/{path}"
    return os.fsencode(os.readlink(file)) if os.path.islink(file) else read_plain(file, limit)


def versions_in_commit(repo: Repo, commit: str | None, paths: list[str]) -> dict[str, Version]:
    """Those of `paths` that are files there."""
    names = {f"{commit}:{path}": path for path in by_relevance(paths)} if commit else {}
    blobs = read_blobs(repo, list(names), each=MAX_HASHED_FILE_BYTES, total=MAX_HASHED_BYTES)
    return {
        names[name]: Version(oid, None if content is None else marks_of(names[name], content), content)
        for name, (oid, content) in blobs.items()
    }
