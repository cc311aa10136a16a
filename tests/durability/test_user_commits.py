"""An agent closes an Op while the user's own `git commit` is running."""

import json

import pytest

from tests.durability.trail import closed, events_by_op, kinds, opened
from tests.support import record_path


def commit_during(shop, agent_command, *, hook=None):
    """The agent acts while the editor is open, or in a hook. Ageing the marker spares the wait."""
    age_marker = "touch -t 200001010000 .git/logs/HEAD; touch -d '-5 seconds' .git/gittrail-committing"
    lines = ["#!/bin/sh", "" if hook else age_marker, f"{agent_command} --json > .git/agent.json"]
    script = shop.write(f".git/hooks/{hook}" if hook else ".git/editor", "\n".join(lines))
    script.chmod(0o755)
    shop.write("vat.py", "RATE = 0.2\n")
    shop.git("add", "vat.py")
    shop.git("commit", "-q", "-e", "-m", "Work", env={} if hook else {"GIT_EDITOR": ".git/editor"})
    return json.loads(shop.read(".git/agent.json"))["commit"]


@pytest.mark.parametrize("staged", [False, True])
def test_a_close_does_not_fail_the_commit_whose_message_is_being_written(shop, staged):
    op = opened(shop)
    if staged:
        shop.git("add", record_path(op))
    commit = commit_during(shop, f"gittrail op close {op} --outcome done")
    assert (commit["status"], commit["reason"]) == ("skipped", "operation_in_progress")
    assert shop.json("gate")["ok"]
    assert shop.json("op", "commit")["invocation_ids"] == [op]
    assert kinds(events_by_op(shop)[op]) == ["completed", "started"] and shop.status() == []


def test_a_close_in_a_post_commit_hook_is_committed(shop):
    commit = commit_during(shop, f"gittrail op close {opened(shop)} --outcome done", hook="post-commit")
    assert commit["sha"] == shop.head()


def test_a_commit_that_was_given_up_holds_no_close_back(shop):
    shop.git("commit", "--allow-empty", status=1, env={"GIT_EDITOR": "false"})
    assert (shop.path / ".git/gittrail-committing").exists()
    closed(shop)
    assert shop.status() == []
