"""Reads the versions of files that the gate compares. One that is missing is never taken for empty."""

from collections.abc import Iterable

from gittrail.errors import CannotCheckError
from gittrail.git.objects import SUBMODULE_MODE, Entry, read_objects
from gittrail.git.repo import Repo


class Blobs:
    """Contents by id, with those that exist only on disk."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self.unstored: dict[str, bytes] = {}

    def read(self, entries: Iterable[Entry | None]) -> dict[Entry | None, bytes]:
        wanted = [entry for entry in set(entries) if entry]
        stored = [
            entry.oid for entry in wanted if entry.oid not in self.unstored and entry.mode != SUBMODULE_MODE
        ]
        contents = dict(zip(stored, read_objects(self._repo, stored), strict=True)) | self.unstored
        if absent := next((oid for oid in stored if contents[oid] is None), None):
            raise missing_object_error(absent)
        return {None: b"", **{entry: contents.get(entry.oid) or b"" for entry in wanted}}


def missing_object_error(oid: str) -> CannotCheckError:
    return CannotCheckError(
        f"This clone lacks the object {oid}, which the gate must read.",
        hint="If it is a partial clone, let it reach its remote. Otherwise run `git fsck`.",
        code="missing_object",
    )
