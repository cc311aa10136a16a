"""Work on a file or in a folder that did not last: what to know before trying the same again."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from os.path import splitext
from typing import Literal

from gittrail.base.layout import OWN_DIRS, is_within
from gittrail.changes.presence import has_lines
from gittrail.changes.prints import WITHHELD, WORDLESS
from gittrail.git.log.filelog import Commit, changed_files
from gittrail.insight.attribution.attributor import Attributor
from gittrail.insight.attribution.reverts import reverts_of, takes_back
from gittrail.insight.attribution.sources import RecordedEdit, Sources
from gittrail.insight.attribution.targets import stored_lines
from gittrail.trail.record.op import Op

Fate = Literal["failed", "abandoned", "reverted", "undone"]
MOST_OPS_EXAMINED = 200
_MOST_FILES_EXAMINED = 20
_MOST_COMMITS_EXAMINED = 10


def attempts(sources: Sources, ops: list[Op], path: str) -> Iterator[tuple[Op, Fate, str | None]]:
    """Those of the Ops whose work at `path` came to nothing, each with the commit that reverted it."""
    reverts: list[Commit] | None = None
    credited = _credited_in(sources)
    for op in ops:
        edits = _edits_within(sources, op, path)
        standing = {_stands(sources, edit, credited) for edit in edits}
        revert = None
        if edits and True not in standing:
            reverts = reverts_of(sources, [path]) if reverts is None else reverts
            revert = _revert_of(sources, edits, reverts)
        if (outcome := op.closed("outcome")) in ("failed", "abandoned"):
            yield op, "failed" if outcome == "failed" else "abandoned", revert
        elif revert or standing - {None} == {False}:
            yield op, "reverted" if revert else "undone", revert


def reverted_by(sources: Sources, ops: Iterable[Op]) -> dict[str, str]:
    """By Op, the commit that took back its work, unless some of that stands."""
    work, credited = {op.id: _edits_within(sources, op, ".") for op in ops}, _credited_in(sources)
    reverts = reverts_of(sources, sorted({edit.change.path for edits in work.values() for edit in edits}))
    return {
        op_id: revert
        for op_id, edits in work.items()
        if (revert := _revert_of(sources, edits, reverts))
        and not any(_stands(sources, edit, credited) for edit in edits)
    }


def _edits_within(sources: Sources, op: Op, path: str) -> list[RecordedEdit]:
    edits = (
        edit
        for name, edits in sources.edits_of(op).items()
        if path == "." or is_within(name, path)
        for edit in edits
    )
    return [edit for edit in edits if not edit.change.linked][:_MOST_FILES_EXAMINED]


def _revert_of(sources: Sources, edits: list[RecordedEdit], reverts: list[Commit]) -> str | None:
    found = (commit.oid for commit in reverts for edit in edits if takes_back(sources, commit, edit.change))
    return next(found, None)


def _credited_in(sources: Sources) -> Callable[[str], set[Op]]:
    """The Ops that `blame` names for some line of a file."""

    def credited(path: str) -> set[Op]:
        text = sources.text(sources.commit, path)
        return {op for _, by in stored_lines(Attributor(sources), text) for op in by.ops} if text else set()

    return cache(credited)


def _stands(sources: Sources, edit: RecordedEdit, credited: Callable[[str], set[Op]]) -> bool | None:
    """Whether the file still has some of the work. None where it has moved, or the record cannot tell."""
    change, text = edit.change, sources.text(sources.commit, edit.change.path)
    if change.status == "D" and text and not sources.object_at(sources.base_of(edit.op), change.path):
        return None  # It may have deleted only a draft, which today's file has nothing to do with.
    if change.status == "D" or (text and change.leaves(text.blob)):
        return (text is None) == (change.status == "D")
    if text is None:
        return None if change.left_in or _was_moved(sources, edit) else False
    if change.left_in or not {*edit.prints} - {WORDLESS, WITHHELD}:
        return None
    if has_lines(edit, text):
        return True
    # Too little is left to tell by content alone, so the history decides.
    if edit.locate_however_wrapped(text) and edit.op in credited(change.path):
        return True
    return None if _was_moved(sources, edit) else False


def _was_moved(sources: Sources, edit: RecordedEdit) -> bool:
    """Whether the commit that took the work out of its file renamed the file, or put the work in another."""
    path = edit.change.path

    def holds(commit: str, name: str) -> bool:
        return bool((text := sources.text(commit, name)) and has_lines(edit, text))

    recent = sources.versions(path)[:_MOST_COMMITS_EXAMINED]
    taker = next((each.commit for each in recent if each.is_deletion or holds(f"{each.commit}^", path)), None)
    files = changed_files(sources.repo, f"{taker}^", taker, excluding=OWN_DIRS) if taker else []
    alike = [file for file in files if file.path != path and splitext(file.path)[1] == splitext(path)[1]]
    return any(file.old_path == path != file.path for file in files) or any(
        holds(str(taker), file.path) and not holds(f"{taker}^", file.old_path)
        for file in alike[:_MOST_FILES_EXAMINED]
    )
