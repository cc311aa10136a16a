"""Turns an Op's work into what its record may hold: bounded, and with no hash that gives up a secret."""

from collections.abc import Iterable, Sequence

from gittrail.changes.alignment import align, counterparts
from gittrail.changes.marks import text_lines
from gittrail.changes.prints import EDGE, HASH_DIGITS, WITHHELD, WORDLESS, Text
from gittrail.changes.record import (
    MAX_RECORDED_FILES,
    MAX_RECORDED_LINES,
    MAX_RECORDED_RUNS,
    Changes,
    FileChange,
    LineRange,
    Work,
    runs_of,
    spell_ranges,
)
from gittrail.changes.relevance import by_relevance, home_of, is_installed
from gittrail.changes.snapshot import versions_in_commit
from gittrail.git.filters import as_stored, lfs_pointers
from gittrail.git.objects import in_index, object_id, object_ids
from gittrail.git.repo import Repo
from gittrail.privacy.policy import Privacy
from gittrail.privacy.secret_files import is_secret_file

_MOST_LACKING = 100


def account_of(repo: Repo, privacy: Privacy, changes: Sequence[FileChange]) -> Changes:
    """The changes as a close stores them: the most relevant files, each with its fingerprints."""
    # A needless link to a huge commit must not cast doubt on the Op's account of its own work.
    only_linked = all(change.linked for change in changes)
    rank = {path: place for place, path in enumerate(by_relevance([change.path for change in changes]))}
    ranked = sorted(changes, key=lambda change: (change.linked, rank[change.path]))
    files = fingerprinted(repo, privacy, ranked[:MAX_RECORDED_FILES])
    unlisted = {home_of(change.path) for change in ranked[len(files) :] if change.linked == only_linked}
    truncated = bool(unlisted) or any(file.partial and file.linked == only_linked for file in files)
    return Changes(
        sorted(files, key=lambda file: file.path),
        truncated,
        sum(change.linked == only_linked for change in changes) if truncated else 0,
        sorted(map(privacy.name, unlisted))[:MAX_RECORDED_FILES],
    )


def fingerprinted(repo: Repo, privacy: Privacy, changes: Sequence[FileChange]) -> list[FileChange]:
    """Replaces each file's `work` with fingerprints, as far as a record has room for them."""
    changes = _with_pointers(repo, changes)
    on_disk = {
        change.path: change.work.content for change in changes if change.work and not _is_committed(change)
    }
    known, cleaned = in_index(repo, list(on_disk)), as_stored(repo, on_disk)
    done = []
    lines_left, runs_left = MAX_RECORDED_LINES, MAX_RECORDED_RUNS
    # Smallest first, so that one generated file cannot crowd out the source.
    for change in sorted(
        changes, key=lambda change: (change.linked, is_installed(change.path), change.added)
    ):
        if work := change.work:
            content = work.content if _is_committed(change) else cleaned[change.path]
            text = Text(change.path, object_id(repo, content), content)
            is_tracked = _is_committed(change) or change.path in known
            unsent = _uncommitted_lines(repo, change, text) if is_tracked else None
            change = _described(change, work, text, privacy, unsent, (lines_left, runs_left))
            change = _with_removals(repo, privacy, change, text)
        lines_left, runs_left = lines_left - len(change.words.split()), runs_left - len(change.ranges())
        path = _stored_name(repo, privacy, change, change.path)
        source = change.renamed_from and _stored_name(repo, privacy, change, change.renamed_from)
        blob = None if is_secret_file(change.path) else change.blob
        done.append(change._replace(path=path, renamed_from=source, blob=blob))
    return done


def without_lines(
    repo: Repo, changes: Iterable[FileChange], recorded: Sequence[FileChange]
) -> list[FileChange]:
    """Takes out of `changes` the lines that other Ops have `recorded`, and drops files with none left."""
    left = []
    for change in changes:
        others = [other for other in recorded if other.path == change.path]
        is_news, own = not others, list[int]()
        if others and (work := change.work):
            from gittrail.changes.locating import Recorded

            text = Text(change.path, object_id(repo, work.content), work.content)
            seeds = text.stream.rewrapped(work.own)
            taken = {at - 1 for other in others for at in Recorded(other).locate(text, seeds)}
            own, doubtful = ([at for at in part if at not in taken] for part in (work.own, work.doubtful))
            change = change._replace(work=Work(work.content, own, doubtful))
            is_news = not text.lines and not any(
                other.leaves(text.blob) or other.filtered for other in others
            )
        added = max(change.added - sum(other.added for other in others), len(own))
        removed = max(change.removed - sum(other.removed for other in others), 0)
        if added or removed or is_news:
            left.append(change._replace(added=added, removed=removed))
    return left


def _with_pointers(repo: Repo, changes: Sequence[FileChange]) -> list[FileChange]:
    """A file that is too large to read is only three lines to git, if it is in LFS."""
    unread = [each for each in changes if each.partial and not (each.work or each.at or each.blob)]
    found = lfs_pointers(repo, [each.path for each in unread])
    return [
        each._replace(work=Work(b"", ()), partial=False) if each.path in found else each for each in changes
    ]


def _is_committed(change: FileChange) -> bool:
    return change.linked or bool(change.left_in)


def _stored_name(repo: Repo, privacy: Privacy, change: FileChange, path: str) -> str:
    """Masking an address that git has already would only part the record from its file."""
    is_public = "@" in path and (_is_committed(change) or any(object_ids(repo, [f"HEAD:{path}"])))
    return privacy.name(path, keep_addresses=is_public)


def _uncommitted_lines(repo: Repo, change: FileChange, text: Text) -> set[int]:
    """The positions of the lines whose words no commit has in this file."""
    left = set() if _is_committed(change) else set(range(len(text.lines)))
    for commit in ("HEAD", "MERGE_HEAD") if left else ():
        for old in versions_in_commit(repo, commit, [change.renamed_from or change.path]).values():
            sources, lines = align(old.lines, text.marks).sources, set(text_lines(old.content or b""))
            left = {at for at in left if not sources[at] and text.lines[at] not in lines}
    return {at for at in left if text.print_of(at + 1) != WORDLESS}


def _with_removals(repo: Repo, privacy: Privacy, change: FileChange, text: Text) -> FileChange:
    """Work that wrote no words is known by what the file now lacks of its last commit.

    If it lacks nothing, the work only touched lines that no commit has, and is marked as a `draft`.
    """
    if change.status != "M" or change.has_words or change.partial or _is_committed(change) or not text.lines:
        return change
    committed = versions_in_commit(repo, "HEAD", [change.path]).get(change.path)
    if committed is None:
        return change._replace(draft=True)
    if not change.tidies or committed.lines is None or committed.blob == text.blob:
        return change
    if not align(committed.lines, text.marks).removed:
        return change._replace(draft=True)
    old = Text(change.path, "", committed.content or b"")
    lacks = old.prints_beyond(text)
    if not change.removed or len(lacks) > _MOST_LACKING or is_secret_file(change.path):
        return change
    is_secret = any(
        old.print_of(number) in lacks
        for number in privacy.touched_lines(old.content)
        if number <= len(old.lines)
    )
    return change if is_secret else change._replace(lacks=" ".join(sorted(lacks)))


def _described(
    change: FileChange,
    work: Work,
    text: Text,
    privacy: Privacy,
    unsent: set[int] | None,
    room: tuple[int, int],
) -> FileChange:
    """The change with its fingerprints, leaving out each hash that could give up a secret.

    `text` is what git would store of the work. `unsent` holds the positions of its uncommitted lines, and is
    None for an untracked file. `room` is how many more lines and runs the record can take.
    """
    is_tracked = unsent is not None
    if text.has_lines_of(work.content):
        positions, doubtful = sorted({*work.own, *work.doubtful}), sorted(work.doubtful)
        on_disk = list(range(len(text.lines)))
    else:
        positions, doubtful, on_disk = _through_the_filter(work, text)
        change = change._replace(filtered=True, added=len(positions))
    lines_left, runs_left = room
    runs = runs_of(positions)[: max(runs_left, 0)]
    kept = _positions(runs)[: max(lines_left, 0)]
    is_partial = change.partial or len(kept) < len(positions)
    # Masking is the costly step, so an installed file for which no room is left gets no hash at all.
    is_secret = is_secret_file(change.path) or (
        not kept and not is_tracked and is_installed(change.path) and bool(text.lines)
    )
    touched = privacy.touched_lines(text.content) if text.lines and not is_secret else ()
    has_spare_bits = not text.lines or len(kept) < len(positions)
    prints = [
        WITHHELD if line != WORDLESS and (is_secret or number in touched) else line
        for number, line in enumerate(text.stream.prints if kept else (), 1)
    ]
    # Someone else's uncommitted line may never reach git, and a clone has all the rest to guess it with.
    private = (unsent or set()) - (set(positions) - set(doubtful))
    has_blob = is_tracked and not touched and not private
    neighbours = [WITHHELD if at in private else line for at, line in enumerate(prints)]
    told = _numbered_on_disk(runs, on_disk)
    told_at = dict(zip(_positions(runs), _positions(told), strict=True))
    return change._replace(
        work=None,
        blob=text.blob if has_blob else None,
        digest=text.blob[:HASH_DIGITS] if has_spare_bits and not (is_tracked or is_secret or touched) else "",
        at=spell_ranges(told),
        doubtful=spell_ranges(runs_of(told_at[at] for at in doubtful if at in told_at)),
        words=" ".join(prints[at] for at in kept),
        beside=" ".join(_neighbours(neighbours, runs)) if is_tracked and kept else "",
        partial=is_partial,
    )


def _through_the_filter(work: Work, stored: Text) -> tuple[list[int], list[int], list[int]]:
    """In a filtered file: the work's lines, the doubtful ones among them, and each line's place on disk."""
    sources = counterparts(Text(stored.path, "", work.content).marks, stored.marks)
    own, may_be = set(work.own), {*work.own, *work.doubtful}
    # What a filter made of a binary file, such as an LFS pointer, has no line on disk.
    positions = [at for at, source in enumerate(sources) if not source or not may_be.isdisjoint(source)]
    doubtful = [at for at in positions if sources[at] and own.isdisjoint(sources[at])]
    return positions, doubtful, [source.start for source in sources]


def _positions(runs: list[LineRange]) -> list[int]:
    return [at for first, last in runs for at in range(first - 1, last)]


def _numbered_on_disk(runs: list[LineRange], on_disk: list[int]) -> list[LineRange]:
    """Each run keeps its length, which tells a reader where its fingerprints end."""
    moved: list[LineRange] = []
    for first, last in runs:
        start = max(on_disk[first - 1], moved[-1][1] if moved else 0) + 1
        moved.append((start, start + last - first))
    return moved


def _neighbours(prints: list[str], runs: list[LineRange]) -> Iterable[str]:
    """For each run, the fingerprints of the nearest lines with words above it and below it."""
    for first, last in runs:
        for side in (range(first - 2, -1, -1), range(last, len(prints))):
            yield next((prints[at] for at in side if prints[at] != WORDLESS), EDGE)
