"""Many processes open and close Ops while users commit and two sweeps run."""

import json
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Event, Lock

import pytest

from tests.durability.scale import FULL, OPS, PAUSE_SECONDS, TURNS, WRITERS
from tests.durability.sessions import arrival, begin_turn, records_of_turns, send
from tests.durability.trail import events_by_op, kinds

FORGOTTEN = 0.1
"""The share of Ops that no agent closes."""


class User:
    """Commits one partly staged file over and over, and does what git and the gate advise."""

    def __init__(self, checkout, seed):
        self.checkout, self.random = checkout, random.Random(seed)
        self.counts, self.keyboard = Counter(), Lock()

    def work_until(self, finished):
        while not finished.wait(self.random.uniform(0, PAUSE_SECONDS)):
            self.round(f"draft {self.counts['user commits']} in {self.checkout.path.name}\n")

    def round(self, staged):
        checkout = self.checkout
        checkout.write("draft.txt", staged)
        self.persist("add", "draft.txt", *self.random.choice([[], ["kitty-ops"]]))
        checkout.append("draft.txt", "not staged\n")
        time.sleep(self.random.uniform(0, 0.1))
        assert checkout.git("diff", "--cached", "--name-only", "--", "draft.txt") == "draft.txt"
        self.persist("commit", "-q", "-m", "Work")
        self.counts["user commits"] += 1
        assert checkout.git("show", "HEAD:draft.txt") + "\n" == staged
        assert checkout.read("draft.txt") == f"{staged}not staged\n"

    def persist(self, *command):
        for _ in range(5000):
            done = self.checkout.run("git", *command, status=None)
            if done.returncode == 0:
                return
            if "gate failed" in done.stdout + done.stderr:
                print(done.stdout, done.stderr)
                self.counts["user commits refused by the gate"] += 1
                self.checkout.cli("gate", "--staged", "--fix", status=None)
            else:
                assert "index.lock" in done.stderr or "cannot lock ref" in done.stderr, done.stderr
                self.counts["user commands that lost a race"] += 1
                time.sleep(0.02)
        pytest.fail(f"git {command[0]} never succeeded: {done.stdout}{done.stderr}")


def write_op(checkouts, number):
    """Returns the id, and what became of the close."""
    chance = random.Random(number)
    op = checkouts[number % len(checkouts)].open(f"Task {number}")
    if chance.random() < FORGOTTEN:
        return op, "forgotten"
    links = ["--artifact", "README.md", "--evidence-text", "3 passed"] if chance.random() < 0.3 else []
    done = checkouts[number % len(checkouts)].cli(
        "op", "close", op, "--outcome", "done", *links, "--json", status=None
    )
    if done.returncode:
        assert json.loads(done.stderr.splitlines()[-1])["error"] == "already_closed", done.stderr
        return op, "swept first"
    result = json.loads(done.stdout)
    assert not [warning for warning in result["warnings"] if " failed: " in warning]
    return op, f"closed, {result['commit']['status']}"


def sweep_until(checkout, finished, seed):
    """Ops that are a minute or two old; at first and now and then all of them, to race the closes."""
    chance, swept, hours = random.Random(seed), [], 0
    while not finished.wait(chance.uniform(0, 2 * PAUSE_SECONDS)):
        swept += sweep(checkout, hours)
        hours = 0 if chance.random() < 0.02 else 0.03
    return swept


def sweep(checkout, hours):
    found = checkout.json("doctor", "ops", "--close-stale", "--threshold", hours, status=None)["open_ops"]
    return [entry["invocation_id"] for entry in found if entry["action_taken"] == "closed_abandoned"]


@pytest.mark.parametrize("worktrees", [1, 4])
def test_every_acknowledged_op_is_there_once_with_one_closure(shop, tmp_path, worktrees):
    checkouts = [shop, *(shop.worktree(tmp_path / f"w{n}", f"topic-{n}") for n in range(1, worktrees))]
    before = set(events_by_op(shop))
    users = [User(checkout, seed) for seed, checkout in enumerate(checkouts)]
    finished = Event()
    with ThreadPoolExecutor(len(users) + 2) as others, ThreadPoolExecutor(WRITERS) as writers:
        working = [others.submit(user.work_until, finished) for user in users]
        sweeps = [others.submit(sweep_until, checkouts[-n], finished, n) for n in (0, 1)]
        try:
            fates = dict(writers.map(lambda number: write_op(checkouts, number), range(OPS)))
        finally:
            finished.set()
    for user in working:
        user.result()
    swept = [*sweeps[0].result(), *sweeps[1].result(), *sweep(shop, 0)]

    assert len(fates) == OPS
    assert sorted(swept) == sorted(op for op, fate in fates.items() if not fate.startswith("closed"))
    found = [
        (op, events) for each in checkouts for op, events in events_by_op(each).items() if op not in before
    ]
    assert sorted(op for op, _ in found) == sorted(fates)
    for op, events in found:
        assert [kind for kind in kinds(events) if kind != "artifact_link"] == ["completed", "started"], events
        closer = next(event["closed_by"] for event in events if event["event"] == "completed")
        assert closer == ("agent" if fates[op].startswith("closed") else "doctor_sweep")
    for user in users:
        user.round(f"last in {user.checkout.path.name}\n")
        user.checkout.cli("op", "commit")
        user.checkout.cli("gate")
        assert [line for line in user.checkout.status() if not line.startswith("?? kitty-ops/")] == [
            " M draft.txt"
        ]
        in_op_commits = user.checkout.git("log", "--grep=^op(", "--format=", "--name-only", "main..").split()
        assert all(path.startswith("kitty-ops/") for path in in_op_commits)
        committed = user.checkout.json("op", "list", "--all", "--ref", "HEAD")
        closed_here = {op for op in events_by_op(user.checkout) if fates.get(op, "").startswith("closed")}
        assert closed_here <= {op["invocation_id"] for op in committed if op["outcome"] == "done"}
        assert not user.counts["user commits refused by the gate"] or sys.platform != "linux"
    shop.git("fsck", "--strict")
    assert shop.json("doctor")["ok"]
    print(f"\n{worktrees} checkouts:", dict(sum((user.counts for user in users), Counter(fates.values()))))


def run_turn(users, number):
    """Its work is committed in mid-turn or after it, beside a close's Op commit. Returns the file."""
    user, name = users[number % len(users)], f"task_{number}"
    checkout, chance = user.checkout, random.Random(number)
    file = begin_turn(checkout, name)
    in_mid_turn = chance.random() < 0.5
    if not in_mid_turn:
        send(checkout, name, "stop")
    with user.keyboard:  # git itself lets only one commit be under way in a checkout.
        user.persist("add", file)
        user.persist("commit", "-q", "-m", name, *chance.choice([[], [file]]))
    if in_mid_turn:
        send(checkout, name, "stop")
    if chance.random() < 0.3:
        asker = {"CLAUDE_CODE_ENTRYPOINT": "cli", "CLAUDE_CODE_SESSION_ID": f"asker-{number}"}
        checkout.close(checkout.open("A question", "--mode", "query", env=asker), env=asker)
    return file


@pytest.mark.parametrize("worktrees", [1, 4] if FULL else [2])
def test_every_turn_of_a_crowd_is_recorded_once_in_the_commit_of_its_work(shop, tmp_path, worktrees):
    checkouts = [shop, *(shop.worktree(tmp_path / f"w{n}", f"topic-{n}") for n in range(1, worktrees))]
    users = [User(checkout, seed) for seed, checkout in enumerate(checkouts)]
    with ThreadPoolExecutor(WRITERS) as sessions:
        files = list(sessions.map(lambda number: run_turn(users, number), range(TURNS)))

    for number, user in enumerate(users):
        records = records_of_turns(user.checkout)
        assert sorted(records) == sorted(files[number::worktrees])
        for file, (record, *doubles) in records.items():
            assert not doubles and len(arrival(user.checkout, record)) == 1
            assert user.checkout.git("ls-tree", *arrival(user.checkout, file), record)
        assert not user.counts["user commits refused by the gate"] or sys.platform != "linux"
        user.checkout.cli("op", "commit")
        user.checkout.cli("gate")
        assert not user.checkout.status()
    assert [each["check"] for each in shop.json("doctor")["findings"]] in ([], ["loose_objects"])
    print(f"\n{TURNS} turns in {worktrees} checkouts:", dict(sum((user.counts for user in users), Counter())))
