"""The trail's files on disk, in a commit, or under a sparse checkout in both."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial

from gittrail.base.files import list_folder, read_plain, too_large
from gittrail.base.layout import is_date_part
from gittrail.git.checkout import is_sparse
from gittrail.git.objects import object_id, read_blob, read_blobs, tree_ids
from gittrail.git.refs import find_commit, resolve_commit
from gittrail.git.repo import Repo

_DATE_PARTS = 3
_LARGEST_TWIN = 2**16


class TrailFiles:
    """Lists a folder only when it is asked about, so the cost of one file does not grow with the trail."""

    def __init__(self, repo: Repo, ref: str | None) -> None:
        self._repo = repo
        self.on_disk = not (ref or repo.bare)
        self.commit = None
        if not self.on_disk or is_sparse(repo):
            self.commit = resolve_commit(repo, ref) if ref else find_commit(repo, "HEAD")
        self._top = f"{repo.top}/"
        self._tree = lru_cache(maxsize=8)(partial(_tree, repo, self.commit))
        # A batch of records can lie in more folders than are kept.
        self._oid = lru_cache(maxsize=4096)(partial(_oid, self._tree))
        self._fetched: dict[str, bytes | None] = {}

    def names(self, folder: str) -> list[str]:
        on_disk = list_folder(self._top + folder) if self.on_disk else []
        return list({*on_disk, *self._tree(folder)}) if self.commit else on_disk

    def days(self, folder: str, names: Sequence[str], depth: int = _DATE_PARTS) -> Iterator[str]:
        """The dated folders under `folder`, whose `names` these are, newest first."""
        for name in sorted(filter(is_date_part, names), reverse=True):
            inner = f"{folder}/{name}"
            yield from self.days(inner, self.names(inner), depth - 1) if depth > 1 else [inner]

    def has(self, path: str) -> bool:
        return (self.on_disk and os.path.lexists(self._top + path)) or self._oid(path) is not None

    def fetch(self, paths: Sequence[str], limit: int) -> None:
        """Reads ahead from git, since many blobs cost little more than one."""
        oids = {path: oid for path in paths if (oid := self._oid(path))}
        self._fetched = {path: self._twin(path, oid) for path, oid in oids.items()}
        rest = {path: oid for path, oid in oids.items() if self._fetched[path] is None}
        blobs = read_blobs(self._repo, list(rest.values()), each=limit, total=limit)
        self._fetched |= {path: blobs[oid].content for path, oid in rest.items() if oid in blobs}

    def read(self, path: str, limit: int) -> bytes:
        if self.on_disk and not self.commit:
            return read_plain(self._top + path, limit)
        if self.on_disk:
            with suppress(FileNotFoundError):
                return read_plain(self._top + path, limit)
        if content := self._fetched.get(path):
            return content
        if not (oid := self._oid(path)):
            raise FileNotFoundError(2, os.strerror(2), path)
        blob = read_blob(self._repo, oid, limit)
        if blob and blob.content is None:
            raise too_large(path, limit)
        return (blob and blob.content) or b""

    def _twin(self, path: str, oid: str) -> bytes | None:
        """The checked-out file, if it is that blob. Hashing it costs less than having git unpack the blob."""
        try:
            content = read_plain(self._top + path, _LARGEST_TWIN)
        except OSError:
            return None
        return content if object_id(self._repo, content) == oid else None


def _oid(tree: Callable[[str], dict[str, str]], path: str) -> str | None:
    folder, _, name = path.rpartition("/")
    return tree(folder).get(name)


def _tree(repo: Repo, commit: str | None, folder: str) -> dict[str, str]:
    return tree_ids(repo, f"{commit}:{folder}") if commit else {}
