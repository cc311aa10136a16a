"""The Ops behind a line, a file, a folder or a commit."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Literal, get_args

from gittrail.base.layout import OWN_DIRS, is_own, is_within
from gittrail.git.log.blame import Origin
from gittrail.git.log.filelog import ChangedFile, changed_files, read_commit
from gittrail.git.objects import read_tree
from gittrail.git.refs import find_commit
from gittrail.insight.attribution.answers import Attempt, Blame, OpBehind, ShownCommit, Why
from gittrail.insight.attribution.attempts import MOST_OPS_EXAMINED, attempts, reverted_by
from gittrail.insight.attribution.attributor import BASES, BY_CONTENT, Attributed, Attributor, LineStatus
from gittrail.insight.attribution.sources import Sources
from gittrail.insight.attribution.targets import (
    FileTarget,
    find_file,
    no_such_file,
    shown_lines,
    stored_lines,
)
from gittrail.proof.sealed_by import sealed_by, seals_of
from gittrail.trail.queries.query import Query, select_ops
from gittrail.trail.record.op import Op
from gittrail.trail.workspace import Workspace

_MOST_OPS_OF_A_FOLDER = 20


def why(workspace: Workspace, target: str, ref: str | None = None, session: str | None = None) -> Why:
    """`target` is FILE, FILE:LINE, FILE:FIRST-LAST, a revision or a folder. `ops` is best first.

    With `session`, the answer holds only that session's lines and Ops.
    """
    sources = Sources(workspace, ref)
    if file := find_file(sources, target):
        return _why_file(target, Attributor(sources), file, session)
    if commit := find_commit(workspace.repo, target):
        return _why_commit(target, workspace, ref, commit, session)
    if answer := _why_folder(target, sources, session):
        return answer
    raise no_such_file(target, ", nor a folder or a commit, and no Op names it")


def blame_file(
    workspace: Workspace, target: str, ref: str | None = None, session: str | None = None
) -> Blame:
    """Each line of FILE or FILE:FIRST-LAST with its Ops."""
    sources = Sources(workspace, ref)
    if not (file := find_file(sources, target)):
        raise no_such_file(target, "")
    lines, _ = _of_session(sources, session, shown_lines(Attributor(sources), file), [])
    return {
        "path": file.stored.path,
        "lines": [
            {
                "line": line.number,
                "text": _shown(line.text),
                "commit": line.origin.commit,
                "author": line.origin.author,
                "status": by.status,
                "ops": [{"invocation_id": op.id, "basis": basis} for op, basis in by.ops.items()],
                "declared": by.declared,
            }
            for line, by in lines
        ],
        "ops": _ranked(sources, lines),
        "shallow": _is_cut_off(sources, lines),
    }


def _why_file(target: str, attributor: Attributor, file: FileTarget, session: str | None) -> Why:
    sources, path = attributor.sources, file.stored.path
    lines = shown_lines(attributor, file) if file.span else stored_lines(attributor, file.stored)
    whole = (
        {}
        if lines
        else attributor.whole_file(ChangedFile(path, path, None, file.stored.blob, False), sources.commit)
    )
    answer = _answer(target, "file", sources, lines, list(whole.items()), session)
    answer["path"] = path
    if not file.span:
        answer["attempts"] = _attempts(sources, _ops_at(sources, target, session), path)
        answer["shallow"] = bool(sources.cut_off)
    elif len(lines) == 1:
        ((line, by),) = lines
        answer.update(
            {"kind": "line", "line": line.number, "text": _shown(line.text), "commit": _commit(line.origin)}
        )
        if by.origin.commit != line.origin.commit and (written := _commit(by.origin)):
            answer["written_in"] = written
    return answer


def _why_folder(target: str, sources: Sources, session: str | None) -> Why | None:
    """Also of a file that is gone."""
    path = sources.workspace.stored_path(target) if target and "\0" not in target else os.sep
    if os.path.isabs(path) or is_own(path):
        return None
    ops = _ops_at(sources, target, session)
    is_folder = (
        read_tree(sources.repo, f"{sources.commit}:{path}")
        if sources.commit
        else (sources.workspace.top / path).is_dir()
    )
    if not (ops or is_folder or path == "." or (session and _ops_at(sources, target, None))):
        return None
    changers = [op for op in ops if any(path == "." or is_within(file.path, path) for file in op.own_files)]
    kind: Literal["file", "folder"] = "file" if any(path in sources.edits_of(op) for op in ops) else "folder"
    newest = [(op, "path") for op in changers[:_MOST_OPS_OF_A_FOLDER]]
    answer = _answer(target, kind, sources, [], newest, session)
    answer.update({"path": path, "attempts": _attempts(sources, ops, path), "shallow": bool(sources.cut_off)})
    _mark(answer, {attempt["invocation_id"]: attempt["reverted_by"] for attempt in answer["attempts"]})
    return answer


def _why_commit(target: str, workspace: Workspace, ref: str | None, oid: str, session: str | None) -> Why:
    commit = read_commit(workspace.repo, oid)
    attributor = Attributor(sources := Sources(workspace, ref, commit.first_parent))
    links, files = attributor.links(oid), changed_files(sources.repo, sources.base, oid, excluding=OWN_DIRS)
    lines: list[Attributed] = []
    others: list[tuple[Op, str]] = []
    for file in files:
        added = attributor.added_lines(file, oid)
        lines += added
        others += () if added else attributor.whole_file(file, oid).items()
    others += links.named.items()
    # A record can ride along with any commit, so an Op that says what it changed is named only by that.
    brought = sources.ops(list(filter(sources.reader.has, links.brought)))
    others += ((op, "record") for op in brought if not (files and op.own_files))
    answer = _answer(target, "commit", sources, lines, others, session)
    answer["commit"] = {"sha": oid, "author": commit.author, "subject": commit.message.partition("\n")[0]}
    answer["shallow"] |= oid in sources.cut_off
    best = answer["ops"][:_MOST_OPS_OF_A_FOLDER]
    _mark(answer, reverted_by(sources, (sources.op(op["invocation_id"]) for op in best)))
    return answer


def _answer(
    target: str,
    kind: Literal["file", "folder", "commit"],
    sources: Sources,
    lines: list[Attributed],
    others: list[tuple[Op, str]],
    session: str | None,
) -> Why:
    lines, others = _of_session(sources, session, lines, others)
    ops, order = _ranked(sources, lines, others), get_args(LineStatus)
    counts = Counter(by.status for _, by in lines)
    lineless = ("attributed" if op["basis"] in BY_CONTENT else "linked" for op in ops if not op["lines"])
    found = {*counts, *lineless}
    return {
        "target": target,
        "kind": kind,
        "status": next((status for status in order if status in found), "unknown"),
        "ops": ops,
        "line_counts": {status: counts[status] for status in order},
        "declared": dict(Counter(by.declared for _, by in lines if by.declared and by.status == "declared")),
        "shallow": _is_cut_off(sources, lines),
    }


def _mark(answer: Why, reverts: Mapping[str, str | None]) -> None:
    for op in answer["ops"]:
        op["reverted_by"] = reverts.get(op["invocation_id"])


def _of_session(
    sources: Sources, session: str | None, lines: list[Attributed], others: list[tuple[Op, str]]
) -> tuple[list[Attributed], list[tuple[Op, str]]]:
    """A line that is in doubt between sessions keeps its status, and names only this one's Ops."""
    if not session:
        return lines, others
    named = {op.id for _, by in lines for op in by.ops} | {op.id for op, _ in others}
    own = {
        op.id for op in select_ops(sources.workspace, Query(ref=sources.commit, session=session), ids=named)
    }
    kept = [
        Attributed(line, by._replace(ops=ops))
        for line, by in lines
        if (ops := {op: basis for op, basis in by.ops.items() if op.id in own})
    ]
    return kept, [(op, basis) for op, basis in others if op.id in own]


def _ranked(
    sources: Sources, lines: list[Attributed], others: Iterable[tuple[Op, str]] = ()
) -> list[OpBehind]:
    counts = Counter(op for _, by in lines for op in by.ops)
    strength = {basis: place for place, basis in enumerate(BASES)}
    bases: dict[Op, str] = {}
    for op, basis in (*(pair for _, by in lines for pair in by.ops.items()), *others):
        bases[op] = min(basis, bases.get(op, basis), key=strength.__getitem__)
    seals = seals_of(sources.workspace, bases, sources.commit)
    # Any match of content is as good as another, so there the number of lines decides.
    ranked = sorted(bases, key=lambda op: (max(strength[bases[op]], strength["path"]), -counts[op]))
    return [
        {
            **op.row(),
            "lane_reasons": op.lane_reasons,
            "commands": op.close_details.get("commands", []),
            "basis": bases[op],
            "lines": counts[op],
            "sealed_by": sealed_by(seals.get(op.id, [])),
            "reverted_by": None,
        }
        for op in ranked
    ]


def _ops_at(sources: Sources, typed: str, session: str | None) -> list[Op]:
    query = Query(path=typed, ref=sources.commit, session=session)
    return list(select_ops(sources.workspace, query, MOST_OPS_EXAMINED))


def _attempts(sources: Sources, ops: list[Op], path: str) -> list[Attempt]:
    return [
        {**op.row(), "fate": fate, "reason": op.closure.reason if op.closure else None, "reverted_by": revert}
        for op, fate, revert in attempts(sources, ops, path)
    ]


def _is_cut_off(sources: Sources, lines: list[Attributed]) -> bool:
    return any(by.origin.commit in sources.cut_off for _, by in lines)


def _commit(origin: Origin) -> ShownCommit | None:
    return (
        {"sha": origin.commit, "author": origin.author, "subject": origin.subject} if origin.commit else None
    )


def _shown(line: bytes) -> str:
    return line.removesuffix(b"\r").decode(errors="replace")
