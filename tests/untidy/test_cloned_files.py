"""A clone's files are data, whatever they say."""

import json
import pickle
import socket
from pathlib import Path

import pytest

from tests.support import SEED_ID, Checkout, completed, lines, op_id, started
from tests.untidy.driving import contents, gittrail, reading_commands, writing_commands

OP = op_id(1)


@pytest.fixture
def marker(tmp_path):
    """What a planted command or option would create."""
    (tmp_path / "outside").mkdir()
    yield tmp_path / "outside" / "ran"
    assert not contents(tmp_path / "outside")


@pytest.fixture
def address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}/"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


def cloned(repo, files):
    repo.git("switch", "-q", "main")
    for path, content in files.items():
        repo.write(path, content).chmod(0o755)
    repo.commit()
    clone = repo.clone(repo.path.parent / "clone")
    clone.git("switch", "-q", "-c", "work")
    return clone


def work_in(clone):
    for command in (*reading_commands(OP), *writing_commands(OP), *reading_commands(OP)):
        gittrail(clone, *command, stdin="Round VAT")


def test_settings_profiles_and_records_start_nothing(repo, marker, address):
    option, command = f"--output={marker}", f"touch {marker}"
    call = f"!!python/object/apply:os.system ['{command}']"
    changes = {"files": [{"path": path, "blob": option, "from": option} for path in ("README.md", option)]}
    details = {"base": option, "branch": option, "spec": address, "paths": [option, address]}
    config = f'[gittrail]\npropagate = "otlp"\n[gittrail.otlp]\nendpoint = "{address}"\n'
    files = {
        ".gittrail.toml": f'primary = "{option}"\ngate.since = "{option}"\ngate.roots."{option}" = "commit"',
        ".gitconfig": config,
        ".env": f"OTEL_EXPORTER_OTLP_ENDPOINT={address}\n",
        ".gitattributes": "* diff=x filter=x merge=x\n",
        ".kittify/profiles/a.agent.yaml": f"profile-id: a\nroles: [implementer]\nname: {call}\n",
        ".kittify/glossaries/team_domain.yaml": f"terms: {call}\n",
        f"kitty-ops/{OP}.jsonl": lines(started(OP, action=f"$({command})", gittrail=details)),
        f"kitty-ops/addenda/{SEED_ID}.{OP}.jsonl": lines(
            completed(SEED_ID, gittrail={"changes": changes}),
            {"event": "commit_link", "invocation_id": SEED_ID, "sha": option},
            {"event": "artifact_link", "invocation_id": SEED_ID, "ref": address},
        ),
    }
    work_in(cloned(repo, files))


def test_a_report_fetches_no_entity(repo, address):
    entities = f'<!DOCTYPE testsuite SYSTEM "{address}" [<!ENTITY far SYSTEM "{address}">]>'
    repo.write("junit.xml", f"{entities}<testsuite><testcase>&far;</testcase></testsuite>")
    closed = gittrail(repo, "op", "close", repo.open(), "--outcome", "done", "--junit", "junit.xml")
    assert "not well-formed" in closed.said


def test_a_planted_journal_is_not_believed(repo, marker):
    """The journal has a second place, in the work tree, for sandboxes."""

    class Planted:
        def __reduce__(self):
            return Path.touch, (marker,)

    journal, forged = ".ai-index/gittrail", op_id(2)
    snapshot = {"head": f"--output={marker}", "branch": "main", "unmerged": [], "stamps": {}, "versions": {}}
    files = {
        f"kitty-ops/{OP}.jsonl": lines(started(OP)),
        f"{journal}/notes/main/open/{OP}.json": json.dumps({"snapshot": snapshot}),
        f"{journal}/notes/main/erasures/{OP}.json": json.dumps({f"kitty-ops/{OP}.jsonl": 1}),
        f"{journal}/copies/main/kitty-ops/{forged}.jsonl": lines(started(forged), completed(forged)),
        f"{journal}/cache/entry": pickle.dumps(Planted()),
    }
    clone = cloned(repo, files)
    work_in(clone)
    assert not (clone.path / f"kitty-ops/{forged}.jsonl").exists()


def test_no_hook_or_command_loads_the_checkouts_code(repo, marker):
    code = f"open({str(marker)!r}, 'w')\n"
    modules = ("gittrail/__init__.py", "gittrail/__main__.py", "click.py", "json.py", "sitecustomize.py")
    script = f"#!/bin/sh\ntouch {marker}\n"
    entry_point = "[gittrail.propagators]\notlp = click:send\n"
    files = dict.fromkeys(modules, code) | dict.fromkeys(
        ("git", "hooks/git-hook.sh", "hooks/pre-commit"), script
    )
    clone = cloned(repo, files | {"x-1.dist-info/entry_points.txt": entry_point})
    clone.cli("init")
    clone.cli("agents", "install", "claude")
    (group,) = json.loads(clone.read(".claude/settings.json"))["hooks"]["UserPromptSubmit"]
    prompt = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": "s",
        "cwd": str(clone.path),
        "prompt": "Go",
    }
    clone.run("sh", "-c", group["hooks"][0]["command"], stdin=json.dumps(prompt))
    clone.close(clone.open())
    clone.git("add", "-A")
    clone.git("commit", "-q", "-m", "Set up")
    clone.git("push", "-q", "origin", "work")


@pytest.mark.parametrize("bare", ["true", "false\nworktree = ."])
def test_a_repository_among_the_files_is_not_entered(repo, marker, bare):
    """git takes any folder with these three names for a repository, and obeys the config in it."""
    config = f'[core]\nrepositoryformatversion = 0\nbare = {bare}\nfsmonitor = "touch {marker}; false"\n'
    files = {"HEAD": "ref: refs/heads/main\n", "objects/keep": "", "refs/keep": "", "config": config}
    clone = cloned(repo, {f"vendor/{name}": content for name, content in files.items()})
    for command in (("op", "open", "Fix it"), ("op", "list"), ("doctor",)):
        assert "among the files" in gittrail(Checkout(clone.path / "vendor"), *command).said
