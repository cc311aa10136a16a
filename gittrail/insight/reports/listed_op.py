"""One Op as a report lists it: its row, with what a reader must be warned of, and long texts cut."""

from collections.abc import Sequence, Sized
from typing import TYPE_CHECKING

from gittrail.base.times import parse_timestamp
from gittrail.changes.record import distinct
from gittrail.trail.record.closures import ShownClosure
from gittrail.trail.record.details import command_text
from gittrail.trail.record.op import Op
from gittrail.trail.record.row import OpRow, state

if TYPE_CHECKING:
    from gittrail.insight.reports.chains import DecisionChain

MAX_TEXT_LENGTH = 4000
MOST_ITEMS = 50
_ORDER = ("close", "sweep", "amendment")


class ListedOp(OpRow):
    """Times are in UTC."""

    state: str
    files_changed: int
    files: list[tuple[str, str, int, int]]
    """The status, the path, and the lines added and removed, of every file that the record names."""
    lane_reasons: list[str]
    commands: list[str]
    closures: list[ShownClosure]
    """The first is the one that counted before any amendment. Empty where one close gave no reason."""
    violations: list[str]
    """What the gate says of the Op's files."""
    sealed_by: list[str]
    reverted_by: str | None
    undone: bool
    """Whether the change that is reviewed has none of the Op's work left, with no revert to blame."""
    is_cut: bool
    evidence: str | None
    """Its status, where the record holds its hash. A brief report leaves this and `decision` out."""
    decision: "DecisionChain | None"


def listed_op(op: Op, violations: Sequence[str]) -> ListedOp:
    row, files, commands = op.row(), distinct(op.own_files), op.close_details.get("commands", [])
    is_plain = len(op.closures) == 1 and not op.closures[0].reason
    closures = [] if is_plain else sorted(op.closures, key=lambda closure: _ORDER.index(closure.kind))
    lists: list[Sized] = [op.artifacts, op.commits, commands, closures, op.damage]
    return {
        **row,
        "started_at": _in_utc(row["started_at"]),
        "completed_at": _in_utc(row["completed_at"]),
        "request_text": _cut(row["request_text"]),
        "goal": _cut(row["goal"]),
        "summary": _cut(row["summary"]),
        "artifact_links": row["artifact_links"][:MOST_ITEMS],
        "commit_links": row["commit_links"][:MOST_ITEMS],
        "damage": row["damage"][:MOST_ITEMS],
        "state": state(row["outcome"], row["status"]),
        "files_changed": op.changes.file_count if files and op.changes else 0,
        "files": [
            ("R" if file.renamed_from else file.status, file.path, file.added, file.removed) for file in files
        ],
        "lane_reasons": op.lane_reasons[:MOST_ITEMS],
        "commands": list(map(command_text, commands[:MOST_ITEMS])),
        "closures": [
            {
                **(shown := closure.to_json()),
                "completed_at": _in_utc(shown["completed_at"]),
                "reason": _cut(closure.reason),
            }
            for closure in closures[:MOST_ITEMS]
        ],
        "violations": list(violations[:MOST_ITEMS]),
        "sealed_by": [],
        "reverted_by": None,
        "undone": False,
        "evidence": None,
        "decision": None,
        "is_cut": len(row["request_text"] or "") > MAX_TEXT_LENGTH or max(map(len, lists)) > MOST_ITEMS,
    }


def _cut(text: str | None) -> str | None:
    return text and text[:MAX_TEXT_LENGTH]


def _in_utc(text: str | None) -> str | None:
    moment = parse_timestamp(text)
    return moment.isoformat() if moment else None
