"""Where each agent host keeps its hooks, and how they are written there: one row for each."""

from collections.abc import Mapping
from typing import NamedTuple

from gittrail.capture.observing.hosts import HOSTS, Host

_HANDLER = {"type": "command", "command": "{posix}", "timeout": 30}


class HostSetup(NamedTuple):
    sends: Host
    """Its events and tools."""
    title: str
    config: str
    user_config: str
    """`{NAME:folder}` is that variable's value, or else that folder in the user's home."""
    signs: tuple[str, ...]
    """Files and folders that show that a repository uses the host."""
    trust_step: str
    user_manifest: str | None = None
    """Makes an extension of the folder above the user's config, so their settings stay their own."""
    rival_configs: tuple[str, ...] = ()
    """Beside the config, where the host reads only the first of several files that has hooks."""
    bare_config: str | None = None
    """A file of this name holds the events with no `hooks` around them."""
    plugin: str | None = None
    """For a host with no command hooks, the module that its config is made from."""
    handler: Mapping[str, object] = _HANDLER
    """One entry of the config. `{event}`, `{posix}`, `{powershell}` and `{both}` are filled in."""
    works_in_subfolders: bool = True
    """Started in a subfolder, it still reads the repository's config."""
    has_matchers: bool = True
    grouped: bool = True
    """Handlers sit in groups under an event, not directly under it."""
    preamble: Mapping[str, object] = {}
    """What the config needs beside `hooks`."""
    overrides: Mapping[str, Mapping[str, object]] = {}
    """Of the handler, by event."""
    skills: str = ".agents/skills"

    @property
    def name(self) -> str:
        return self.sends.name


_ROWS = (
    HostSetup(
        HOSTS["claude"],
        title="Claude Code",
        config=".claude/settings.json",
        user_config="{CLAUDE_CONFIG_DIR:.claude}/settings.json",
        signs=(".claude", "CLAUDE.md"),
        trust_step="Restart Claude Code here, and trust the folder if it asks.",
        works_in_subfolders=False,
        skills=".claude/skills",
    ),
    HostSetup(
        HOSTS["codex"],
        title="Codex",
        config=".codex/hooks.json",
        user_config="{CODEX_HOME:.codex}/hooks.json",
        signs=(".codex", "AGENTS.md"),
        handler={**_HANDLER, "commandWindows": "{powershell}"},
        # The most that Codex accepts there.
        overrides={"interrupt": {"timeout": 3}, "end": {"timeout": 3}},
        trust_step=(
            "Trust the project in Codex, then approve each hook with /hooks. Until then Codex skips them."
        ),
    ),
    HostSetup(
        HOSTS["gemini"],
        title="Gemini CLI",
        config=".gemini/settings.json",
        user_config="{GEMINI_CLI_HOME:}/.gemini/extensions/gittrail/hooks/hooks.json",
        user_manifest="gemini-extension.json",
        signs=(".gemini", "GEMINI.md"),
        handler={"name": "gittrail-{event}", "type": "command", "command": "{both}", "timeout": 30_000},
        trust_step="Trust the folder in Gemini CLI. It warns once about the new hooks.",
        works_in_subfolders=False,
    ),
    HostSetup(
        HOSTS["cursor"],
        title="Cursor",
        config=".cursor/hooks.json",
        user_config=".cursor/hooks.json",
        signs=(".cursor", ".cursorrules"),
        handler={"command": "{posix}", "timeout": 30},
        trust_step="Open the folder in Cursor as a trusted workspace.",
        grouped=False,
        preamble={"version": 1},
    ),
    HostSetup(
        HOSTS["copilot"],
        title="Copilot CLI",
        config=".github/hooks/gittrail.json",
        user_config="{COPILOT_HOME:.copilot}/hooks/gittrail.json",
        signs=(".github/copilot-instructions.md", ".github/instructions", ".github/hooks"),
        handler={"type": "command", "bash": "{posix}", "powershell": "{powershell}", "timeoutSec": 30},
        trust_step="Restart Copilot CLI or VS Code here, and trust the folder if it asks.",
        grouped=False,
        preamble={"version": 1},
    ),
    HostSetup(
        HOSTS["opencode"],
        title="OpenCode",
        config=".opencode/plugins/gittrail.js",
        user_config="{XDG_CONFIG_HOME:.config}/opencode/plugins/gittrail.js",
        plugin="opencode.js",
        signs=(".opencode", "opencode.json", "opencode.jsonc"),
        trust_step="Restart OpenCode.",
    ),
    HostSetup(
        HOSTS["droid"],
        title="Factory Droid",
        config=".factory/hooks.json",
        user_config=".factory/hooks.json",
        rival_configs=("hooks.json", "hooks/hooks.json", "settings.json"),
        bare_config="hooks.json",
        signs=(".factory",),
        trust_step="Restart Droid.",
        skills=".factory/skills",
    ),
    HostSetup(
        HOSTS["windsurf"],
        title="Windsurf",
        config=".windsurf/hooks.json",
        user_config=".codeium/windsurf/hooks.json",
        rival_configs=("../.devin/hooks.json",),
        signs=(".windsurf", ".windsurfrules"),
        handler={"command": "{posix}", "powershell": "{powershell}"},
        trust_step="Open the folder in Windsurf as a trusted workspace.",
        grouped=False,
        has_matchers=False,
    ),
)
SETUPS = {row.name: row for row in _ROWS}
