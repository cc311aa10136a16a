"""Plays seeded sequences of pull requests against the gate of whichever gittrail is installed."""

from collections import Counter
from random import Random
from typing import NamedTuple

from gittrail import Trail
from gittrail.errors import CannotCheckError

from .branches import Author
from .edits import SETTINGS, Editor
from .forge import WAYS, land
from .oracle import Oracle
from .store import File, Store

PULL_REQUESTS = 4
PRIMARY_REFS = ("refs/remotes/origin/main", "refs/heads/main")


class Fault(NamedTuple):
    seed: int
    kind: str
    what: str
    way: str
    tip: str
    head: str


class Table:
    """One repository serves every sequence."""

    def __init__(self, folder):
        self.store = Store(folder)
        self.oracle = Oracle(self.store)
        self.counts = Counter()

    def play(self, seed):
        """The first fault, if there is one."""
        store, random = self.store, Random(seed)
        author = Author(store, random)
        tip = author.commit({SETTINGS: File(b'primary = "main"\n')}, [])
        for edits in (
            [Editor.add_record, Editor.write_a_draft],
            [Editor.add_record, random.choice(Editor.HONEST)],
            [random.choice([Editor.edit_code, Editor.edit_a_draft])],
            *([[Editor.sweep] * 2, [Editor.admit_a_change] * 2] if random.random() < 0.25 else []),
            *([[Editor.move_the_freeze_point]] if random.random() < 0.25 else []),
        ):
            tip = author.step(tip, edits)
        before = self.oracle.state(tip)
        damaged = set()
        for _ in range(PULL_REQUESTS):
            head = author.pull_request(tip)
            is_pushed = random.random() < 0.1
            target = random.choice([tip, tip, tip, random.choice(author.known)])
            verdict = self.judge(tip, head, None if is_pushed else target)
            self.counts["passed" if verdict["ok"] else "refused"] += 1
            # The rarer ways first, since a merge is nearly always open.
            ways = [] if not verdict["ok"] else ["push"] if is_pushed else [*random.sample(WAYS, 2), "merge"]
            way, landed = next(
                ((way, new) for way in ways if (new := land(store, tip, head, way))), (None, None)
            )
            if not landed:
                continue
            self.counts[way] += 1
            after = self.oracle.state(landed)
            if broken := self.oracle.broken(before, after, verdict) or self.damage(landed, way, damaged):
                return Fault(seed, *broken, way, tip, head)
            author.editor.remember(store.files(landed))
            author.known.append(landed)
            tip, before = landed, after
        return None

    def damage(self, tip, way, known):
        """What passed may not look like damage that can be undone; if merged or squashed, not like any."""
        for ref in PRIMARY_REFS:
            self.store.set_ref(ref, tip)
        for each in Trail(self.store.path).gate(whole=True, head="main").to_json()["violations"]:
            if each["fix"]:
                return "invited rewrite", each["path"]
            if way in ("merge", "squash") and each["path"] not in known:
                return "failing history", each["path"]
            known.add(each["path"])
        return None

    def judge(self, tip, head, target):
        """A pull request may be aimed at any branch while it is checked. With no target, it is a push."""
        for ref in PRIMARY_REFS:
            self.store.set_ref(ref, tip if target else head)
        self.store.set_ref("refs/remotes/origin/other", target or tip)
        self.store.set_ref("refs/remotes/origin/topic", head)
        base = "origin/main" if target == tip else "origin/other" if target else tip
        try:
            return Trail(self.store.path).gate(base=base, head="origin/topic" if target else "main").to_json()
        except CannotCheckError as error:
            self.counts[error.code] += 1
            return {"ok": False}
