"""Answers one call from a host. Whatever goes wrong ends in the log. Only a turn's own events load much."""

from __future__ import annotations

import json
import os
from contextlib import suppress

from gittrail import __version__
from gittrail.capture.observing.hosts import EVENTS, HOSTS, TOOL_EVENTS, Host
from gittrail.capture.observing.observe import observe
from gittrail.capture.observing.payload import Payload
from gittrail.capture.observing.places import SETTINGS_FILE, Place, places_above, session_place
from gittrail.capture.observing.spool import HEARD, HOOKS_DECIDED, PROBE, UNSETTLED, clock, key_of
from gittrail.errors import GittrailError, UsageError, describe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gittrail.capture.observing.observe import Rules
    from gittrail.trail.workspace import Workspace


class _Hook:
    def __init__(self, arguments: Sequence[str]) -> None:
        self.arguments = " ".join(arguments)
        self.name, self.event, *_ = (*(word for word in arguments if not word.startswith("-")), "", "")
        self.host = HOSTS.get(self.name.lower())
        self.user_level = "--user" in arguments
        """It fires in every folder, and must leave nothing where no trail is kept."""
        self.folder = "."
        self.place: Place | None = None
        self.rules: Rules | None = None
        self._workspace: Workspace | None = None

    def take(self, content: bytes) -> None:
        if self.host is None:
            raise UsageError(f"'{self.name}' is not a known host.", hint=f"Use one of: {', '.join(HOSTS)}.")
        self.event = _our_name(self.host, self.event)
        payload = Payload(self.host, content)
        self.host, self.folder = payload.host, payload.folder
        self.place = session_place(payload.folder, self.host.name, payload.session)
        if self._is_unwanted():
            return
        if probe := payload.text(PROBE):
            self.place.spool.write(HEARD, PROBE, probe)
            return
        with suppress(OSError):
            self.place.spool.write(HEARD, self.host.name, clock())
        if self.host.silent_prompts and self.event in ("before-tool", "stop"):
            self._observe_silent_prompt(payload, self.place)
        if self.host.transcript_lags and self.event == "stop" and not payload.agent:
            from gittrail.capture.recording.transcripts import await_last_rows

            await_last_rows(payload)
        observe(self.event, payload, self.place, self._read_rules)
        spool = self.place.spool
        # A prompt that follows no unfinished turn has nothing to settle.
        is_alone = self.event == "prompt" and len(spool.names(UNSETTLED)) == 1
        if self.event not in (*TOOL_EVENTS, "answer") and not is_alone:
            from gittrail.capture.recording.settling import settle

            settle(
                self.workspace(), ended=(payload.host.name, payload.session) if self.event == "end" else None
            )
        if self.event in ("start", "prompt") and not os.path.exists(f"{spool.repository}/{HOOKS_DECIDED}"):
            from gittrail.setup.fresh_clone import install_in_fresh_clone

            install_in_fresh_clone(self.workspace())

    def reply(self) -> str:
        if not self.host:
            return ""
        if self.event in ("prompt", "stop", "answer") and self.rules and (problem := self.rules[0].problem):
            self.log(message := f"gittrail stores no text, since {problem}.")
            if self.event == "prompt" and self.host.shows_messages:
                return json.dumps({"systemMessage": message})
        return self.host.replies.get(self.event, self.host.replies.get("*", ""))

    def log(self, message: str) -> None:
        with suppress(Exception):
            if self._is_unwanted():
                return
            from gittrail.capture.recording.hook_log import log_hook_error

            workspace = None
            with suppress(GittrailError):
                workspace = self.workspace()
            log_hook_error(workspace, self.arguments, message)

    def workspace(self) -> Workspace:
        from pathlib import Path

        from gittrail.trail.workspace import Workspace

        self._workspace = self._workspace or Workspace.discover(Path(self.place.top) if self.place else None)
        return self._workspace

    def _is_unwanted(self) -> bool:
        if not self.user_level:
            return False
        self.place = self.place or next(iter(places_above(self.folder)), None)
        return not (self.place and self.place.keeps_a_trail)

    def _observe_silent_prompt(self, payload: Payload, place: Place) -> None:
        if not place.spool.is_in_a_turn(payload.host.name, payload.session):
            from gittrail.capture.recording.transcripts import last_prompt_and_model

            prompt, model = last_prompt_and_model(payload.transcripts)
            if prompt:
                payload.values |= {"prompt": prompt, "model": model}
                observe("prompt", payload, place, self._read_rules)

    def _read_rules(self) -> Rules:
        """From a cache, since parsing the settings would cost more than all the rest."""
        from gittrail.privacy.policy import Privacy

        assert self.place
        file, text = f"{self.place.top}/{SETTINGS_FILE}", ""
        if os.path.isfile(file):
            with suppress(OSError), open(file, encoding="latin-1") as stream:
                text = stream.read(2**23)
        name = f"hook-rules-{key_of(__version__, text)}"
        if not self.place.keeps_a_trail:
            self.rules = (Privacy(), (), ())
        elif text and isinstance(kept := self.place.spool.read("cache", name), list):
            self.rules = (Privacy(**kept[0]), kept[1], kept[2])
        else:
            privacy, own = self.workspace().privacy, self.workspace().settings.capture
            self.rules = (privacy, own.test_commands, own.record_commands)
            if not privacy.problem:
                with suppress(OSError):
                    self.place.spool.write("cache", name, [vars(privacy), *self.rules[1:]])
        return self.rules


def answer_hook(arguments: Sequence[str], content: bytes) -> str:
    """Returns what to print."""
    hook = _Hook(arguments)
    try:
        hook.take(content)
    except Exception as error:  # A hook that fails can block the agent.
        hook.log(describe(error))
    return hook.reply()


def _our_name(host: Host, event: str) -> str:
    for ours in EVENTS:
        if event.lower() in (ours, *host.events.get(ours, "").lower().split()):
            return ours
    raise UsageError(f"'{event}' is not a known event.", hint=f"Use one of: {', '.join(EVENTS)}.")
