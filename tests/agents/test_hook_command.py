"""The command lines that `agents install` writes, run through a shell."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gittrail.capture.observing.hosts import HOSTS
from gittrail.capture.observing.payload import MAX_PAYLOAD_BYTES, Payload
from gittrail.capture.recording import hook_log
from gittrail.errors import UsageError
from gittrail.integrations.hosts.wiring import install_hosts
from tests.agents.hosts import CONFIGS, EVENT_NAMES, NAMES, PROMPT, Session, new_ops, payload
from tests.support import Checkout

SHELL = shutil.which("sh")


def handlers(repo, host, event):
    entries = json.loads(repo.read(CONFIGS[host]))["hooks"].get(EVENT_NAMES[host][event], [])
    return [{**entry, **handler} for entry in entries for handler in entry.get("hooks", [entry])]


def fire(repo, host, event, env=None, **fields):
    content = payload(host, event, repo.path, **fields)
    for handler in handlers(repo, host, event):
        tool = json.loads(content).get("tool_name") or json.loads(content).get("toolName")
        assert not tool or re.fullmatch(handler["matcher"], tool)
        done = repo.run(SHELL, "-c", handler.get("command") or handler["bash"], stdin=content, env=env)
        assert done.stderr == ""
        assert done.stdout == ("" if env else allowed_reply(host, event))


def allowed_reply(host, event):
    return (
        "{}\n"
        if host == "gemini"
        else '{"continue": true}\n'
        if (host, event) == ("cursor", "prompt")
        else ""
    )


@pytest.mark.parametrize("host", NAMES)
def test_a_whole_session(repo, host):
    repo.cli("agents", "install", host)
    head = repo.commit("Wire the host")
    fire(repo, host, "start")
    fire(repo, host, "prompt")
    repo.write("src/vat.py", "RATE = 0.2\n")
    fire(repo, host, "after-tool", file="src/vat.py")
    fire(repo, host, "stop")
    fire(repo, host, "end")

    (op,) = new_ops(repo)
    assert (op["actor"], op["request_text"], op["outcome"]) == (host, PROMPT, "done")
    assert op["model_id"] == (None if host in ("gemini", "copilot") else "demo-model")
    assert (op["open_details"]["host"], op["open_details"]["session"]) == (host, "s-1")
    assert op["close_details"]["outcome_source"] == "host"
    assert [file["path"] for file in op["changed_files"]] == ["src/vat.py"]
    assert "private@" not in repo.read(op["files"][0])
    assert (repo.head(), repo.status()) == (head, [f"?? {op['files'][0]}", "?? src/vat.py"])
    assert hook_log.recent_hook_errors(repo.workspace()) == []


@pytest.mark.parametrize("host", NAMES)
def test_a_teammate_without_gittrail_sees_nothing(repo, host, tmp_path):
    install_hosts(repo.workspace(), [host])
    assert handlers(repo, host, "stop")
    for event in EVENT_NAMES[host]:
        fire(repo, host, event, env={"PATH": tmp_path}, file="a.py")


def test_stops_that_race_leave_one_op(repo):
    install_hosts(repo.workspace(), ["claude"])
    Session(repo).prompt().edit("a.py")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: fire(repo, "claude", "stop"), range(4)))
    assert len(new_ops(repo)) == 1


@pytest.mark.parametrize(
    ("arguments", "content", "cause"),
    [
        ("gemini stop", b"", "is empty"),
        ("cursor prompt", b'{"prompt": ', "is not JSON"),
        ("claude prompt", b"[1]", "not a JSON object"),
        ("claude prompt", b"[" * 100_000, "nested too deeply"),
        ("codex stop", MAX_PAYLOAD_BYTES + 2**21, "larger than the limit of 64 MiB"),
        ("copilot stop", b'{"cwd": "/no/such/folder"}', "is not a directory"),
        ("vim stop", b"{}", "'vim' is not a known host"),
        ("gemini lunch", b"{}", "'lunch' is not a known event"),
        ("--nonsense", b"{}", "not a known host"),
        ("", b"{}", "not a known host"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_exits_zero_and_is_logged(repo, arguments, content, cause):
    done = repo.cli("hook", *arguments.split(), stdin=b" " * content if isinstance(content, int) else content)
    host, _, event = arguments.partition(" ")
    assert (done.stdout, done.stderr) == (allowed_reply(host, event), "")
    (error,) = hook_log.recent_hook_errors(repo.workspace())
    assert cause in error.message


def test_outside_any_repository_the_cause_goes_to_the_users_log(repo, tmp_path):
    nowhere = Checkout(tmp_path / "nowhere")
    nowhere.path.mkdir()
    assert (
        nowhere.cli("hook", "claude", "prompt", stdin=payload("claude", "prompt", nowhere.path)).stdout == ""
    )
    assert not list(nowhere.path.iterdir())
    assert "not inside a usable git repository" in repo.cli("agents", "status").stderr
    hook_log.clear_hook_errors(repo.workspace())
    assert hook_log.recent_hook_errors(repo.workspace()) == []


def test_the_log_is_bounded(repo):
    workspace = repo.workspace()
    for number in range(400):
        hook_log.log_hook_error(workspace, "claude stop", f"{number} " + "x " * 600)
    assert (repo.path / ".git/gittrail" / hook_log.LOG).stat().st_size <= hook_log.MAX_LOG_BYTES
    assert hook_log.recent_hook_errors(workspace)[-1].message.startswith("399 ")


def test_a_payload_with_a_bom_and_crlf_reads_the_same():
    clean = payload("claude", "prompt", "/srv/shop")
    untidy = b"\xef\xbb\xbf" + clean.replace(b", ", b",\r\n") + b"\r\n"
    assert Payload(HOSTS["claude"], untidy).values == json.loads(clean)


KEYS = st.sampled_from(
    ["cwd", "workspace_roots", "tool_input", "toolArgs", "path", "command", "model", "prompt", "session_id"]
)
VALUES = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner),
    max_leaves=6,
)


@given(
    st.sampled_from(NAMES), st.binary() | st.dictionaries(KEYS, VALUES).map(lambda d: json.dumps(d).encode())
)
def test_any_payload_is_read_or_refused_with_a_cause(host, content):
    try:
        assert Payload(HOSTS[host], content).folder.startswith("/")
    except UsageError as error:
        assert error.message.startswith("The payload ")


@pytest.mark.parametrize(
    ("variables", "actor", "session"),
    [
        ({"CLAUDE_CODE_CHILD_SESSION": "1", "CLAUDE_CODE_SESSION_ID": "c-71"}, "claude", "c-71"),
        ({"CODEX_THREAD_ID": "t-2", "CODEX_SESSION_ID": "x-9"}, "codex", "x-9"),
        ({"GEMINI_CLI": "1", "CLAUDE_PROJECT_DIR": "/srv/shop"}, "gemini", None),
        ({"CURSOR_AGENT": "1"}, "cursor", None),
        ({"COPILOT_CLI": "1", "COPILOT_AGENT_SESSION_ID": "h-5"}, "copilot", "h-5"),
        ({"AI_AGENT": "goose"}, "goose", None),
        ({"CLAUDECODE": "1", "CURSOR_TRACE_ID": "a"}, "operator", None),
    ],
)
def test_the_actor_of_a_manual_open(repo, variables, actor, session):
    started = repo.events(repo.open(env=variables))[0]
    assert (started["actor"], started["gittrail"].get("session")) == (actor, session)


@pytest.mark.parametrize(
    ("event", "file"), [("after-tool", "a.py"), ("before-tool", None), ("after-tool", None)]
)
def test_a_tools_hook_loads_next_to_nothing(repo, event, file):
    repo.commit("Settings", {".gittrail.toml": '[privacy]\nrequest = "first-line"\n', "a.py": "x\n"})
    Session(repo).prompt()
    content = payload("claude", event, repo.path, file=file)
    done = repo.cli("hook", "claude", event, stdin=content, env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.partition("| site\n")[2].splitlines()}
    assert "gittrail.capture.observing.observe" in loaded
    assert not loaded & {"typing", "pathlib", "subprocess", "dataclasses", "hashlib", "click"}
