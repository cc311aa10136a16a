"""Each piece of work against its budget, in terms of baselines that are timed in the same run."""

import sys

from tests.benchmark import features, works
from tests.benchmark.repositories import list_signers, pull_request, trail
from tests.benchmark.timing import measure, shown, within
from tests.benchmark.works import HOOKS, command, program, python
from tests.spec_kitty import PROGRAM, set_up_spec_kitty

COLUMNS = ("Work", "Takes", "Budget", "Baselines", "Share of the budget", "Met")
SMALL = 100
MOST_MEGABYTES = 300
_BASELINES = {
    "F": python("import click"),
    "J": python("import json"),
    "S": works.STATUS,
    "plain loop": python(works.PLAIN_LOOP),
    "`sha256sum`": program("sh", "-c", "find kitty-ops -type f -print0 | xargs -0 sha256sum"),
    "the gate": command("gate", "--base", "main"),
    "`git blame`": program("sh", "-c", "git ls-files src | xargs -n 1 git blame"),
}


class Budgets:
    def __init__(self, kept, scratch, ops):
        self._scratch, self._size, self._peaks = scratch, f"{ops:,} Ops", {}
        self._small, self._large = (trail(kept / str(count), count) for count in (SMALL, ops))

    def rows(self):
        yield from self._in_a_small_trail()
        yield from self._beside_spec_kitty()
        yield from self._in_a_pull_request()
        yield from self._in_a_large_trail()
        name, most = max(self._peaks.items(), key=lambda pair: pair[1])
        takes, budget = f"{most:.0f} MB", f"{MOST_MEGABYTES} MB"
        yield _row(f"Peak memory: {name}", takes, budget, "", most / MOST_MEGABYTES)

    def _in_a_small_trail(self):
        return self._held(
            self._small,
            ("A turn: prompt, ten edits, stop, `git commit`", works.WHOLE_TURN, {"J": 26}),
            ("The hook of an edit", HOOKS["edit"], {"J": 1.5}),
            ("The hook before a shell command", HOOKS["before-tool"], {"J": 1.5, "S": 1}),
            ("The hook after a shell command", HOOKS["after-tool"], {"J": 1.5, "S": 1}),
            ("The commit hook, with a record to add", HOOKS["commit hook"], {"F": 2, "S": 1}),
            ("The commit hook, in a running turn", HOOKS["commit hook in a turn"], {"F": 3, "S": 2}),
            ("`op open` and `op close` with its commit", works.op, {"F": 4}),
        )

    def _beside_spec_kitty(self):
        if not PROGRAM:
            print("GITTRAIL_SPEC_KITTY is not set, so there is no comparison.", file=sys.stderr)
            return []
        peer = trail(self._scratch / "peer", SMALL)
        set_up_spec_kitty(peer)
        peer.commit("Set up Spec Kitty")
        row = ("The same, beside Spec Kitty", works.op, {"Spec Kitty": 0.01})
        return self._held(self._small, row, others={"Spec Kitty": (peer, works.spec_kitty_op)})

    def _in_a_pull_request(self):
        budget, cold = {"F": 4, "the gate": 1}, works.without_cache(works.SUMMARY)
        yield from self._held(
            pull_request(self._scratch / "apart", 1),
            ("The review summary of 50 Ops, a commit each", works.SUMMARY, budget),
            ("`stats --lines` of that tree", command("stats", "--lines", "HEAD"), {"`git blame`": 2}),
        )
        yield from self._held(
            pull_request(self._scratch / "together", 5),
            ("The review summary, five Ops to a commit", works.SUMMARY, budget),
            ("The same in a fresh clone", cold, budget),
        )

    def _in_a_large_trail(self):
        large, at = self._large, f", {self._size}"
        gate, push = f"gate at {SMALL} Ops", f"pre-push at {SMALL} Ops"
        first = ((name + at, work, {"plain loop": 2}) for name, work in works.FIRST_QUESTIONS.items())
        yield from self._held(large, *first)
        yield from self._held(
            large,
            *((name + at, work, {"F": 3, "S": 1}) for name, work in works.QUESTIONS.items()),
            (f"`doctor`{at}", command("doctor"), {"F": 10, "S": 2}),
            (f"The gate on 1,000 commits{at}", works.GATE, {gate: 1.5}),
            (f"pre-push{at}", works.pre_push, {push: 1.5, "S": 1}),
            (f"`op open` and `op close`{at}", works.op, {"F": 4, "S": 2}),
            others=within(self._small, {gate: works.GATE, push: works.pre_push}),
        )
        self._peaks |= features.peaks(large)
        list_signers(large)
        yield from self._held(
            large,
            (f"`checkpoint`{at}", works.CHECKPOINT, {"`sha256sum`": 2}),
            (f"`audit`{at}", command("audit", works.KEPT), {"`sha256sum`": 2}),
        )

    def _held(self, checkout, *rows, others=None):
        """Each row is a name, a work, and how many times each baseline it may take."""
        baselines = within(checkout, _BASELINES) | (others or {})
        needed = {name: baselines[name] for *_, budget in rows for name in budget}
        timings = measure(needed | {name: (checkout, work) for name, work, _ in rows})
        for name, _, budget in rows:
            seconds, self._peaks[name] = timings[name]
            yield _row(
                name,
                shown(seconds),
                " + ".join(each if times == 1 else f"{times:g} {each}" for each, times in budget.items()),
                ", ".join(shown(timings[each].seconds) for each in budget),
                seconds / sum(times * timings[each].seconds for each, times in budget.items()),
            )


def _row(name, takes, budget, baselines, share):
    return name, takes, budget, baselines, f"{share:.2f}", "yes" if share <= 1 else "**no**"
