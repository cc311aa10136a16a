"""What a correction has deleted stays gone. Otherwise whoever may delete a record could rewrite it."""

from collections.abc import Iterator

from gittrail.base.layout import is_record, op_id_of, record_paths
from gittrail.config.gate import DELETED
from gittrail.gate.corrections import correction_for, covers
from gittrail.gate.judging.case import Case, Finding
from gittrail.git.history import Change, commits_between
from gittrail.trail.frozen import is_spine


def judge_returns(case: Case, tip: str | None, changes: dict[str, Change]) -> Iterator[Finding]:
    """History is read only for new files that such a correction covers. A spine may start again."""
    deletions = [each for each in case.gate.corrections if each.blob == DELETED]
    new_at = {
        place: path
        for path, before, after, _ in (changes.values() if deletions else ())
        if after and not (before or is_spine(case.gate, path))
        if not correction_for(case.gate.corrections, path, after._replace(oid=DELETED), after)
        for place in (record_paths(op_id_of(path) or "") if is_record(path) else [path])
        if any(covers(each, place) for each in deletions)
    }
    if tip and new_at:
        past = case.narrowed(new_at).steps(commits_between(case.repo, None, [tip]))
        yield from (Finding(path, "returned") for place, path in new_at.items() if place in past)
