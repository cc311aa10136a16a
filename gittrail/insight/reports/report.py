"""What a report says: the Ops of a range, a period or the whole trail, with totals and the gate's verdict."""

import gc
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import islice

from gittrail.base.times import now
from gittrail.errors import CannotCheckError, GitError
from gittrail.git.config import repository_name
from gittrail.git.objects import object_ids
from gittrail.git.refs import find_commit, merge_base, resolve_commit
from gittrail.git.repo import Repo
from gittrail.insight.attribution.attempts import MOST_OPS_EXAMINED, attempts
from gittrail.insight.attribution.commit_links import ops_brought
from gittrail.insight.attribution.sources import Sources
from gittrail.insight.listing import MOST_OPS_MARKED, marked
from gittrail.insight.reports.gate_findings import GateFindings, ShownGate
from gittrail.insight.reports.line_share import LinesCounted, count_lines
from gittrail.insight.reports.listed_op import ListedOp, listed_op
from gittrail.insight.reports.request import ReportRequest
from gittrail.insight.reports.review import Review, review_change
from gittrail.insight.reports.stats import Stats, stats
from gittrail.proof.sealed_by import sealed_by, seals_of
from gittrail.trail.queries.facts import Facts
from gittrail.trail.queries.query import Query, select_ops
from gittrail.trail.reading import TrailReader
from gittrail.trail.record.op import Op
from gittrail.trail.workspace import Workspace

MAX_LISTED_OPS = 25_000
MAX_LISTED_CHARACTERS = 16_000_000
"""A browser reads this much in well under a second."""
_Read = Callable[[Iterable[str]], Iterable[Op]]
_Look = Callable[[Op, ListedOp], None]


class Report(LinesCounted):
    repository: str
    scope: str
    generated_at: str
    gate: ShownGate
    review: Review | None
    """Of the change since `base`."""
    stats: Stats
    """Of every selected Op."""
    ops: list[ListedOp]
    """The newest that fit, and any older ones that the gate names."""


def build_report(workspace: Workspace, request: ReportRequest) -> Report:
    query, base = request.query, request.base
    query.check()
    findings = GateFindings(workspace, request)
    read: _Read
    undone: set[str] = set()
    if base is None:
        gc.collect()  # The gate has held all history, and the list needs the room.
        review, lines = None, count_lines(workspace, request, None)
        facts, read = Facts(workspace, query), TrailReader(workspace, query.ref).ops
    else:
        target, fork, tip = _ends(workspace.repo, base, query.ref or "HEAD")
        query = query._replace(ref=tip)
        ids = {*ops_brought(workspace.repo, fork, tip), *findings.op_ids}
        ops = {op.id: op for op in select_ops(workspace, Query(ref=tip), ids=ids)}
        # Filters narrow the list. The review is of the whole change, so that none can hide a failure.
        working = _bringing_work(workspace.repo, list(ops.values()), fork)
        with ThreadPoolExecutor(1) as pool:  # In a fresh clone, git first measures earlier landings.
            reviewing = pool.submit(review_change, workspace.refreshed(), target, tip, working)
            lines = count_lines(workspace, request, f"{fork}..{tip}")
            tried = attempts(Sources(workspace, tip, fork), working[:MOST_OPS_EXAMINED], ".")
            with suppress(GitError):  # A partial clone may be unable to fetch earlier versions.
                undone = {op.id for op, fate, _ in tried if fate == "undone"}
        review = reviewing.result()
        facts, read = Facts(workspace, query, ops.values()), partial(map, ops.__getitem__)
    commit = find_commit(workspace.repo, query.ref or "HEAD") if query.ref or workspace.repo.bare else None
    listed = _listed(facts.ids(), read, findings, None if request.brief else _closer_look(workspace, commit))
    for op_id, seals in seals_of(workspace, read(listed), commit).items():
        listed[op_id]["sealed_by"] = sealed_by(seals)
    for op, revert in marked(workspace, commit, read(islice(listed, MOST_OPS_MARKED))):
        listed[op.id].update({"reverted_by": revert, "undone": op.id in undone})
    return {
        "repository": repository_name(workspace.repo),
        "scope": workspace.privacy.label(_scope(request.query, base)),
        "generated_at": now().isoformat(timespec="seconds"),
        "gate": findings.shown,
        "review": review,
        **lines,
        "stats": stats(facts),
        "ops": list(listed.values()),
    }


def _listed(ids: list[str], read: _Read, findings: GateFindings, look: _Look | None) -> dict[str, ListedOp]:
    room, named, listed = MAX_LISTED_CHARACTERS, findings.shown_op_ids, {}
    for op in read([*ids[:MAX_LISTED_OPS], *filter(named.__contains__, ids[MAX_LISTED_OPS:])]):
        if room > 0 or op.id in named:
            entry = listed[op.id] = listed_op(op, findings.about(op))
            if look:
                look(op, entry)
            room -= len(repr(entry))
    return listed


def _bringing_work(repo: Repo, ops: list[Op], fork: str) -> list[Op]:
    """An Op whose close had landed brings none, though the change may amend it."""
    closes = [f"{fork}:{op.agent_close.path if op.agent_close else op.path}" for op in ops]
    return [op for op, landed in zip(ops, object_ids(repo, closes), strict=True) if not landed]


def _closer_look(workspace: Workspace, commit: str | None) -> _Look:
    """Adds the state of an Op's evidence, and its decision chain."""
    from gittrail.insight.reports.chains import decision_chain
    from gittrail.ledger.review.reading import all_files
    from gittrail.ops.showing import evidence_state

    traces = {file.id: file for file in all_files(workspace)}

    def add(op: Op, entry: ListedOp) -> None:
        evidence = evidence_state(workspace, op, commit)
        # Spec Kitty's evidence is often a plain remark, with no file and no hash.
        entry["evidence"] = evidence["status"] if evidence and evidence["sha256"] else None
        entry["decision"] = decision_chain(op, traces.get(op.id))

    return add


def _ends(repo: Repo, base: str, head: str) -> tuple[str, str, str]:
    """The commit that `base` names, the one where `head` left it, and the one that `head` names."""
    target, tip = resolve_commit(repo, base), resolve_commit(repo, head)
    if not (fork := merge_base(repo, target, tip)):
        raise CannotCheckError(
            f"{base} and {head} have no commit in common here.",
            hint="Give the branch that this one started from. In a shallow clone: git fetch --unshallow",
            code="missing_base",
        )
    return target, fork, tip


def _scope(query: Query, base: str | None) -> str:
    reach = f"{base}..{query.ref or 'HEAD'}" if base is not None else query.ref and f"at {query.ref}"
    filters = [
        f"{name} {value.isoformat(' ')[:16] if name in ('since', 'until') else value}"
        for name, value in query._asdict().items()
        if value and name != "ref"
    ]
    return ", ".join(filter(None, [reach, *filters])) or "the whole trail"
