"""The first half of the fold: which request each observation serves."""

from collections.abc import Iterable

from gittrail.capture.folding.turns import SECOND, Call, Turn, tops_of
from gittrail.capture.observing.observations import Ending, Observation, TurnMemo
from gittrail.capture.observing.prompts import may_pass_over, stands_alone
from gittrail.capture.observing.spool import key_of

_REPEATED_WITHIN = 5 * SECOND
_UNLISTED = "unlisted"
"""A subagent that the host does not list among its background tasks."""


class Session:
    def __init__(self, host: str, name: str | None) -> None:
        self.host, self.name = host, name
        self.model: str | None = None
        self.turns: list[Turn] = []
        self.current: Turn | None = None
        self.last = 0
        self.calls: dict[str, Call] = {}
        self._edits: set[str] = set()
        self.announces_calls = False

    def take(self, seen: Observation) -> Turn | None:
        """The turn that it belongs to; None if it belongs to none, or is a repeat."""
        kind = seen["kind"]
        if not seen.get("agent"):
            self.model = seen.get("model") or self.model
        if kind == "memo":
            self._recall(seen["turns"])
        if kind in ("recorded", "settled"):
            turn = self._note_record(seen)
        elif kind == "end":
            turn = self._end(seen)
        elif kind == "lost-prompt":
            turn = self._supersede(seen)
        elif turn := None if kind in ("memo", "start") else self._turn_of(seen):
            self._follow(turn, seen)
        if kind not in ("recorded", "settled"):
            self.last = seen["at"]
        if turn:
            turn.observations.append(seen)
        return turn

    def _recall(self, memos: list[TurnMemo]) -> None:
        for memo in memos:
            self.current = turn = Turn(self, memo)
            turn.settled, turn.resumed = True, turn.last
            turn.end("done", turn.last)
            self.turns.append(turn)

    def _note_record(self, seen: Observation) -> Turn | None:
        turn = next((turn for turn in reversed(self.turns) if turn.key == seen["turn"]), None)
        if turn and seen["kind"] == "settled":
            turn.settled, turn.failing = True, seen.get("failing", {})
            if not turn.ending:
                turn.end("abandoned", seen["at"])
            turn.subagents.clear()
        elif turn:
            turn.parts.append(seen["part"])
            turn.transcripts, turn.usage = turn.transcripts | seen["transcripts"], None
        return turn

    def _end(self, seen: Observation) -> Turn | None:
        for turn in self.turns:
            turn.list_tasks({}, seen["at"])
            if not turn.ending:
                turn.end(seen.get("ending") or "abandoned", seen["at"])
        return self.current

    def _turn_of(self, seen: Observation) -> Turn | None:
        if self._is_repeat(seen):
            return None
        for task in seen.get("notice", ()):
            for owner in self.turns:
                owner.end_task(task, seen["at"])
        # A notice that comes in mid-turn has that turn's id, and leaves the agent in it.
        names = [seen.get("agent"), seen.get("turn"), *seen.get("notice", ())]
        named = next((turn for name in names for turn in reversed(self.turns) if name in turn.names), None)
        if seen["kind"] == "prompt" and "text" in seen:
            return self._prompted(seen, named)
        turn = named or self.current
        if seen["kind"] in ("subagent-stop", "answer") or named:
            return turn
        has_new_id = seen.get("turn") and not seen.get("agent") and "notice" not in seen
        if not turn or (turn.ending and turn.names and has_new_id):
            return self._begin(seen)  # Its prompt was missed.
        return turn

    def _is_repeat(self, seen: Observation) -> bool:
        if "call" not in seen:
            return False
        key = seen["call"]
        has_id = not key.startswith("~")
        if seen["kind"] == "edit":
            repeated = has_id and key in self._edits
            self._edits.add(key)
            return repeated
        if not (call := self.calls.get(key)):
            return False
        if seen["kind"] == "before-tool":
            return has_id or (not call.ended and not call.next_event)
        return call.ended and (has_id or self.announces_calls)

    def _prompted(self, seen: Observation, named: Turn | None) -> Turn | None:
        """The turn that a prompt starts or steers; None for a repeat. A mere "yes" inherits a goal."""
        text, running = seen["text"], self.current if self.current and not self.current.ending else None
        if not named and running and not (running.names and seen.get("turn")):
            recent = seen["at"] - running.began < _REPEATED_WITHIN
            named = running if recent and running.text in (None, text) else None
        if not named:
            named = self._supersede(seen)
        elif named.text is not None:
            if f"\n\n{text}\n\n" in f"\n\n{named.text}\n\n":
                return None
            named.text += f"\n\n{text}"  # A message that steers the running turn.
            return named
        earlier = [turn for turn in self.turns if turn is not named and turn.text]
        if earlier and not stands_alone(text):
            last = earlier[-1]
            goal = last.text if stands_alone(last.text or "") else last.goal
            named.goal = None if goal and not last.parts and may_pass_over(text, goal) else goal
        named.text = text
        return named

    def _supersede(self, prompt: Observation) -> Turn:
        """No host reports every interruption, so a new request shows that the running one was cut short."""
        for turn in self.turns:
            turn.transcript_ends = prompt.get("transcripts", {}) | turn.transcript_ends
        if self.current and not self.current.ending:
            self.current.end("abandoned", prompt["at"])
        return self._begin(prompt)

    def _begin(self, seen: Observation) -> Turn:
        memo: TurnMemo = {
            "key": f"{seen['at']}-{key_of(self.host, self.name)}",
            "began": seen["at"],
            "last": seen["at"],
            "text": None,
            "goal": None,
            "top": next((look["top"] for look in seen.get("looks", ())), None),
            "names": [],
            "scripted": seen["kind"] == "prompt" and seen["scripted"],
            "parts": [],
            "transcripts": seen["transcripts"] if seen["kind"] == "prompt" else {},
        }
        self.current = turn = Turn(self, memo)
        self.turns.append(turn)
        return turn

    def _follow(self, turn: Turn, seen: Observation) -> None:
        kind, agent, at = seen["kind"], seen.get("agent"), seen["at"]
        if (name := agent or seen.get("turn")) and not any(name in other.names for other in self.turns):
            turn.names.add(name)
        for call in turn.calls:
            if (
                not call.next_event
                and call.seen.get("agent") == agent
                and call.seen["call"] != seen.get("call")
            ):
                call.next_event = seen
        was_awaited = "call" in seen and self._note_call(turn, seen)
        turn.last = at
        if kind == "subagent-stop":
            turn.transcripts = dict.fromkeys(seen["transcripts"], 0) | turn.transcripts
            if turn.subagents.get(agent or "") == _UNLISTED:  # Of a listed one, a notice follows.
                del turn.subagents[agent or ""]
        elif agent:
            turn.subagents.setdefault(agent, _UNLISTED)
            turn.settled = False
        elif kind == "answer":
            turn.summary = seen.get("text")
        elif seen.get("ending"):
            self._stop(turn, seen, seen["ending"] or "done")
        else:
            self.current, turn.settled, turn.ending = turn, False, turn.ending if was_awaited else None
            turn.model = self.model

    def _note_call(self, turn: Turn, seen: Observation) -> bool:
        """Whether it ends a call that had been announced."""
        if outer := self.calls.get(seen.get("within") or ""):
            # A shell call that was only this edit, and is never reported to have ended.
            outer.seen = {**outer.seen, "effect": "reads", "steps": []}
        if seen["kind"] == "edit":
            return False
        call, is_after = self.calls.get(seen["call"]), seen["kind"] == "after-tool"
        awaited = call if call and is_after and not call.ended else None
        if awaited:
            awaited.seen, awaited.tops = seen, awaited.tops | tops_of(seen)
        else:
            self.announces_calls |= not is_after
            # With no id and no hook before it, this may be a repeat. Its window is harmless.
            if call and is_after and call.seen["at"] == self.last > seen["at"] - _REPEATED_WITHIN:
                seen = {**seen, "steps": []}
            self.calls[seen["call"]] = Call(seen, (is_after and self.last) or seen["at"])
            turn.calls.append(self.calls[seen["call"]])
        call = self.calls[seen["call"]]
        call.start = max(call.start, seen.get("began") or 0)  # It may have waited for a person's permission.
        return bool(awaited)

    def _stop(self, turn: Turn, seen: Observation, ending: Ending) -> None:
        turn.model = self.model
        for name in seen["tasks"]:
            if not any(name in other.names for other in self.turns):
                turn.names.add(name)
        for other in (other for other in self.turns if other is turn or not other.settled):
            unlisted = {} if other is turn else {k: v for k, v in other.subagents.items() if v == _UNLISTED}
            other.list_tasks(seen["tasks"], seen["at"])
            other.subagents |= unlisted
        if not turn.ending or seen["continued"] or not turn.settled:
            if not turn.ending or seen["continued"] or ending == "failed":
                turn.end(ending, seen["at"])
            turn.settled, turn.summary = False, seen.get("text") or turn.summary
            turn.usage = seen.get("usage")


def fold_turns(observations: Iterable[Observation]) -> list[Session]:
    sessions: dict[tuple[str, str | None], Session] = {}
    for seen in observations:
        if host := seen.get("host"):
            session = sessions.setdefault((host, seen["session"]), Session(host, seen["session"]))
            if agent := seen.get("agent"):  # Copilot names only a subagent's parent, which may be one itself.
                sessions.setdefault((host, agent), session)
            session.take(seen)
    return list(dict.fromkeys(sessions.values()))
