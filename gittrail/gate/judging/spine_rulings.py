"""Applies the spine rules to a change, and to the commits of a range."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from gittrail.config.gate import Correction
from gittrail.gate.corrections import correction_for, covers
from gittrail.gate.judging.case import Case, Excuse, Finding, Ruling
from gittrail.gate.spines.growth import extends, find_breach, with_honest_rows
from gittrail.gate.spines.history import SpineHistory
from gittrail.gate.spines.rows import row_check
from gittrail.gate.verdict import short
from gittrail.git.history import Change, Step
from gittrail.git.objects import Entry, object_id
from gittrail.trail.record.damage import MAX_SPINE_LINES, too_many_lines

_MOST_BYTES_HASHED = 2**28


def judge_landed_spine(case: Case, change: Change, tip: str | None, forks: Sequence[str]) -> Iterator[Ruling]:
    """The primary's rows stay first. Where it has grown since the `forks`, the rows that it had there do."""
    path, before, after, _ = change
    if after is None:
        yield from [case.compare(path, before, after, tip)] if before else []
        return
    check, held, content = row_check(path), case.read(before), case.read(after)
    if problem := too_many_lines(content, MAX_SPINE_LINES):
        yield Finding(path, "spine_too_large", problem)
    at_forks = [case.entry(fork, path) for fork in forks]
    owed = [held] if before in at_forks or not forks else [*map(case.read, at_forks)]
    if extends(content, held):
        owed = [held]
    if not (breach := find_breach(owed, content, check)):
        return
    # An older correction must not license cutting off the rows that came after it.
    last = next((each for each in reversed(case.gate.corrections) if covers(each, path)), None)
    named, corrected = _before_new_rows(case, path, after, content, held)
    if last and last.blob == named.oid and not extends(held, corrected):
        yield Excuse(path, f"is changed by a correction: {last.reason}")
        return
    repaired = with_honest_rows(held, content, check)
    yield Finding(path, breach.rule, breach.detail, before or after, after, None, tip, repaired)


def judge_spine_history(case: Case, ends: Change, start: str | None, steps: list[Step]) -> Ruling | None:
    path, before, after, _ = ends
    check, read = row_check(path), lru_cache(maxsize=2)(case.read)
    # Nearly always no commit breaks a rule, and then no row need be remembered.
    breaches = (find_breach([*map(read, step.before)], read(step.after), check) for step in steps)
    if (after or not before) and extends(read(after), read(before)) and not any(breaches):
        return None
    spine, reason = _followed(case, path, before, steps, case.gate.corrections)
    if reason and spine.breach_at(read(after)):
        # That change may have been damage, which was mended before its correction came.
        uncorrected, _ = _followed(case, path, before, steps, ())
        if not uncorrected.breach_at(read(after)):
            spine, reason = uncorrected, None
    if breach := spine.breach_at(read(after)):
        entry = before or after or next(step.after for step in steps if step.after)
        rule, repaired = breach.rule if after else "deleted", spine.repaired(breach, read(after))
        return Finding(path, rule, breach.detail, entry, after, breach.commit, start, repaired)
    if before and not after and not reason:
        return Finding(path, "deleted", owed=before, source=start)
    if mended := next((breach.commit for breach in spine.breaches if breach.commit), None):
        reason = reason or f"was changed in {short(mended)}, and is mended"
    return Excuse(path, reason) if reason else None


def _followed(
    case: Case, path: str, start: Entry | None, steps: list[Step], corrections: Sequence[Correction]
) -> tuple[SpineHistory, str | None]:
    """With why the latest correction passes, if one was used."""
    read = lru_cache(maxsize=2)(case.read)
    spine, reason = SpineHistory(read(start), row_check(path)), None
    for step in steps:
        parents, content = [*map(read, step.before)], read(step.after)
        left = [parent for parent in parents if not extends(content, parent)]
        named, corrected = step.after, content
        if named and left:
            named, corrected = _before_new_rows(case, path, named, content, left[0])
        outgrown = named and any(extends(each, corrected) for each in (*left, spine.base))
        old = next(filter(None, step.before), None)
        if old and not outgrown and (found := correction_for(corrections, path, old, named, in_past=True)):
            spine.restart(corrected)
            parents, reason = [corrected], f"is changed by a correction: {found.reason}"
        spine.follow(step.commit, parents, content)
    return spine, reason


def _before_new_rows(case: Case, path: str, entry: Entry, content: bytes, old: bytes) -> tuple[Entry, bytes]:
    """The version that a correction names, if the spine has only grown from one; else the spine as it is.

    A squash keeps no blob of that version, so it is known by its hash alone.
    One that `old` starts with is outgrown, so the search ends there.
    """
    blobs = {each.blob for each in case.gate.corrections if each.path == path}
    start, hashed = content, 0
    while blobs and hashed < _MOST_BYTES_HASHED:
        if (oid := object_id(case.repo, start)) in blobs:
            is_valid = not find_breach([start], content, row_check(path))
            return (entry._replace(oid=oid), start) if is_valid else (entry, content)
        if extends(old, start):
            break
        hashed += len(start)
        start = start[: start.rfind(b"\n", 0, -1) + 1]
    return entry, content
