"""The cache changes no answer, whatever happens to it or to the trail."""

import json
import random
import shutil
import statistics
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest
from ulid import ULID

from gittrail import Trail
from gittrail.trail.queries import cache
from tests.support import completed, lines, op_id, started

ACTORS = ("claude", "Codex", "straße", "lone \ud83d")
WORDS = ("refund", "VAT", "stock")
SESSIONS = (None, "s", "S1", "s2", "t", "u", "v", "w")
START = "2024-06-10T02:40:"
SPINE = "kitty-ops/op-closures.jsonl"


@pytest.fixture(autouse=True)
def eager_cache(monkeypatch):
    monkeypatch.setattr(cache, "MOST_READ_AGAIN", 2)
    monkeypatch.setattr(cache, "BATCH", 3)


def cache_files(repo):
    return sorted((repo.path / ".git/gittrail/cache").glob("*.sqlite"))


def write_op(repo, chance, op=None):
    op = op or str(ULID.from_int(chance.randrange(1_700_000_000_000, 1_700_400_000_000) << 80))
    places = [f"kitty-ops/{op}.jsonl", f"kitty-ops/{ULID.from_str(op).datetime:%Y/%m/%d}/{op}.jsonl"]
    place = next((each for each in places if (repo.path / each).exists()), chance.choice(places))
    opened = started(op, actor=chance.choice(ACTORS), request_text=f"Fix {chance.choice(WORDS)}")
    opened |= {"started_at": f"{START}00Z", "gittrail": {"session": chance.choice(SESSIONS)}}
    closed = completed(op, completed_at=f"{START}{chance.randrange(9):02}Z")
    repo.write(place, lines(opened, *chance.choice([[], [closed]])))


def records(repo):
    return sorted(file for file in repo.path.glob("kitty-ops/**/01*.jsonl") if "addenda" not in file.parts)


def expected(repo):
    """Each Op's actor, request and whether it is closed, straight from the files."""
    events = [
        json.loads(line)
        for file in repo.path.glob("kitty-ops/**/*.jsonl")
        for line in file.read_text().splitlines()
    ]
    closed = {event["invocation_id"] for event in events if event["event"] == "completed"}
    opened = [event for event in events if event["event"] == "started"]
    return sorted(
        ((e["invocation_id"], e["actor"], e["request_text"], e["invocation_id"] in closed) for e in opened),
        reverse=True,
    )


def expected_figures(repo, actor):
    """Of one actor, or of all: their Ops, their sessions, and the count and median of their durations."""
    files = sorted(repo.path.glob("kitty-ops/addenda/*"))
    late = {file.name[:26]: json.loads(file.read_text()) for file in reversed(files)}
    found = [list(map(json.loads, file.read_text().splitlines())) for file in records(repo)]
    found = [events for events in found if actor in (None, events[0]["actor"])]
    seconds = [
        (
            datetime.fromisoformat(end["completed_at"]) - datetime.fromisoformat(start["started_at"])
        ).total_seconds()
        for start, *rest in found
        if (end := rest[0] if rest else late.get(start["invocation_id"]))
    ]
    sessions = {events[0].get("gittrail", {}).get("session") for events in found} - {None}
    return len(found), len(sessions), len(seconds), round(statistics.median(seconds), 3) if seconds else None


def figures(given):
    timed = given["duration_seconds"]
    return given["total"], given["sessions"], timed["count"], timed["median"]


def disturb(repo, chance):
    present, kept = records(repo), cache_files(repo)
    op = chance.choice(present).stem if present else op_id(1)
    match chance.randrange(12):
        case 0 | 1:
            for _ in range(chance.randint(1, 4)):
                write_op(repo, chance)
        case 2:
            write_op(repo, chance, op)
        case 3 if present:
            chance.choice(present).unlink()
        case 4:
            repo.write(f"kitty-ops/addenda/{op}.{op_id(chance.randrange(999))}.jsonl", lines(completed(op)))
        case 5:
            repo.append(SPINE, lines(completed(op, outcome="abandoned", closed_by="doctor_sweep")))
        case 6 | 7:
            repo.commit()
        case 8:
            repo.git("reset", "-q", chance.choice(["--hard", "--soft"]), "HEAD~", status=None)
        case 9:
            repo.write(".git/info/exclude", chance.choice(["", "kitty-ops/\n"]))
        case 10 if kept:
            kept[0].write_bytes(kept[0].read_bytes()[: chance.randrange(9000)])
        case 11 if kept:
            kept[0].write_bytes(kept[0].read_bytes().replace(b"claude", b"codex "))


@pytest.mark.parametrize("seed", range(4))
def test_answers_are_those_of_the_files(repo, seed):
    chance, trail = random.Random(seed), Trail(repo.path)
    for _ in range(6):
        write_op(repo, chance)
    repo.commit()
    for _ in range(30):
        truth, actor, word = expected(repo), chance.choice(ACTORS), chance.choice(WORDS)
        assert [op.id for op in trail.ops(actor=actor.upper())] == [op[0] for op in truth if op[1] == actor]
        assert [op.id for op in trail.ops(grep=word.lower())] == [op[0] for op in truth if word in op[2]]
        assert [op.id for op in trail.ops(status="open")] == [op[0] for op in truth if not op[3]]
        stats = trail.stats()
        assert stats == trail.stats(trail.ops()) and stats["closed"] == sum(op[3] for op in truth)
        assert {name: each["total"] for name, each in stats["by_actor"].items()} == Counter(
            op[1] for op in truth
        )
        for name, given in {None: stats, **stats["by_actor"]}.items():
            assert figures(given) == expected_figures(repo, name)
        disturb(repo, chance)
    assert (repo.path / ".git/gittrail/cache").is_dir()


@pytest.fixture
def cached(repo):
    repo.commit("Ops", {f"kitty-ops/{op_id(n)}.jsonl": lines(started(op_id(n))) for n in range(5)})
    assert open_ops(repo) == 5 and cache_files(repo)
    return repo


def open_ops(repo, **query):
    return len(list(Trail(repo.path).ops(status="open", **query)))


def test_an_unchanged_trail_leaves_the_file_as_it_is(cached):
    before = cache_files(cached)[0].stat().st_ino
    assert open_ops(cached) == 5 and cache_files(cached)[0].stat().st_ino == before


def test_each_revision_has_its_own_answer(cached):
    assert [open_ops(cached, ref=ref) for ref in ("main", "HEAD", "main", None)] == [0, 5, 0, 5]


def test_the_cache_of_another_repository_is_not_believed(cached, tmp_path):
    other = cached.clone(tmp_path / "other", "--branch=main", "--single-branch")
    shutil.copytree(cached.path / ".git/gittrail", other.path / ".git/gittrail")
    assert open_ops(other) == 0


def test_a_cache_that_cannot_be_written_only_costs_time(cached):
    shutil.rmtree(cached.path / ".git/gittrail")
    cached.write(".git/gittrail", "in the way")
    assert open_ops(cached) == 5


def test_parallel_questions_agree(cached):
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda ref: open_ops(cached, ref=ref), ["main", "HEAD"] * 9))
    assert answers == [0, 5] * 9


def test_an_amendment_from_another_clone_is_found(repo, tmp_path):
    repo.git("switch", "-q", "main")
    work = repo.commit("Work", {"vat.py": "VAT_RATE = 0.2\n"})
    repo.commit(
        "Ops",
        {f"kitty-ops/{op_id(n)}.jsonl": lines(started(op_id(n)), completed(op_id(n))) for n in range(5)},
    )
    clone = repo.clone(tmp_path / "clone")
    assert Trail(clone.path).why(work)["ops"] == []
    Trail(repo.path).amend(op_id(2), reason="It made this commit", commit=work)
    repo.commit()
    clone.git("pull", "-q")
    assert [op["invocation_id"] for op in Trail(clone.path).why(work)["ops"]] == [op_id(2)]


def test_a_commit_made_while_the_cache_looks_hides_no_closure(repo, monkeypatch):
    repo.commit("Open", {f"kitty-ops/{op_id(n)}.jsonl": lines(started(op_id(n))) for n in range(1, 5)})
    assert len(list(Trail(repo.path).ops(status="open"))) == 4
    repo.write(SPINE, lines(completed(op_id(1), outcome="abandoned", closed_by="doctor_sweep")))
    look = cache.paths_unlike_head
    monkeypatch.setattr(cache, "paths_unlike_head", lambda *where: repo.commit("Mine") and look(*where))
    assert len(list(Trail(repo.path).ops(status="open"))) == 3
