"""What follows from an Op's record, worded once for every reader."""

import re
from datetime import datetime

from gittrail.git.repo import Repo
from gittrail.trail.events import Json
from gittrail.trail.op import Op
from gittrail.trail.times import parse_timestamp


def state(op: Op) -> str:
    """The outcome; else `open`, `damaged`, or `unknown` for an old close that gave none."""
    return op.closed("outcome") or ("unknown" if op.closures else op.status)


def worked_until(op: Op) -> datetime | None:
    """The agent's own close. A sweep or an amendment comes later and says nothing of the work's length."""
    for closure in op.closures:
        if closure.kind == "close":
            return parse_timestamp(closure.event.get("completed_at"))
    return None


def duration_seconds(op: Op) -> float | None:
    start, end = op.started_at, worked_until(op)
    return (end - start).total_seconds() if start and end and start <= end else None


def line_count(file: Json, key: str) -> int:
    """A changed file's `added` or `removed`."""
    count = file.get(key)
    return count if type(count) is int and 0 <= count < 2**31 else 0


def failed_validation(op: Op) -> bool:
    """And nobody has overridden that since."""
    decided = op.decided
    return decided.get("validation") == "failed" and not decided.get("override")


def stated_model(op: Op) -> str | None:
    """In Spec Kitty's records, `model_id` is a recommendation and not the model that ran."""
    return op.opened("model_id") if op.open_details else None


def flat_facts(op: Op) -> Json:
    """One Op as a row: each value is text, a number, a list of text or None, whatever the record holds."""
    start, end, files = op.started_at, op.completed_at, op.changed_files
    decided, branch = op.decided, op.open_details.get("branch")
    lane, validation = decided.get("lane"), decided.get("validation")
    return {
        "invocation_id": op.id,
        "started_at": start and start.isoformat(timespec="microseconds"),
        "completed_at": end and end.isoformat(timespec="microseconds"),
        "duration_seconds": duration_seconds(op),
        "status": op.status,
        "outcome": op.closed("outcome"),
        "closed_by": op.closed("closed_by"),
        "actor": op.opened("actor"),
        "model_id": stated_model(op),
        "profile_id": op.opened("profile_id"),
        "action": op.opened("action"),
        "mode_of_work": op.opened("mode_of_work"),
        "mission_id": op.opened("mission_id"),
        "wp_id": op.opened("wp_id"),
        "lane": lane if isinstance(lane, str) else None,
        "validation": validation if isinstance(validation, str) else None,
        "branch": branch if isinstance(branch, str) else None,
        "request_text": op.opened("request_text"),
        "evidence_ref": op.evidence_ref,
        "artifact_links": list(dict.fromkeys(op.artifacts)),
        "commit_links": list(dict.fromkeys(op.commits)),
        "changed_paths": [file["path"] for file in files],
        "lines_added": sum(line_count(file, "added") for file in files),
        "lines_removed": sum(line_count(file, "removed") for file in files),
    }


def repository_name(repo: Repo) -> str:
    """As origin names it, so that every clone and worktree agrees; else the folder's name."""
    folder = repo.common_dir.parent if repo.common_dir.name == ".git" else repo.common_dir
    place = repo.config("remote.origin.url") or folder.name
    return re.split(r"[/:\\]", re.sub(r"[?#].*|/*(\.git)?/*$", "", place))[-1] or folder.name
