"""The deliberate changes that the gate admits."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import takewhile

from gittrail.base.layout import is_within
from gittrail.config.gate import DELETED, Correction
from gittrail.git.objects import Entry


def covers(correction: Correction, path: str) -> bool:
    if correction.blob == DELETED:
        return is_within(path, correction.path) or fnmatchcase(path, correction.path)
    return path == correction.path


def correction_for(
    corrections: Sequence[Correction], path: str, before: Entry, after: Entry | None, *, in_past: bool = False
) -> Correction | None:
    """One that is listed before the file's present bytes is spent, or a second erasure could be undone.

    For a change `in_past`, those entries may have been added since.
    """
    if after and after.mode != before.mode:
        return None
    latest_first = (each for each in reversed(corrections) if covers(each, path))
    unspent = takewhile(lambda each: in_past or each.blob != before.oid, latest_first)
    return next((each for each in unspent if each.blob == (after.oid if after else DELETED)), None)


def only_masks(path: str, before: bytes, after: bytes) -> bool:
    """Whether `after` is `before` with stretches replaced by the mask. In a record, no line may go."""
    from gittrail.privacy.masking import MASK

    first, *pieces = after.split(MASK.encode())
    if not pieces or not before.startswith(first):
        return False
    if path.endswith(".jsonl") and before.count(b"\n") != after.count(b"\n"):
        return False
    position = len(first)
    for piece in pieces[:-1]:
        position = before.find(piece, position + 1)
        if position < 0:
            return False
        position += len(piece)
    return before.endswith(pieces[-1]) and len(before) - len(pieces[-1]) > position
