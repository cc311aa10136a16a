"""Seeded repositories of a given size, whose records have the shape of real ones."""

import random
import shutil
import subprocess
import time
from datetime import timedelta
from uuid import NAMESPACE_OID, uuid5

from ulid import ULID

from gittrail import Trail
from gittrail.base.times import now
from tests.insight.work import code
from tests.support import Checkout, completed, lines, started

COMMITS = 1000
KEY, OTHER_KEY, NEW_KEY = KEYS = (".git/key", ".git/other-key", ".git/new-key")
FILES = _LANDINGS = 200
_FLAT = _OPS_A_COMMIT = 1000
_OPS_A_DAY = 300
_PEOPLE = 20
_VERBS = ("Fix", "Add", "Refactor", "Review", "Document", "Test", "Rename", "Remove")
_NOUNS = [
    "invoice",
    "basket",
    "rounding",
    "checkout",
    "refund",
    "stock",
    "coupon",
    "address",
    "tax",
    "report",
]
_AUTHOR = "Test <test@example.invalid> 1700000000 +0000"


def source_path(number):
    return f"src/part{number // 100}/module{number}.py"


def trail(folder, ops, *, sparse=False):
    """Set up with `init`, on the branch `topic`. The branch `history` is COMMITS ahead of main.

    A sparse one has only this month's dated records on disk. A folder of an earlier run is used again.
    """
    checkout = Checkout(folder)
    if not folder.exists():
        Checkout.create(folder).cli("init")
        checkout.commit("Set up gittrail")
        with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=folder, stdin=subprocess.PIPE) as git:
            git.stdin.writelines(commit.encode() for commit in _commits(ops))
        assert git.returncode == 0
        checkout.git("tag", "built", "main")
    if sparse:
        patterns = ("/*", "!/kitty-ops/*/", f"/kitty-ops/{now():%Y/%m}/", "/kitty-ops/addenda/")
        checkout.git("sparse-checkout", "set", "--no-cone", *patterns)
    checkout.git("switch", "-q", "--force", "-C", "topic", "built")
    checkout.git("branch", "--force", "main", "built")
    checkout.git("clean", "-qdfx")
    shutil.rmtree(folder / ".git/gittrail", ignore_errors=True)
    settle(checkout)
    return checkout


def settle(checkout):
    """git hashes a file that is as new as the index at every look, which a real checkout soon outgrows."""
    time.sleep(1.1)
    checkout.git("update-index", "-q", "--refresh", "--force-write-index")


def pull_request(folder, ops_a_commit):
    """The branch `topic` has 50 real Ops, each of which adds eight lines to one of twenty files."""
    checkout = Checkout.create(folder)
    for number in range(_LANDINGS):
        checkout.commit(files={f"src/part{number % 20}.py": code(f"old{number}", 100 + number % 50)})
    checkout.git("switch", "-q", "-c", "topic")
    api = Trail(folder)
    for number in range(1, 51):
        op = api.open(f"Add step {number}", actor="claude", model="demo-model").invocation_id
        checkout.append(f"src/part{number % 20}.py", code(f"new{number}", 8))
        api.close(op, outcome="done")
        if number % ops_a_commit == 0:
            checkout.commit()
    checkout.git("gc", "-q")
    return checkout


def list_signers(checkout):
    """KEY is a maintainer's, and the one in use. NEW_KEY is not listed."""
    for key in KEYS:
        if not (checkout.path / key).exists():
            checkout.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    checkout.git("switch", "-q", "-C", "main", "built")
    for key in (KEY, OTHER_KEY, KEY):
        checkout.cli("seal", "--setup", "--key", key)
    checkout.commit("List the signers")
    checkout.git("switch", "-q", "-C", "topic")
    settle(checkout)


def _commits(ops):
    chance = random.Random(ops)
    sources = {source_path(number): _source(chance) for number in range(FILES)}
    yield _commit("main", sources, "from refs/heads/main^0\n")
    for first in range(0, ops, _OPS_A_COMMIT):
        numbers = range(first, min(ops, first + _OPS_A_COMMIT))
        ages = {number: timedelta(days=2 + (ops - number) / _OPS_A_DAY) for number in numbers}
        yield _commit("main", dict(_record(chance, age, number >= _FLAT) for number, age in ages.items()), "")
    for number in range(COMMITS):
        work = (source_path(chance.randrange(FILES)), _source(chance))
        change = _record(chance, timedelta(minutes=COMMITS - number), ops >= _FLAT) if number % 2 else work
        yield _commit("history", dict([change]), "" if number else "from refs/heads/main\n")


def _request(chance):
    return f"{chance.choice(_VERBS)} the {' '.join(chance.choices(_NOUNS, k=chance.randint(3, 25)))}"


def _source(chance):
    return "".join(f"{chance.choice(_NOUNS)}_{number} = {chance.random()}\n" for number in range(20))


def _record(chance, age, dated):
    moment = now() - age
    op = str(ULID.from_bytes(int(moment.timestamp() * 1000).to_bytes(6) + chance.randbytes(10)))
    person = chance.randrange(_PEOPLE)
    actor = ("claude", "codex", "gemini")[(person + (chance.random() < 0.1)) % 3]
    details = {
        "v": 2,
        "host": actor,
        "session": str(uuid5(NAMESPACE_OID, f"{person} {moment:%j} {moment.hour // 8}")),
        "person": {"name": f"Developer {person}", "email": f"dev{person}@example.invalid"},
        "base": chance.randbytes(20).hex(),
        "branch": "topic",
    }
    opened = started(
        op, request_text=_request(chance), actor=actor, started_at=moment.isoformat(), gittrail=details
    )
    changes = {"files": [_change(chance) for _ in range(chance.randint(1, 3))]}
    ended = completed(
        op,
        completed_at=(moment + timedelta(seconds=chance.randint(5, 900))).isoformat(),
        outcome=chance.choices(("done", "failed", "abandoned"), (93, 2, 5))[0],
        gittrail={
            "v": 2,
            "lane": chance.choice("AAB"),
            "summary": _request(chance),
            "commands": [{"program": "pytest", "flags": ["-q"], "exit_status": 0}],
            "checks": chance.choice(("passed", "passed", "stale", "not_run")),
            "tokens": {"total": chance.randrange(10**5)},
            "changes": changes,
        },
    )
    folder = f"kitty-ops/{moment:%Y/%m/%d}" if dated else "kitty-ops"
    return f"{folder}/{op}.jsonl", lines(opened, ended)


def _change(chance):
    added = chance.randint(1, 20)
    return {
        "path": source_path(chance.randrange(FILES)),
        "status": "M",
        "blob": chance.randbytes(20).hex(),
        "added": added,
        "removed": chance.randint(0, 10),
        "words": " ".join(_print(chance) for _ in range(added)),
        "at": f"1-{added}",
        "beside": f"^ {_print(chance)}",
    }


def _print(chance):
    return f"{chance.randbytes(2).hex()}{chance.randint(1, 15):x}"


def _commit(branch, contents, parent):
    changes = "".join(
        f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in contents.items()
    )
    return f"commit refs/heads/{branch}\ncommitter {_AUTHOR}\ndata 4\nWork\n{parent}{changes}\n"
