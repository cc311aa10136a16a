"""Puts our hooks into the text of a host's config, and takes them out again."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from typing import NamedTuple

from gittrail.capture.observing.hosts import TOOL_EVENTS
from gittrail.capture.observing.payload import Fields
from gittrail.errors import InvalidFileError
from gittrail.integrations.hosts import json_edit
from gittrail.integrations.hosts.setups import HostSetup

MARK = "Written by `gittrail agents install`."
_OUR_COMMAND = re.compile(
    r"(?:echo `# <#` >/dev/null; )?(?:command -v gittrail [^;]*&& )?gittrail hook [\w -]+"
    r"(?:2>/dev/null; exit 0(?: #> .*)?)?"
)
_BLANK = "\ufeff \t\r\n"


class _Handler(NamedTuple):
    location: tuple[str | int, ...]
    """Of the handler, or of its group where it is alone in one."""
    event: str
    entry: object
    """The whole entry under the event."""


class HostConfig:
    """One file of a host's, as it was read."""

    def __init__(self, host: HostSetup, path: str, text: str, *, user: bool = False) -> None:
        self.host, self.path, self.text, self.user = host, path, text, user
        self._root = () if PurePath(path).name == host.bare_config else ("hooks",)

    def with_hooks(self) -> str:
        if self.is_current():
            return self.text
        text = self._stripped(self.text) if self.text.strip(_BLANK) else "{}\n"
        for key, value in {**self.host.preamble, **{key: {} for key in self._root}}.items():
            if key not in self._parse(text).values:
                text = json_edit.add(text, (), key, value)
        events = self._events(text)
        for event, entry in self._wanted().items():
            if event in events.values:
                text = json_edit.add(text, (*self._root, event), None, entry)
            else:
                text = json_edit.add(text, self._root, event, [entry])
        return text

    def without_hooks(self) -> str | None:
        """None if nothing of the user's is left."""
        text = self._stripped(self.text)
        if self._root and not self._events(text).values:
            text = json_edit.remove(text, self._root)
        return None if "".join(text.split()) == json.dumps(self.host.preamble).replace(" ", "") else text

    def has_ours(self) -> bool:
        return any(self._our_handlers(self.text))

    def has_any_hooks(self) -> bool:
        events = self._events(self.text)
        return any(map(events.items, events.values))

    def is_current(self) -> bool:
        found, wanted = list(self._our_handlers(self.text)), self._wanted()
        return len(found) == len(wanted) and {handler.event: handler.entry for handler in found} == wanted

    def is_switched_off(self) -> bool:
        config = self._parse(self.text)
        hooks = config.table("hooks")
        disabled = config.get("disableAllHooks", "hooksDisabled") or hooks.get("hooksDisabled")
        return disabled is True or config.table("hooksConfig").get("enabled") is False

    def _wanted(self) -> dict[str, Mapping[str, object]]:
        host = self.host
        entries: dict[str, Mapping[str, object]] = {}
        for event, names in host.sends.events.items():
            lines = command_lines(host, event, user=self.user)
            handler = {
                key: value.format(event=event, **lines) if isinstance(value, str) else value
                for key, value in {**host.handler, **host.overrides.get(event, {})}.items()
            }
            matcher = {"matcher": _tools(host, event)} if event in TOOL_EVENTS and host.has_matchers else {}
            entry = {**matcher, "hooks": [handler]} if host.grouped else {**handler, **matcher}
            entries |= dict.fromkeys(names.split(), entry)
        return entries

    def _stripped(self, text: str) -> str:
        while handler := next(self._our_handlers(text), None):
            text = json_edit.remove(text, handler.location)
            if not self._events(text).items(handler.event):
                text = json_edit.remove(text, (*self._root, handler.event))
        return text

    def _our_handlers(self, text: str) -> Iterator[_Handler]:
        for event in (events := self._events(text)).values:
            for number, entry in enumerate(events.items(event)):
                members = Fields(entry).items("hooks") or [entry]
                for position, member in enumerate(members):
                    # A command that does anything besides calling us is the user's.
                    if _OUR_COMMAND.fullmatch(Fields(member).text("command", "bash") or ""):
                        within = ("hooks", position) if len(members) > 1 else ()
                        yield _Handler((*self._root, event, number, *within), event, entry)

    def _events(self, text: str) -> Fields:
        config = self._parse(text).values
        if not isinstance(events := config.get("hooks", {}) if self._root else config, dict):
            raise invalid_config(self.path, "has a 'hooks' that is not an object")
        for event in " ".join(self.host.sends.events.values()).split():
            if not isinstance(events.get(event, []), list):
                raise invalid_config(
                    self.path, f"has a '{'.'.join((*self._root, event))}' that is not a list"
                )
        return Fields(events)

    def _parse(self, text: str) -> Fields:
        try:
            config = json_edit.parse(text) if text.strip(_BLANK) else {}
        except ValueError as error:
            raise invalid_config(self.path, f"is not valid JSON: {error}") from None
        except RecursionError:
            raise invalid_config(self.path, "is nested too deeply") from None
        if not isinstance(config, dict):
            raise invalid_config(self.path, "does not hold a JSON object")
        return Fields(config)


class PluginConfig(HostConfig):
    """A module that is ours from end to end."""

    def with_hooks(self) -> str:
        if self.text.strip(_BLANK) and not self.has_ours():
            raise invalid_config(self.path, "is not gittrail's plugin, but has its name")
        return self.text if self.is_current() else self._module()

    def without_hooks(self) -> None:
        return None

    def has_ours(self) -> bool:
        return MARK in self.text

    def is_current(self) -> bool:
        return self.text.removeprefix("\ufeff").replace("\r\n", "\n") == self._module()

    def is_switched_off(self) -> bool:
        return False

    def _module(self) -> str:
        module = Path(__file__).with_name(self.host.plugin or "").read_text(encoding="utf-8")
        for event in ("before-tool", "after-tool"):
            module = module.replace(f"@{event}@", _tools(self.host, event))
        return module.replace('"@flags@"', '"--user"' if self.user else "")


def command_lines(host: HostSetup, event: str, *, user: bool) -> dict[str, str]:
    """By shell. A teammate may have no gittrail, and most hosts take a failing hook for a reason to block.

    Changing these strings makes every user approve the hooks again.
    """
    call = f"gittrail hook {host.name} {event}{' --user' * user}"
    posix = f"command -v gittrail >/dev/null 2>&1 && {call} 2>/dev/null; exit 0"
    powershell = f"if (Get-Command gittrail -ErrorAction SilentlyContinue) {{ {call} 2>$null }}; exit 0"
    # PowerShell takes all from `<#` to `#>` for a comment, and sh all from `#>` on.
    both = f"echo `# <#` >/dev/null; {posix} #> >$null; {powershell}"
    return {"posix": posix, "powershell": powershell, "both": both}


def invalid_config(path: str, cause: str) -> InvalidFileError:
    return InvalidFileError(
        f"{path} {cause}.",
        hint="Correct it, then try again. No file was changed.",
        code="invalid_host_config",
    )


def _tools(host: HostSetup, event: str) -> str:
    """An edit needs only the hook after it, unless the one before has to find the prompt."""
    edits = host.sends.edit_tools if event == "after-tool" or host.sends.silent_prompts else ()
    # Some hosts look for the pattern anywhere in a tool's name.
    return f"^({'|'.join((*edits, *host.sends.shell_tools, host.sends.other_tools))})$"
