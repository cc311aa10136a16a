"""`git blame`, parsed."""

import codecs
import os
from collections.abc import Sequence
from typing import NamedTuple

from gittrail.git.repo import Repo


class Origin(NamedTuple):
    """The commit that last changed some lines, and the file's name there. No commit: not committed yet."""

    commit: str | None
    path: str
    parent: str | None
    """None if the commit created the file."""
    previous_path: str | None
    author: str
    email: str
    subject: str


class BlamedLine(NamedTuple):
    number: int
    text: bytes
    origin: Origin
    origin_number: int


def blame(
    repo: Repo, path: str, commit: str | None, spans: Sequence[tuple[int, int]] = (), base: str | None = None
) -> list[BlamedLine]:
    """The file as `commit` has it, else as it is on disk. With `base`, only the lines that are newer."""
    options = ["--porcelain", "--root", "--no-textconv", "--no-progress", "--encoding=UTF-8"]
    options += ["--no-ignore-revs-file"]  # A user's own setting must not change the gate's verdict.
    options += [f"-L{first},{last}" for first, last in spans]
    revisions = [*([f"^{base}"] if base else []), *([commit] if commit else [])]
    rows = iter(repo.run("blame", *options, *revisions, "--", path).split(b"\n")[:-1])
    headers: dict[bytes, dict[bytes, bytes]] = {}
    origins: dict[bytes, Origin] = {}
    lines = []
    for row in rows:
        oid, origin_number, number, *_ = row.split(b" ")
        known = headers.setdefault(oid, {})
        while not (row := next(rows)).startswith(b"\t"):
            key, _, known[key] = row.partition(b" ")
            origins.pop(oid, None)  # One commit can be the origin under two file names.
        if b"boundary" not in known:
            origins[oid] = origins.get(oid) or _origin(oid.decode(), known)
            lines.append(BlamedLine(int(number), row[1:], origins[oid], int(origin_number)))
    return lines


def _origin(oid: str, headers: dict[bytes, bytes]) -> Origin:
    parent, _, previous = headers.get(b"previous", b"").partition(b" ")
    return Origin(
        commit=oid if oid.strip("0") else None,
        path=_unquoted(headers[b"filename"]),
        parent=parent.decode() or None,
        previous_path=_unquoted(previous) or None,
        author=headers[b"author"].decode(errors="replace"),
        email=headers[b"author-mail"].decode(errors="replace").strip("<>"),
        subject=headers[b"summary"].decode(errors="replace"),
    )


def _unquoted(path: bytes) -> str:
    if path.startswith(b'"'):
        path = codecs.decode(path[1:-1], "unicode_escape").encode("latin-1")
    return os.fsdecode(path)
