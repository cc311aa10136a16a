"""The work tree's state at one moment. It holds hashes only, never a file's text."""

import os
import stat
from typing import NamedTuple, TypedDict
from zlib import crc32

from gittrail.git.checkout import read_status
from gittrail.git.objects import object_id
from gittrail.git.repo import Repo
from gittrail.trail.files import read_plain
from gittrail.trail.layout import OWN_DIRS

MAX_HASHED_FILE_BYTES = 4 * 2**20
MAX_HASHED_BYTES = 32 * 2**20
MAX_HASHED_FILES = 2000
LINE_HASH_DIGITS = 8


class Version(NamedTuple):
    """One file's content. `blob` is None where the file was too large to read."""

    blob: str | None
    lines: str
    """The lines' hashes, run together; empty for a binary file."""


class Snapshot(TypedDict):
    head: str | None
    branch: str | None
    unmerged: list[str]
    stamps: dict[str, str | None]
    """Size and times of each dirty file; None for a deleted one."""
    versions: dict[str, Version]


def take_snapshot(repo: Repo) -> Snapshot:
    status = read_status(repo, excluding=OWN_DIRS)
    stamps = {path: stamp(repo, path) for path in status.dirty}
    versions = versions_on_disk(repo, [path for path, found in stamps.items() if found])
    return Snapshot(
        head=status.head, branch=status.branch, unmerged=status.unmerged, stamps=stamps, versions=versions
    )


def stamp(repo: Repo, path: str) -> str | None:
    try:
        facts = os.lstat(f"{repo.top}/{path}")
    except OSError:
        return None
    if stat.S_ISDIR(facts.st_mode):  # A submodule or a nested repository keeps its own trail.
        return None
    return f"{facts.st_size}:{facts.st_mtime_ns}:{facts.st_ctime_ns}"


def versions_on_disk(repo: Repo, paths: list[str]) -> dict[str, Version]:
    versions = dict.fromkeys(paths, Version(None, ""))
    budget = MAX_HASHED_BYTES
    for path in paths[:MAX_HASHED_FILES]:
        file = f"{repo.top}/{path}"
        try:
            linked = os.path.islink(file)
            content = (
                os.fsencode(os.readlink(file))
                if linked
                else read_plain(file, min(budget, MAX_HASHED_FILE_BYTES))
            )
        except OSError:
            continue
        budget -= len(content)
        versions[path] = version_of(repo, content)
    return versions


def version_of(repo: Repo, content: bytes) -> Version:
    is_text = b"\0" not in content[:8000] and len(content) <= MAX_HASHED_FILE_BYTES
    lines = content.removesuffix(b"\n").split(b"\n") if content and is_text else []
    return Version(object_id(repo, content), "".join(map(line_hash, lines)))


def line_hash(line: bytes) -> str:
    """Blind to the line ending, which git may convert."""
    return f"{crc32(line.rstrip(_LINE_ENDINGS)):08x}"


def split_hashes(lines: str) -> list[str]:
    return [lines[start : start + LINE_HASH_DIGITS] for start in range(0, len(lines), LINE_HASH_DIGITS)]


_LINE_ENDINGS = b"\r\n"
