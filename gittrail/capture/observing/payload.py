"""Reads a host's hook payload into the same few facts for every host. Each fact has its keys listed here."""

from __future__ import annotations

import json
import os
import re

from gittrail.capture.observing.hosts import HOSTS, Host
from gittrail.errors import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gittrail.capture.observing.observations import Ending, Usage

MAX_PAYLOAD_BYTES = 64 * 2**20
_MAX_LABEL_LENGTH = 250
_ENDINGS: dict[str | None, Ending] = {
    "completed": "done",
    "complete": "done",
    "error": "failed",
    "aborted": "abandoned",
}
_EXIT_STATUS = r"(?m)(?:\AExit code |^Exit Code: |with exit code (?=\d+>))(\d{1,9})"


class Fields:
    """A JSON object in which any key may be missing, or of another type. Of several keys the first counts."""

    def __init__(self, value: object) -> None:
        self.values: dict[str, object] = value if isinstance(value, dict) else {}

    def get(self, *keys: str) -> object:
        return next((self.values[key] for key in keys if self.values.get(key) is not None), None)

    def text(self, *keys: str) -> str | None:
        return next((value for key in keys if isinstance(value := self.values.get(key), str)), None)

    def label(self, *keys: str) -> str | None:
        return "".join(filter(str.isprintable, (self.text(*keys) or "")[:_MAX_LABEL_LENGTH])).strip() or None

    def number(self, *keys: str) -> int | None:
        value = self.get(*keys)
        return int(value) if isinstance(value, int | float) and 0 <= value < 2**53 else None

    def table(self, *keys: str) -> Fields:
        """Some hosts send an object as JSON inside a string."""
        if (text := self.text(*keys)) and text.startswith("{"):
            try:
                return Fields(json.loads(text))
            except (ValueError, RecursionError):
                pass
        return Fields(self.get(*keys))

    def items(self, *keys: str) -> list[object]:
        return value if isinstance(value := self.get(*keys), list) else []


class Payload(Fields):
    def __init__(self, configured: Host, content: bytes) -> None:
        super().__init__(_parse(content))
        self.host = self._sender(configured)
        self.values |= self.host.reshaped(self)
        self.agent = self.label("agent_id", "agentId")
        # Copilot gives a subagent a session of its own.
        parent = self.label("parentAgentId", "parent_agent_id")
        self.session = parent or self.label("conversation_id", "session_id", "sessionId")
        self.turn = self.label("prompt_id", "turn_id", "generation_id")
        self.folder = self._folder()
        self.tool = self.label("tool_name", "toolName")
        self.arguments = self.table("tool_input", "toolArgs")
        self.result = self.table("tool_response", "toolResult", "tool_result", "tool_output")

    @property
    def model(self) -> str | None:
        model = self.label("model_id", "model")
        return None if model in ("default", "Unknown") else model  # Cursor's and Windsurf's words for none.

    @property
    def scripted(self) -> bool:
        return not self.get("hook_event_name", "hookEventName", "timestamp")

    @property
    def closing_message(self) -> str | None:
        return self.text("last_assistant_message", "prompt_response", "text")

    @property
    def ending(self) -> Ending | None:
        return _ENDINGS.get(self.label("status", "reason"))

    @property
    def tasks(self) -> dict[str, str]:
        return {
            name: task.label("type") or ""
            for task in map(Fields, self.items("background_tasks"))
            if (name := task.label("id")) and task.label("status") in (None, "running", "pending")
        }

    @property
    def usage(self) -> Usage | None:
        counts = [self.number(key) or 0 for key in ("input_tokens", "output_tokens", "cache_read_tokens")]
        return {"input": counts[0], "output": counts[1], "cached": counts[2]} if any(counts) else None

    @property
    def transcripts(self) -> list[str]:
        named = self.text("agent_transcript_path", "transcript_path", "transcriptPath")
        if not named and self.host.transcript and self.session:
            named = os.path.expanduser(self.host.transcript.format(session=self.session))
        return [named] if named else []

    @property
    def tool_kind(self) -> str | None:
        """`edit`, `shell` or `other`; None for a tool that writes no file."""
        if not self.tool:
            return "shell" if self.command else "edit" if self.arguments.values else "other"
        for host in (self.host, *HOSTS.values()):  # In another's config, a host uses that one's names.
            if self.tool in (*host.edit_tools, *host.shell_tools):
                return "edit" if self.tool in host.edit_tools else "shell"
        return "other" if re.fullmatch(self.host.other_tools, self.tool) else None

    @property
    def command(self) -> str:
        return self.arguments.text("command") or ""

    @property
    def tool_failed(self) -> bool:
        verdict = self.result.text("resultType", "result_type")
        return bool(self.get("error") or self.result.get("error")) or verdict not in (None, "success")

    @property
    def in_background(self) -> bool:
        return bool(
            self.result.get("backgroundTaskId")
            or self.arguments.get(
                "run_in_background", "is_background", "isBackground", "detach", "fireAndForget"
            )
            or self.arguments.text("mode") == "async"
        )

    @property
    def exit_status(self) -> int | None:
        if (stated := self.result.number("exit_code", "exitCode")) is not None:
            return stated
        # The host's own words come after whatever the command printed, or open an error.
        output = self.result.text("llmContent", "textResultForLlm", "text_result_for_llm") or ""
        said = (self.text("error") or "")[:30] or output[-200:]
        if said and (found := re.findall(_EXIT_STATUS, said)):
            return int(found[-1])
        cut_short = self.result.get("interrupted") or "Signal: " in said or "Command was " in said
        hidden = cut_short or self.tool_failed or self.result.get("returnCodeInterpretation")
        return 0 if self.host.silent_success and not hidden and not self.in_background else None

    def path(self, written: str) -> str:
        """Cursor writes a Windows drive as `/c:/`."""
        native = written[1:] if os.name == "nt" and written[:1] + written[2:3] == "/:" else written
        return os.path.normpath(os.path.join(self.folder, native.replace("\0", "")))

    def _sender(self, configured: Host) -> Host:
        """Cursor and Copilot also run the hooks in Claude Code's settings."""
        if configured.name != "claude":
            return configured
        if self.get("cursor_version"):
            return HOSTS["cursor"]
        is_copilot = self.get("timestamp") and not self.get("prompt_id", "permission_mode")
        return HOSTS["copilot"] if is_copilot else configured

    def _folder(self) -> str:
        named = self.text("cwd")
        self.folder = "" if named and os.path.isabs(named) else os.getcwd()
        roots = [self.path(root) for root in self.items("workspace_roots") if isinstance(root, str)]
        # Of several roots, the one whose config started this hook is the current directory.
        return self.path(named) if named else roots[0] if roots and self.folder not in roots else self.folder


def _parse(content: bytes) -> object:
    if len(content) > MAX_PAYLOAD_BYTES:
        cause = f"is larger than the limit of {MAX_PAYLOAD_BYTES >> 20} MiB"
    elif not content.strip():
        cause = "is empty"
    else:
        try:
            data = json.loads(content.decode(errors="replace").removeprefix("\ufeff"), strict=False)
            if isinstance(data, dict):
                return data
            cause = "is not a JSON object"
        except ValueError as error:
            cause = f"is not JSON: {error}"
        except RecursionError:
            cause = "is nested too deeply"
    raise UsageError(f"The payload {cause}.", hint="The host must send one JSON object on stdin.")
