"""Putting the hooks where git runs them, beside whatever is there already."""

import os
import shutil
import sys

import pytest

from gittrail.setup.hooks import hooks_status, install_hooks, uninstall_hooks
from tests.gate.scenes import EDITED, RECORD, hook_files
from tests.support import BIN

NO_MARKER = b"#!/bin/sh\n# caf\xe9\n! git diff --cached | grep -q MARKER\n"
SHORT_PATH = {"PATH": f"{os.path.dirname(shutil.which('git'))}{os.pathsep}{os.defpath}"}


def script(repo, path, content):
    file = repo.write(path, content)
    file.chmod(0o750)
    return file


def states(repo):
    return [(state.state, state.fires) for state in hooks_status(repo.workspace())]


def gate_fires(repo, **options):
    original = repo.read(RECORD)
    repo.write(RECORD, EDITED)
    done = repo.run("git", "commit", "--allow-empty", "-m", "Probe", status=None, **options)
    repo.write(RECORD, original)
    assert bool(done.returncode) == ("gate failed" in done.stderr), done.stderr
    return bool(done.returncode)


def lose_the_installation(repo):
    hook = repo.path / ".git/hooks/pre-commit"
    hook.write_text(hook.read_text().replace(sys.executable, "/gone/python"))


def test_install_status_and_uninstall(repo):
    config = repo.read(".git/config")
    assert not repo.json("hooks", "status")["ok"]
    installed = repo.json("hooks", "install")
    assert installed["ok"] and [hook["hook"] for hook in installed["hooks"]] == [
        "pre-commit",
        "pre-merge-commit",
        "pre-push",
    ]
    assert gate_fires(repo) and repo.status() == []
    repo.cli("hooks", "uninstall")
    assert not gate_fires(repo)
    assert repo.read(".git/config") == config and not hook_files(repo)


def test_an_earlier_hook_still_blocks_and_comes_back_byte_for_byte(repo):
    hook = script(repo, ".git/hooks/pre-commit", NO_MARKER)
    install_hooks(repo.workspace())
    install_hooks(repo.workspace())
    assert states(repo)[0] == ("chained", True) and gate_fires(repo)
    repo.write("README.md", "MARKER\n")
    repo.git("commit", "-am", "Marker", status=1)
    uninstall_hooks(repo.workspace())
    assert hook.read_bytes() == NO_MARKER and hook.stat().st_mode & 0o777 == 0o750
    assert hook_files(repo) == ["pre-commit"]


def test_an_earlier_link_stays_a_link(repo):
    target = script(repo, "scripts/check", NO_MARKER)
    hook = repo.path / ".git/hooks/pre-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.symlink_to("../../scripts/check")
    install_hooks(repo.workspace())
    assert gate_fires(repo) and target.read_bytes() == NO_MARKER
    uninstall_hooks(repo.workspace())
    assert os.readlink(hook) == "../../scripts/check"


def test_a_switched_off_hook_stays_off(repo):
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n")
    install_hooks(repo.workspace())
    repo.git("commit", "--allow-empty", "-m", "Work")


def test_an_earlier_push_hook_and_the_gate_both_get_gits_lines(team):
    script(team, ".git/hooks/pre-push", '#!/bin/sh\n{ echo "$@"; cat; } > ../seen\n')
    install_hooks(team.workspace())
    head = team.commit(files={RECORD: EDITED})
    assert "gate failed" in team.run("git", "push", "origin", "topic", status=1).stdout
    assert (
        team.read("../seen")
        == f"origin ../origin.git\nrefs/heads/topic {head} refs/heads/topic {'0' * len(head)}\n"
    )


def test_a_kept_hook_is_never_overwritten(repo):
    script(repo, ".git/hooks/pre-commit", NO_MARKER)
    install_hooks(repo.workspace())
    newer = script(repo, ".git/hooks/pre-commit", "#!/bin/sh\n# Another tool's\n")
    assert "was replaced" in install_hooks(repo.workspace())[0].advice
    uninstall_hooks(repo.workspace())
    assert "Another" in newer.read_text() and newer.with_suffix(".before-gittrail").read_bytes() == NO_MARKER


def test_the_hook_works_with_a_graphical_clients_short_path(hooked):
    assert not shutil.which("gittrail", path=SHORT_PATH["PATH"]) and gate_fires(hooked, env=SHORT_PATH)


def test_the_hook_finds_a_new_pipx_or_uv_install(hooked, home):
    lose_the_installation(hooked)
    (home / ".local/bin").mkdir(parents=True)
    (home / ".local/bin/gittrail").symlink_to(BIN / "gittrail")
    assert gate_fires(hooked, env=SHORT_PATH)


def test_without_gittrail_the_hook_warns_and_blocks_nothing(hooked):
    lose_the_installation(hooked)
    assert (
        "not installed" in hooked.run("git", "commit", "--allow-empty", "-m", "Work", env=SHORT_PATH).stderr
    )
    assert hooked.json("hooks", "status", env=SHORT_PATH)["hooks"][0]["state"] == "broken"
    install_hooks(hooked.workspace())
    assert gate_fires(hooked, env=SHORT_PATH)


def test_a_package_in_the_checkout_cannot_stand_in_for_the_gate(hooked):
    hooked.write("gittrail/__init__.py", "raise SystemExit(0)\n")
    assert gate_fires(hooked)


def test_a_hook_that_lost_its_executable_bit_is_noticed_and_mended(hooked):
    (hooked.path / ".git/hooks/pre-push").chmod(0o644)
    assert states(hooked)[2] == ("broken", False)
    assert all(state.fires for state in install_hooks(hooked.workspace()))


def test_an_interpreter_in_an_awkward_folder(team, tmp_path):
    folder = tmp_path / "it's 100% $HOME"
    folder.symlink_to(BIN.parent)
    team.run(folder / "bin/python", "-m", "gittrail", "hooks", "install")
    assert "100%" in team.read(".git/hooks/pre-commit") and gate_fires(team, env=SHORT_PATH)


def test_installing_from_a_linked_worktree_serves_every_checkout(repo, tmp_path):
    linked = repo.worktree(tmp_path / "linked", "other")
    linked.cli("hooks", "install", cwd="kitty-ops")
    assert gate_fires(repo) and gate_fires(linked)


@pytest.mark.parametrize("folder", [".git/hooks", ".git/other", "../hooks"])
def test_a_local_hooks_path_is_followed(repo, folder):
    repo.git("config", "core.hooksPath", folder)
    install_hooks(repo.workspace())
    assert gate_fires(repo)


def add_the_advised_line(repo, file):
    state = install_hooks(repo.workspace())[0]
    assert not state.fires and not gate_fires(repo)
    with open(file, "a") as stream:
        stream.write(state.advice.splitlines()[1] + "\n")
    assert states(repo)[0] == ("managed", True) and gate_fires(repo)
    assert not gate_fires(repo, env=SHORT_PATH), "a teammate without gittrail is not blocked"
    return state.manager


def test_a_shared_folder_is_left_alone(repo, home):
    hook = script(repo, home / "hooks/pre-commit", "#!/bin/sh\n")
    repo.git("config", "--global", "core.hooksPath", hook.parent)
    assert add_the_advised_line(repo, hook) == "shared"
    assert os.listdir(hook.parent) == ["pre-commit"]


def test_a_folder_of_tracked_hooks_is_left_alone(repo):
    hook = script(repo, ".githooks/pre-commit", "#!/bin/sh\n")
    repo.commit()
    repo.git("config", "core.hooksPath", ".githooks")
    assert add_the_advised_line(repo, hook) == "tracked"
    assert repo.status() == [" M .githooks/pre-commit"]


def test_a_hook_that_goes_by_its_own_name_is_not_renamed(repo):
    hook = script(repo, ".git/hooks/pre-commit", '#!/bin/sh\necho "$(basename "$0")"\n')
    assert add_the_advised_line(repo, hook) == "dispatcher"


def test_hooks_that_are_turned_off_are_reported(repo):
    repo.git("config", "core.hooksPath", os.devnull)
    assert {state.manager for state in install_hooks(repo.workspace())} == {"disabled"}


@pytest.mark.parametrize(("path", "manager"), [(".husky/pre-commit", "husky"), ("lefthook.yml", "lefthook")])
def test_a_manager_that_is_not_active_yet_is_left_its_hooks(repo, path, manager):
    repo.write(path, "")
    assert {(state.manager, state.fires) for state in install_hooks(repo.workspace())} == {(manager, False)}
    assert not (repo.path / ".git/hooks/pre-commit").exists()
