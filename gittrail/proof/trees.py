"""The trail's files as they stand, on disk or in a commit. No history and no cache is consulted."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from hashlib import sha256
from pathlib import Path

from gittrail.base.files import read_plain
from gittrail.base.layout import EVIDENCE_DIR, LOCAL_FILES, TRAIL_DIR
from gittrail.errors import CannotCheckError
from gittrail.git.objects import EXECUTABLE_MODE, FILE_MODE, Entry, object_id, read_objects
from gittrail.git.repo import Repo
from gittrail.proof.signers import Signers

COVERED = (TRAIL_DIR, EVIDENCE_DIR)
_FOLDER_MODE = "040000"
_AT_ONCE = 256
_USUAL_BYTES = 2**16
Contents = Iterator[tuple[str, bytes]]


class Tree:
    def __init__(
        self,
        paths: Iterable[str],
        irregular: Collection[str],
        signers: Signers,
        contents: Callable[[Iterable[str]], Contents],
    ) -> None:
        committable = (path for path in paths if path not in LOCAL_FILES)
        self.digests = {path: sha256(content).hexdigest() for path, content in contents(committable)}
        self.irregular = irregular
        """Symbolic links and the like, which are never followed."""
        self.signers = signers
        self._contents = contents

    @classmethod
    def on_disk(cls, top: Path) -> "Tree":
        try:
            return cls(*_walk(top), Signers.on_disk(top), partial(_disk_contents, top))
        except OSError as error:
            message = f"Cannot read {error.filename}: {error.strerror}."
            raise CannotCheckError(message, hint="Mend that, or check a commit with --ref.") from None

    @classmethod
    def at(cls, repo: Repo, commit: str) -> "Tree":
        entries = _entries(repo, commit)
        blobs = blob_ids(entries.items())
        irregular = [
            path for path, entry in entries.items() if path not in blobs and entry.mode != _FOLDER_MODE
        ]
        on_disk = set(_walk(repo.top)[0])

        def contents(paths: Iterable[str]) -> Contents:
            """git takes three times as long to unpack a blob as it takes to read a file and check its id."""
            wanted = {path: blobs[path] for path in paths}
            for path, content in _disk_contents(repo.top, [path for path in wanted if path in on_disk]):
                if object_id(repo, content) == wanted[path]:
                    del wanted[path]
                    yield path, content
            yield from blob_contents(repo, wanted)

        return cls(blobs, irregular, Signers.at(repo, commit), contents)

    def read(self, path: str) -> bytes | None:
        return dict(self._contents([path]))[path] if path in self.digests else None


def blob_ids(entries: Iterable[tuple[str, Entry | None]]) -> dict[str, str]:
    """Of the regular files among them."""
    return {
        path: found.oid for path, found in entries if found and found.mode in (FILE_MODE, EXECUTABLE_MODE)
    }


def blob_contents(repo: Repo, blobs: Mapping[str, str]) -> Contents:
    paths = list(blobs)
    for start in range(0, len(paths), _AT_ONCE):
        some = paths[start : start + _AT_ONCE]
        for path, content in zip(some, read_objects(repo, [blobs[path] for path in some]), strict=True):
            if content is None:
                raise CannotCheckError(
                    f"The content of {path} is not in this clone.",
                    hint="In a partial clone, fetch it. Otherwise check the repository with `git fsck`.",
                    code="missing_object",
                )
            yield path, content


def _entries(repo: Repo, commit: str) -> dict[str, Entry]:
    """Folders too. Of a name that a tree has twice, a reader takes the first and a checkout the last."""
    entries = {}
    for line in repo.fields("ls-tree", "-r", "-t", "-z", "--full-tree", commit, "--", *COVERED):
        details, _, path = line.partition("\t")
        if path in entries:
            raise CannotCheckError(
                f"Commit {commit[:12]} has {path} twice, so there is no telling what the trail holds.",
                hint="No ordinary git command makes such a commit. Find out who did, and restore the branch.",
                code="malformed_tree",
            )
        mode, _, oid = details.split(" ")
        entries[path] = Entry(mode, oid)
    return entries


def _walk(top: Path) -> tuple[list[str], list[str]]:
    """The regular files, and whatever else is no folder."""
    regular = []
    irregular = [folder for folder in COVERED if (top / folder).resolve() != top / folder]
    waiting = [folder for folder in COVERED if folder not in irregular and (top / folder).is_dir()]
    for folder in waiting:
        with os.scandir(top / folder) as entries:
            for entry in entries:
                path = f"{folder}/{entry.name}"
                if entry.is_file(follow_symlinks=False):
                    regular.append(path)
                else:
                    (waiting if entry.is_dir(follow_symlinks=False) else irregular).append(path)
    return regular, irregular


def _disk_contents(top: Path, paths: Iterable[str]) -> Contents:
    """These are known to be regular files, and over 100,000 of them each system call shows."""
    flags = os.O_RDONLY | getattr(os, "O_BINARY", 0)
    for path in paths:
        file = os.open(f"{top}/{path}", flags)
        content = os.read(file, _USUAL_BYTES)
        os.close(file)
        yield path, content if len(content) < _USUAL_BYTES else read_plain(top / path)
