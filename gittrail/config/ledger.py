"""The `[ledger]` settings."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from gittrail.config.validation import Closed, nearest

PENALTIES = {
    "scope_undeclared": 25,
    "unresolved_path": 20,
    "glossary_conflict": 20,
    "source_failed": 15,
    "hub_node_cap": 15,
    "freshness_warn": 5,
    "freshness_escalate": 15,
    "freshness_block": 25,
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
_RANGES = {
    "lane_a_files": (0, MOST_FILES_LISTED),
    "lane_b_files": (0, MOST_FILES_LISTED),
    "lane_b_modules": (0, MOST_FILES_LISTED),
    "slice_lines": (0, 10**9),
    "hub_partners": (0, 10**9),
    "min_coverage": (0, 100),
    "max_coverage_drop": (0, 100),
    "sample_rate": (0, 1),
}


class _Section(Closed):
    """Every command loads these, and each method that `dataclass` generates adds to its start."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)


@dataclass(eq=False, repr=False)
class NewPenalty(_Section):
    """A project's own penalty. It fires on a path, a keyword or a caller's signal of its name."""

    deduction: int
    paths: tuple[str, ...] = ()
    keywords: tuple[str, ...] = ()
    review: str | None = None
    """The Op that records its trace review. Without one it deducts nothing."""

    def __post_init__(self) -> None:
        _check_range("deduction", self.deduction, 0, 100)
        _check_patterns(self.paths)


@dataclass(eq=False, repr=False)
class LedgerSettings(_Section):
    """The rules that decide lanes and confidence."""

    critical_paths: tuple[str, ...] = ()
    module_roots: tuple[str, ...] = MODULE_ROOTS
    lane_a_files: int = 3
    lane_b_files: int = 10
    lane_b_modules: int = 2
    slice_lines: int = 400
    hub_partners: int = 20
    stale_commits: tuple[int, int, int] = (20, 100, 500)
    min_coverage: float = 0
    max_coverage_drop: float = 100
    sample_rate: float = 0.05
    keywords: dict[str, tuple[str, ...]] = field(default_factory=dict)
    penalties: dict[str, int] = field(default_factory=dict)
    new_penalties: dict[str, NewPenalty] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.module_roots = tuple(root.strip("/") for root in self.module_roots)
        _check_patterns(self.critical_paths)
        for name, (least, most) in _RANGES.items():
            _check_range(name, getattr(self, name), least, most)
        for count in self.stale_commits:
            _check_range("each of stale_commits", count, 1, MOST_COMMITS_COUNTED)
        check_names("intent", self.keywords, INTENTS)
        check_names("penalty", self.penalties, PENALTIES)
        for name, deduction in self.penalties.items():
            _check_range(f"penalties.{name}", deduction, 0, 100)
        for name in self.new_penalties:
            if name in PENALTIES or not re.fullmatch("[a-z][a-z0-9_]{0,63}", name):
                raise ValueError(f"new_penalties.{name} needs a name of its own, in a-z, 0-9 and _")


def check_names(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"there is no {kind} '{name}'; the nearest is '{nearest(name, list(known))}'")


def _check_range(name: str, value: float, least: int, most: int) -> None:
    if not least <= value <= most:
        raise ValueError(f"{name} is {value}, and must be from {least} to {most}")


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
