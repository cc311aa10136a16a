"""Private state under the git directory, out of reach of `git clean` and `reset --hard`.

It holds copies of what was written to the trail, and notes such as the tree's state when an Op opened.
"""

import json
import os
import time
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from gittrail.base import files
from gittrail.base.jsonl import Json, parse_line
from gittrail.base.layout import TRAIL_DIR, WORKING_DATA_DIR, is_within
from gittrail.errors import WriteFailedError
from gittrail.git.objects import is_shipped
from gittrail.git.repo import Repo

OPEN_OPS = "open"
"""The kind of note that each Op has from its open to its close."""
MAIN_CHECKOUT = "main"
KEPT_DAYS = 90
_IN_WORK_TREE = f"{WORKING_DATA_DIR}/gittrail"


class Copy(NamedTuple):
    checkout: str
    path: str
    file: Path


class Journal:
    def __init__(self, repo: Repo) -> None:
        self.checkout = MAIN_CHECKOUT if repo.git_dir == repo.common_dir else f"worktree-{repo.git_dir.name}"
        # Agent sandboxes make the git directory read-only, so there is a second place in the work tree.
        self._places = ((repo.common_dir, "gittrail"), (repo.top, _IN_WORK_TREE))
        self._folders = [root / name for root, name in self._places]
        self._repo = repo

    def put_note(self, kind: str, key: str, note: Mapping[str, object]) -> None:
        """Notes belong to one checkout. `key` must be safe as a file name."""
        self._write(f"{self._notes(kind)}/{key}.json", json.dumps(note).encode(), files.replace)

    def note(self, kind: str, key: str) -> Json | None:
        for folder in self.folders():
            if content := files.read_if_present(folder, f"{self._notes(kind)}/{key}.json"):
                return parse_line(content)
        return None

    def note_keys(self, kind: str) -> list[str]:
        names = {name for folder in self.folders() for name in files.list_folder(folder / self._notes(kind))}
        return sorted(name.removesuffix(".json") for name in names if name.endswith(".json"))

    def note_files(self) -> list[Path]:
        """Those of every checkout and kind."""
        return [file for folder in self.folders() for file in files.plain_files(folder / "notes")]

    def is_due(self, chore: str) -> bool:
        """True once a day, starting a day after the first call."""
        stamps = [folder / f"{chore}.stamp" for folder in self.folders()]
        last = max((stamp.stat().st_mtime for stamp in stamps if stamp.exists()), default=None)
        if last is not None and time.time() - last < 24 * 3600:
            return False
        self._write(f"{chore}.stamp", b"", files.replace)
        return last is not None

    def drop_note(self, kind: str, key: str) -> None:
        for folder in self.folders():
            with suppress(OSError, WriteFailedError):
                files.remove(folder, f"{self._notes(kind)}/{key}.json")

    def take_notes(self, kind: str, keys: Container[str]) -> Iterator[tuple[str, Json]]:
        """Those of `keys` that have one. Each is dropped once the caller has dealt with it."""
        for folder in self.folders():
            for file in files.plain_files(folder / self._notes(kind)):
                if (key := file.name.removesuffix(".json")) in keys:
                    with suppress(OSError):
                        yield key, parse_line(files.read_plain(file)) or {}
                        file.unlink()

    def copy_lines(self, path: str, lines: bytes) -> None:
        """Adds to the copy of a record, an addendum or the spine."""
        self.append(self._copy(path), lines)

    def copy_file(self, path: str, content: bytes) -> None:
        self._write(self._copy(path), content, files.replace)

    def has_copy(self, path: str) -> bool:
        return any((folder / self._copy(path)).exists() for folder in self.folders())

    def copied_paths(self, *, by_others: bool = False) -> list[str]:
        """The files of the trail that this checkout wrote and still has copies of, those of old Ops first."""
        roots = [str(root) for root in self._copy_roots() if (root.name != self.checkout) == by_others]
        paths = {
            f"{parent[len(root) + 1 :].replace(os.sep, '/')}/{name}"
            for root in roots
            for parent, _, names in os.walk(f"{root}/{TRAIL_DIR}")
            for name in names
        }
        return sorted(paths, key=lambda path: path.rpartition("/")[2])

    def copies_of(self, paths: Iterable[str]) -> dict[str, list[bytes]]:
        """What each checkout that wrote to these files wrote."""
        roots = self._copy_roots()
        return {
            path: [content for root in roots if (content := files.read_if_present(root, path))]
            for path in paths
        }

    def copies(self, others: Iterable["Journal"] = ()) -> Iterator[Copy]:
        """Those of every checkout, removed ones too. Only `others` know what was kept in their work trees."""
        for folder in dict.fromkeys(folder for journal in (self, *others) for folder in journal.folders()):
            yield from _copies_in(folder)

    def shelter_copies(self) -> None:
        """Moves a sandboxed writer's copies out of reach of `git clean -x`. Callers hold the trail's lock."""
        (git_dir, private), (top, sandboxed) = self._places
        if top / sandboxed not in self.folders():
            return
        with suppress(OSError, WriteFailedError):
            for checkout, path, file in _copies_in(top / sandboxed):
                if content := files.read_plain(file):  # An open takes no lock, and may be about to write.
                    write = files.append if is_within(path, TRAIL_DIR) else files.replace
                    write(git_dir, f"{private}/copies/{checkout}/{path}", content, durable=False)
                    file.unlink()

    def draft(self, content: bytes, *, durable: bool) -> Path:
        """A file to move into the trail, where `git add -A` must never see half of one."""
        name = f"drafts/{os.urandom(8).hex()}.jsonl"
        return self._write(name, content, partial(files.replace, durable=durable)) / name

    def drafts(self) -> list[Path]:
        """What killed writers left."""
        return [file for folder in self.folders() for file in files.plain_files(folder / "drafts")]

    def append(self, name: str, lines: bytes) -> None:
        """Adds to a file of the journal, such as a log."""
        self._write(name, lines, partial(files.append, durable=False))

    def folders(self) -> list[Path]:
        """Where the journal has files."""
        private, sandboxed = self._folders
        folders = (
            [private, sandboxed] if os.path.isdir(sandboxed) and not self._came_with_clone else [private]
        )
        return [each for each in folders if os.path.isdir(each) and os.path.realpath(each) == str(each)]

    @cached_property
    def _came_with_clone(self) -> bool:
        """Whether git tracks files in the work tree's place. Those could forge lost records and notes."""
        return is_shipped(self._repo, _IN_WORK_TREE)

    def _notes(self, kind: str) -> str:
        return f"notes/{self.checkout}/{kind}"

    def _copy_roots(self) -> list[Path]:
        copies = [folder / "copies" for folder in self.folders()]
        return [folder / name for folder in copies for name in files.list_folder(folder)]

    def _copy(self, path: str) -> str:
        return f"copies/{self.checkout}/{path}"

    def _write(self, name: str, content: bytes, write: Callable[[Path, str, bytes], None]) -> Path:
        """Returns the folder that took it."""
        (git_dir, private), (top, sandboxed) = self._places
        try:
            write(git_dir, f"{private}/{name}", content)
        except WriteFailedError:
            files.ignore_working_data(top)
            write(top, f"{sandboxed}/{name}", content)
            return top / sandboxed
        return git_dir / private


def _copies_in(folder: Path) -> Iterator[Copy]:
    start = len(f"{folder}/copies/")
    for file in files.plain_files(folder / "copies"):
        checkout, _, path = file.as_posix()[start:].partition("/")
        if not path.endswith(".tmp"):
            yield Copy(checkout, path, file)
