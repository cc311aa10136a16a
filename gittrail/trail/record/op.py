"""One Op as read from its files. Tolerant: whatever the bytes are, it yields what can be known."""

from datetime import datetime, timedelta
from typing import cast

from gittrail.base.jsonl import parse_line, split_lines
from gittrail.base.layout import CLOSURES_SPINE, op_id_of
from gittrail.base.shapes import fitted, fitting
from gittrail.base.times import parse_timestamp
from gittrail.changes.record import Changes, FileChange, StoredFile
from gittrail.trail.record.closures import Closure, ShownClosure, counting_closure, ranked_amendments
from gittrail.trail.record.damage import (
    MAX_LINE_BYTES,
    MAX_RECORD_LINES,
    MOST_DAMAGE_LISTED,
    Damage,
    too_many_lines,
    why_not_an_event,
    why_unreadable,
)
from gittrail.trail.record.details import FORMAT_VERSION, Checks, CloseDetails, Command, Decided, OpenDetails
from gittrail.trail.record.events import ERASURE, Erasure, Event, LateChecks, stated_model, text_of
from gittrail.trail.record.row import OpRow


class ShownOp(OpRow):
    recommended_model: str | None
    router_confidence: str | None
    governance_context_hash: str | None
    closures: list[ShownClosure]
    changed_files: list[StoredFile]
    commands: list[Command]
    glossary_checked: Event | None
    lane_reasons: list[str]
    decided: Decided
    open_details: OpenDetails
    close_details: CloseDetails
    erasures: list[Erasure]
    files: list[str]


class Op:
    __slots__ = (
        "_changes",
        "agent_close",
        "artifacts",
        "checked",
        "closures",
        "commits",
        "damage",
        "erasures",
        "files",
        "glossary",
        "id",
        "open_details",
        "path",
        "started",
    )

    def __init__(self, op_id: str, path: str) -> None:
        self.id = op_id
        self.path = path
        """Of the record, from the top of the checkout."""
        self.started: Event = {}
        self.open_details: OpenDetails = {}
        self.closures: list[Closure] = []
        self.agent_close: Closure | None = None
        self.artifacts: list[str] = []
        self.commits: list[str] = []
        self.glossary: Event | None = None
        self.checked: LateChecks | None = None
        self.erasures: list[Erasure] = []
        self.damage: list[Damage] = []
        self.files: list[str] = []
        self._changes: Changes | None = None

    @classmethod
    def parse(cls, path: str, content: bytes) -> "Op":
        """The Op as one record has it, without addenda or a sweep's row."""
        op = cls(op_id_of(path) or "", path)
        op.absorb(path, content)
        return op

    def absorb(self, path: str, content: bytes, first_line: int = 1) -> None:
        """Takes in the lines of the record, of an addendum or of the spine."""
        if problem := too_many_lines(content, MAX_RECORD_LINES):
            self.damage.append(Damage(path, 1, f"unreadable: {problem}"))
            return
        self.files.append(path)
        for number, line in enumerate(split_lines(content), first_line):
            event = parse_line(line) if len(line) <= MAX_LINE_BYTES else None
            if event is None:
                problem = why_unreadable(line) if line.strip() else None
            elif event.get("invocation_id", self.id) != self.id:
                problem = "the line names another Op"
            else:
                problem = self._take(path, event)
            if problem and len(self.damage) < MOST_DAMAGE_LISTED:
                self.damage.append(Damage(path, number, problem))
        if not self.started and not self.damage and path == self.path:
            self.damage.append(Damage(path, 1, "there is no started event"))

    def _take(self, path: str, event: Event) -> str | None:
        """What is wrong with the event, if it cannot be taken."""
        kind = event.get("event")
        if kind == "started":
            if not self.started:
                self.started, self.open_details = event, fitted(OpenDetails, event.get("gittrail"))
                return _why_too_new(self.open_details)
        elif kind == "completed":
            if not self.closures or all(event != seen.event for seen in self.closures[-8:]):
                closure = Closure.of(event, path)
                if problem := closure.problem:
                    return problem
                self.closures.append(closure)
                if closure.kind == "close" and not self.agent_close:
                    self.agent_close = closure
                return _why_too_new(closure.details)
        elif kind in ("artifact_link", "commit_link"):
            key, links = ("ref", self.artifacts) if kind == "artifact_link" else ("sha", self.commits)
            if not (link := text_of(event, key)):
                return f"the link has no {key}"
            links.append(link)
        elif kind == "glossary_checked":
            self.glossary = event
        elif path == CLOSURES_SPINE:
            return "the row is not a completed event"
        elif kind == "checked":
            if not (checked := fitting(LateChecks, event)):
                return "the line needs a time and a result of checks"
            self.checked = checked
        elif kind == ERASURE:
            self.erasures.append(fitted(Erasure, event))
        else:
            return why_not_an_event(kind)
        return None

    @property
    def closure(self) -> Closure | None:
        return counting_closure(self.closures)

    @property
    def status(self) -> str:
        """`open` or `closed`; `damaged` when neither a start nor a closure can be read."""
        return "closed" if self.closures else "open" if self.started else "damaged"

    def opened(self, key: str) -> str | None:
        """A text field of the started event, such as `actor`."""
        return text_of(self.started, key)

    def closed(self, key: str) -> str | None:
        """A text field of the closure that counts, such as `outcome`."""
        closure = self.closure
        return text_of(closure.event, key) if closure else None

    @property
    def model_id(self) -> str | None:
        return stated_model(self.started)

    @property
    def close_details(self) -> CloseDetails:
        """What gittrail added to the agent's close. Amendments leave it standing."""
        return self.agent_close.details if self.agent_close else {}

    @property
    def evidence_ref(self) -> str | None:
        return text_of(self.agent_close.event, "evidence_ref") if self.agent_close else None

    @property
    def decided(self) -> Decided:
        """What the ledger decided at the close, as amendments have since updated it."""
        amendments = ranked_amendments(self.closures) if len(self.closures) > 1 else ()
        sources = (self.close_details, *(closure.details for closure in amendments))
        return cast(
            Decided, {key: value for each in sources for key, value in each.items() if key in _DECIDED}
        )

    @property
    def lane(self) -> str | None:
        if not self.closures:
            return self.open_details.get("planned_lane")
        return (self.decided if len(self.closures) > 1 else self.close_details).get("lane")

    @property
    def lane_reasons(self) -> list[str]:
        """The constraints that had fired at the close."""
        return self.close_details.get("lane_reasons", [])

    @property
    def changes(self) -> Changes | None:
        """None if the close recorded none, as another tool's does not."""
        if self._changes is None and (stored := self.close_details.get("changes")):
            self._changes = Changes.parse(stored)
        return self._changes

    @property
    def changed_files(self) -> list[FileChange]:
        return changes.files if (changes := self.changes) else []

    @property
    def own_files(self) -> list[FileChange]:
        """Those that changed while it was open, without the ones read from a commit that it links."""
        return [file for file in self.changed_files if not file.linked]

    @property
    def started_at(self) -> datetime | None:
        return parse_timestamp(self.started.get("started_at"))

    @property
    def completed_at(self) -> datetime | None:
        return parse_timestamp(self.closed("completed_at"))

    @property
    def worked_until(self) -> datetime | None:
        """The agent's own close. A sweep or an amendment says nothing of the work's length."""
        return parse_timestamp(self.agent_close.event.get("completed_at")) if self.agent_close else None

    @property
    def duration(self) -> timedelta | None:
        start, end = self.started_at, self.worked_until
        return end - start if start and end and start <= end else None

    @property
    def checks(self) -> Checks | None:
        return self.checked["checks"] if self.checked else self.close_details.get("checks")

    @property
    def is_legacy(self) -> bool:
        old_start = bool(self.started) and "mode_of_work" not in self.started
        return old_start or any("closed_by" not in closure.event for closure in self.closures)

    def row(self) -> OpRow:
        closure, opened, closed, decided = self.closure, self.open_details, self.close_details, self.decided
        started, completed = self.started, closure.event if closure else {}
        duration, files = self.duration, self.own_files
        # A turn's validation only restates its checks, unless an amendment has given another.
        is_outdated = self.checked and "checks" in closed and len(self.closures) == 1
        return {
            "invocation_id": self.id,
            "record": self.path,
            "profile_id": text_of(started, "profile_id"),
            "action": text_of(started, "action"),
            "request_text": text_of(started, "request_text"),
            "goal": opened.get("goal"),
            "actor": text_of(started, "actor"),
            "person": opened.get("person"),
            "session": opened.get("session"),
            "continues": opened.get("continues"),
            "model_id": self.model_id,
            "mode_of_work": text_of(started, "mode_of_work"),
            "mission_id": text_of(started, "mission_id"),
            "wp_id": text_of(started, "wp_id"),
            "branch": opened.get("branch"),
            "started_at": text_of(started, "started_at"),
            "status": self.status,
            "outcome": text_of(completed, "outcome"),
            "closed_by": text_of(completed, "closed_by"),
            "completed_at": text_of(completed, "completed_at"),
            "duration_seconds": None if duration is None else duration.total_seconds(),
            "summary": closed.get("summary"),
            "checks": self.checks,
            "checked_at": self.checked["at"] if self.checked else closed.get("checked_at"),
            "changed_at": closed.get("changed_at"),
            "tokens": closed.get("tokens"),
            "lane": self.lane,
            "validation": None if is_outdated else decided.get("validation"),
            "evidence_ref": self.evidence_ref,
            "lines_added": sum(file.added for file in files),
            "lines_removed": sum(file.removed for file in files),
            "changed_paths": [file.path for file in files],
            "artifact_links": list(dict.fromkeys(self.artifacts)),
            "commit_links": list(dict.fromkeys(self.commits)),
            "legacy": self.is_legacy,
            "damage": [{"path": path, "line": line, "problem": why} for path, line, why in self.damage],
        }

    def to_json(self) -> ShownOp:
        close_details = self.close_details.copy()
        close_details.pop("changes", None)
        return {
            **self.row(),
            "recommended_model": None if self.open_details else self.opened("model_id"),
            "router_confidence": self.opened("router_confidence"),
            "governance_context_hash": self.opened("governance_context_hash"),
            "closures": [closure.to_json() for closure in self.closures],
            "changed_files": [file.shown() for file in self.changed_files],
            "commands": close_details.get("commands", []),
            "glossary_checked": self.glossary,
            "lane_reasons": self.lane_reasons,
            "decided": self.decided,
            "open_details": self.open_details,
            "close_details": close_details,
            "erasures": self.erasures,
            "files": list(dict.fromkeys(self.files)),
        }


_DECIDED = ("lane", "trace_hash", "validation", "escalated", "override")


def _why_too_new(details: OpenDetails | CloseDetails) -> str | None:
    if (version := details.get("v", 0)) <= FORMAT_VERSION:
        return None
    return f"it is in format {version}, and this gittrail knows {FORMAT_VERSION}; upgrade to read all of it"
