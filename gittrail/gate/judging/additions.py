"""What new addenda and spine rows say of an Op, as the readers' own code reads it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from gittrail.base.layout import (
    CLOSURES_SPINE,
    EVIDENCE_DIR,
    is_op_id,
    is_record,
    op_id_of,
    owner_of,
    record_paths,
)
from gittrail.gate.judging.case import Case, Excuse, Finding
from gittrail.gate.spines.growth import new_rows
from gittrail.gate.verdict import Addition, AdditionKind
from gittrail.git.history import Change
from gittrail.git.objects import read_blob, read_blobs
from gittrail.trail.reading import ROW_ID, TrailReader
from gittrail.trail.record.closures import ranked_amendments
from gittrail.trail.record.damage import MAX_RECORD_BYTES
from gittrail.trail.record.events import OUTCOMES
from gittrail.trail.record.op import Op

_TOO_LARGE = f"it is larger than the limit of {MAX_RECORD_BYTES >> 20} MiB"


def judge_additions(
    case: Case, tip: str | None, result: str, changes: Mapping[str, Change]
) -> tuple[list[Finding], list[Addition]]:
    findings: list[Finding] = []
    additions: list[Addition] = []
    if not (touched := _new_files_by_op(case, tip, changes)):
        return findings, additions
    before, after = TrailReader(case.workspace, tip) if tip else None, TrailReader(case.workspace, result)
    for op_id, paths in touched.items():
        landed = before.op(op_id) if before and before.has(op_id) else None
        old, new = landed or Op(op_id, record_paths(op_id)[0]), after.op(op_id)
        for path in paths:
            if problem := addendum_problem(case, changes[path]) or _overreach(path, old, new):
                findings.append(Finding(path, "invalid_addendum", problem))
            elif old.agent_close and new.agent_close and new.agent_close.path == path != CLOSURES_SPINE:
                findings.append(Finding(path, "closed_twice"))
            # An Op that arrives with the change is reviewed whole. One that is nowhere yet may land later.
            elif landed or not after.has(op_id):
                additions += [
                    Addition(op_id, kind, path, old.closed("outcome"), new.closed("outcome"), reason, actor)
                    for kind, reason, actor in _said(case, changes[path], old, new)
                ]
    return findings, additions


def listed_exceptions(
    case: Case, tip: str | None, head: str, paths: Iterable[str], kind: AdditionKind
) -> Iterator[Addition]:
    """A correction or a restoration changes what a landed Op reads as, so the verdict says how."""
    touched = [
        (op_id, path)
        for path in paths
        for op_id in (_ids_with_other_rows(case, tip, head) if path == CLOSURES_SPINE else [owner_of(path)])
        if op_id
    ]
    if not touched:
        return
    before, after = TrailReader(case.workspace, tip), TrailReader(case.workspace, head)
    # An Op that is deleted whole is not amended, and the notices name its files.
    touched = [(op_id, path) for op_id, path in touched if case.file(head, path) or after.has(op_id)]
    ids = [op_id for op_id, _ in touched]
    for (op_id, path), old, new in zip(touched, before.ops(ids), after.ops(ids), strict=True):
        yield Addition(op_id, kind, path, old.closed("outcome"), new.closed("outcome"))


def _ids_with_other_rows(case: Case, old: str | None, new: str) -> list[str]:
    """The Ops whose rows in the spine differ, if only in their order."""
    before, after = defaultdict[bytes, list[bytes]](list), defaultdict[bytes, list[bytes]](list)
    for rows, commit in ((before, old), (after, new)):
        for row in case.read(case.file(commit, CLOSURES_SPINE)).splitlines():
            if named := ROW_ID.search(row):
                rows[named[1]].append(row)
    return sorted(op_id.decode() for op_id in {*before, *after} if before[op_id] != after[op_id])


def addendum_problem(case: Case, change: Change) -> str | None:
    """None too for what is not a new addendum."""
    if change.before or not change.after or not op_id_of(change.path) or is_record(change.path):
        return None
    blob = read_blob(case.repo, change.after.oid, MAX_RECORD_BYTES)
    return (
        _TOO_LARGE if blob and blob.content is None else lines_problem(change.path, case.read(change.after))
    )


def lines_problem(path: str, content: bytes) -> str | None:
    """Why these lines cannot be added to the Op whose file `path` is."""
    part = _read_alone(path, content)
    if part.started or part.glossary:
        return "it restates how the Op was opened"
    if any(closure.event.get("outcome") not in (None, *OUTCOMES) for closure in part.closures):
        return f"an outcome is one of {', '.join(OUTCOMES)}"
    return next((f"line {line}: {problem}" for _, line, problem in part.damage), None)


def damaged_records(case: Case, changes: Mapping[str, Change]) -> Iterator[Excuse]:
    """A new record harms only itself."""
    new = {
        path: after for path, before, after, _ in changes.values() if after and not before and is_record(path)
    }
    # Past the total, a notice is not worth the memory.
    blobs = read_blobs(
        case.repo, [entry.oid for entry in new.values()], each=MAX_RECORD_BYTES, total=MAX_RECORD_BYTES
    )
    for path, entry in new.items():
        if (blob := blobs.get(entry.oid)) and blob.content is None:
            yield Excuse(path, "is new, and was not read, for its size")
        elif blob and (damage := _read_alone(path, blob.content or b"", path).damage):
            yield Excuse(path, f"is new, and damaged: {damage[0].problem}")


def _new_files_by_op(case: Case, tip: str | None, changes: Mapping[str, Change]) -> dict[str, list[str]]:
    """New addenda; and for Ops that have landed, the spine where it has new rows, and new evidence."""
    by_op = defaultdict(list)
    for path, before, after, _ in changes.values():
        if not after or (before and path != CLOSURES_SPINE) or is_record(path):
            continue
        if op_id := op_id_of(path):
            by_op[op_id].append(path)
            continue
        named = [owner_of(path) or ""]
        if path == CLOSURES_SPINE and tip:
            found = map(ROW_ID.search, new_rows(case.read(before), case.read(after)))
            named = [match[1].decode() for match in found if match]
        for op_id in filter(is_op_id, dict.fromkeys(named)):
            if any(case.entry(tip, place) for place in record_paths(op_id)):
                by_op[op_id].append(path)
    return by_op


def _overreach(path: str, old: Op, new: Op) -> str | None:
    """An amendment that readers would leave out, or a closure that makes them leave one out."""
    left_out = [
        sum(bool(each.amendment) for each in op.closures) - len(ranked_amendments(op.closures))
        for op in (old, new)
    ]
    if left_out[1] > left_out[0] and new.started and any(each.path == path for each in new.closures):
        return "an amendment must supersede a closure of its Op, and no two closures may have one time"
    return None


def _said(case: Case, change: Change, old: Op, new: Op) -> list[tuple[AdditionKind, str | None, str | None]]:
    path = change.path
    if path.startswith(EVIDENCE_DIR):
        return [("evidence", None, None)]
    part = new if path == CLOSURES_SPINE else _read_alone(path, case.read(change.after))
    said: list[tuple[AdditionKind, str | None, str | None]] = [
        (closure.kind, closure.reason, closure.amendment.get("actor"))
        for closure in part.closures
        if closure.path == path
    ]
    if part is new:
        said = said[sum(closure.path == path for closure in old.closures) :]
    else:
        said += [("link", link, None) for link in (*part.artifacts, *part.commits)]
        said += [("erasure", erasure.get("reason"), erasure.get("actor")) for erasure in part.erasures]
        said += [("other", f"checks: {part.checked['checks']}", None)] if part.checked else []
    # Even a line that readers pass over can show, as one more file of the Op.
    return said or ([] if old.to_json() == new.to_json() else [("other", None, None)])


def _read_alone(path: str, content: bytes, record: str = "") -> Op:
    part = Op(op_id_of(path) or "", record)
    part.absorb(path, content)
    return part
