"""Finds the Ops left open in any checkout, and abandons the stale ones on the spine."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from gittrail.base.files import read_plain
from gittrail.base.jsonl import encode
from gittrail.base.layout import CLOSURES_SPINE, ID
from gittrail.base.times import now
from gittrail.errors import UsageError
from gittrail.ledger.live.deciding import decide_at_sweep
from gittrail.ops.commits.committing import commit_trail_files
from gittrail.ops.commits.messages import Subject, batch_message
from gittrail.ops.commits.policy import CommitResult
from gittrail.ops.propagation.sending import propagate
from gittrail.trail.lock import locked
from gittrail.trail.open_notes import noted_ids, take_notes
from gittrail.trail.queries.query import Query, select_ops
from gittrail.trail.reading import TrailReader
from gittrail.trail.record.events import Completed, Event
from gittrail.trail.record.op import Op
from gittrail.trail.set_aside import lines_set_aside
from gittrail.trail.warnings import settings_warnings, warn_on_failure
from gittrail.trail.workspace import Workspace
from gittrail.trail.writing import add_to_spine

DEFAULT_THRESHOLD_HOURS = 24.0


class OpenOp(NamedTuple):
    home: Workspace
    op: Op
    age_hours: float | None
    """None if the start time cannot be read, which counts as stale."""
    stale: bool
    action_taken: str = "none"
    commit: CommitResult | None = None

    def to_json(self) -> Mapping[str, object]:
        return {
            "invocation_id": self.op.id,
            **{key: self.op.opened(key) for key in ("profile_id", "actor", "request_text", "started_at")},
            "checkout": str(self.home.top),
            "age_hours": None if self.age_hours is None else round(self.age_hours, 2),
            "stale": self.stale,
            "action_taken": self.action_taken,
            "commit": self.commit and self.commit._asdict(),
        }


class Sweep(NamedTuple):
    open_ops: list[OpenOp]
    threshold_hours: float
    warnings: list[str]

    @property
    def swept(self) -> int:
        return sum(entry.action_taken == "closed_abandoned" for entry in self.open_ops)

    def to_json(self) -> Mapping[str, object]:
        return {
            "open_ops": [entry.to_json() for entry in self.open_ops],
            "swept": self.swept,
            "skipped_fresh": sum(not entry.stale for entry in self.open_ops),
            "threshold_hours": self.threshold_hours,
            "warnings": self.warnings,
        }


def sweep(
    workspace: Workspace,
    *,
    threshold_hours: float = DEFAULT_THRESHOLD_HOURS,
    close_stale: bool = False,
    dry_run: bool = False,
) -> Sweep:
    if not math.isfinite(threshold_hours) or threshold_hours < 0:
        raise UsageError(
            f"The threshold is {threshold_hours:g} hours, and must be 0 or more.",
            hint="Use --threshold 0 to close every open Op.",
        )
    warnings = settings_warnings(workspace)
    if not close_stale or dry_run:
        found = _open_ops(workspace, threshold_hours)
        previewed = [
            entry._replace(action_taken="would_close") if close_stale and entry.stale else entry
            for entry in found
        ]
        return Sweep(previewed, threshold_hours, warnings)
    # Looking under the lock means that no close can slip in between, and that each record is read once.
    with locked(workspace.repo):
        found = _open_ops(workspace, threshold_hours)
        closed_at = now().isoformat()
        rows = {entry.op.id: _abandoned(entry.op, closed_at) for entry in found if entry.stale}
        homes: dict[Workspace, list[Op]] = {}
        for entry in found:
            if entry.stale:
                homes.setdefault(entry.home, []).append(entry.op)
        commits = {home: _abandon(home, ops, rows, warnings) for home, ops in homes.items()}
    for home, ops in homes.items():
        with warn_on_failure("Propagation", warnings):
            propagate(home, [(op.started, [rows[op.id]]) for op in ops])
    swept = [
        entry._replace(action_taken="closed_abandoned", commit=commits[entry.home]) if entry.stale else entry
        for entry in found
    ]
    return Sweep(swept, threshold_hours, warnings)


def _open_ops(workspace: Workspace, threshold_hours: float) -> list[OpenOp]:
    """Each Op once, at the checkout that opened it. One that any checkout has closed is not open."""
    moment = now()
    homes = workspace.checkouts
    found: dict[str, OpenOp] = {}
    for home in homes:
        opened_here = set(noted_ids(home))
        for op in select_ops(home, Query(status="open")):
            if op.id not in found or op.id in opened_here:
                age = _age_hours(op, moment)
                stale = age is None or age > threshold_hours or not threshold_hours
                found[op.id] = OpenOp(home, op, age, stale)
    closed = {op_id for home in homes for op_id in _swept_but_set_aside(home)}
    for home in homes:
        elsewhere = [op_id for op_id, entry in found.items() if entry.home is not home]
        closed.update(op.id for op in select_ops(home, Query(), ids=elsewhere) if op.closures)
    return [entry for op_id, entry in found.items() if op_id not in closed]


def _swept_but_set_aside(home: Workspace) -> set[str]:
    """The Ops in spine rows that a hook manager has taken off the disk while its hooks run."""
    with suppress(OSError):
        rows = lines_set_aside(home.repo, CLOSURES_SPINE, read_plain(home.top / CLOSURES_SPINE))
        return set(re.findall(ID, (rows or b"").decode(errors="replace")))
    return set()


def _age_hours(op: Op, moment: datetime) -> float | None:
    start = op.started_at
    return (moment - start).total_seconds() / 3600 if start else None


def _abandoned(op: Op, at: str) -> Event:
    return Completed(
        event="completed", invocation_id=op.id, completed_at=at, outcome="abandoned", closed_by="doctor_sweep"
    )


def _abandon(home: Workspace, ops: list[Op], rows: dict[str, Event], warnings: list[str]) -> CommitResult:
    paths = add_to_spine(home, encode(rows[op.id] for op in reversed(ops)))
    for op_id, note in take_notes(home, rows):
        with warn_on_failure("The decision ledger", warnings):
            decide_at_sweep(home, op_id, note)
    message = batch_message(Subject("doctor", f"close {len(ops)} stale ops"), ops, " (doctor sweep)")
    result = commit_trail_files(home, paths, message)
    if result.sha:
        committed = TrailReader(home, result.sha)
        if waiting := sum(not committed.has(op.id) for op in ops):
            warnings.append(
                f"A sweep commits only its closures, and git lacks {waiting} of the swept records. "
                f"Run `gittrail op commit` in {home.top}."
            )
    return result
