"""The real hook managers. Husky and Lefthook come from npm, so they need GITTRAIL_TEST_INSTALL."""

import json
import os
import shutil

import pytest

from gittrail.setup.hooks import hooks_status, install_hooks, uninstall_hooks
from tests.gate.scenes import EDITED, RECORD, SEED, diverge, hook_files, on_main, record
from tests.support import PROJECT, Checkout

FRAMEWORKS = ["pre-commit", "prek"]
CONFIG = ".pre-commit-config.yaml"
STAGES = ("-t", "pre-commit", "-t", "pre-merge-commit", "-t", "pre-push")


@pytest.fixture(autouse=True)
def quick_installs(monkeypatch):
    monkeypatch.setenv("PIP_NO_COMPILE", "1")
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")


def refused(repo, *command):
    done = repo.run("git", *command, status=None)
    assert done.returncode and "gate failed" in done.stdout + done.stderr, done.stdout + done.stderr


def guards_all_three_stages(repo):
    assert all(state.fires for state in hooks_status(repo.workspace()))
    diverge(repo, record(1), record(2))
    repo.git("push", "origin", "main")
    repo.git("push", "origin", "topic")
    repo.git("rm", "-q", RECORD)
    refused(repo, "commit", "-m", "Only a deletion")
    repo.commit("Only a deletion")
    refused(repo, "push", "origin", "topic")
    repo.git("reset", "-q", "--hard", "HEAD~")
    repo.write(RECORD, EDITED)
    for form in (("-a",), ("--", RECORD), ("-a", "--amend")):
        refused(repo, "commit", "-m", "Tamper", *form)
    repo.write(RECORD, SEED)
    refused(repo, "merge", "--no-edit", "-s", "ours", "main")
    refused(repo, "commit", "--no-edit")
    repo.git("merge", "--abort")
    repo.git("merge", "--no-edit", "main")
    repo.git("rebase", "main")
    repo.git("push", "--force", "origin", "topic")
    repo.git("revert", "--no-edit", "HEAD")
    refused(repo, "push", "origin", "topic")
    repo.git("cherry-pick", "HEAD~")
    repo.git("push", "origin", "topic:main")
    if hooks_status(repo.workspace())[0].manager != "prek":  # It runs no hook for a push with no new commit.
        refused(repo, "push", "--force", "origin", "main:main")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """This project as it is on disk, as a repository."""
    copy = Checkout.create(tmp_path_factory.mktemp("source"), kind="plain")
    for folder in ("gittrail", "hooks"):
        shutil.copytree(PROJECT / folder, copy.path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    copy.commit(
        "Source",
        {
            name: (PROJECT / name).read_bytes()
            for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml")
        },
    )
    return copy


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_framework_installs_this_repository_as_a_hook_source(team, source, framework):
    if framework == "prek" and not shutil.which("uv"):
        pytest.skip("prek would download uv")
    hooks = [{"id": "gittrail-gate"}, {"id": "gittrail-gate-push"}]
    on_main(
        team,
        {CONFIG: json.dumps({"repos": [{"repo": str(source.path), "rev": source.head(), "hooks": hooks}]})},
    )
    team.git("push", "-q", "origin", "main")
    team.run(framework, "install", *STAGES)
    guards_all_three_stages(team)


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_frameworks_hook_is_left_alone_and_the_advice_works(team, framework):
    on_main(team, {CONFIG: "repos: []\n"})
    team.run(framework, "install")
    if not (team.path / ".git/hooks/pre-commit").exists():
        pytest.skip("with this git, prek registers in the configuration and owns no hook file")
    theirs = team.read(".git/hooks/pre-commit")
    managed, *others = install_hooks(team.workspace())
    assert (managed.manager, managed.fires) == (framework, False) and all(state.fires for state in others)
    assert team.read(".git/hooks/pre-commit") == theirs
    instruction, _, addition = managed.advice.partition("\n")
    uninstall_hooks(team.workspace())
    team.commit(files={CONFIG: f"repos:\n{addition}\n"})
    team.run("sh", "-c", instruction.split("`")[-2])
    assert all(state.fires for state in hooks_status(team.workspace()))
    team.git("rm", "-q", RECORD)
    refused(team, "commit", "-m", "Tamper")
    team.commit("Tamper")
    refused(team, "push", "origin", "topic")


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_framework_installed_later_keeps_running_our_hook(hooked, framework):
    hooked.commit(files={CONFIG: "repos: []\n"})
    hooked.run(framework, "install")
    assert all(state.fires for state in hooks_status(hooked.workspace()))
    hooked.write(RECORD, EDITED)
    refused(hooked, "commit", "--allow-empty", "-m", "An unstaged edit, which the framework would stash")
    uninstall_hooks(hooked.workspace())
    assert set(hook_files(hooked)) <= {"pre-commit"}


@pytest.fixture(scope="module")
def npm_programs(tmp_path_factory):
    if not os.environ.get("GITTRAIL_TEST_INSTALL"):
        pytest.skip("GITTRAIL_TEST_INSTALL is not set")
    folder = Checkout(tmp_path_factory.mktemp("npm"))
    folder.run("npm", "install", "--prefix", ".", "--ignore-scripts", "--no-audit", "husky", "lefthook")
    return folder.path / "node_modules/.bin"


@pytest.mark.parametrize("manager", ["husky", "lefthook"])
def test_a_manager_displaces_our_hooks_and_the_advice_brings_the_gate_back(
    hooked, npm_programs, monkeypatch, manager
):
    monkeypatch.setenv("PATH", f"{npm_programs}{os.pathsep}{os.environ['PATH']}")
    install = ["husky"] if manager == "husky" else ["lefthook", "install"]
    if manager == "lefthook":
        hooked.write("lefthook.yml", "pre-commit:\n  commands:\n    lint:\n      run: 'true'\n")
    hooked.run(*install)
    assert "hooks" in [finding["check"] for finding in hooked.json("doctor", status=None)["findings"]]
    uninstall_hooks(hooked.workspace())
    states = install_hooks(hooked.workspace())
    assert {(state.manager, state.fires) for state in states} == {(manager, False)}
    if manager == "husky":
        files = {f".husky/{state.hook}": state.advice.splitlines()[1] for state in states}
    else:
        files = {"lefthook.yml": "\n".join(state.advice.partition("\n")[2] for state in states)}
    on_main(hooked, files)
    hooked.run(*install)
    guards_all_three_stages(hooked)
