"""Who owns a path, by CODEOWNERS as GitHub or GitLab reads it."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from gittrail.base.files import read_if_present
from gittrail.ledger.engine.facts import ScopeEntry
from gittrail.ledger.engine.paths import CODEOWNERS_FILES, clue_of

MAX_CODEOWNERS_BYTES = 3 * 2**20
_HEADING = r"\^?\[([^\]]+)\](?:\[[^\]]*\])?(\s.*)?"


class _OwnerRule(NamedTuple):
    pattern: str
    owners: list[str]
    excludes: bool


def has_codeowners(top: Path) -> bool:
    return any((top / path).exists() for path in CODEOWNERS_FILES)


def add_owners(top: Path, entries: Sequence[ScopeEntry]) -> None:
    owners = owners_of(top, [entry["path"] for entry in entries])
    for entry in entries:
        entry["owners"] = owners[entry["path"]]


def owners_of(top: Path, paths: Sequence[str]) -> dict[str, list[str]]:
    """In each section the last rule that matches counts, and the sections add up."""
    contents = ((name, read_if_present(top, name, MAX_CODEOWNERS_BYTES)) for name in CODEOWNERS_FILES)
    name, content = next(((name, content) for name, content in contents if content is not None), ("", b""))
    sections = _sections(content.decode("utf-8-sig"))
    on_gitlab = len(sections) > 1 or name.startswith(".gitlab/")
    found = {}
    for path in paths:
        file, owners = f"{path}_" if path.endswith("/") else path, list[str]()
        for rules in sections.values():
            matching = [rule for rule in rules if _matches(rule.pattern, file, on_gitlab)]
            if matching and not any(rule.excludes for rule in matching):
                owners += matching[-1].owners
        found[path] = list(dict.fromkeys(owners))
    return found


def _sections(text: str) -> dict[str, list[_OwnerRule]]:
    sections: dict[str, list[_OwnerRule]] = {"": []}
    rules, defaults = sections[""], list[str]()
    for line in filter(None, (re.split(r"(?:^|\s)#", line)[0].strip() for line in text.splitlines())):
        if heading := re.fullmatch(_HEADING, line):
            rules, defaults = sections.setdefault(heading[1].casefold(), []), _owners(heading[2] or "")
        else:
            pattern, *rest = re.split(r"(?<!\\)\s+", line, maxsplit=1)
            owners = _owners("".join(rest)) or defaults
            rules.append(_OwnerRule(pattern.removeprefix("!"), owners, pattern.startswith("!")))
    return sections


def _owners(text: str) -> list[str]:
    return [word for word in text.split() if "@" in word]


def _matches(pattern: str, path: str, on_gitlab: bool) -> bool:
    # Compiling every pattern of a long file would take longer than the rest of a close.
    if not pattern or clue_of(pattern) not in path:
        return False
    # GitLab anchors only a pattern that starts with a slash.
    regex = _regex(f"**/{pattern}" if on_gitlab and not pattern.startswith(("/", "**")) else pattern)
    return bool(regex and regex.search(path))


@cache
def _regex(pattern: str) -> re.Pattern[str] | None:
    from codeowners import path_to_regex

    try:
        return path_to_regex(pattern)
    except (ValueError, re.error):  # The forges skip such a line too.
        return None
