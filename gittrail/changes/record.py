"""A changed file and an Op's account of them all, with the form in which a record stores each."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple, NotRequired, Required, TypedDict

from gittrail.base.shapes import fitted
from gittrail.changes.relevance import home_of

MAX_RECORDED_FILES = 500
MAX_RECORDED_LINES = 10_000
MAX_RECORDED_RUNS = 2_000
_RANGE = re.compile(r"([1-9]\d{0,8})-(\d{1,9})")

LineRange = tuple[int, int]
"""The first and the last line, counted from 1."""

StoredFile = TypedDict(
    "StoredFile",
    {
        "path": Required[str],
        "status": str,
        "blob": str | None,
        "added": int,
        "removed": int,
        "from": str,
        "at": str,
        "doubtful": str,
        "words": str,
        "beside": str,
        "lacks": str,
        "digest": str,
        "draft": bool,
        "filtered": bool,
        "partial": bool,
        "left_in": str,
        "linked": bool,
        "lines": str,
        "around": str,
    },
    total=False,
)


class StoredChanges(TypedDict):
    """What the Op changed. `lines` and `around` occur only in format 1, and `words` and `beside` after it."""

    files: list[StoredFile]
    truncated: NotRequired[bool]
    total_files: NotRequired[int]
    unlisted: NotRequired[list[str]]
    unseen: NotRequired[bool]


class Work(NamedTuple):
    """A file's text as it is on disk, and the positions in it, from 0, of the lines that the Op wrote."""

    content: bytes
    own: Sequence[int]
    doubtful: Sequence[int] = ()
    """Lines that the Op may have written."""


class FileChange(NamedTuple):
    path: str
    status: str
    """`A`, `M` or `D`. A rename is a `D`, and an `A` whose lines are counted against the old file."""
    added: int
    removed: int
    blob: str | None = None
    renamed_from: str | None = None
    partial: bool = False
    """A limit kept some of the lines from being compared or stored."""
    left_in: str | None = None
    """The commit that holds the change, if the work then moved to another branch."""
    linked: bool = False
    """Read from a commit that the Op links. Nobody saw the Op make it."""
    work: Work | None = None
    """Never stored: `fingerprinted` turns it into the fields below."""
    at: str = ""
    """The runs of lines that the Op wrote, or may have."""
    doubtful: str = ""
    words: str = ""
    """A fingerprint of each line of those runs."""
    beside: str = ""
    """The same of each run's two neighbours."""
    lacks: str = ""
    """If it only removed lines, the fingerprints of the committed ones that the file was left without."""
    digest: str = ""
    """16 bits of the blob id, for an untracked file that has no lines, or more than were fingerprinted."""
    draft: bool = False
    """It only removed or reformatted lines that were in no commit, so no diff will ever show it."""
    filtered: bool = False
    """A clean filter changes the file, so `at` does not count the lines of the blob."""
    lines: str = ""
    around: str = ""
    """What format 1 has in place of `words` and `beside`."""

    @classmethod
    def parse(cls, stored: StoredFile) -> "FileChange":
        # In the order of the fields, since by their names it takes twice as long.
        return cls(
            stored["path"],
            stored.get("status", "M"),
            _count(stored.get("added")),
            _count(stored.get("removed")),
            stored.get("blob"),
            stored.get("from"),
            stored.get("partial", False),
            stored.get("left_in"),
            stored.get("linked", False),
            None,
            stored.get("at", ""),
            stored.get("doubtful", ""),
            stored.get("words", ""),
            stored.get("beside", ""),
            stored.get("lacks", ""),
            stored.get("digest", ""),
            stored.get("draft", False),
            stored.get("filtered", False),
            stored.get("lines", ""),
            stored.get("around", ""),
        )

    def stored(self) -> StoredFile:
        fields = {**self._asdict(), "from": self.renamed_from, "renamed_from": None, "work": None}
        return fitted(StoredFile, {key: value for key, value in fields.items() if value or key in _ALWAYS})

    def shown(self) -> StoredFile:
        """Without the bulk of the fingerprints."""
        return self._replace(words="", beside="", lacks="", lines="").stored()

    @property
    def has_words(self) -> bool:
        """Whether the Op wrote more than blank lines and brackets."""
        return bool(self.lines or self.words.strip("- "))

    @property
    def tidies(self) -> bool:
        """Whether all that it did was to remove or reformat lines."""
        return not self.has_words and bool(self.removed or (self.status == "M" and not self.at))

    def leaves(self, blob: str) -> bool:
        """Whether the Op left the file as that blob has it."""
        return blob == self.blob or (bool(self.digest) and blob.startswith(self.digest))

    def ranges(self) -> list[LineRange]:
        """The runs of the Op's lines, as it left the file on disk."""
        return parse_ranges(self.at)


_ALWAYS = ("blob", "added", "removed")


class Changes(NamedTuple):
    files: list[FileChange]
    truncated: bool = False
    total_files: int = 0
    """How many entries there would have been, if it is truncated."""
    unlisted: Sequence[str] = ()
    """The folders, by `home_of`, that hold the files for which there was no room."""
    unseen: bool = False
    """gittrail did not open the Op, which may have changed more than the commit that it links."""

    @classmethod
    def parse(cls, stored: StoredChanges) -> "Changes":
        return cls(
            [FileChange.parse(file) for file in stored["files"] if file["path"]],
            stored.get("truncated", False),
            _count(stored.get("total_files")),
            stored.get("unlisted", []),
            stored.get("unseen", False),
        )

    def stored(self) -> StoredChanges:
        fields = {key: value for key, value in self._asdict().items() if value}
        return fitted(StoredChanges, {**fields, "files": [file.stored() for file in self.files]})

    @property
    def is_whole(self) -> bool:
        """Whether it says all that the Op changed."""
        return not (self.truncated or self.unseen)

    def leaves_out(self, path: str) -> bool:
        """Whether a limit may have kept some of a change to this file from being recorded."""
        if listed := [file for file in self.files if file.path == path]:
            return any(file.partial for file in listed)
        # Format 1 names no folders, and listed the first paths in order.
        is_past_the_end = 0 < len(self.files) < self.total_files and path > self.files[-1].path
        return home_of(path) in self.unlisted if self.unlisted else is_past_the_end

    @property
    def file_count(self) -> int:
        """Of the Op's own files, listed or not. A rename is one."""
        own = [file for file in self.files if not file.linked]
        return len(distinct(own)) + (max(self.total_files - len(own), 0) if own else 0)


def distinct(files: Sequence[FileChange]) -> list[FileChange]:
    """Without the old half of each rename."""
    renamed = {file.renamed_from for file in files}
    return [file for file in files if not (file.status == "D" and file.path in renamed)]


def runs_of(positions: Iterable[int]) -> list[LineRange]:
    """Groups rising positions, counted from 0, into ranges of line numbers."""
    groups = (list(group) for _, group in groupby(enumerate(positions), key=lambda pair: pair[1] - pair[0]))
    return [(group[0][1] + 1, group[-1][1] + 1) for group in groups]


def parse_ranges(text: str) -> list[LineRange]:
    pairs = _RANGE.findall(text)[:MAX_RECORDED_RUNS]
    return [pair for first, last in pairs if (pair := (int(first), int(last)))[0] <= pair[1]]


def spell_ranges(ranges: Iterable[LineRange]) -> str:
    return ",".join(f"{first}-{last}" for first, last in ranges)


def _count(value: int | None) -> int:
    return value if value and 0 < value < 2**31 else 0
