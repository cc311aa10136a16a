"""Reads blobs, and the entries of trees and of the index."""

import hashlib
import io
from collections.abc import Sequence
from typing import NamedTuple

from gittrail.git.repo import Repo, literal, nul_joined

FILE_MODE = "100644"
EXECUTABLE_MODE = "100755"
LINK_MODE = "120000"
SUBMODULE_MODE = "160000"


class Entry(NamedTuple):
    mode: str
    oid: str


def object_id(repo: Repo, content: bytes, kind: str = "blob") -> str:
    header = f"{kind} {len(content)}\0".encode()
    return hashlib.new(repo.object_format, header + content, usedforsecurity=False).hexdigest()


def empty_tree(repo: Repo) -> str:
    return object_id(repo, b"", "tree")


def read_objects(repo: Repo, names: Sequence[str]) -> list[bytes | None]:
    """The content of each object id or `commit:path`, in one git process; None where there is none."""
    if not names:
        return []
    output = io.BytesIO(repo.run("cat-file", "--batch=%(objectsize)", "-z", stdin=nul_joined(list(names))))
    contents: list[bytes | None] = []
    for name in names:
        header = output.readline().rstrip()
        if header.isdigit():
            contents.append(output.read(int(header)))
            output.read(1)
        else:
            contents.append(None)
            for _ in range(name.count("\n")):  # "<name> missing" repeats the name as given.
                output.readline()
    return contents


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


def index_entries(repo: Repo, paths: Sequence[str], stage: int = 0) -> dict[str, Entry]:
    """Every entry of one stage at or under `paths`."""
    entries = {}
    for line in repo.fields("ls-files", "--stage", "-z", "--", *map(literal, paths)):
        details, _, path = line.partition("\t")
        mode, oid, found = details.split(" ")
        if int(found) == stage:
            entries[path] = Entry(mode, oid)
    return entries
