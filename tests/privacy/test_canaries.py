"""Plants a different secret in every input of every command, and looks for them in all that was written."""

import json
import os
import random
import re
from contextlib import chdir

import click
import pytest
from click.testing import CliRunner

from gittrail import Trail
from gittrail.cli.root import root
from gittrail.errors import GittrailError
from gittrail.privacy.masking import MASK
from tests.agents.hosts import NAMES, Session, new_ops
from tests.agents.test_mcp import connected
from tests.docs.generate import commands
from tests.governance.project import GLOSSARY
from tests.privacy.cases.making import chars

SETTINGS = '[commit]\nevidence = true\n[ledger.new_penalties.risky]\ndeduction = 5\npaths = ["auth/*"]\n'
WIDE = ["--path", "auth/a.py", "--path", "b/x.py", "--path", "c/x.py"]
"""Enough for a decision trace to be kept."""


class Canaries:
    def __init__(self, repo, home):
        self.repo, self.home, self.random = repo, home, random.Random(16)
        self.inputs, self.own_files = {}, set()

    def secret(self, where):
        """Known only by its look."""
        self.inputs[(secret := f"7q{chars(self.random, 'b62', 30)}").lower()] = where
        return secret

    def name(self, where):
        """A file's name may look random, so this one needs a provider's prefix."""
        return f"ghp_{self.secret(where)}"

    def text(self, where):
        word = f"walrus{len(self.inputs):04}x"
        self.inputs[word] = where
        return f"Fix the ticket with {self.secret(where)} or DB_PASSWORD={word}"

    def file(self, where, content=None, folder="scratch"):
        """The user's own, which is never committed."""
        path = f"{folder}/{self.name(f'{where}: file name')}.txt"
        self.repo.write(path, content or f"{self.text(f'{where}: content')}\n")
        self.own_files.add(self.repo.path / path)
        return path

    def found(self, *sent):
        """Each input that leaked, and where to."""
        git_dir = self.repo.path / ".git"
        files = [*self.repo.path.parent.rglob("*"), *self.home.rglob("*")]
        stored = {
            str(file): os.fsencode(file.name) + file.read_bytes()
            for file in files
            if file.is_file() and file not in self.own_files and file.parent != git_dir / "info"
        }
        stored["objects"] = self.repo.git("cat-file", "--batch-all-objects", "--batch").encode()
        stored["sent"] = b"".join(sent)
        assert any(MASK.encode() in content for content in stored.values())
        anywhere = re.compile("|".join(self.inputs).encode())
        leaks = {
            f"{re.sub(r'^.*/shop/|[0-9A-Z]{26}|[0-9]{4,}', '', place)} <- {self.inputs[secret.decode()]}"
            for place, content in stored.items()
            for secret in anywhere.findall(content.lower())
        }
        print(*sorted(leaks), sep="\n")
        return sorted(leaks)


@pytest.fixture
def canaries(repo, home):
    repo.commit(
        files={
            ".gittrail.toml": SETTINGS,
            GLOSSARY: "terms:\n- surface: ticket\n  definition: Say issue\n  status: deprecated\n",
        }
    )
    return Canaries(repo, home)


def succeeds(repo, arguments, stdin):
    with chdir(repo.path):
        result = CliRunner().invoke(root, arguments, input=stdin)
    assert isinstance(result.exception, GittrailError | SystemExit | None), (arguments, result.exc_info)
    return result.exit_code == 0


def report(canaries, kind):
    text, path = canaries.text(kind), canaries.name(kind)
    place = {"physicalLocation": {"artifactLocation": {"uri": path}}}
    result = {"level": "error", "ruleId": path, "message": {"text": text}, "locations": [place]}
    content = {
        "junit": f'<testsuite><testcase name="{text}"><failure message="{text}"/></testcase></testsuite>',
        "coverage": f"SF:{path}\nDA:1,1\nLF:1\nLH:1\nend_of_record\n",
        "sarif": json.dumps(
            {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": path}}, "results": [result]}]}
        ),
    }[kind]
    return canaries.file(kind, content)


def planted(canaries, where, parameter):
    """Values for a parameter, by what its help calls it."""
    kind = parameter.metavar or parameter.name
    if parameter.name in ("junit", "coverage", "sarif") and not isinstance(parameter.type, click.Path):
        return [report(canaries, parameter.name)]
    if kind == "PATH|URL":
        return [canaries.file(where), f"https://example.invalid/a?token={canaries.secret(where)}"]
    if kind.startswith(("PATH", "FILE", "file")):
        return [canaries.file(where)]
    return [canaries.text(where) if kind in ("TEXT", "request", "text") else canaries.secret(where)]


def needed(canaries, name, key):
    """The least that makes a command succeed."""
    trail, out = Trail(canaries.repo.path), canaries.repo.path.parent

    def op(**options):
        paths = [*WIDE[1::2], canaries.file(name)]
        opened = trail.open(canaries.text(name), paths=paths, **options).invocation_id
        canaries.file(f"work during {name}", folder="auth")
        return opened

    def closed():
        return trail.close(op(), outcome="done").invocation_id

    def closing():
        return [op(mode="mission_step", action="plan", mission="vat"), "--outcome", "failed"]

    recipes = {
        **dict.fromkeys(("op open", "dispatch"), lambda: [canaries.text(name), *WIDE]),
        **dict.fromkeys(("op close", "profile-invocation complete"), closing),
        **dict.fromkeys(("op show", "op verify", "trace show"), lambda: [closed()]),
        **dict.fromkeys(("why", "blame"), lambda: ["README.md"]),
        "op amend": lambda: [closed(), "--outcome", "failed", "--reason", canaries.text(name)],
        "erase": lambda: [op(), "--reason", canaries.text(name)],
        "trace override": lambda: [op(), "--lane", "C", "--why", canaries.text(name)],
        "trace feedback": lambda: [closed(), "y"],
        "trace record": lambda: [
            op(),
            "--stage",
            "classification",
            canaries.file(name, json.dumps(STAGES["classification"](canaries.text(name), ""))),
        ],
        "trace activate": lambda: ["risky", "--why", canaries.text(name)],
        "doctor ops": lambda: ["--close-stale", "--threshold", "0"],
        "replay": lambda: ["--all"],
        "run": lambda: ["--evidence", "--", "echo", canaries.text(name)],
        "intake": lambda: ["--force", canaries.file(name)],
        "glossary check": lambda: ["Fine"],
        "profiles show": lambda: ["implementer"],
        "completion": lambda: ["bash"],
        "agents install": lambda: ["claude"],
        "seal": lambda: ["--key", key, "--setup"],
        "checkpoint": lambda: ["--key", key, "--output", f"{out}/checkpoint"],
        "audit": lambda: [f"{out}/checkpoint"],
        "report": lambda: ["--output", f"{out}/report{len(canaries.inputs)}.html"],
        "export": lambda: ["--output", f"{out}/export{len(canaries.inputs)}"],
        "merge-driver": lambda: [canaries.file(name, '{"row": 1}\n') for _ in range(3)],
        "hooks run": lambda: ["pre-commit"],
    }
    return recipes.get(name, list)()


def test_no_input_of_any_command_is_stored_or_sent(canaries, receiver, tmp_path_factory):
    repo, failing = canaries.repo, []
    key = str(tmp_path_factory.mktemp("keys") / "key")
    repo.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    receiver.consent(repo)
    # Those that record come first, so that the others have something to read, copy and sign.
    order = ["op open", "op close", "run", "seal", "checkpoint"]
    found = dict(commands())
    for name in [*order, *(name for name in found if name not in (*order, "hook", "mcp"))]:
        if name == "checkpoint":
            repo.git("add", ".gittrail-signers")
            repo.git("commit", "-q", "--allow-empty", "-m", "List the key")
            repo.git("branch", "-f", "main")
        takes_text = [
            parameter
            for parameter in found[name].params
            if isinstance(parameter, click.Option) and isinstance(parameter.type, click.types.StringParamType)
        ]
        given = [
            [parameter.opts[-1], value]
            for parameter in takes_text
            for value in planted(canaries, f"{name} {parameter.opts[-1]}", parameter)
        ]
        results = [
            succeeds(repo, [*name.split(), *option, *needed(canaries, name, key)], "Fix the ticket")
            for option in [[], *given]
        ]
        failing += [] if any(results) else [name]
    # Until its close, an Op's note names the files that were uncommitted at its open.
    repo.cli("doctor", "ops", "--close-stale", "--threshold", "0")
    assert canaries.found(*(body for _, _, body in receiver.requests)) == []
    assert receiver.requests and failing == [], "Tell `needed` how to run these."


def test_no_argument_of_any_mcp_tool_is_stored(canaries):
    repo, trail = canaries.repo, Trail(canaries.repo.path)
    kinds = dict.fromkeys(("request", "reason", "evidence_text"), canaries.text)
    kinds |= dict.fromkeys(("paths", "spec", "evidence", "artifacts", "promote"), canaries.file)
    kinds |= dict.fromkeys(("junit", "coverage", "sarif"), lambda where: report(canaries, where.split()[1]))
    least = {"request": "Fix the ticket", "outcome": "failed", "target": "README.md", "base": "HEAD"}
    with connected(repo.path, name=canaries.secret("client")) as server:
        for tool in server.portal.call(server.client.list_tools).tools:
            schema = tool.input_schema
            for name, shape in schema["properties"].items():
                if "string" not in str(shape) or "enum" in str(shape):
                    continue
                if tool.name == "close":
                    opened = trail.open("Plan it", mode="mission_step", action="plan", mission="vat")
                    least["invocation_id"] = opened.invocation_id
                value = kinds.get(name, canaries.secret)(f"{tool.name} {name}")
                given = {key: least.get(key) for key in schema.get("required", ())}
                result = server.raw(tool.name, **{**given, name: [value] if "items" in shape else value})
                assert name not in kinds or not result.is_error, result.content
    trail.sweep(threshold_hours=0)
    assert canaries.found() == []


STAGES = {
    "knowledge_query": lambda text, name: {"sources": {name: {"status": "failed", "detail": text}}},
    "evidence_assessment": lambda text, name: {"signals": {"risky": text}},
    "reclassification": lambda text, name: {"intent": "refactor", "reason": text},
    "classification": lambda text, name: {"lane": "C", "why": text},
    "strategy_selection": lambda text, name: {"strategy": "surgical", "justification": text},
    "task_decomposition": lambda text, name: {"slices": [{"id": name, "paths": [name]}]},
    "implementation": lambda text, name: {"escalations": [text]},
    "validation": lambda text, name: {"checks": {name: {"status": "fail", "detail": text}}},
    "completion": lambda text, name: {"status": "abandoned", "reason": text},
}


def test_nothing_that_a_pipeline_reports_is_stored(canaries):
    repo = canaries.repo
    for stage, record in STAGES.items():
        op = Trail(repo.path).open(canaries.text("request"), paths=WIDE[1::2]).invocation_id
        if stage == "validation":
            assert succeeds(repo, ["trace", "record", op, "--stage", "implementation", "-"], "{}")
        if stage == "completion":
            Trail(repo.path).close(op, outcome="done")
        given = json.dumps(record(canaries.text(stage), canaries.name(stage)))
        assert succeeds(repo, ["trace", "record", op, "--stage", stage, "-"], given), stage
        if stage != "completion":
            Trail(repo.path).close(op, outcome="done")
    assert canaries.found() == []


@pytest.mark.parametrize(("host", "kept"), [*((host, "names") for host in NAMES), ("claude", "full")])
def test_nothing_that_a_host_sends_is_stored(canaries, host, kept):
    repo = canaries.repo
    repo.commit(files={".gittrail.toml": f'[privacy]\ncommands = "{kept}"\n'})
    repo.cli("hooks", "install")
    session = Session(repo, host).prompt(
        f"{canaries.text('prompt')}\n{'pasted ' * 900}{canaries.text('tail')}"
    )
    for path in (".env", "local.py"):
        session.edit(path, f"DEBUG = 1\n# {canaries.text(path)}\n")
        canaries.own_files.add(repo.path / path)
    subcommand, value = canaries.name("subcommand").lower(), canaries.text("value")
    with session.call(f"A={canaries.secret('assignment')} git {subcommand} -m '{value}'"):
        session.edit("vat.py")
    with session.call(
        f"./{canaries.name('program')} --{canaries.name('flag')} <<E\n{canaries.text('input')}\nE"
    ):
        pass
    repo.git("add", "vat.py")
    repo.git("commit", "-q", "-m", "In mid-turn")
    assert canaries.found() == []
    with session.call("make"):
        canaries.file("made by a command")
    closing = canaries.text("closing message")
    session.stop(last_assistant_message=closing, prompt_response=closing)
    session.prompt("yes").edit("vat.py", "RATE = 0.3\n").stop().send("end")
    repo.cli("op", "commit")
    assert len(new_ops(repo)) == 3
    assert canaries.found() == []
