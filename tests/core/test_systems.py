"""What differs on Windows and macOS."""

import json
import os
import shutil
import sys

import pytest

from gittrail.base.system import real_path
from gittrail.git.log.filelog import read_commit

on_windows = pytest.mark.skipif(os.name != "nt", reason="Only Windows behaves so.")


@pytest.fixture
def ignores_case(tmp_path):
    (tmp_path / "probe").touch()
    return (tmp_path / "PROBE").exists()


def test_a_path_gets_the_case_on_disk_only_where_case_is_ignored(repo, ignores_case):
    repo.write("Src/Vat.py", "")
    expected = "Src/Vat.py" if ignores_case else "src/VAT.PY"
    assert repo.workspace().stored_path("src/VAT.PY") == expected
    assert real_path(str(repo.path / "src/VAT.PY")) == str(repo.path / expected)
    assert repo.workspace().stored_path("Src/New.py") == "Src/New.py"


def test_files_that_differ_only_in_case_stay_apart(repo, ignores_case):
    if ignores_case:
        pytest.skip("This file system cannot hold both.")
    repo.write("vat", ""), repo.write("VAT", "")
    assert [repo.workspace().stored_path(name) for name in ("vat", "VAT", "Vat")] == ["vat", "VAT", "Vat"]


def test_a_turn_is_recorded_and_found_under_any_case(repo, ignores_case):
    if not ignores_case:
        pytest.skip("This file system tells letter case apart.")
    repo.commit(files={".gittrail.toml": 'primary = "main"\n', "Src/Vat.py": "import math\n"})
    folder, text = str(repo.path).swapcase(), "import math\nRATE = 0.2\n"

    def send(event, **fields):
        repo.cli("hook", "claude", event, stdin=json.dumps({"session_id": "s", "cwd": folder, **fields}))

    call = {"tool_name": "Write", "tool_input": {"file_path": f"{folder}/src/VAT.py", "content": text}}
    send("prompt", prompt="Set the rate in €")
    send("before-tool", **call)
    repo.write("Src/Vat.py", text)
    send("after-tool", **call)
    send("stop")
    (op,) = repo.json("op", "list", "--path", "SRC")
    assert [file["path"] for file in repo.events(op["invocation_id"])[1]["gittrail"]["changes"]["files"]] == [
        "Src/Vat.py"
    ]
    repo.commit()
    assert "Set the rate in €" in repo.cli("why", "src/vat.PY:2").stdout


@pytest.fixture
def shim(repo, tmp_path):
    """As npm writes them. It prints its arguments."""
    (tmp_path / "a bin").mkdir()
    code = "import json, sys; print(json.dumps(sys.argv[1:])); sys.exit(3)"
    (tmp_path / "a bin/agent.cmd").write_text(f'@echo off\n"{sys.executable}" -c "{code}" %*\n')
    return {"PATH": f"{tmp_path / 'a bin'}{os.pathsep}{os.environ['PATH']}"}


@on_windows
@pytest.mark.parametrize(
    "words", [["plain", "two words", "", "a&b|c>d", "C:\\src\\"], ['say "hi" & exit'], ["%OS%"]]
)
def test_run_starts_a_cmd_shim_and_its_arguments_stay_text(repo, shim, words):
    assert json.loads(repo.cli("run", "--", "agent", *words, env=shim, status=3).stdout) == words


@on_windows
def test_run_refuses_a_line_break_that_cmd_would_cut_at(repo, shim):
    assert "line break" in repo.cli("run", "--", "agent", "one\ntwo", env=shim, status=126).stderr


@on_windows
def test_run_passes_on_a_crashs_status_and_keeps_the_streams_apart(repo):
    code = "import os; os.write(1, b'out'); os.write(2, b'trouble'); os._exit(-1073741819)"
    done = repo.cli("run", "--evidence", "--", sys.executable, "-c", code, status=0xC0000005)
    assert done.stdout == "out" and "trouble" in done.stderr


@on_windows
def test_a_git_exe_in_the_checkout_is_not_started(repo):
    shutil.copy(shutil.which("hostname"), repo.path / "git.exe")
    assert repo.json("gate")["ok"]


def test_a_commit_message_that_is_not_utf_8_is_read(repo):
    header = repo.git("cat-file", "commit", "HEAD").partition("\n\n")[0].encode()
    commit = repo.git("hash-object", "-w", "-t", "commit", "--stdin", stdin=header + b"\n\nCaf\xe9\n")
    assert read_commit(repo.workspace().repo, commit).message.startswith("Caf")


def test_a_piped_id_ends_in_a_bare_line_feed(repo):
    assert repo.cli("op", "open", "Fix it").stdout[26:] == "\n"
