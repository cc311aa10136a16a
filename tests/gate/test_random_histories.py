"""Seeded random teamwork in real git. GITTRAIL_TEST_HISTORIES sets how many histories there are."""

import os
from itertools import count
from random import Random

import pytest

from tests.gate.scenes import SPINE, follow_hint, found, pushed, record, rows, sweep

HISTORIES = int(os.environ.get("GITTRAIL_TEST_HISTORIES", "3"))
BRANCHES = ("one", "two", "three")
LANDINGS = ("merge", "squash", "rebase")


class Team:
    """Works on branches, and asks the gate about every push."""

    def __init__(self, repo, seed):
        self.repo, self.random, self.numbers = repo, Random(seed), count(1)
        for branch in BRANCHES:
            repo.git("branch", branch)

    def work(self):
        number = next(self.numbers)
        if self.random.random() < 0.5:
            sweep(self.repo, number)
        else:
            self.repo.commit(f"Op {number}", record(number))

    def land(self, branch, way, **options):
        git = self.repo.git
        if way == "rebase":
            git("rebase", "-q", "main", branch, **options)
        git("switch", "-q", "main", **options)
        git(
            "merge",
            "--no-edit",
            *{"merge": ["--no-ff"], "squash": ["--squash"], "rebase": []}[way],
            branch,
            **options,
        )
        if way == "squash":
            self.repo.commit(f"Squash {branch}")

    def verdict(self, branch):
        old = self.repo.git("rev-parse", "origin/main") if branch == "main" else None
        return pushed(self.repo, branch, old, self.repo.head())

    def honest_step(self, *, between_branches=False):
        repo, choose = self.repo, self.random.choice
        branch = choose(BRANCHES)
        repo.git("switch", "-q", branch)
        self.work()
        move = choose(
            ["stay", "merge", "rebase", "land", "land", "trunk", *["borrow"] * 3 * between_branches]
        )
        if move in ("merge", "borrow"):
            repo.git("merge", "--no-edit", choose(BRANCHES) if move == "borrow" else "main")
        elif move == "rebase":
            repo.git("rebase", "-q", "main")
        self.push(branch, between_branches)
        if move == "land":
            self.land(branch, choose(LANDINGS))
            if self.random.random() < 0.5:  # Otherwise the old branch is used again.
                repo.git("branch", "-f", branch)
        elif move == "trunk":
            repo.git("switch", "-q", "main")
            self.work()
        if move in ("land", "trunk"):
            self.push("main", between_branches)
            repo.git("update-ref", "refs/remotes/origin/main", "main")

    def push(self, branch, may_need_a_rebase):
        verdict = self.verdict(branch)
        if may_need_a_rebase and found(verdict) == [(SPINE, "spine_reordered", "range")]:
            follow_hint(self.repo, verdict)
            verdict = self.verdict(branch)
        assert found(verdict) == []

    def trail(self, commit):
        listing = self.repo.git("ls-tree", "-r", commit, "kitty-ops").splitlines()
        return {line for line in listing if SPINE not in line}, self.repo.git(
            "show", f"{commit}:{SPINE}", status=None
        )

    def keeps_the_primarys_trail(self):
        """Judged from the two trees alone, with none of the gate's code."""
        (records, spine), (new_records, new_spine) = self.trail("origin/main"), self.trail("HEAD")
        return records <= new_records and new_spine.startswith(spine)

    def tamper(self):
        repo, random = self.repo, self.random
        held = repo.git("ls-tree", "-r", "--name-only", "origin/main", "kitty-ops").split()
        path = random.choice([SPINE, random.choice([path for path in held if (repo.path / path).exists()])])
        content = repo.read(path).splitlines(keepends=True)
        line = random.randrange(len(content))
        match random.choice(["delete", "drop", "edit", "insert", "reorder"]):
            case "delete":
                return (repo.path / path).unlink()
            case "drop":
                del content[line]
            case "edit":
                content[line] = content[line].replace("2024", "2023")
            case "insert":
                content.insert(line, rows(next(self.numbers)))
            case "reorder":
                random.shuffle(content)
        return repo.write(path, "".join(content))

    def dishonest_step(self):
        """Whether it did damage, which the gate must then refuse. Leaves the branches as they were."""
        repo, random = self.repo, self.random
        repo.git("switch", "-qC", "dishonest", random.choice(BRANCHES))
        disguise = random.choice(["commit", "inside a merge", "ours", "forced push"])
        if disguise != "forced push":
            repo.git(
                "merge", "--no-commit", "--no-ff", "main", *(["-s", "ours"] if disguise == "ours" else [])
            )
            if disguise == "commit":
                repo.commit("Merge")
            if disguise != "ours":
                self.tamper()
            repo.commit("Tamper")
            self.work()
            assert self.keeps_the_primarys_trail() or not self.verdict("dishonest").ok
            self.land("dishonest", random.choice(["merge", "squash"]))
        damaged = not self.keeps_the_primarys_trail()
        assert not (damaged and self.verdict("main").ok)
        repo.git("switch", "-qC", "main", "origin/main")
        return damaged


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_honest_updates_pass_and_no_damage_to_the_primary_does(team, seed):
    people = Team(team, seed)
    damaged = 0
    for step in range(20):
        people.honest_step()
        damaged += step % 2 and people.dishonest_step()
    assert damaged and team.json("gate", "--all", "--head", "main")["ok"]


@pytest.mark.parametrize("seed", range(HISTORIES // 3))
def test_where_branches_merge_each_other_a_rebase_mends_any_refusal(team, seed):
    people = Team(team, seed)
    for _ in range(20):
        people.honest_step(between_branches=True)
    assert team.json("gate", "--all", "--head", "main")["ok"]
