"""The pieces of work that are timed. Each is a function of a Runner."""

import itertools
import sys

from tests.agents.hosts import edit_fields, payload
from tests.benchmark.repositories import COMMITS, source_path
from tests.spec_kitty import spec_kitty
from tests.support import BIN

GITTRAIL = BIN / "gittrail"
REQUEST = "Fix the rounding of the invoice total"
EDITED = source_path(3)
KEPT = ".git/checkpoint.txt"
PLAIN_LOOP = """
import json, os
for folder, _, names in os.walk("kitty-ops"):
    for name in names:
        with open(f"{folder}/{name}", "rb") as record:
            for line in record:
                json.loads(line)
"""
_serial = itertools.count()


def program(*words):
    return lambda run: run(*words)


def command(*arguments):
    return program(GITTRAIL, *arguments)


def python(source):
    return program(sys.executable, "-c", source)


def without_cache(work, files="*"):
    def first_time(run):
        for file in run.checkout.path.glob(f".git/gittrail/cache/{files}"):
            file.unlink()
        work(run)

    return first_time


def edit(run, path=EDITED):
    """Returns the file's text before and after."""
    file = run.checkout.path / path
    before = file.read_text()
    file.write_text(after := f"{before}total_{next(_serial)} = round(total, 2)\n")
    return before, after


def op(run):
    op_id = run(GITTRAIL, "op", "open", REQUEST, keep=True).strip()
    edit(run)
    assert "Committed" in run(GITTRAIL, "op", "close", op_id, "--outcome", "done", keep=True)
    _commit_unchecked(run)


def spec_kitty_op(run):
    opened = run(*spec_kitty("dispatch", REQUEST, "--profile", "implementer-ivan", "--json"), keep=True)
    op_id = opened.partition('"invocation_id": "')[2][:26]
    edit(run)
    run(*spec_kitty("profile-invocation", "complete", "--invocation-id", op_id, "--outcome", "done"))


def pre_push(run):
    """Of ten commits, to a new branch."""
    tip = run.checkout.git("rev-parse", f"history~{COMMITS - 10}")
    update = f"refs/heads/history {tip} refs/heads/history {'0' * len(tip)}\n"
    run(".git/hooks/pre-push", stdin=update.encode())


def pre_receive(run):
    """Of the same commits."""
    tip = run.checkout.git("rev-parse", f"history~{COMMITS - 10}")
    run(GITTRAIL, "hooks", "run", "pre-receive", stdin=f"{'0' * len(tip)} {tip} refs/heads/new\n".encode())


def turn(*steps, timed=None, host="claude"):
    """A turn whose work is committed with its record. All steps count, or only `timed`."""

    def work(run):
        checkout, key, paths = run.checkout, f"turn-{next(_serial)}", map(source_path, itertools.count())

        def step(name, *words, stdin=b""):
            (run if timed in (name, None) else checkout.run)(*words, stdin=stdin)

        def send(name, event, **fields):
            sent = payload(host, event, checkout.path, turn=key, **fields)
            step(name, GITTRAIL, "hook", host, event, stdin=sent)

        for name in steps:
            if name == "edit":
                path = next(paths)
                send(name, "after-tool", **edit_fields(host, f"{checkout.path}/{path}", *edit(run, path)))
            elif name == "commit":
                step(name, "git", "commit", "-qam", "Work")
            elif name == "commit hook":
                checkout.git("add", "src")
                step(name, ".git/hooks/pre-commit")
                _commit_unchecked(run)
            else:
                send(name, name)
        assert "kitty-ops/" in checkout.git("show", "--name-only", "--format=")

    return work


def _commit_unchecked(run):
    run.checkout.git("commit", "-qam", "Work", "--no-verify")


_MIXED = ("start", "prompt", "edit", "before-tool", "after-tool", "stop", "commit hook", "end")
HOOKS = {
    **{name: turn(*_MIXED, timed=name) for name in _MIXED},
    "commit hook in a turn": turn("prompt", "edit", "commit hook", "stop", timed="commit hook"),
}
WHOLE_TURN = turn("prompt", *["edit"] * 10, "stop", "commit")
GATE = command("gate", "--base", "main", "--head", "history")
SUMMARY = command("report", "--base", "main", "--format", "markdown")
CHECKPOINT = command("checkpoint", "--restart", "-o", KEPT)
STATUS = program("git", "status")
QUESTIONS = {
    "`stats`": command("stats"),
    "`op list --grep`": command("op", "list", "--grep", "refund stock tax"),
    "`op list --grep` that finds nothing": command("op", "list", "--grep", "nowhere"),
    "`op list --session`": command("op", "list", "--session", "5e"),
    "`doctor ops`": command("doctor", "ops"),
    "`why FILE:LINE`": command("why", f"{source_path(50)}:3"),
}
FIRST_QUESTIONS = {
    "The first question": without_cache(QUESTIONS["`stats`"], "facts.*"),
    "The first `why`": without_cache(QUESTIONS["`why FILE:LINE`"], "terms.*"),
}
