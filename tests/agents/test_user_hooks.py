"""Hooks in the user's home, and what `agents status` proves."""

import json
import os
import shutil
from datetime import UTC, datetime

import pytest

from gittrail.capture.observing.hosts import HOSTS
from gittrail.capture.recording.hook import answer_hook
from gittrail.integrations.hosts.firing import check_hosts
from gittrail.integrations.hosts.setups import SETUPS
from gittrail.integrations.hosts.wiring import install_hosts, uninstall_hosts
from tests.agents.hosts import NAMES, PROMPT, Session, new_ops, payload, story
from tests.support import Checkout

USER_CONFIGS = [
    ".claude/settings.json",
    ".codeium/windsurf/hooks.json",
    ".codex/hooks.json",
    ".config/opencode/plugins/gittrail.js",
    ".copilot/hooks/gittrail.json",
    ".cursor/hooks.json",
    ".factory/hooks.json",
    ".gemini/extensions/gittrail/gemini-extension.json",
    ".gemini/extensions/gittrail/hooks/hooks.json",
]


def everything_in(*folders):
    return {path: path.stat().st_mtime_ns for folder in folders for path in folder.rglob("*")}


def turn(checkout, host, folder, *flags):
    """Each event once for each set of flags."""
    for event in ("start", "prompt", "before-tool", "after-tool", "stop", "end"):
        if event == "after-tool":
            checkout.write("pkg/a.py", "A = 1\n")
        for each in flags:
            answer_hook([host, event, *each], payload(host, event, folder))


def status_of(repo, host):
    return [each for each in check_hosts(repo.workspace()) if each.status.host == host]


def test_install_needs_no_repository_and_uninstall_leaves_nothing(home):
    before = set(everything_in(home))
    changed = Checkout(home).json("agents", "install", "--user", *HOSTS)["changed"]
    assert sorted(changed) == [str(home / path) for path in USER_CONFIGS]
    assert all("--user" in (home / path).read_text() for path in USER_CONFIGS if "-extension" not in path)
    again = install_hosts(None)
    assert (again.hosts, again.changed) == (list(HOSTS), [])
    Checkout(home).cli("agents", "uninstall", "--user")
    assert set(everything_in(home)) == before


def test_a_config_that_is_moved_and_linked_to_dotfiles_is_kept(home, tmp_path, monkeypatch):
    (real := tmp_path / "dotfiles.json").write_text('{"theme": "dark"}\n')
    (tmp_path / "claude").mkdir()
    (tmp_path / "claude/settings.json").symlink_to(real)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    assert install_hosts(None).changed == [str(real)]
    assert "gittrail hook claude stop --user" in (tmp_path / "claude/settings.json").read_text()
    uninstall_hosts(None)
    assert real.read_text() == '{"theme": "dark"}\n' and not (home / ".claude").exists()


@pytest.mark.parametrize("host", NAMES)
def test_an_event_from_both_levels_counts_once(repo, host):
    repo.commit("Keep a trail", {".gittrail.toml": "", "pkg/x.py": ""})
    turn(repo, host, repo.path / "pkg", ["--user"], [])
    assert story(repo) == [(PROMPT, "done", ["pkg/a.py"])]
    assert [command["program"] for command in new_ops(repo)[0]["commands"]] == ["make"]


@pytest.mark.parametrize("where", ["a repository", "a repository within a trail's", "no repository"])
def test_nothing_is_left_where_no_trail_is_kept(repo, home, tmp_path, monkeypatch, where):
    if "within" in where:
        repo.commit("Keep a trail", {".gittrail.toml": ""})
    place = {"a repository": repo, "no repository": Checkout(tmp_path / "plain")}.get(where)
    place = place or Checkout.create(repo.path / "vendor")
    place.write("pkg/a.py", "A = 0\n")
    monkeypatch.chdir(place.path)
    before = everything_in(tmp_path, home)
    turn(place, "claude", place.path, ["--user"])
    assert answer_hook(["gemini", "stop", "--user"], b"not JSON") == "{}"
    answer_hook(["codex", "stop", "--user"], b'{"cwd": "/no/such/folder"}')
    assert {path for path, _ in everything_in(tmp_path, home).items() - before.items()} <= {
        place.path / "pkg/a.py"
    }


def test_a_bad_payload_is_still_logged_where_a_trail_is_kept(repo):
    repo.write(".gittrail.toml", "")
    repo.cli("hook", "claude", "stop", "--user", stdin=b"not JSON")
    assert "is not JSON" in repo.json("agents", "status")["errors"][0]["message"]


def test_a_trial_is_not_the_host_and_leaves_no_op(repo):
    install_hosts(repo.workspace(), ["codex"])
    (codex,) = status_of(repo, "codex")
    assert (codex.fires, codex.last_heard, new_ops(repo)) == (True, None, [])
    assert "/hooks" in codex.notes[0]
    start = datetime.now(UTC).replace(microsecond=0)
    Session(repo, "codex").prompt().stop()
    (codex,) = status_of(repo, "codex")
    assert datetime.fromisoformat(codex.last_heard) >= start and codex.notes == []
    assert status_of(repo, "claude")[0][1:] == (None, None, [])


@pytest.mark.parametrize(("program", "cause"), [(None, "not on the PATH"), ("#!/bin/sh\n", "did not reach")])
def test_a_trial_fails_without_a_working_gittrail(repo, tmp_path, monkeypatch, program, cause):
    install_hosts(repo.workspace(), ["codex"])
    assert status_of(repo, "codex")[0].fires
    (folder := tmp_path / "bin").mkdir()
    for tool in ("git", "sh"):
        (folder / tool).symlink_to(shutil.which(tool))
    if program:
        (folder / "gittrail").write_text(program)
        (folder / "gittrail").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder))
    (codex,) = status_of(repo, "codex")
    assert codex.fires is False and cause in codex.notes[0]


def test_status_runs_no_command_from_the_config(repo):
    line = "command -v gittrail $(touch ran) && gittrail hook claude after-tool 2>/dev/null; exit 0"
    repo.write(
        ".claude/settings.json", json.dumps({"hooks": {"PostToolUse": [{"hooks": [{"command": line}]}]}})
    )
    assert status_of(repo, "claude")[0].status.state == "outdated"
    assert not (repo.path / "ran").exists()


def test_status_warns_of_subfolders_until_user_hooks_record_here(repo):
    install_hosts(repo.workspace(), ["claude"])
    assert "subfolder" in repo.cli("agents", "status").stderr
    install_hosts(None, ["claude"])
    project, user = status_of(repo, "claude")
    assert "subfolder" in project.notes[-1] and not user.fires and ".gittrail.toml" in user.notes[0]
    repo.write(".gittrail.toml", "")
    both = status_of(repo, "claude")
    assert [(each.status.scope, each.fires) for each in both] == [("project", True), ("user", True)]
    assert "subfolder" not in str(both)


@pytest.mark.skipif(not shutil.which("pwsh"), reason="PowerShell is not installed")
@pytest.mark.parametrize(
    ("host", "key", "reply"),
    [
        ("gemini", "command", "{}"),
        ("codex", "commandWindows", ""),
        ("copilot", "powershell", ""),
        ("windsurf", "powershell", ""),
    ],
)
def test_the_lines_for_windows_run_in_powershell(repo, host, key, reply):
    install_hosts(repo.workspace(), [host])
    entry = json.loads(repo.read(SETUPS[host].config))["hooks"][HOSTS[host].events["prompt"]][0]
    shell = (
        shutil.which("pwsh"),
        "-NoProfile",
        "-NonInteractive",
        "-Command",
        entry.get("hooks", [entry])[0][key],
    )
    sent = json.dumps({"cwd": str(repo.path), "prompt": "Größe ändern"}, ensure_ascii=False).encode()
    offline = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    missing = repo.run(*shell, stdin=sent, env={**offline, "PATH": os.defpath})
    present = repo.run(*shell, stdin=sent, env=offline)
    assert (missing.stdout, missing.stderr, present.stdout.strip(), present.stderr) == ("", "", reply, "")
    repo.write("a.py", "A = 1\n")
    answer_hook([host, "stop"], sent)
    assert story(repo) == [("Größe ändern", "done", ["a.py"])]
