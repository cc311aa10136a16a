"""`kill -9` at random points in open, close, sweep, a host's hook and the commit hook."""

import json
import random
import re
import shlex
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from gittrail import Trail
from gittrail.errors import AlreadyClosedError
from gittrail.setup.doctor import diagnose
from tests.durability.scale import KILLS_EACH, KILLS_OF_HOOKS
from tests.durability.sessions import arrival, begin_turn, event, records_of_turns, send
from tests.durability.trail import SPINE, events_by_op, kinds, opened, trail_bytes
from tests.support import record_path

EVIDENCE = "3 passed\n"


class Killer:
    def __init__(self, checkout, seed):
        self.checkout, self.random = checkout, random.Random(seed)
        self.steps, self.counts = 0, Counter()

    def run(self, *arguments):
        """The result if the command lived to give one."""
        done = self.under(lambda launcher: [*launcher, *arguments, "--json"], ["process", "group"])
        assert done.returncode in (0, -signal.SIGKILL), done.stderr
        return None if done.returncode else json.loads(done.stdout)

    def under(self, command_of, victims, stdin=""):
        """Runs a command that starts gittrail by the launcher. The first run counts the steps."""
        step = self.steps and self.random.randint(1, self.steps)
        delay = self.random.choice([0, self.random.uniform(0, 0.005)])
        launcher = [
            sys.executable,
            Path(__file__).with_name("killed.py"),
            step,
            delay,
            self.random.choice(victims),
        ]
        earlier = trail_bytes(self.checkout)
        done = subprocess.run(
            command_of(list(map(str, launcher))),
            cwd=self.checkout.path,
            input=stdin,
            capture_output=True,
            text=True,
            start_new_session=True,
            timeout=120,
        )
        self.steps = self.steps or int(re.findall(r"step (\d+)", done.stderr)[-1])
        self.counts["kills"] += done.returncode != 0
        self.wait_for_git()
        later = trail_bytes(self.checkout)
        assert all(later[path].startswith(content) for path, content in earlier.items())
        return done

    def wait_for_git(self):
        """A git that holds a lock outlives gittrail, and must release it."""
        deadline = time.monotonic() + 30
        git_dir = self.checkout.path / ".git"
        while locks := [*git_dir.glob("*.lock"), *git_dir.glob("refs/heads/*.lock")]:
            assert time.monotonic() < deadline, locks
            time.sleep(0.01)


def kill_an_open(killer, shop):
    before = events_by_op(shop).keys()
    result = killer.run("op", "open", "Round VAT to cents " * killer.random.choice([1, 1000]))
    new = events_by_op(shop).keys() - before
    assert new == {result["invocation_id"]} if result else len(new) <= 1
    for op in new:
        Trail(shop.path).close(op, outcome="done")
    return result, bool(new)


def kill_a_close(killer, shop):
    op = opened(shop)
    state = killer.random.choice(["untracked", "staged", "committed"])
    if state != "untracked":
        shop.git("add", record_path(op))
    if state == "committed":
        shop.git("commit", "-q", "--no-verify", "-m", "Work", record_path(op))
    links = [f"https://example.invalid/{n}" for n in range(killer.random.choice([2, 60]))]
    options = [f"--artifact={link}" for link in links]
    result = killer.run("op", "close", op, "--outcome", "done", "--evidence-text", EVIDENCE, *options)
    whole = [*["artifact_link"] * len(links), "completed", "started"]
    left = kinds(events_by_op(shop)[op])
    assert left == whole or (left == ["started"] and not result)
    try:
        Trail(shop.path).close(op, outcome="done", evidence_text=EVIDENCE, artifacts=links)
    except AlreadyClosedError:
        assert left == whole
    assert kinds(events_by_op(shop)[op]) == whole
    assert Trail(shop.path).show(op)["evidence"]["status"] == "matches"
    return result, left == whole


def kill_a_sweep(killer, shop):
    ops = [opened(shop) for _ in range(2)]
    result = killer.run("doctor", "ops", "--close-stale", "--threshold", "0")
    written = (shop.path / SPINE).exists() and all(op in shop.read(SPINE) for op in ops)
    assert written or not result
    Trail(shop.path).sweep(threshold_hours=0)
    events = events_by_op(shop)
    assert [kinds(events[op]) for op in ops] == [["completed", "started"]] * 2
    return result, written


@pytest.mark.parametrize("scenario", [kill_an_open, kill_a_close, kill_a_sweep])
def test_a_retry_recovers_from_a_kill_and_nothing_is_half_written(shop, scenario):
    shop.write("draft.txt", "staged\n")
    shop.git("add", "draft.txt")
    shop.append("draft.txt", "not staged\n")
    killer = Killer(shop, scenario.__name__)
    while killer.counts["kills"] < KILLS_EACH:
        result, written = scenario(killer, shop)
        if not result:
            killer.counts["after the write" if written else "before the write"] += 1
        assert Trail(shop.path).commit().commit.reason in (None, "nothing_waiting")
        assert shop.status() == ["AM draft.txt"]

    assert (shop.git("show", ":draft.txt"), shop.read("draft.txt")) == ("staged", "staged\nnot staged\n")
    diagnosis = diagnose(shop.workspace(), fix=True)
    assert diagnosis.ok and {finding.check for finding in diagnosis.fixed} <= {"loose_objects"}
    assert all(kinds(events).count("completed") == 1 for events in events_by_op(shop).values())
    shop.cli("gate")
    shop.git("fsck", "--strict")
    print(f"\n{scenario.__name__}:", dict(killer.counts))


def kill_a_stop(killer, shop, name, commit):
    killer.under(
        lambda launcher: [*launcher, "hook", "claude", "stop"], ["process", "group"], event(shop, name)
    )
    send(shop, name, "stop")
    shop.git(*commit)


def kill_a_commit_in_mid_turn(killer, shop, name, commit):
    def under_git(launcher):
        hook = shop.write(
            ".git/killing/pre-commit", f"#!/bin/sh\nexec {shlex.join(launcher)} hooks run pre-commit\n"
        )
        hook.chmod(0o755)
        return ["git", "-c", "core.hooksPath=.git/killing", *commit]

    if killer.under(under_git, ["process"]).returncode:
        shop.git(*commit)
    send(shop, name, "stop")


@pytest.mark.parametrize("scenario", [kill_a_stop, kill_a_commit_in_mid_turn])
def test_after_a_killed_hook_the_turn_is_recorded_once_in_the_commit_of_its_work(shop, scenario):
    killer, files = Killer(shop, scenario.__name__), []
    while killer.counts["kills"] < KILLS_OF_HOOKS:
        name = f"task_{len(files)}"
        files.append(file := begin_turn(shop, name))
        shop.git("add", file)
        scenario(killer, shop, name, ["commit", "-qm", name, *killer.random.choice([[], ["-a"], [file]])])
        (record,) = records_of_turns(shop)[file]
        assert arrival(shop, record) == [shop.head()] and not shop.status()

    assert all(kinds(events).count("completed") == 1 for events in events_by_op(shop).values())
    assert {each.check for each in diagnose(shop.workspace()).findings} <= {"loose_objects"}
    shop.cli("gate")
    shop.git("fsck", "--strict")
    print(f"\n{scenario.__name__}:", dict(killer.counts), "in", len(files), "turns")
