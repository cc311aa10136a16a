"""Whether the work that a record describes is in a commit, or staged for one."""

from collections.abc import Mapping, Sequence
from enum import IntEnum

from gittrail.changes.alignment import align, counterparts
from gittrail.changes.blocks import Match
from gittrail.changes.locating import Recorded
from gittrail.changes.prints import EDGE, WITHHELD, WORDLESS, Text
from gittrail.changes.record import FileChange
from gittrail.changes.snapshot import stamp, versions_in_commit, versions_on_disk
from gittrail.git.filters import as_stored
from gittrail.git.objects import object_id
from gittrail.git.repo import Repo
from gittrail.privacy.policy import Privacy

_TELLING_WORDS = 8
Files = Mapping[str, Sequence[FileChange]]
"""The changed files of some Ops, by their ids."""


class Sign(IntEnum):
    """How much speaks for a change being in a step from one version of its file to another."""

    NONE = 0
    NAME = 1
    """The record has nothing to know the work by, and the step does not look like it."""
    SHAPE = 2
    """The record has nothing to know the work by, but the step could be it."""
    CONTENT = 3


def work_is_in(repo: Repo, base: str | None, commit: str, files: Files) -> set[str]:
    """The ids of the Ops whose work, or what looks like it, is in `commit` and not in `base`."""
    return {key for key, sign in work_in(repo, None, base, commit, files).items() if sign >= Sign.SHAPE}


def work_in(
    repo: Repo, privacy: Privacy | None, base: str | None, commit: str, files: Files
) -> dict[str, Sign]:
    """For each Op, how much speaks for its work being in `commit` and not in `base`."""
    return _signs(privacy, files, texts_in(repo, base, files), texts_in(repo, commit, files))


def work_on_disk(repo: Repo, privacy: Privacy, base: str | None, files: Files) -> dict[str, Sign]:
    paths = [path for path in _paths(files) if stamp(repo, path)]
    versions = versions_on_disk(repo, paths)
    contents = as_stored(repo, {path: version.content or b"" for path, version in versions.items()})
    texts = {path: Text(path, object_id(repo, content), content) for path, content in contents.items()}
    return _signs(privacy, files, texts_in(repo, base, files), texts)


def _signs(
    privacy: Privacy | None, files: Files, old: dict[str, Text], new: dict[str, Text]
) -> dict[str, Sign]:
    return {
        key: max(
            (_sign(each, old.get(each.path), new.get(each.path), privacy) for each in changes),
            default=Sign.NONE,
        )
        for key, changes in files.items()
    }


def is_brought(change: FileChange, old: Text | None, new: Text | None) -> bool:
    """Whether the step from one version of the file to another makes some of the change."""
    return _sign(change, old, new, None) >= Sign.SHAPE


def _sign(change: FileChange, old: Text | None, new: Text | None, privacy: Privacy | None) -> Sign:
    if (old and old.blob) == (new and new.blob):
        return Sign.NONE
    if new is None or change.status == "D":
        return Sign.CONTENT if new is None and change.status == "D" else Sign.NONE
    if change.leaves(new.blob):
        return Sign.CONTENT
    if change.draft:
        return Sign.SHAPE
    if not new.lines or change.partial:
        return Sign.NONE if change.digest or (change.blob and not new.lines) else Sign.SHAPE
    if not change.has_words and old is None and change.status == "A":
        return Sign.SHAPE
    if old and change.tidies and align(old.marks, new.marks).removed:
        return _sign_of_tidying(change, old, new)
    return _sign_of_writing(change, old, new, privacy) if change.at else Sign.NONE


def _sign_of_tidying(change: FileChange, old: Text, new: Text) -> Sign:
    """For a change that only removed or reformatted lines, and a step that removes some."""
    if change.lacks and old.prints_beyond(new).isdisjoint(change.lacks.split()):
        return Sign.NAME
    # A line that was rewritten in its place is no sign of one that was deleted.
    kept = {at for was in counterparts(old.marks, new.marks) for at in was[:1]}
    return Sign.SHAPE if change.removed <= change.added or len(kept) < len(old.lines) else Sign.NAME


def _sign_of_writing(change: FileChange, old: Text | None, new: Text, privacy: Privacy | None) -> Sign:
    """Looks for the recorded lines among those that the step wrote."""
    recorded = Recorded(change)
    if old is None:
        return Sign.CONTENT if has_lines(recorded, new) else Sign.NONE
    written = {at for at, source in enumerate(align(old.marks, new.marks).sources) if not source}
    located = recorded.locate(new, new.stream.rewrapped(written))
    found = {at: match for at, match in located.items() if at - 1 in written}
    if not _is_telling(recorded, new, found):
        return Sign.NONE
    if {*recorded.prints} - {WORDLESS} != {WITHHELD}:
        return Sign.CONTENT
    # Every fingerprint was withheld, so only the place of the lines has matched.
    if privacy and not privacy.touched_lines(new.content).isdisjoint(found):
        return Sign.CONTENT
    # Where the neighbours have fingerprints, the lines were withheld for what they held themselves.
    return Sign.NAME if privacy and {*recorded.neighbours} - {WITHHELD, EDGE} else Sign.SHAPE


def has_lines(recorded: Recorded, text: Text) -> bool:
    return _is_telling(recorded, text, recorded.locate(text)) or _is_telling(
        recorded, text, recorded.locate_however_wrapped(text)
    )


def _is_telling(recorded: Recorded, text: Text, found: dict[int, Match]) -> bool:
    """Whether the lines that were found show the Op's work, and not just imports that any work has.

    They do if they are two thirds of what it wrote, or one whole run, or enough words that occur only once.
    """
    numbers = (at for first, last in recorded.change.ranges() for at in range(first, last + 1))
    worded = {at for at, line in zip(numbers, recorded.prints, strict=False) if line != WORDLESS}
    matched = {match.recorded_at for match in found.values()}
    if found and 3 * len(worded & matched) >= 2 * len(worded):
        return True
    sure = {match.recorded_at for match in found.values() if match.convincing}
    for first, last in recorded.change.ranges():  # One hunk of several, as `git add -p` leaves it.
        run = worded.intersection(range(first, min(last, first + len(recorded.prints)) + 1))
        if run and run <= sure:
            return True
    stream = text.stream
    once = (at - 1 for at in found if len(stream.seeds[stream.prints[at - 1]]) == 1)
    return sum(stream.starts[at + 1] - stream.starts[at] for at in once) >= _TELLING_WORDS


def texts_in(repo: Repo, commit: str | None, files: Files) -> dict[str, Text]:
    versions = versions_in_commit(repo, commit, _paths(files)).items()
    return {path: Text(path, blob or "", content or b"") for path, (blob, _, content) in versions}


def _paths(files: Files) -> list[str]:
    return list({change.path for changes in files.values() for change in changes if _is_inside(change.path)})


def _is_inside(path: str) -> bool:
    """A record from a clone can name any path."""
    return "\0" not in path and {"", ".", ".."}.isdisjoint(path.split("/"))
