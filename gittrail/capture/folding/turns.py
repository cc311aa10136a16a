"""A request with all the work that it caused, and the times in which that work could change files."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from gittrail.capture.observing.hosts import HOSTS
from gittrail.capture.observing.observations import Effect, Ending, Observation, Part, TurnMemo, Usage

if TYPE_CHECKING:
    from gittrail.capture.folding.sessions import Session

SECOND = 1_000_000
GIVE_UP_AFTER = 3600 * SECOND
BACKGROUND_AT_MOST = 600 * SECOND
"""A background command that runs for longer is taken for a server, which writes no source."""


class Window(NamedTuple):
    """A time in which a turn may have changed files."""

    turn: "Turn"
    start: int
    end: int
    tops: frozenset[str]
    effect: Effect = "writes"
    sure: bool = True
    whole_turn: bool = False
    """No tool was reported, so this gives way to any call of another turn."""
    uncovers: bool = False


class Call:
    def __init__(self, first: Observation, start: int) -> None:
        self.start, self.announced = start, first["at"]
        self.seen = first
        """The event after it, once that has come."""
        self.tops = tops_of(first)
        self.next_event: Observation | None = None
        self.is_calling_us = False
        """It is under way, and has started the commit or the close that is asking."""
        self.has_reached_us = False
        """That is certain, and not only likely."""

    @property
    def ended(self) -> bool:
        return self.seen["kind"] == "after-tool"


class Turn:
    def __init__(self, session: "Session", memo: TurnMemo) -> None:
        self.session = session
        self.key, self.began, self.last = memo["key"], memo["began"], memo["last"]
        self.text, self.goal, self.top = memo["text"], memo["goal"], memo["top"]
        self.names = set(memo["names"])
        """The host's ids for it, for its subagents and for its background tasks."""
        self.scripted, self.parts = memo["scripted"], list(memo["parts"])
        self.failing = dict(memo.get("failing", {}))
        self.transcripts = dict(memo["transcripts"])
        """Where its unrecorded part starts in each."""
        self.transcript_ends: dict[str, int] = {}
        self.observations: list[Observation] = []
        self.calls: list[Call] = []
        self.jobs: dict[str, tuple[int, int | None]] = {}
        """From when to when the host listed each background command."""
        self.subagents: dict[str, str] = {}
        self.ending: Ending | None = None
        self.ends: list[int] = []
        self.resumed = self.began
        self.model = session.model
        self.summary: str | None = None
        self.usage: Usage | None = None
        self.settled = False
        self._unannounced: Window | None = None

    def memo(self) -> TurnMemo:
        return {
            "key": self.key,
            "began": self.began,
            "last": self.last,
            "text": self.text,
            "goal": self.goal,
            "top": self.top,
            "names": sorted(self.names),
            "scripted": self.scripted,
            "parts": [{**part, "paths": []} for part in self.parts],
            "failing": self.failing,
            "transcripts": self.transcripts,
        }

    def is_over(self, now: int) -> bool:
        busy = any(not end and now < start + BACKGROUND_AT_MOST for start, end in self.jobs.values())
        return now - self.last > GIVE_UP_AFTER or bool(self.ending and not self.subagents and not busy)

    def is_run_by(self, host: str | None, session: str | None) -> bool:
        """Not every host tells the agent's own commands which session they are in."""
        own = self.session
        return self is own.current and own.host == host and session in (None, own.name)

    def may_have_opened(self, session: object, at: int, now: int) -> bool:
        """An Op that names no session is a person's or a script's, unless a call was under way."""
        if session:
            return session == self.session.name
        unended = (call.start <= at for call in self.calls if not (call.ended or call.next_event))
        return any(unended) or any(each.start <= at <= each.end + 1000 for each in self.windows(now))

    def last_part(self, top: str) -> Part | None:
        return next((part for part in reversed(self.parts) if part["top"] == top), None)

    def list_tasks(self, tasks: dict[str, str], at: int) -> None:
        """Takes the host's list of all that is running in the background."""
        own = {name: kind for name, kind in tasks.items() if name in self.names}
        for name in (*self.jobs, *self.subagents):
            if name not in own:
                self.end_task(name, at)
        self.subagents = {name: kind for name, kind in own.items() if kind != "shell"}
        self.jobs = {name: (at, None) for name, kind in own.items() if kind == "shell"} | self.jobs

    def end_task(self, name: str, at: int) -> None:
        self.subagents.pop(name, None)
        if job := self.jobs.get(name):
            self.jobs[name] = (job[0], job[1] or at)

    def end(self, ending: Ending, at: int) -> None:
        self.ending = ending
        self.ends.append(at)

    def mark_open_call(self, top: str, now: int, *, by_the_agent: bool, born: int | None = None) -> None:
        """Lets a call that is still running claim lines, if it started the commit or the close that asks.

        Any other such call claims nothing, since it may be waiting for permission. Where a host has no hook
        before a call, only `by_the_agent`, read from the agent's variables, shows that one is running.
        """
        if by_the_agent and not self.session.announces_calls:
            self._unannounced = Window(self, self.session.last, now + 1, frozenset([top]), "mixed")
        for call in self.calls:
            runs_git = any(step.get("commits") for step in call.seen["steps"])
            likely = by_the_agent or (runs_git and now - call.start < BACKGROUND_AT_MOST)
            call.is_calling_us = likely and not (call.ended or call.next_event)
            call.has_reached_us = call.is_calling_us and by_the_agent
            may_have_made_it = by_the_agent or any(step.get("adds_worktree") for step in call.seen["steps"])
            if call.is_calling_us and may_have_made_it and (born or 0) > self.began:
                call.tops |= {top}  # It was not there to be looked at before the call.

    def windows(self, now: int) -> Iterator[Window]:
        """Of a turn that release 0.1.0 began, only the edits are sure."""
        inherited = any("inherited" in seen for seen in self.observations)
        for window in self._windows(now, inherited=inherited):
            yield window._replace(sure=False) if inherited else window

    def _windows(self, now: int, *, inherited: bool) -> Iterator[Window]:
        home = frozenset([self.top] if self.top else [])
        used_tools = any("call" in seen for seen in self.observations)
        if (self.scripted and not used_tools) or inherited:
            yield Window(self, self.resumed, self.ends[-1] if self.ending else now, home, whole_turn=True)
        if self._unannounced:
            yield self._unannounced
        for start, end in self.jobs.values():
            yield Window(self, start, min(end or now, start + BACKGROUND_AT_MOST), home, sure=False)
        for call in self.calls:
            yield from self._windows_of(call, now)

    def _windows_of(self, call: Call, now: int) -> Iterator[Window]:
        seen, effect = call.seen, call.seen["effect"]
        if effect == "reads":
            return
        # Tests seldom write source, and people type while they run.
        window = Window(self, call.start, seen["at"], call.tops, effect, effect not in ("tests", "tangled"))
        window = window._replace(uncovers=any(step.get("uncovers") for step in seen["steps"]))
        if call.ended:
            yield window
        elif call.is_calling_us:
            yield window._replace(end=now)
            return
        if seen.get("background") or (not call.ended and HOSTS[self.session.host].silent_background):
            end = next((at for at in self.ends if at > seen["at"]), now if call.ended else seen["at"])
            yield window._replace(start=seen["at"], end=min(end, seen["at"] + BACKGROUND_AT_MOST), sure=False)
        elif not call.ended and call.next_event and call.next_event["kind"] not in ("prompt", "end"):
            yield window._replace(end=call.next_event["at"], sure=False)  # Cut short, or never allowed.


def tops_of(seen: Observation) -> frozenset[str]:
    return frozenset(look["top"] for look in seen.get("looks", ()))
