"""Real hosts, with only loopback, an empty environment, a temporary home and a scripted model.

Opt-in: GITTRAIL_HOSTS names the `node_modules/.bin` folder that holds them.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.agents import scripted_model
from tests.agents.hosts import PROMPT, new_ops
from tests.support import BIN

MODEL = f"http://127.0.0.1:{scripted_model.PORT}"
CONTENT = "RATE = 0.2\n"
ISOLATED = (
    "unshare",
    "--map-root-user",
    "--net",
    "--pid",
    "--fork",
    "--kill-child",
    "--mount-proc",
    "env",
    "-i",
)


def claude(repo, home):
    variables = {
        "ANTHROPIC_BASE_URL": MODEL,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "ENABLE_TOOL_SEARCH": "false",
    }
    command = ["claude", "-p", PROMPT, "--model", "demo-model", "--allowedTools", "Write", "Bash"]
    edit = ["Write", {"file_path": str(repo.path / "vat.py"), "content": CONTENT}]
    return variables, command, edit, lambda line: ["Bash", {"command": line}]


def codex(repo, home):
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text(f"""\
model = "demo-model"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
allow_login_shell = false
features = {{ plugins = false, apps = false, remote_plugin = false, daemon_auto_start = false }}
model_providers.scripted = {{ name = "scripted", base_url = "{MODEL}/v1", env_key = "DUMMY_KEY" }}
projects."{repo.path}".trust_level = "trusted"
""")
    # The flag stands in for a person's approval under /hooks.
    command = ["codex", "exec", "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust", PROMPT]

    def shell(line):
        return ["exec_command", {"cmd": line}]

    patch = f"*** Begin Patch\n*** Add File: vat.py\n+{CONTENT}*** End Patch"
    return {"DUMMY_KEY": "dummy"}, command, shell(f"apply_patch <<'EOF'\n{patch}\nEOF"), shell


def gemini(repo, home):
    (home / ".gemini").mkdir()
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "tools": {"useRipgrep": False},
    }
    (home / ".gemini/settings.json").write_text(json.dumps(settings))
    variables = {
        "GOOGLE_GEMINI_BASE_URL": MODEL,
        "GEMINI_API_KEY": "dummy",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
        "METADATA_SERVER_DETECTION": "none",
    }
    command = ["gemini", "-p", PROMPT, "--model", "demo-model", "--approval-mode", "yolo"]
    edit = ["write_file", {"file_path": "vat.py", "content": CONTENT}]
    return variables, command, edit, lambda line: ["run_shell_command", {"command": line}]


def copilot(repo, home):
    variables = {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{MODEL}/v1",
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "demo-model",
        "COPILOT_ALLOW_ALL": "true",
    }
    edit = ["create", {"path": str(repo.path / "vat.py"), "file_text": CONTENT}]
    return (
        variables,
        ["copilot", "-p", PROMPT],
        edit,
        lambda line: ["bash", {"command": line, "description": "Run"}],
    )


def offer_mcp(name, repo):
    """Names the server in the host's own config. Returns more arguments, and the host's name for `open`."""
    server = {"command": "gittrail", "args": ["mcp"]}
    if name == "codex":
        pytest.skip("Codex offers MCP tools through a search that the scripted model does not make")
    config = ".gemini/settings.json" if name == "gemini" else ".mcp.json"
    present = json.loads(repo.read(config)) if name == "gemini" else {}
    repo.write(config, json.dumps({**present, "mcpServers": {"gittrail": server}}))
    tool = {"claude": "mcp__gittrail__open", "gemini": "mcp_gittrail_open", "copilot": "gittrail-open"}[name]
    return [tool, "--mcp-config", config] if name == "claude" else [], tool


@pytest.fixture(params=[claude, codex, gemini, copilot])
def host(request, repo, home):
    name = request.param.__name__
    folder = os.environ.get("GITTRAIL_HOSTS")
    if not folder or not Path(folder, name).exists():
        pytest.skip(f"GITTRAIL_HOSTS holds no {name}")
    # All five, as in a mixed team: Copilot then runs Claude Code's hooks as well as its own.
    repo.cli("agents", "install", "claude", "codex", "gemini", "cursor", "copilot")
    repo.commit("Wire the hosts")
    variables, command, edit, shell = request.param(repo, home)
    tools = [Path(shutil.which(tool)).parent for tool in ("git", "node", "ip", "sh")]
    variables |= {"HOME": home, "PATH": os.pathsep.join(map(str, [BIN, folder, *tools]))}

    def run_turn(*shell_lines_first, open_by_mcp=None):
        calls = [*map(shell, shell_lines_first), edit]
        if open_by_mcp:
            arguments, tool = offer_mcp(name, repo)
            command.extend(arguments)
            calls.insert(0, [tool, {"request": open_by_mcp}])
        script = json.dumps(calls)
        settings = [f"{key}={value}" for key, value in variables.items()]
        done = repo.run(*ISOLATED, *settings, sys.executable, scripted_model.__file__, script, *command)
        assert (repo.path / "vat.py").exists(), done.stdout + done.stderr
        assert repo.json("agents", "status")["errors"] == []
        return name, new_ops(repo)

    return run_turn


def test_a_turn_that_edits_a_file_leaves_one_op(host):
    name, (op,) = host()
    assert (op["actor"], op["request_text"], op["outcome"]) == (name, PROMPT, "done")
    assert op["open_details"]["session"]
    assert [file["path"] for file in op["changed_files"]] == ["vat.py"]


def test_an_op_that_the_agent_opens_and_forgets_is_closed_with_the_session(host):
    name, (op,) = host("gittrail op open 'Opened by hand'")
    assert (op["actor"], op["request_text"], op["outcome"]) == (name, "Opened by hand", "abandoned")
    assert [file["path"] for file in op["changed_files"]] == ["vat.py"]


def test_an_op_opened_over_mcp_names_the_host_and_is_not_recorded_twice(host):
    name, (op,) = host(open_by_mcp="Opened over MCP")
    assert (op["actor"], op["request_text"], op["outcome"]) == (name, "Opened over MCP", "abandoned")
