"""Turns one payload into one observation."""

from __future__ import annotations

import os

from gittrail.capture.observing.hosts import TOOL_EVENTS
from gittrail.capture.observing.places import Place, recording_place
from gittrail.capture.observing.spool import clock, key_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from gittrail.capture.observing.observations import Ending, Observation
    from gittrail.capture.observing.payload import Payload
    from gittrail.privacy.policy import Privacy

    Rules = tuple[Privacy, Sequence[str], Sequence[str]]
    """What may be stored, the project's own test commands, and the commands that always leave an Op."""

_ENDINGS: dict[str, Ending] = {"stop": "done", "failure": "failed", "interrupt": "abandoned"}
_MAX_PROMPT_LENGTH = 250_000
_HOOK_START = 2_000_000
"""How long after a command's end its hook may start."""


def observe(event: str, payload: Payload, home: Place, rules: Callable[[], Rules]) -> None:
    seen: Observation = {
        "at": clock(),
        "kind": event,
        "host": payload.host.name,
        "session": payload.session,
        "turn": payload.turn,
        "agent": payload.agent,
        "model": payload.model,
        "scripted": payload.scripted,
    }
    if event not in TOOL_EVENTS:
        _add_turn_event(seen, payload, rules()[0])
        places = [] if event == "answer" else [home]
    elif (kind := payload.tool_kind) is None or (kind == "edit" and event == "before-tool"):
        return
    else:
        seen["call"] = (
            payload.label("tool_use_id")
            or f"~{key_of(payload.agent, repr(sorted(payload.arguments.values.items())))}"
        )
        seen["kind"] = "edit" if kind == "edit" else "before-tool" if event == "before-tool" else "after-tool"
        places = (
            _add_edits(seen, payload, home) if kind == "edit" else _add_call(seen, payload, home, rules())
        )
    try:
        if places:
            from gittrail.capture.observing.looking import look_at

            seen["looks"] = [look_at(place) for place in places]
    finally:  # A prompt is worth keeping though git has failed.
        seen["at"] = clock()
        home.spool.add(seen)


def _add_turn_event(seen: Observation, payload: Payload, privacy: Privacy) -> None:
    from gittrail.capture.observing.prompts import finished_tasks, is_notice, typed_part

    seen["transcripts"] = {
        file: os.path.getsize(file) if os.path.isfile(file) else 0 for file in payload.transcripts
    }
    if seen["kind"] == "prompt":
        prompt = payload.text("prompt") or ""
        if is_notice(prompt, payload.text("source")):
            seen["notice"] = finished_tasks(prompt)
        elif not payload.agent:
            seen["text"] = privacy.prompt(typed_part(prompt))[:_MAX_PROMPT_LENGTH]
        return
    if payload.agent and seen["kind"] in _ENDINGS:
        seen["kind"] = "subagent-stop"
    seen["ending"] = payload.ending or _ENDINGS.get(seen["kind"])
    seen["tasks"] = payload.tasks
    seen["continued"] = bool(payload.get("stop_hook_active", "loop_count"))
    if seen["kind"] in ("stop", "answer") and (message := payload.closing_message):
        seen["text"] = privacy.summary(message)
    if usage := payload.usage:
        seen["usage"] = usage


def _add_edits(seen: Observation, payload: Payload, home: Place) -> list[Place]:
    """Returns the checkouts that have had no look yet."""
    from gittrail.capture.observing.contents import watch, watch_file
    from gittrail.capture.observing.edits import edits_of

    edits = [] if payload.tool_failed else edits_of(payload, home)
    seen["edits"], seen["within"] = [edit for _, edit in edits], payload.label("parent_tool_use_id")
    unseen = {place.top: place for place, _ in edits if not os.path.exists(watch_file(place))}
    for place, edit in edits:
        home.spool.link(place.spool)
        watch(place, [edit["path"]])
    return list(unseen.values())


def _add_call(seen: Observation, payload: Payload, home: Place, rules: Rules) -> list[Place]:
    """Returns the checkouts that the call may write to."""
    from gittrail.capture.observing.shell import ShellLine

    privacy, *own_commands = rules
    command = payload.command if payload.tool_kind == "shell" else ""
    line = ShellLine(command, *own_commands)
    folder = payload.arguments.text("workdir", "dir_path", "working_directory", "cwd", "path")
    seen["effect"], seen["steps"] = line.effect, line.steps(privacy, payload.path(folder or "."))
    if privacy.commands == "full":
        seen["line"] = privacy.command(command)
    if seen["kind"] == "after-tool":
        seen["status"], seen["background"] = payload.exit_status, payload.in_background or line.leaves_a_job
        if (milliseconds := payload.number("duration_ms", "duration")) is not None:
            seen["began"] = seen["at"] - milliseconds * 1000 - _HOOK_START
    if line.effect == "reads":
        return []
    named = [*line.folders, folder]
    others = (recording_place(home, payload.path(os.path.expanduser(word))) for word in named if word)
    places = {place.top: place for place in (home, *others) if place}
    for place in places.values():
        home.spool.link(place.spool)
    return list(places.values())
