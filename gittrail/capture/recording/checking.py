"""What a session's tests say of the code, and the Op that learns of it when they come after the work."""

from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import NamedTuple

from gittrail.base.jsonl import encode
from gittrail.capture.folding.checkouts import Watched
from gittrail.capture.folding.turns import Turn
from gittrail.capture.recording.account import CommandRun
from gittrail.changes.relevance import is_prose
from gittrail.git.objects import object_ids
from gittrail.trail.lock import locked
from gittrail.trail.reading import TrailReader
from gittrail.trail.record.details import Checks
from gittrail.trail.record.events import LateChecks
from gittrail.trail.record.op import Op
from gittrail.trail.workspace import Workspace
from gittrail.trail.writing import write_addendum

_WORST_FIRST: tuple[Checks, ...] = ("failed", "stale", "unknown", "passed")
_OPS_SEARCHED = 50
_NOT_STARTED = (126, 127)
"""The shell's statuses for a program that it could not run."""


class Tested(NamedTuple):
    checks: Checks
    began: str
    """Of the last run, as is `ended`."""
    ended: str
    failing: list[list[int]]


def spelled_time(at: int) -> str:
    """Of one width, so that two compare as text."""
    return (datetime.fromtimestamp(0, UTC) + timedelta(microseconds=at)).isoformat(timespec="microseconds")


def judge_tests(turn: Turn, ran: list[CommandRun], checkout: Watched, now: int) -> Tested | None:
    """None if the turn ran no test in this checkout. A call runs in the last checkout that it names."""
    tests = [
        each
        for each in ran
        if "test" in each.step
        and each.status not in _NOT_STARTED
        and [look["top"] for look in each.call.seen.get("looks", ())][-1:] == [checkout.top]
    ]
    if not tests:
        return None
    changed = max((at for at, path in checkout.changes if not is_prose(path)), default=0)
    runs: dict[tuple[int, int], tuple[Checks, int]] = {
        (runner, command): ("failed", at)
        for runner, command, at in _failing_before(turn, checkout.top)
        if changed <= max(at, checkout.looks[0][0])  # To a first look, every dirty file has changed.
    }
    for run in tests:
        (runner, command), at = run.step["test"], now if run.call.is_calling_us else run.call.seen["at"]
        if _is_stale(run, changed):
            runs[runner, command] = ("stale", at)
            continue
        # A run of the present code speaks for the runner's stale ones, and a bare runner runs every test.
        is_whole = runner == command and run.status == 0
        runs = {
            key: old for key, old in runs.items() if key[0] != runner or not (is_whole or old[0] == "stale")
        }
        runs[runner, command] = (
            "unknown" if run.status is None else "failed" if run.status else "passed",
            at,
        )
    return Tested(
        min((result for result, _ in runs.values()), key=_WORST_FIRST.index),
        spelled_time(tests[-1].call.announced),
        spelled_time(max(at for _, at in runs.values())),
        [[*key, at] for key, (result, at) in runs.items() if result == "failed"],
    )


def add_late_result(workspace: Workspace, turn: Turn, tested: Tested) -> None:
    """For tests that came with no new work. It is an addendum, so that no commit can catch it half made."""
    session = (turn.session.host, turn.session.name)
    with locked(workspace.repo):
        reader = TrailReader(workspace)
        recent = [op for op in reader.ops(islice(reader.ids(), _OPS_SEARCHED)) if op.own_files]
        own = (
            op for op in recent if (op.open_details.get("host"), op.open_details.get("session")) == session
        )
        op = next(own, None) if turn.session.name else None
        if op and _is_news(tested, op, recent) and _is_in_progress(workspace, op):
            line = LateChecks(event="checked", invocation_id=op.id, at=tested.ended, checks=tested.checks)
            write_addendum(workspace, op.id, encode([line]))


def _failing_before(turn: Turn, top: str) -> list[list[int]]:
    earlier = [each for each in turn.session.turns if each.began < turn.began and top in each.failing]
    return earlier[-1].failing[top] if earlier else []


def _is_stale(run: CommandRun, changed: int) -> bool:
    call, at = run.call, run.call.seen["at"]
    if not call.ended:
        return call.has_reached_us and changed > at and run.step.get("then_writes", False)
    if changed > at or (run.step.get("then_writes") and changed > call.start):
        return True
    # Someone changed the code under the tests, unless it was the call's own commit that showed the change.
    return call.start < changed < at and not any(step.get("commits") for step in call.seen["steps"])


def _is_news(tested: Tested, op: Op, recent: list[Op]) -> bool:
    """Whether the result should replace what the Op's record says of its checks."""
    row = op.row()
    known, known_at = row["checks"], row["checked_at"] or ""
    if tested.ended < known_at:  # Its turn has ended after a later one.
        return False
    if tested.checks not in ("passed", "failed"):  # A doubt lifts no failure, and unsays no run's result.
        return known not in (tested.checks, "failed") and tested.began > known_at
    edits = (each.close_details.get("changed_at") or "" for each in recent if each is not op)
    return tested.checks != known or (
        known == "passed" and any(known_at <= at < tested.ended for at in edits)
    )


def _is_in_progress(workspace: Workspace, op: Op) -> bool:
    """Its work is here, so the tests ran on it, and has not landed."""
    from gittrail.ops.commits.belonging import discarded

    tips = workspace.primary.tips if workspace.primary else ()
    landed = any(object_ids(workspace.repo, [f"{tip}:{op.path}" for tip in tips]))
    return not landed and not discarded(workspace, [op])
