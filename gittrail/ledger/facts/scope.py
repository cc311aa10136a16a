"""Finds out about the paths that an Op declares, names or changes."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from gittrail.base.layout import OWN_DIRS, TRAIL_DIR, is_within
from gittrail.git.log.activity import files_of_commits, recently_touching, tracked_files
from gittrail.ledger.engine.facts import ScopeEntry
from gittrail.ledger.engine.paths import is_test
from gittrail.ledger.engine.slices import covered
from gittrail.ledger.facts.named_paths import MOST_NAMED, is_surely_a_file
from gittrail.trail.workspace import Workspace

_COMMITS_SEARCHED = 100
_COMMITS_READ = 20
_MOST_ASKED_ABOUT = 200
_LARGEST_TELLING_COMMIT = 30
"""A commit of more files, such as a reformatting, says nothing about which belong together."""
_NAMED_AFTER_THEIR_FOLDER = ("__init__", "index", "main", "mod", "lib")
_SEPARATORS = str.maketrans("/._-", "    ")


def resolve_scope(workspace: Workspace, declared: Sequence[str], words: Sequence[str]) -> list[ScopeEntry]:
    """An entry for each path, before git has been asked about it. A folder ends with a slash."""
    origins = dict.fromkeys(declared, "declared")
    named = []
    for word in words:
        places = (workspace.stored_path(word), workspace.stored_path(workspace.top / word))
        inside = [place for place in places if not os.path.isabs(place) and place != "."]
        found = next((place for place in inside if os.path.lexists(workspace.top / place)), None)
        if found or (inside and is_surely_a_file(word)):
            named.append(found or inside[-1])
    for path in named[:MOST_NAMED]:
        if not covered([path], (*OWN_DIRS, ".git")):
            origins.setdefault(path, "named")
    return [
        scope_entry(
            f"{path}/" if os.path.isdir(workspace.top / path) else path,
            origin,
            os.path.lexists(workspace.top / path),
        )
        for path, origin in origins.items()
    ]


def scope_entry(path: str, origin: str, exists: bool) -> ScopeEntry:
    return {
        "path": path,
        "origin": origin,
        "exists": exists,
        "tracked": False,
        "ignored": False,
        "owners": None,
        "tested": None,
        "partners": [],
        "partner_count": 0,
    }


def add_tracking(workspace: Workspace, scope: list[ScopeEntry], dirty: Sequence[str] | None) -> None:
    """Marks what is tracked, ignored and tested, and finds the file that a bare `vat.py` means."""
    asked = [entry for entry in scope if not os.path.isabs(entry["path"])][:_MOST_ASKED_ABOUT]
    in_trail = any(is_within(entry["path"], TRAIL_DIR) for entry in asked)
    tracked = tracked_files(workspace.repo, [] if in_trail else [TRAIL_DIR])
    listing, tests = "\0".join(["", *tracked, ""]), words_of_named_tests(tracked)
    for entry in asked:
        ending = f"/{entry['path']}"
        if not entry["exists"] and entry["origin"] == "named" and f"{ending}\0" in listing:
            entry |= {
                "path": min((path for path in tracked if path.endswith(ending)), key=len),
                "exists": True,
            }
    # Two words may now name one file. The first entry stays.
    scope[:] = {entry["path"]: entry for entry in reversed(scope)}.values()
    scope.reverse()
    for entry in asked:
        path = entry["path"]
        entry["tracked"] = (f"\0{path}" if path.endswith("/") else f"\0{path}\0") in listing or path == "./"
        entry["exists"] |= entry["tracked"]
        if dirty is not None and entry["exists"] and not entry["tracked"]:
            entry["ignored"] = not covered(dirty, [path])  # git lists any other untracked file as dirty.
        entry["tested"] = is_tested(path, tests)


def words_of_tests(paths: Iterable[str]) -> str:
    return _as_words(" ".join(filter(is_test, paths)))


def words_of_named_tests(paths: Iterable[str]) -> str:
    """Quick enough for a whole checkout, since it looks closely only at paths that say "test" or "spec"."""
    return words_of_tests(path for path in paths if "test" in (lower := path.lower()) or "spec" in lower)


def is_tested(path: str, tests: str) -> bool | None:
    """Whether a test is named after the path. None where there are no tests."""
    subject = _as_words(_subject(path))
    return any(f" {subject}{plural} " in f" {tests} " for plural in ("", "s")) if tests.strip() else None


def add_partners(workspace: Workspace, scope: Sequence[ScopeEntry], head: str) -> None:
    """Adds the files that have changed together with each file more than once."""
    entries = [entry for entry in scope if entry["tracked"] and not entry["path"].endswith("/")]
    if not entries:
        return
    paths = [entry["path"] for entry in entries]
    touching = recently_touching(workspace.repo, head, paths, window=_COMMITS_SEARCHED, most=_COMMITS_READ)
    # git reads an excluded folder's whole tree before it leaves it out, so the others are named instead.
    tops = [name for name in sorted(os.listdir(workspace.top)) if name not in (".git", TRAIL_DIR)]
    within = [*paths, *tops[:_MOST_ASKED_ABOUT]]
    commits = files_of_commits(workspace.repo, touching, within) if len(touching) > 1 else []
    for entry in entries:
        own = [files for files in commits if len(files) <= _LARGEST_TELLING_COMMIT and entry["path"] in files]
        together = Counter(path for files in own for path in files if not path.startswith(OWN_DIRS))
        partners = [path for path, count in together.most_common() if count > 1 and path != entry["path"]]
        entry["partner_count"] = len(partners)
        entry["partners"] = [path for path in partners[:5] if 2 * together[path] >= len(own)]


def _subject(path: str) -> str:
    """What a test of this path would be named after."""
    file = PurePosixPath(path)
    return (file.stem in _NAMED_AFTER_THEIR_FOLDER and file.parent.name) or file.stem


def _as_words(names: str) -> str:
    """`test_vat.py` and `VatTest.java` have the word "vat", and `test_private.py` does not."""
    return names.lower().translate(_SEPARATORS).replace("test", " ").replace("spec", " ")
