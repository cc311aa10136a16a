"""An agent writes while pre-commit or prek has the user's unstaged changes off the disk."""

import pytest

from gittrail import Trail
from tests.durability.trail import SPINE, events_by_op, kinds, opened
from tests.support import BIN, record_path

CONFIG = """\
repos:
- repo: local
  hooks:
  - {id: agent, name: agent, entry: sh .git/agent.sh, language: system, pass_filenames: false}
"""
SWEEP = "gittrail doctor ops --close-stale --threshold 0"


def commit_while(repo, framework, agent_command):
    """The user's commit may have to be made again, since the agent moved HEAD or changed a file."""
    repo.write(".git/agent.sh", f"grep -q unstaged README.md || {agent_command} --json > .git/agent.json\n")
    repo.write(".pre-commit-config.yaml", CONFIG)
    repo.git("add", ".pre-commit-config.yaml")
    repo.append("README.md", "unstaged\n")
    repo.run(BIN / framework, "install")
    repo.run("git", "commit", "-m", "Work", status=None)
    assert repo.read(".git/agent.json")
    assert repo.read("README.md") == "A shop\nunstaged\n"
    assert repo.git("show", ":.pre-commit-config.yaml") + "\n" == CONFIG


@pytest.mark.parametrize("framework", ["pre-commit", "prek"])
@pytest.mark.parametrize("spine", ["clean", "unstaged rows"])
def test_a_sweep_loses_neither_its_rows_nor_the_users_changes(repo, framework, spine):
    ops = []
    for _ in range(2):
        ops.append(opened(repo))
        Trail(repo.path).sweep(threshold_hours=0)
    if spine == "unstaged rows":
        repo.git("reset", "-q", "HEAD~")
        assert f" M {SPINE}" in repo.status()
    ops.append(opened(repo))
    commit_while(repo, framework, SWEEP)
    assert [kinds(events_by_op(repo)[op]) for op in ops] == [["completed", "started"]] * 3
    assert repo.json("gate")["ok"]


@pytest.mark.parametrize("framework", ["pre-commit", "prek"])
def test_a_close_of_a_staged_record_on_a_protected_branch_is_kept(repo, framework):
    repo.git("switch", "-q", "main")
    op = opened(repo)
    repo.git("add", record_path(op))
    commit_while(repo, framework, f"gittrail op close {op} --outcome done")
    assert kinds(events_by_op(repo)[op]) == ["completed", "started"]
    assert repo.json("gate")["ok"]


def test_a_record_with_lines_set_aside_is_not_appended_to(repo):
    op = opened(repo)
    repo.git("add", record_path(op))
    repo.append(record_path(op), f'{{"event": "artifact_link", "invocation_id": "{op}", "ref": "a"}}\n')
    commit_while(repo, "pre-commit", f"gittrail op close {op} --outcome done")
    assert kinds(events_by_op(repo)[op]) == ["artifact_link", "completed", "started"]
