"""What each agent host sends to its hooks: one class for each. `payload.py` has the keys that they share."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from gittrail.capture.observing.payload import Fields

TOOL_EVENTS = ("before-tool", "after-tool", "tool-failed")
EVENTS = ("start", "prompt", *TOOL_EVENTS, "subagent-stop", "answer", "stop", "interrupt", "failure", "end")


class Host:
    name: str
    events: Mapping[str, str]
    """The events that we wire, and the host's names for each."""
    edit_tools: tuple[str, ...]
    """Those that name the files that they write."""
    shell_tools: tuple[str, ...]
    other_tools: str
    """A pattern for the rest that may write, such as those of MCP servers."""
    variables: tuple[str, ...] = ()
    """Set in the commands that the agent runs."""
    session_variable = ""
    replies: Mapping[str, str] = {}
    """What to print, by event or `*`. Nothing, unless given here."""
    shows_messages = True
    """It shows the user the `systemMessage` of a reply."""
    silent_success = False
    """A command that succeeded is reported with no exit status."""
    silent_background = False
    """A command that goes on in the background gets no event after it."""
    silent_failure = False
    """Nor does a command that failed, and a turn that failed stops like any other."""
    silent_prompts = False
    """A prompt may come with no event, and stand only in the transcript."""
    transcript_lags = False
    """It writes the transcript in batches, one of which will quote the stop's own payload."""
    transcript: str | None = None
    """Where a session's transcript is, if prompts do not say."""

    def reshaped(self, sent: Fields) -> Mapping[str, object]:
        """Where its payload has a shape of its own, the same facts under the keys that others use."""
        return {}


class Claude(Host):
    name = "claude"
    events: Mapping[str, str] = {
        "start": "SessionStart",
        "prompt": "UserPromptSubmit",
        "before-tool": "PreToolUse",
        "after-tool": "PostToolUse",
        "tool-failed": "PostToolUseFailure",
        "subagent-stop": "SubagentStop",
        "stop": "Stop",
        "failure": "StopFailure",
        "end": "SessionEnd",
    }
    edit_tools = ("Write", "Edit", "MultiEdit", "NotebookEdit")
    shell_tools = ("Bash", "PowerShell")
    other_tools = "mcp__.+"
    variables = ("CLAUDE_CODE_CHILD_SESSION", "CLAUDE_CODE_ENTRYPOINT")  # Editors set CLAUDECODE for people.
    session_variable = "CLAUDE_CODE_SESSION_ID"
    silent_success = True


class Codex(Host):
    name = "codex"
    events: Mapping[str, str] = {
        "prompt": "UserPromptSubmit",
        "before-tool": "PreToolUse",
        "after-tool": "PostToolUse",
        "subagent-stop": "SubagentStop",
        "stop": "Stop",
        "interrupt": "Interrupt",
        "end": "SessionEnd",
    }
    edit_tools = ("apply_patch",)
    shell_tools = ("Bash",)
    other_tools = "mcp__.+"
    variables = ("CODEX_THREAD_ID", "CODEX_CI", "CODEX_SANDBOX", "CODEX_CLI")
    session_variable = "CODEX_SESSION_ID"
    silent_background = True


class Gemini(Host):
    name = "gemini"
    events: Mapping[str, str] = {
        "prompt": "BeforeAgent",
        "before-tool": "BeforeTool",
        "after-tool": "AfterTool",
        "stop": "AfterAgent",
        "end": "SessionEnd",
    }
    edit_tools = ("write_file", "replace")
    shell_tools = ("run_shell_command",)
    other_tools = "mcp_.+"
    variables = ("GEMINI_CLI",)
    session_variable = "GEMINI_SESSION_ID"
    replies: Mapping[str, str] = {"*": "{}"}  # Given no output, Gemini parses stderr instead.
    silent_success = True


class Cursor(Host):
    name = "cursor"
    # No `preToolUse`: Cursor may take silence there for a refusal, and we never answer a permission.
    events: Mapping[str, str] = {
        "start": "sessionStart",
        "prompt": "beforeSubmitPrompt",
        "after-tool": "postToolUse",
        "tool-failed": "postToolUseFailure",
        "answer": "afterAgentResponse",
        "stop": "stop",
        "end": "sessionEnd",
    }
    edit_tools = ("Write", "Delete", "StrReplace", "ApplyPatch")
    shell_tools = ("Shell",)
    other_tools = "MCP:.+"
    variables = ("CURSOR_AGENT",)  # CURSOR_TRACE_ID is set in a person's own terminal too.
    session_variable = "CURSOR_CONVERSATION_ID"
    replies: Mapping[str, str] = {"prompt": '{"continue": true}'}
    shows_messages = False


class Copilot(Host):
    """VS Code reads the same config. It has its own tools, and runs a hook whatever its matcher."""

    name = "copilot"
    events: Mapping[str, str] = {
        "prompt": "userPromptSubmitted",
        "before-tool": "preToolUse",
        "after-tool": "postToolUse",
        "tool-failed": "postToolUseFailure",
        "stop": "agentStop",
        "end": "sessionEnd",
    }
    edit_tools = (
        *("create", "edit", "apply_patch", "create_file", "replace_string_in_file"),
        *("multi_replace_string_in_file", "insert_edit_into_file", "edit_notebook_file"),
    )
    shell_tools = ("bash", "powershell", "run_in_terminal")
    other_tools = ".+-.+|mcp_.+|run_task|create_and_run_task|vscode_renameSymbol"
    variables = ("COPILOT_CLI",)
    session_variable = "COPILOT_AGENT_SESSION_ID"
    shows_messages = False
    transcript = "~/.copilot/session-state/{session}/events.jsonl"
    transcript_lags = True


class OpenCode(Host):
    """Our plugin sends the payloads, so they have the usual keys."""

    name = "opencode"
    events: Mapping[str, str] = {}
    edit_tools = ("write", "edit", "multiedit", "apply_patch")
    shell_tools = ("bash",)
    other_tools = ".+_.+"
    variables = ("OPENCODE",)
    session_variable = "OPENCODE_SESSION_ID"
    shows_messages = False


class Droid(Host):
    name = "droid"
    events: Mapping[str, str] = {
        "prompt": "UserPromptSubmit",
        "before-tool": "PreToolUse",
        "after-tool": "PostToolUse",
        "stop": "Stop",
        "end": "SessionEnd",
    }
    edit_tools = ("Create", "Edit", "MultiEdit", "ApplyPatch")
    shell_tools = ("Execute",)
    other_tools = "mcp__.+|.+___.+"
    variables = ("FACTORY_EXEC_TARGET_AUTONOMY",)
    silent_failure = silent_prompts = True

    def reshaped(self, sent: Fields) -> Mapping[str, object]:
        last_line = (sent.text("tool_response") or "").rpartition("\n")[2]
        status = last_line.removeprefix("[Process exited with code ").removesuffix("]")
        stated = last_line == f"[Process exited with code {status[:9]}]" and status.isdecimal()
        return {"tool_response": {"exit_code": int(status)}} if stated else {}


class Windsurf(Host):
    name = "windsurf"
    events: Mapping[str, str] = {
        "prompt": "pre_user_prompt",
        "before-tool": "pre_run_command pre_mcp_tool_use",
        "after-tool": "post_write_code post_run_command post_mcp_tool_use",
        "stop": "post_cascade_response",
    }
    edit_tools = ("write_code",)
    shell_tools = ("run_command",)
    other_tools = "mcp_tool_use"
    shows_messages = False

    def reshaped(self, sent: Fields) -> Mapping[str, object]:
        if not (action := sent.text("agent_action_name")):
            return {}
        told = sent.table("tool_info")
        # The response tells of the whole turn, tool calls and all.
        _, heading, last_words = (told.text("response") or "").rpartition("### Planner Response")
        arguments = {**told.values, "command": told.get("command_line"), "mcp_result": None}
        if any(isinstance(edit, dict) and not edit.get("old_string") for edit in told.items("edits")):
            del arguments["edits"]  # The whole file was written, which does not say that it was empty.
        return {
            "hook_event_name": action,
            "session_id": sent.get("trajectory_id"),
            "turn_id": sent.get("execution_id"),
            "model": sent.get("model_name"),
            "prompt": told.get("user_prompt"),
            "last_assistant_message": last_words.strip() if heading else None,
            "tool_name": action.partition("_")[2],
            "tool_input": arguments,
        }


HOSTS: dict[str, Host] = {
    host.name: host() for host in (Claude, Codex, Gemini, Cursor, Copilot, OpenCode, Droid, Windsurf)
}
