"""Configs and payloads that only one host has. Real traffic is in `test_recorded_traffic.py`."""

import json
from types import SimpleNamespace

import pytest

from gittrail.capture.recording import transcripts
from gittrail.capture.recording.hook import answer_hook
from gittrail.capture.recording.hook_log import recent_hook_errors
from gittrail.errors import GittrailError
from gittrail.integrations.hosts.wiring import host_statuses, install_hosts, uninstall_hosts
from tests.agents.hosts import PROMPT, Session, new_ops, story

THEIRS = [{"hooks": [{"type": "command", "command": "make lint"}]}]


def state(repo, host):
    return next(status.state for status in host_statuses(repo.workspace()) if status.host == host)


def test_a_windsurf_turn(repo, monkeypatch):
    repo.commit("Start", {"vat.py": "NET = 1\nRATE = 2\nCENTS = 3\n", "old.py": "KEPT = 1\n"})
    install_hosts(repo.workspace(), ["windsurf"])
    hooks = json.loads(repo.read(".windsurf/hooks.json"))["hooks"]
    monkeypatch.chdir(repo.path)

    def send(action, **told):
        (handler,) = hooks[action]
        assert set(handler) == {"command", "powershell"}
        sent = {"agent_action_name": action, "trajectory_id": "t-1", "execution_id": "e-1", "tool_info": told}
        event = handler["command"].split("hook windsurf ")[1].split()[0]
        assert answer_hook(["windsurf", event], json.dumps({**sent, "model_name": "Demo 1"}).encode()) == ""

    send("pre_user_prompt", user_prompt=PROMPT)
    file = repo.write("vat.py", "NET = 'typed by a person'\nRATE = 0.21\nCENTS = 3\n")
    send(
        "post_write_code",
        file_path=str(file),
        edits=[{"old_string": "RATE = 2", "new_string": "RATE = 0.21"}],
    )
    file = repo.write("old.py", text := "KEPT = 1\nADDED = 2\n")
    send("post_write_code", file_path=str(file), edits=[{"old_string": "", "new_string": text}])
    repo.write("between.py", "NOBODYS = 1\n")
    send("pre_run_command", command_line="make", cwd=str(repo.path))
    repo.write("made.py", "MADE = 1\n")
    send("post_run_command", command_line="make", cwd=str(repo.path))
    call = {"mcp_server_name": "files", "mcp_tool_name": "write", "mcp_tool_arguments": {}}
    send("pre_mcp_tool_use", **call)
    repo.write("served.py", "SERVED = 1\n")
    send("post_mcp_tool_use", **call, mcp_result="ok")
    send(
        "post_cascade_response", response="### Planner Response\n\nLooking.\n\n### Planner Response\n\nDone."
    )

    (op,) = new_ops(repo)
    facts = [
        op[key] for key in ("actor", "request_text", "outcome", "session", "model_id", "summary", "commands")
    ]
    assert facts == ["windsurf", PROMPT, "done", "t-1", "Demo 1", "Done.", [{"program": "make"}]]
    lines = {file["path"]: file["at"] + "?" * ("doubtful" in file) for file in op["changed_files"]}
    assert lines == {"vat.py": "2-2", "old.py": "2-2", "made.py": "1-1", "served.py": "1-1"}
    assert recent_hook_errors(repo.workspace()) == []


def test_copilots_stop_waits_for_the_last_rows_of_its_transcript(repo, tmp_path, monkeypatch):
    def append(kind, **data):
        with transcript.open("a") as stream:
            stream.write(json.dumps({"type": kind, "data": data}) + "\n")

    def flush(_seconds):
        append("assistant.message", content="VAT now rounds.")
        append("hook.start", hookType="agentStop", input={"timestamp": 1798880409000})

    transcript = tmp_path / "events.jsonl"
    session = Session(repo, "copilot").prompt(transcriptPath=str(transcript)).edit("vat.py")
    append("assistant.message", content="Let me look first.")
    monkeypatch.setattr(transcripts, "time", SimpleNamespace(monotonic=lambda: 0, sleep=flush))
    session.stop(transcriptPath=str(transcript), timestamp=1798880409000)
    assert new_ops(repo)[0]["summary"] == "VAT now rounds."


def test_droid_turns_with_and_without_a_prompt_event(repo, tmp_path):
    transcript = tmp_path / "session.jsonl"

    def send(event, **fields):
        sent = {"hook_event_name": event, "session_id": "d-1", "cwd": str(repo.path), **fields}
        answer_hook(["droid", event], json.dumps({**sent, "transcript_path": str(transcript)}).encode())

    for name, announced in (("a.py", False), ("b.py", False), ("c.py", True)):
        for text in (f"Write {name}", "<system-reminder>Tools</system-reminder>"):
            message = {"role": "user", "content": [{"type": "text", "text": text}]}
            repo.append(transcript, json.dumps({"type": "message", "message": message}) + "\n")
        if announced:
            send("prompt", prompt="As it was typed")
        call = {"tool_name": "Create", "tool_input": {"file_path": name, "content": "A = 1\n"}}
        send("before-tool", **call)
        repo.write(name, "A = 1\n")
        send("after-tool", **call)
        send("stop")
    asked = {"a.py": "Write a.py", "b.py": "Write b.py", "c.py": "As it was typed"}
    assert story(repo) == [(text, "done", [name]) for name, text in asked.items()]


@pytest.mark.parametrize(
    ("host", "path", "config"),
    [
        ("droid", ".factory/settings.json", {"hooks": {"Stop": THEIRS}}),
        ("droid", ".factory/hooks.json", {"Stop": THEIRS}),
        ("windsurf", ".devin/hooks.json", {"hooks": {"pre_read_code": [{"command": "true"}]}}),
    ],
)
def test_our_hooks_join_the_file_that_the_host_obeys(repo, host, path, config):
    repo.commit("Our own hooks", {path: json.dumps(config)})
    changed = install_hosts(repo.workspace(), [host]).changed
    assert [file for file in changed if file.endswith(".json")] == [path]
    assert ("hooks" in json.loads(repo.read(path)), state(repo, host)) == ("hooks" in config, "installed")
    uninstall_hosts(repo.workspace())
    assert repo.status() == []


def test_hooks_that_a_later_file_hides_are_moved(repo):
    install_hosts(repo.workspace(), ["windsurf"])
    repo.write(".devin/hooks.json", json.dumps({"hooks": {"pre_read_code": [{"command": "true"}]}}))
    assert state(repo, "windsurf") == "outdated"
    install_hosts(repo.workspace(), ["windsurf"])
    assert state(repo, "windsurf") == "installed" and not (repo.path / ".windsurf").exists()


def test_the_plugin_is_replaced_only_if_it_is_ours(repo):
    path = ".opencode/plugins/gittrail.js"
    install_hosts(repo.workspace(), ["opencode"])
    repo.write(path, "\ufeff" + repo.read(path).replace("\n", "\r\n"))
    assert state(repo, "opencode") == "installed"
    repo.append(path, "// Older\n")
    assert state(repo, "opencode") == "outdated"
    assert install_hosts(repo.workspace(), ["opencode"]).changed == [path]
    repo.write(path, "export const Mine = 1\n")
    with pytest.raises(GittrailError, match="not gittrail's plugin"):
        install_hosts(repo.workspace(), ["opencode"])
    uninstall_hosts(repo.workspace(), ["opencode"])
    assert repo.read(path) == "export const Mine = 1\n"
