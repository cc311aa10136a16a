"""What a path is to the ledger: its module, and whether it is source, a test, a rule file or critical."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from gittrail.base.layout import SIGNERS_FILE
from gittrail.config.settings import SETTINGS_FILE

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

CODEOWNERS_FILES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_RULE_FILES = (SETTINGS_FILE, SIGNERS_FILE, *CODEOWNERS_FILES)
_RULE_FOLDERS = (".kittify/profiles/", ".kittify/glossaries/", ".kittify/charter/")
_TEST_FOLDERS = frozenset(("test", "tests", "testing", "__tests__", "spec", "e2e", "testdata"))
_PROSE_FOLDERS = ("docs/", "doc/", "kitty-specs/")
_PROSE_ENDINGS = (".md", ".mdx", ".rst", ".adoc", ".txt")
_LOCK_ENDINGS = (".lock", "-lock.json", "-lock.yaml", ".lockb", "go.sum")
_CI_PLACES = (
    *(f".{forge}/workflows/" for forge in ("github", "gitea", "forgejo")),
    *(".github/actions/", ".gitlab/ci/", ".circleci/", ".buildkite/", ".woodpecker"),
    *(".gitlab-ci.", ".travis.", ".drone.", ".cirrus.", ".appveyor.", "appveyor."),
    *("azure-pipelines", "bitbucket-pipelines.", "Jenkinsfile", "cloudbuild.", "buildspec."),
)
_NO_SOURCE_FOLDERS = frozenset(
    ("doc", "docs", "example", "examples", "vendor", "third_party", "node_modules", "dist")
)
_DATA_AND_BUILD_ENDINGS = (
    "ac am cfg cmake conf csv in inc ini json jsonl m4 map mk mod po pot properties snap svg toml tsv xml "
    "yaml yml"
)


@lru_cache(maxsize=2**14)
def is_source(path: str) -> bool:
    """Defined by exclusion, so that code in any language counts."""
    *folders, name = path.split("/")
    stem, _, ending = name.rpartition(".")
    return (
        bool(stem)
        and ending.lower() not in _DATA_AND_BUILD_ENDINGS.split()
        and _NO_SOURCE_FOLDERS.isdisjoint(folders)
        and not (is_supporting(path) or is_lock_file(path) or stem.endswith(".min"))
    )


def wants_tests(path: str) -> bool:
    """A folder is given with its final slash."""
    return not is_supporting(path) if path.endswith("/") else is_source(path)


def is_ci_file(path: str) -> bool:
    return path.startswith(_CI_PLACES)


def is_rule_file(path: str) -> bool:
    return path in _RULE_FILES or path.startswith(_RULE_FOLDERS)


def is_test(path: str) -> bool:
    *folders, name = path.split("/")
    return (
        not _TEST_FOLDERS.isdisjoint(folders)
        or any(folder.endswith(("Tests", ".Test")) for folder in folders)
        or name.startswith(("test_", "conftest.", "tests."))
        or name.endswith((".feature", ".t", ".bats"))
        or any(mark in name for mark in ("_test.", ".test.", "_spec.", ".spec.", ".cy.", "Test.", "Tests."))
    )


def is_lock_file(path: str) -> bool:
    return path.endswith(_LOCK_ENDINGS)


@lru_cache(maxsize=2**14)
def is_supporting(path: str) -> bool:
    """Tests and prose go with the code that they are about, so they are no module of their own."""
    return path.startswith(_PROSE_FOLDERS) or path.lower().endswith(_PROSE_ENDINGS) or is_test(path)


def module_of(path: str, roots: Sequence[str]) -> str | None:
    """The first folder that is not a mere holder of modules. A folder is given with its final slash."""
    if "/" not in path or path.startswith(("/", "./")) or is_supporting(path):
        return None
    *folders, _ = path.split("/")
    module = folders[0]
    for folder in folders[1:]:
        if module not in roots and not any(root.startswith(f"{module}/") for root in roots):
            break
        module = f"{module}/{folder}"
    return module


def matches(patterns: Sequence[str], paths: Sequence[str]) -> dict[str, list[str]]:
    """For each gitignore pattern, the paths that it is the last to match."""
    found: dict[str, list[str]] = {}
    for path in paths if patterns else ():
        if pattern := _matching_pattern(tuple(patterns), path):
            found.setdefault(pattern, []).append(path)
    return found


@lru_cache(maxsize=2**14)
def _matching_pattern(patterns: tuple[str, ...], path: str) -> str | None:
    # Most work is nowhere near a pattern, and can be spared the import of pathspec.
    if not any(clue_of(pattern) in path for pattern in patterns):
        return None
    result = _spec(patterns).check_file(f"{path}_" if path.endswith("/") else path)
    return patterns[result.index] if result.include and result.index is not None else None


@lru_cache(maxsize=2**14)
def clue_of(pattern: str) -> str:
    """Text that any path which the pattern matches must hold."""
    return max(re.split(r"\[.*|[*?/\\! ]", pattern), key=len)


@lru_cache
def _spec(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns)
