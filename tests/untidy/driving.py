"""Runs the command line in this process, since these tests give it thousands of inputs."""

import io
import json
from contextlib import chdir, redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from gittrail.cli.root import root
from gittrail.errors import GittrailError

WIDE = ("--path", "auth/login.py", "--path", "billing/vat.py", "--path", "shop/cart.py")
"""Enough modules for an Op to leave a trace."""


class Ran(NamedTuple):
    status: int
    out: str
    said: str
    """Warnings and the error, if any."""

    def json(self):
        """Strict, as other languages' parsers are."""
        return json.loads(self.out, parse_constant=lambda word: int(f"{word} is not JSON"))


def gittrail(repo, *arguments, stdin=""):
    """Any failure but a refusal with a cause is raised."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace") for _ in range(2))
    given = io.TextIOWrapper(io.BytesIO(stdin.encode()))
    with chdir(repo.path), redirect_stdout(out), redirect_stderr(err), patch("sys.stdin", given):
        try:
            status = root.main(list(map(str, arguments)), "gittrail", standalone_mode=False) or 0
        except (GittrailError, OSError) as error:
            status = getattr(error, "exit_code", 1)
            err.write(str(error))
    return Ran(status, *(stream.detach().getvalue().decode(errors="replace") for stream in (out, err)))


def contents(folder):
    return {file: file.is_file() and file.read_bytes() for file in folder.rglob("*")}


def reading_commands(op):
    return [
        ("op", "list", "--all", "--grep", "a", "--path", "."),
        ("op", "show", op),
        ("op", "verify", op, "--action", "implement"),
        ("why", "README.md"),
        ("why", "HEAD"),
        ("blame", "README.md"),
        ("stats",),
        ("trace", "list"),
        ("trace", "show", op),
        ("trace", "verify"),
        ("replay", "--all"),
        ("gate", "--base", "main", "--require-ops"),
        ("profiles", "list"),
        ("doctor", "ops"),
        ("doctor",),
        ("gate",),
    ]


def writing_commands(op):
    """Each stands alone, so that one refusal does not keep the others from trying."""
    close = ("op", "close", op, "--outcome", "done")
    return [
        ("init",),
        ("agents", "install", "claude", "codex"),
        ("op", "open", "Fix the login", *WIDE),
        (*close, "--evidence-text", "Passed"),
        (*close, "--promote", "README.md"),
        close,
        ("op", "amend", op, "--reason", "Late"),
        ("trace", "override", op, "--lane", "C", "--why", "Risky"),
        ("trace", "feedback", op, "y"),
        ("trace", "prune"),
        ("doctor", "ops", "--close-stale", "--threshold", "0"),
        ("op", "commit"),
        ("intake", "README.md", "--force"),
        ("erase", op, "--reason", "Leak"),
        ("gate", "--fix"),
        ("doctor", "--fix"),
        ("agents", "uninstall", "claude", "codex"),
    ]
