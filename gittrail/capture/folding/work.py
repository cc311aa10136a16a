"""Joins what the fold found with the files' text, which gives a turn's changed files."""

from gittrail.capture.folding.checkouts import Watched
from gittrail.capture.folding.claims import NOBODY, Claim, Lines, carried
from gittrail.capture.folding.followed import Touch
from gittrail.capture.folding.turns import Turn
from gittrail.changes.alignment import align
from gittrail.changes.disk import file_facts, read_text
from gittrail.changes.marks import marks_of
from gittrail.changes.record import FileChange, Work
from gittrail.privacy.secret_files import is_secret_file


def changed_files(checkout: Watched, turn: Turn, *, on_disk: bool) -> list[FileChange]:
    """The turn's changes that no Op holds yet. A worktree that is gone is read from its last commit."""
    head = checkout.looks[-1][1]["head"]
    changes = []
    for path, file in sorted(checkout.files.items()):
        touch = file.touches.get(turn)
        if not (touch or file.lines.of(turn) or any(lines.of(turn) for _, lines in file.left)):
            continue
        listed: set[Claim] = set()
        places = [(None, file.lines)] if on_disk else [(head, file.lines)] if head else []
        for commit, lines in (*places, *reversed(file.left)):
            text = checkout.versions.text(commit, path) if commit else _on_disk(checkout.top, path)
            if text is not None and lines.claims:
                lines = carried(Lines(lines.digest, marks_of(path, text)), [lines], NOBODY)
            claims = [(at, claim) for at, claim in lines.of(turn) if claim not in listed and text is not None]
            listed.update(claim for _, claim in claims)
            differs = bool(touch and touch.sure and not lines.is_like(touch.before))
            if claims or differs:
                changes.append(_change(path, lines, text, claims, touch or Touch(lines), commit))
                touch = None
    return changes


def without_others_work(checkout: Watched, turn: Turn, changes: list[FileChange]) -> list[FileChange]:
    """For an Op that a turn opened by hand: drops the changes that hooks saw someone else make."""
    kept = []
    for change in changes:
        file, work = checkout.files.get(change.path), change.work
        if not file or change.left_in:
            kept.append(change)
            continue
        marks = marks_of(change.path, work.content) if work else None
        is_as_seen = marks == file.lines.marks if work else bool(file.lines.digest) == (change.status != "D")
        if work and file.lines.marks:
            origins = align(file.lines.marks, marks).sources
            seen = {at: claim.sure for at, claim in carried(Lines("", marks), [file.lines], NOBODY).of(turn)}
            own = [at for at in work.own if seen.get(at, not origins[at])]
            doubtful = sorted({*work.doubtful, *(at for at in work.own if seen.get(at) is False)})
            dropped = len(work.own) + len(work.doubtful) - len(own) - len(doubtful)
            change = change._replace(work=Work(work.content, own, doubtful), added=change.added - dropped)
        if turn in file.touches or not is_as_seen:
            kept.append(change)
    return kept


def without_work_of(checkout: Watched, turns: list[Turn], changes: list[FileChange]) -> list[FileChange]:
    """Without the lines that these turns are sure to have written, and will record themselves."""
    kept = []
    for change in changes:
        file, work = checkout.files.get(change.path), change.work
        if file and work and not change.left_in:
            lines = carried(Lines("", marks_of(change.path, work.content)), [file.lines], NOBODY)
            theirs = {at for turn in turns for at, claim in lines.of(turn) if claim.sure}
            own = [at for at in work.own if at not in theirs]
            if work.own and not (own or work.doubtful):
                continue
            change = change._replace(
                work=work._replace(own=own), added=change.added - len(work.own) + len(own)
            )
        kept.append(change)
    return kept


def _on_disk(top: str, path: str) -> bytes | None:
    facts = file_facts(top, path)
    return read_text(top, path, facts) if facts else None


def _change(
    path: str,
    lines: Lines,
    text: bytes | None,
    claims: list[tuple[int, Claim]],
    touch: Touch,
    commit: str | None,
) -> FileChange:
    own, doubtful = ([at for at, claim in claims if claim.sure is sure] for sure in (True, False))
    unread = (lines.marks is None or touch.before.marks is None) and not is_secret_file(path)
    return FileChange(
        path,
        "D" if not lines.digest else "M" if touch.before.digest is not None else "A",
        added=len(claims),
        removed=touch.removed,
        renamed_from=touch.renamed_from,
        partial=unread,
        left_in=commit and commit.removesuffix("^3"),
        work=None if text is None else Work(text, own, doubtful),
    )
