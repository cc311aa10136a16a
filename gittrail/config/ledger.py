"""The `[ledger]` settings."""

import re
from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING, Annotated, Generic, TypeVar

from gittrail.config.validation import Section, nearest

if TYPE_CHECKING:
    from pydantic import GetCoreSchemaHandler
    from pydantic_core import CoreSchema

PENALTIES = {
    "scope_undeclared": 25,
    "scope_missed": 25,
    "unresolved_path": 20,
    "glossary_conflict": 20,
    "source_failed": 15,
    "hub_node_cap": 15,
    "freshness_warn": 5,
    "freshness_escalate": 15,
    "freshness_block": 25,
    "outside_scope": 10,
    "dirty_working_tree": 10,
    "router_ambiguous": 10,
    "history_truncated": 10,
    "no_tests_in_scope": 10,
    "unowned_path": 5,
}
INTENTS = (
    "new_feature",
    "bug_fix",
    "quick_fix",
    "refactor",
    "dep_update",
    "config_infra",
    "change",
    "inquiry",
)
MODULE_ROOTS = (
    "src",
    "lib",
    "libs",
    "packages",
    "apps",
    "services",
    "crates",
    "modules",
    "cmd",
    "internal",
    "pkg",
)
MOST_COMMITS_COUNTED = 1000
MOST_FILES_LISTED = 2000
_Value = TypeVar("_Value")


class _Checked(Generic[_Value]):
    """Ties a check to one key, so that a fault in it leaves the section's other keys in force."""

    def __init__(self, check: Callable[[_Value], None]) -> None:
        self._check = check

    def __get_pydantic_core_schema__(self, source: object, handler: "GetCoreSchemaHandler") -> "CoreSchema":
        from pydantic import AfterValidator

        return AfterValidator(self._passed).__get_pydantic_core_schema__(source, handler)

    def _passed(self, value: _Value) -> _Value:
        self._check(value)
        return value


def check_names(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"there is no {kind} '{name}'; the nearest is '{nearest(name, list(known))}'")


def _between(least: int, most: int) -> _Checked[float]:
    def check(value: float) -> None:
        if not least <= value <= most:
            raise ValueError(f"it is {value}, and must be from {least} to {most}")

    return _Checked(check)


def _among(kind: str, known: Collection[str]) -> _Checked[Iterable[str]]:
    return _Checked(lambda table: check_names(kind, table, known))


def _check_new_names(names: Iterable[str]) -> None:
    for name in names:
        if name in PENALTIES or not re.fullmatch("[a-z][a-z0-9_]{0,63}", name):
            raise ValueError(f"'{name}' will not do: it needs a name of its own, in a-z, 0-9 and _")


def _check_patterns(patterns: Iterable[str]) -> None:
    for pattern in patterns:
        from pathspec import GitIgnoreSpec

        try:
            usable = GitIgnoreSpec.from_lines([pattern]).patterns[0].include is not None
        except (ValueError, IndexError, re.error):
            usable = False
        # These parse, but would match nothing and so guard nothing.
        if not usable or pattern.startswith(("./", "../", " ")) or re.search(r"\\\w", pattern):
            raise ValueError(f"{pattern!r} is not a gitignore pattern such as 'src/billing/' or '*.sql'")


_Patterns = Annotated[tuple[str, ...], _Checked(_check_patterns)]
_Deduction = Annotated[int, _between(0, 100)]
_Percent = Annotated[float, _between(0, 100)]
_Files = Annotated[int, _between(0, MOST_FILES_LISTED)]
_Count = Annotated[int, _between(0, 10**9)]
_Commits = Annotated[int, _between(1, MOST_COMMITS_COUNTED)]


class NewPenalty(Section):
    """A project's own penalty. It fires on a path, a keyword or a caller's signal of its name."""

    deduction: _Deduction
    paths: _Patterns = ()
    keywords: tuple[str, ...] = ()
    review: str | None = None
    """The Op that records its trace review. Without one it deducts nothing."""


class LedgerSettings(Section):
    """The rules that decide lanes and confidence."""

    critical_paths: _Patterns = ()
    module_roots: tuple[str, ...] = MODULE_ROOTS
    lane_a_lines: _Count | None = None
    lane_b_lines: _Count | None = None
    lane_a_files: _Files | None = None
    lane_b_files: _Files | None = None
    lane_b_modules: _Files | None = None
    slice_lines: _Count = 400
    hub_partners: _Count = 20
    stale_commits: tuple[_Commits, _Commits, _Commits] = (20, 100, 500)
    min_coverage: _Percent = 0
    max_coverage_drop: _Percent = 100
    sample_rate: Annotated[float, _between(0, 1)] = 0.05
    keywords: Annotated[dict[str, tuple[str, ...]], _among("intent", INTENTS)] = {}
    penalties: Annotated[dict[str, _Deduction], _among("penalty", PENALTIES)] = {}
    new_penalties: Annotated[dict[str, NewPenalty], _Checked(_check_new_names)] = {}
