"""Every feature through every front end, with its time and peak memory."""

import re
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.agents.hosts import NAMES
from tests.agents.test_mcp import connected
from tests.benchmark import works
from tests.benchmark.repositories import KEY, NEW_KEY, OTHER_KEY, list_signers
from tests.benchmark.timing import measure, shown
from tests.benchmark.works import EDITED, KEPT, REQUEST, command

_LINE = f"{EDITED}:3"
_LARGEST = ("CLI: `report`", "API: `report()`", "API: `ops()`", "MCP: `list` with a search")
_SECONDS_EACH = 0.8
_STAGE = ".git/stage.json"

COMMANDS = (
    *("init", "agents install claude", "agents status", "agents uninstall", "hooks status"),
    *("hooks uninstall", "hooks install", "doctor", "doctor --fix", "doctor ops", "doctor ops --close-stale"),
    *("completion bash", "op open Fix --dry-run", "op close OPEN --outcome done", "op show ID", "op commit"),
    *(f"op close OPEN --outcome done --evidence {EDITED} --artifact {EDITED} --commit HEAD", "run -- true"),
    *("op amend ID --reason Later --outcome done", "op verify ID --action implement", "op list"),
    *("op list --all --json", "op list --grep refund", "op list --grep nowhere", "op list --session 5e"),
    *(f"op list --path {EDITED}", "op list --since 7d --outcome failed", "op list --ref main --lane b"),
    *(
        f"why {_LINE}",
        f"why {EDITED}",
        "why src",
        "why HEAD",
        f"why {EDITED} --session 5e",
        f"blame {EDITED}",
    ),
    *("stats", "stats --since 30d", "stats --actor claude", "stats --by week", "stats --lines HEAD"),
    *("stats --lines main..history", "report", "report --since 7d", "report --base main --format markdown"),
    *(f"export --format {form}" for form in ("jsonl", "csv", "agent-trace", "otlp")),
    *("gate", "gate --staged", "gate --all", "gate --fix", "gate --base main --head history"),
    *("gate --base HEAD~3 --require-ops", "seal", "gate --base main --require-seals"),
    *(f"checkpoint --restart -o {KEPT}", f"audit {KEPT}", f"audit {KEPT} --ref main"),
    *("trace list", "trace show ID", "trace verify"),
    *("trace override OPEN --lane b --why Risky", f"trace record OPEN --stage implementation {_STAGE}"),
    *("trace feedback ID y", "trace review", "trace prune", "trace activate billing --dry-run"),
    *("replay --trace ID", "replay --all", "replay --calibrate", "replay --commits history~100..history"),
    *("profiles list", "profiles show implementer", "glossary check lane", f"intake {EDITED} --force"),
    f"merge-driver {_STAGE}l {_STAGE}l {_STAGE}l",
)
"""ID is a closed Op with a trace, and OPEN a new Op."""
CALLS = (
    *("open('Fix', dry_run=True)", "close(OPEN, outcome='done')", "show(ID)", "commit()", "sweep()"),
    *("amend(ID, reason='Later', outcome='done')", "verify(ID, action='implement')", "ops(limit=20)"),
    *("ops()", "gate()", f"why('{_LINE}')", f"blame('{EDITED}')", "stats()", "lines('HEAD~3..')", "report()"),
    *("review_summary('main')", "traces.list()", "traces.show(ID)", "traces.verify()", "traces.replay(ID)"),
    *("traces.record(OPEN, 'implementation', {'tokens': 5})", "traces.feedback(ID, 'y')"),
    *("traces.override(OPEN, lane='b', why='Risky')", "proof.seal()"),
    *(f"proof.checkpoint('{KEPT}', restart=True)", f"proof.audit('{KEPT}')"),
)
UNDONE_COMMANDS = (
    *(f"seal --setup --key {NEW_KEY}", f"seal --rotate {NEW_KEY}", f"seal --retire {OTHER_KEY}"),
    *(f"seal --revoke {OTHER_KEY} --checkpoint {KEPT}", "seal --all --no-commit"),
)
UNDONE_CALLS = (
    *(f"proof.setup(key='{NEW_KEY}')", f"proof.rotate('{NEW_KEY}')"),
    *(f"proof.retire('{OTHER_KEY}')", f"proof.revoke('{OTHER_KEY}')"),
)
TOOLS = {
    "`list`": {},
    "`list` with a search": {"grep": "refund"},
    "`show`": {"invocation_id": "ID"},
    "`why`": {"target": _LINE},
    "`lines`": {"revisions": "HEAD~3.."},
    "`gate`": {},
    "`audit`": {"checkpoints": [KEPT]},
    "`review`": {"base": "main"},
    "`trace`": {"invocation_id": "ID"},
}


def rows(checkouts, only):
    """A column for each checkout."""
    with ExitStack() as servers:
        columns = [servers.enter_context(_features(each, _prepared(each))) for each in checkouts]
        for name in filter(re.compile(only).search, columns[0]):
            timed = {each: (each, column[name]) for each, column in zip(checkouts, columns, strict=True)}
            yield [name, *map(cell, measure(timed, _SECONDS_EACH).values())]


def peaks(checkout):
    """In MB, of the features that hold most at once."""
    with _features(checkout, "") as features:
        timings = measure({name: (checkout, features[name]) for name in _LARGEST}, 0)
    return {name: timing.megabytes for name, timing in timings.items()}


def cell(timing):
    return f"{shown(timing.seconds)}, {timing.megabytes:.0f} MB"


def _prepared(checkout):
    """Returns ID. Both caches are built, since the first question has a row of its own elsewhere."""
    checkout.append(".gittrail.toml", '[ledger.new_penalties.billing]\ndeduction = 15\npaths = ["src/"]\n')
    list_signers(checkout)
    checkout.write(_STAGE, '{"tokens": 5}')
    checkout.write(f"{_STAGE}l", "")
    op = checkout.open(REQUEST)
    checkout.cli("trace", "override", op, "--lane", "b", "--why", "It needs a second look")
    checkout.close(op)
    for line in ("stats", f"why {_LINE}", f"checkpoint --restart -o {KEPT}"):
        checkout.cli(*line.split())
    return op


@contextmanager
def _features(checkout, op):
    with connected(checkout.path) as server:
        fronts = {"CLI": _cli(op), "Hook": _hooks(), "API": _api(op), "MCP": _mcp(op, server)}
        named = {f"{front}: {name}": work for front, each in fronts.items() for name, work in each.items()}
        yield named | {"CLI: `erase` of a landed record, and `erase --apply`": _erase}


def _erase(run):
    """Comes last, since it moves main and drops the caches."""
    checkout = run.checkout
    op = checkout.open(f"{REQUEST} with the word xyzzy-plugh")
    checkout.close(op)
    for arguments in ((op, "--reason", "A password"), ("--apply",)):
        checkout.git("branch", "--force", "main")
        run(works.GITTRAIL, "erase", *arguments, stdin=b"xyzzy-plugh")
        checkout.commit()


def _worded(op, lines, undone, start):
    """`start` runs a line whose ID and OPEN have been filled in."""

    def work_of(line):
        def work(run):
            opened = run.checkout.open(REQUEST) if "OPEN" in line else ""
            start(run, line, {"ID": op, "OPEN": opened})
            if opened and "close" not in line:
                run.checkout.close(opened)
            if line in undone:
                run.checkout.git("reset", "-q", "--hard")
                run.checkout.cli("seal", "--setup", "--key", KEY)

        return work

    return {f"`{line}`": work_of(line) for line in (*lines, *undone)}


def _cli(op):
    def start(run, line, names):
        run(works.GITTRAIL, *(names.get(word, word) for word in line.split()))

    return {
        "`op open` and `op close`": works.op,
        **_worded(op, COMMANDS, UNDONE_COMMANDS, start),
        "`mcp`, to start and end": command("mcp"),
    }


def _hooks():
    return {
        **works.HOOKS,
        **{f"a turn of {host}": works.turn("prompt", "edit", "stop", "commit", host=host) for host in NAMES},
        "pre-merge-commit": works.program(".git/hooks/pre-merge-commit"),
        "pre-push": works.pre_push,
        "pre-receive": works.pre_receive,
    }


def _api(op):
    """Each in a new Python, whose start counts."""

    def start(run, line, names):
        call = f"for _ in trail.{line}: pass" if line.startswith("ops") else f"trail.{line}"
        works.python(f"from gittrail import Trail; trail = Trail('.'); vars().update({names})\n{call}")(run)

    block = (
        f"from gittrail import Trail; trail = Trail('.')\nwith trail.closing(trail.open('{REQUEST}')): pass"
    )
    return {"`open` and `closing`": works.python(block), **_worded(op, CALLS, UNDONE_CALLS, start)}


def _mcp(op, server):
    """In one running server."""

    def call(run, tool, **arguments):
        children = Path("/proc/self/task").glob("*/children")
        (pid,) = (pid for file in children for pid in file.read_text().split() if _serves(pid, run.checkout))
        Path(f"/proc/{pid}/clear_refs").write_text("5")  # It resets the peak.
        answer = run.call(server.call, tool, **arguments)
        run.megabytes = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024
        return answer

    def tool(name, arguments):
        filled = {key: op if value == "ID" else value for key, value in arguments.items()}
        return lambda run: call(run, name.split("`")[1], **filled)

    def open_and_close(run):
        call(run, "close", invocation_id=call(run, "open", request=REQUEST)["invocation_id"], outcome="done")

    return {"`open` and `close`": open_and_close, **{name: tool(name, each) for name, each in TOOLS.items()}}


def _serves(pid, checkout):
    process = Path("/proc", pid)
    return b"\0mcp\0" in (process / "cmdline").read_bytes() and (process / "cwd").resolve() == checkout.path
