"""Real repositories, driven through the installed command."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from gittrail.trail.workspace import Workspace

PROJECT = Path(__file__).parent.parent
BIN = Path(sys.executable).parent
SEED_ID = "01J00000000000000000000000"
KINDS = ("plain", "sha256", "reftable", "split-index", "sparse", "partial")
KIND = os.environ.get("GITTRAIL_TEST_REPOSITORY", "plain")
"""The kind of repository that the fixtures make."""
_FORMATS = {"sha256": ["--object-format=sha256"], "reftable": ["--ref-format=reftable"]}


def started(op_id, **fields):
    """A started event as Spec Kitty writes it."""
    return {
        "event": "started",
        "invocation_id": op_id,
        "profile_id": "implementer",
        "action": "implement",
        "request_text": "Round VAT to cents",
        "actor": "claude",
        "mode_of_work": "task_execution",
        "governance_context_hash": "",
        "governance_context_available": False,
        "started_at": "2024-06-10T02:35:18.400000+00:00",
        **fields,
    }


def completed(op_id, **fields):
    return {
        "event": "completed",
        "invocation_id": op_id,
        "completed_at": "2024-06-10T02:40:00.250000+00:00",
        "outcome": "done",
        "closed_by": "agent",
        **fields,
    }


def lines(*events):
    return "".join(json.dumps(event) + "\n" for event in events)


def op_id(number):
    """A valid id that sorts by `number`."""
    return f"01J1{number:022d}"


def record_path(op):
    return f"kitty-ops/{op}.jsonl"


class Checkout:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, *init_options, kind=KIND):
        assert kind in KINDS
        Path(path).mkdir(parents=True, exist_ok=True)
        checkout = cls(path)
        checkout.git("init", "-q", "-b", "main", *_FORMATS.get(kind, ()), *init_options)
        if kind == "split-index":
            checkout.git("config", "core.splitIndex", "true")
        return checkout

    def run(self, *command, status=0, cwd="", stdin=None, env=None):
        """Runs a program here and checks its exit status, unless `status` is None."""
        done = subprocess.run(
            list(map(str, command)),
            env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
            cwd=self.path / cwd,
            input=stdin.encode() if isinstance(stdin, str) else stdin or b"",
            capture_output=True,
            timeout=300,
        )
        done.stdout, done.stderr = (output.decode(errors="replace") for output in (done.stdout, done.stderr))
        assert status is None or done.returncode == status, (
            f"{command}: {done.returncode}\n{done.stdout}{done.stderr}"
        )
        assert "Traceback (most recent call last)" not in done.stderr, done.stderr
        return done

    def git(self, *arguments, **options):
        return self.run("git", *arguments, **options).stdout.rstrip("\n")

    def cli(self, *arguments, **options):
        return self.run(BIN / "gittrail", *arguments, **options)

    def json(self, *arguments, **options):
        return json.loads(self.cli(*arguments, "--json", **options).stdout)

    def error(self, *arguments, status=1, **options):
        """The JSON error of a command that must fail."""
        done = self.cli(*arguments, "--json", status=status, **options)
        error = json.loads(done.stderr.splitlines()[-1])
        assert error["message"] and error["hint"] and not done.stdout
        return error

    def open(self, request="Round VAT to cents", *arguments, **options):
        return self.cli("op", "open", request, *arguments, **options).stdout.strip()

    def close(self, op, *arguments, outcome="done", **options):
        return self.json("op", "close", op, "--outcome", outcome, *arguments, **options)

    def workspace(self):
        return Workspace.discover(self.path)

    def write(self, path, content):
        file = self.path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def append(self, path, content):
        with (self.path / path).open("ab") as stream:
            stream.write(content.encode() if isinstance(content, str) else content)

    def read(self, path):
        return (self.path / path).read_bytes().decode()

    def events(self, op):
        return [json.loads(line) for line in self.read(f"kitty-ops/{op}.jsonl").splitlines()]

    def commit(self, message="Work", files=None):
        """Commits everything, after writing `files`, with no hook in the way."""
        for path, content in (files or {}).items():
            self.write(path, content)
        self.git("add", "-A")
        self.git("commit", "-q", "--no-verify", "--allow-empty", "-m", message)
        return self.head()

    def head(self):
        return self.git("rev-parse", "HEAD")

    def status(self):
        return self.git("status", "--porcelain", "-uall").splitlines()

    def seed(self):
        """Makes main track the trail, and leaves a topic branch checked out."""
        record = lines(started(SEED_ID), completed(SEED_ID))
        self.commit("Start", {"README.md": "A shop\n", f"kitty-ops/{SEED_ID}.jsonl": record})
        self.git("switch", "-q", "-c", "topic")
        return self

    def as_kind(self, kind, scratch):
        """Turns a seeded checkout into a sparse one, or returns a partial clone of it in `scratch`."""
        if kind == "sparse":
            self.git("sparse-checkout", "set", "--no-cone", "/*", "!/elsewhere/")
        if kind != "partial":
            return self
        clone = self.clone(scratch, "--filter=blob:none", "--origin=upstream")
        clone.git("branch", "-q", "--no-track", "main", "upstream/main")
        return clone

    def copy(self, path):
        copied = Checkout(shutil.copytree(self.path, path, symlinks=True))
        copied.git("update-index", "-q", "--refresh")
        return copied

    def clone(self, path, *options):
        self.git("clone", "-q", *options, self.path.as_uri(), path)
        return Checkout(path)

    def worktree(self, path, branch):
        self.git("worktree", "add", "-q", "-b", branch, path)
        return Checkout(path)
