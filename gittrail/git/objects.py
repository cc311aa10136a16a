"""Reads blobs, and the entries of trees and of the index."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from gittrail.base.digests import digest
from gittrail.git.cat_file import Stored
from gittrail.git.repo import Repo, literal

FILE_MODE = "100644"
EXECUTABLE_MODE = "100755"
LINK_MODE = "120000"
SUBMODULE_MODE = "160000"


class Entry(NamedTuple):
    mode: str
    oid: str


class Blob(NamedTuple):
    oid: str
    content: bytes | None
    """None where it was past a limit."""


def object_id(repo: Repo, content: bytes, kind: str = "blob") -> str:
    header = f"{kind} {len(content)}\0".encode()
    return digest(repo.object_format, header + content).hex()


def empty_tree(repo: Repo) -> str:
    return object_id(repo, b"", "tree")


def object_ids(repo: Repo, names: Sequence[str]) -> list[str | None]:
    """The id of each revision or `commit:path`; None where there is none."""
    return [found and found.oid for found in _ask(repo, names, with_content=False)]


def read_objects(repo: Repo, names: Sequence[str]) -> list[bytes | None]:
    """The content of each object id or `commit:path`; None where there is none."""
    return [found and found.content for found in _ask(repo, names, with_content=True)]


def read_blobs(repo: Repo, names: Sequence[str], *, each: int, total: int) -> dict[str, Blob]:
    """Those of `names` that are blobs, read in order while the limits allow, so a huge one is never held."""
    oids, small = {}, []
    for name, found in zip(names, _ask(repo, names, with_content=False), strict=True):
        if found and found.kind == "blob":
            oids[name] = found.oid
            if found.size <= min(each, total):
                total -= found.size
                small.append(found.oid)
    contents = dict(zip(small, read_objects(repo, small), strict=True))
    return {name: Blob(oid, contents.get(oid)) for name, oid in oids.items()}


def read_blob(repo: Repo, name: str, limit: int) -> Blob | None:
    return read_blobs(repo, [name], each=limit, total=limit).get(name)


def read_tree(repo: Repo, name: str) -> dict[str, Entry]:
    """One folder's entries by name; none if `name` is no tree. Of a repeated name, the first, as in git."""
    return {os.fsdecode(name): Entry(mode.decode(), oid.hex()) for mode, name, oid in _last_first(repo, name)}


def tree_ids(repo: Repo, name: str) -> dict[str, str]:
    """As `read_tree`, with only the ids, in half the time."""
    return {name.decode(errors="surrogateescape"): oid.hex() for _, name, oid in _last_first(repo, name)}


def _last_first(repo: Repo, name: str) -> list[tuple[bytes, bytes, bytes]]:
    found = _ask(repo, [name], with_content=False)[0]
    content = read_objects(repo, [found.oid])[0] if found and found.kind == "tree" else None
    return tree_rows(repo, content or b"")[::-1]


def tree_rows(repo: Repo, content: bytes) -> list[tuple[bytes, bytes, bytes]]:
    """The mode, name and raw id of each entry."""
    return re.findall(rb"(?s)([0-7]+) ([^\0]+)\0(.{%d})" % (len(empty_tree(repo)) // 2), content)


def _ask(repo: Repo, names: Sequence[str], *, with_content: bool) -> list[Stored | None]:
    from_index = any(name.startswith(":") for name in names)
    return repo.cat_file(for_index=from_index).ask(names, with_content=with_content) if names else []


def read_file(repo: Repo, commit: str, path: str) -> bytes | None:
    return read_objects(repo, [f"{commit}:{path}"])[0]


def list_files(repo: Repo, commit: str, paths: Sequence[str]) -> dict[str, Entry]:
    """Every file of `commit` at or under the given paths."""
    if not paths:
        return {}
    files = {}
    for line in repo.fields(
        "--literal-pathspecs", "ls-tree", "-r", "-z", "--full-tree", commit, "--", *paths
    ):
        details, _, path = line.partition("\t")
        mode, _, oid = details.split(" ")
        files[path] = Entry(mode, oid)
    return files


def in_index(repo: Repo, paths: Sequence[str]) -> dict[str, str]:
    """The blob of each that is staged, without a conflict."""
    oids = object_ids(repo, [f":0:{path}" for path in paths])
    return {path: oid for path, oid in zip(paths, oids, strict=True) if oid}


def index_entries(repo: Repo, paths: Sequence[str], stage: int = 0) -> dict[str, Entry]:
    """Every entry of one stage at or under `paths`."""
    entries = {}
    for line in repo.fields("ls-files", "--stage", "-z", "--", *map(literal, paths)):
        details, _, path = line.partition("\t")
        mode, oid, found = details.split(" ")
        if int(found) == stage:
            entries[path] = Entry(mode, oid)
    return entries


def is_shipped(repo: Repo, folder: str) -> bool:
    """Whether git tracks anything in `folder`, or a submodule above it, in any letter case."""
    wanted = f"{folder.lower()}/"
    tracked = repo.fields("ls-files", "-z", "--", f":(top,literal,icase){folder.partition('/')[0]}")
    return any(path.lower().startswith(wanted) or wanted.startswith(f"{path.lower()}/") for path in tracked)
