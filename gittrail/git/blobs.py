"""Learns the size of blobs before reading them, so that a huge one is never held in memory."""

from collections.abc import Sequence
from typing import NamedTuple

from gittrail.git.objects import read_objects
from gittrail.git.repo import Repo, nul_joined


class Blob(NamedTuple):
    oid: str
    content: bytes | None
    """None where it was past a limit."""


def read_blobs(repo: Repo, names: Sequence[str], *, each: int, total: int) -> dict[str, Blob]:
    """Those of `names` (ids or `commit:path`) that are blobs, read in order while the byte limits allow."""
    if not names:
        return {}
    shape = "--batch-check=%(objecttype) %(objectsize) %(objectname)"
    answers = iter(repo.run("cat-file", shape, "-z", stdin=nul_joined(list(names))).split(b"\n"))
    oids, small = {}, []
    for name in names:
        answer = next(answers)
        for _ in range(0 if answer.startswith(b"blob ") else name.count("\n")):  # "<name> missing"
            next(answers)
        if answer.startswith(b"blob "):
            _, size, oids[name] = answer.decode().split(" ")
            if int(size) <= min(each, total):
                total -= int(size)
                small.append(oids[name])
    contents = dict(zip(small, read_objects(repo, small), strict=True))
    return {name: Blob(oid, contents.get(oid)) for name, oid in oids.items()}
