"""Asks git what is dirty. Host hooks load this, and cannot afford a `Repo`."""

from __future__ import annotations

import os

from gittrail.errors import GitError
from gittrail.git.environment import neutral_environment
from gittrail.git.process import run_git

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

STATUS = (
    *("status", "--porcelain=v2", "--branch", "--no-ahead-behind", "-z", "-uall", "--no-renames"),
    *("--ignore-submodules=dirty", "--"),
)
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}
Parsed = tuple[str | None, str | None, dict[str, str], list[str]]
"""HEAD, the branch, the dirty paths with their states, and the unmerged ones."""


def parse_status(fields: Iterable[str]) -> Parsed:
    headers, dirty, unmerged = {}, {}, []
    for line in fields:
        if line[0] == "#":
            _, key, value = line.split(" ", 2)
            headers[key] = value
            continue
        path = line.split(" ", _FIELDS_BEFORE_PATH[line[0]])[-1]
        dirty[path] = "??" if line[0] == "?" else line[2:4]
        if line[0] == "u":
            unmerged.append(path)
    head, branch = headers["branch.oid"], headers["branch.head"]
    return None if head == "(initial)" else head, None if branch == "(detached)" else branch, dirty, unmerged


def quick_status(top: str, excluding: Iterable[str]) -> Parsed:
    done = run_git(
        [*STATUS, *(f":(top,literal,exclude){path}" for path in excluding)], top, neutral_environment()
    )
    if done.returncode:
        raise GitError(f"git status failed in {top}.", hint="Run it there, and mend what it reports.")
    return parse_status(os.fsdecode(done.stdout).split("\0")[:-1])
