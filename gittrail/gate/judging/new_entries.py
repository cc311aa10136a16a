"""What a guarded folder may gain: plain files, each under one name that means the same everywhere."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from gittrail.base.layout import (
    ADDENDA_DIR,
    EVIDENCE_DIR,
    LOCAL_FILES,
    SEALS_DIR,
    SPINES,
    TRAIL_DIR,
    dated_folder,
    is_within,
    op_id_of,
)
from gittrail.config.settings import SETTINGS_FILE
from gittrail.gate.judging.case import Case, Finding, is_folder
from gittrail.gate.settings import missing_object_error
from gittrail.git.history import Graph
from gittrail.git.objects import (
    EXECUTABLE_MODE,
    FILE_MODE,
    LINK_MODE,
    SUBMODULE_MODE,
    read_objects,
    tree_rows,
)
from gittrail.trail.frozen import freeze_point

_KINDS = {LINK_MODE: "a link", SUBMODULE_MODE: "a submodule"}
_OUR_FOLDER = re.compile(rf"({TRAIL_DIR}|{ADDENDA_DIR}|{SEALS_DIR})(/\d{{4}}(/\d\d){{0,2}})?")
_IGNORED_BY_MACOS = dict.fromkeys(
    [*range(0x200C, 0x2010), *range(0x202A, 0x202F), *range(0x206A, 0x2070), 0xFEFF]
)
_GITS_OWN = r"(^|\\)(\.git|git~1)[. ]*($|[:\\])"
"""Spellings of `.git`, at which a checkout stops on every system."""
_LONGEST_NAME = 255
_LONGEST_PATH = 1000
"""In bytes. macOS opens none of 1,024."""
_MOST_LEVELS = 100


def judge_new_entries(case: Case, old: str | None, new: str, folder: str = "") -> Iterator[Finding]:
    """Reads only the trees that differ, on the way to the roots and under them."""
    if problem := _tree_problem(case, new, folder):
        yield Finding(folder or ".", "malformed_tree", problem)
        return
    before, entries = case.folder(old, folder), case.folder(new, folder)
    is_guarded = freeze_point(case.gate, folder)
    for name, entry in sorted(entries.items() - before.items()):
        path, known = f"{folder}/{name}".lstrip("/"), before.get(name)
        if not case.concerns(path) or not (is_guarded or _matters(case, path)):
            continue
        if not (known and known.mode == entry.mode) and (finding := entry_problem(case, new, path)):
            yield finding
        elif is_folder(entry):
            yield from judge_new_entries(case, old, new, path)


def malformed_on_the_way(case: Case, tip: str | None, graph: Graph) -> Iterator[Finding]:
    """A rebase loses files there, even if a later commit puts it right, which shows as a removal."""
    for commit in filter(graph.__contains__, dict.fromkeys(case.before_removals(graph))):
        findings = judge_new_entries(case, tip, commit)
        yield from (each._replace(commit=commit) for each in findings if each.rule == "malformed_tree")


def entry_problem(case: Case, commit: str, path: str) -> Finding | None:
    folder, _, name = path.rpartition("/")
    entries = case.folder(commit, folder)
    entry = entries[name]
    if not is_folder(entry) and entry.mode not in (FILE_MODE, EXECUTABLE_MODE):
        return Finding(path, "not_a_file", _KINDS.get(entry.mode, f"of the mode {entry.mode}"))
    # To check such a file out, git would delete the ignored evidence that is in its way.
    if not is_folder(entry) and path in (EVIDENCE_DIR, *case.above_the_roots):
        return Finding(path, "misplaced", "a folder belongs there")
    if not is_folder(entry) and op_id_of(path):  # Its twins are refused by their own spelling.
        other = second_place(case, commit, path)
        return Finding(path, "misplaced", f"the same file is at {other}") if other else None
    if re.search(_GITS_OWN, _folded(name)):
        return Finding(folder, "malformed_tree", "it has a name that git takes for .git")
    if len(os.fsencode(path)) > _LONGEST_PATH:
        return Finding(path, "misplaced", f"its path is longer than {_LONGEST_PATH:,} bytes")
    if finding := _name_problem(path, is_folder=is_folder(entry)):
        return finding
    meant = [each for each in _known_names(case) if _folded(each) == _folded(path)]
    siblings = [f"{folder}/{each}".lstrip("/") for each in _by_folded_name(tuple(entries))[_folded(name)]]
    twin = next((each for each in (*meant, *siblings) if each != path), None)
    return Finding(path, "name_clash", twin) if twin and path not in meant else None


def _name_problem(path: str, *, is_folder: bool) -> Finding | None:
    """What is wrong with a path that readers would take for one of theirs."""
    meant = re.sub("[0-9a-z]{26}", lambda ulid: ulid[0].upper(), _folded(path))
    is_our_file = bool(op_id_of(meant)) or meant in (*SPINES, *LOCAL_FILES, SETTINGS_FILE)
    if is_our_file or _OUR_FOLDER.fullmatch(meant):
        if meant != path:
            return Finding(path, "name_clash", meant)
        if is_our_file == is_folder:
            return Finding(path, "misplaced", f"a {'file' if is_folder else 'folder'} belongs there")
    elif op_id_of(re.sub(r"(/\d+)+/", "/", meant)):
        return Finding(path, "misplaced", "its folder is not the day of its id")
    return None


def second_place(case: Case, commit: str, path: str) -> str | None:
    """Where else a record or an addendum is, of the two places: flat, and under its day."""
    folder, _, name = path.rpartition("/")
    flat = ADDENDA_DIR if path.startswith(ADDENDA_DIR) else TRAIL_DIR
    other = dated_folder(flat, name) if folder == flat else flat
    return f"{other}/{name}" if name in case.folder(commit, other) else None


def _matters(case: Case, path: str) -> bool:
    folded = _folded(path)
    under_a_root = any(is_within(folded, _folded(root)) for root in case.gate.roots)
    return under_a_root or any(folded == _folded(known) for known in _known_names(case))


def _known_names(case: Case) -> list[str]:
    return [*case.gate.roots, *sorted(case.above_the_roots), *case.rule_files]


def _tree_problem(case: Case, commit: str, folder: str) -> str | None:
    """git looks a name up by order and takes the first, and checks out the last."""
    entry = case.entry(commit, folder) if folder else None
    content = read_objects(case.repo, [name := entry.oid if entry else f"{commit}^{{tree}}"])[0]
    if content is None:
        raise missing_object_error(name)
    rows = tree_rows(case.repo, content)
    names = [name for _, name, _ in rows]
    if sum(len(mode) + len(name) + len(oid) + 2 for mode, name, oid in rows) != len(content):
        return "it cannot be parsed"
    if folder and not names:
        return "it is empty"
    if len(set(names)) < len(names):
        return "it has a name twice"
    if any(
        one >= two for one, two in pairwise(name + b"/" * mode.endswith(b"40000") for mode, name, _ in rows)
    ):
        return "its names are out of order"
    if any(
        b"/" in name or len(name) > _LONGEST_NAME or name.lower() in (b".", b"..", b".git") for name in names
    ):
        return "it has a name that cannot be checked out"
    return f"it is more than {_MOST_LEVELS} folders deep" if folder.count("/") >= _MOST_LEVELS else None


@lru_cache(maxsize=2)
def _by_folded_name(names: tuple[str, ...]) -> dict[str, list[str]]:
    by_folded = defaultdict(list)
    for name in names:
        by_folded[_folded(name)].append(name)
    return by_folded


def _folded(path: str) -> str:
    """As macOS or Windows would compare it."""
    if not path.isascii():
        from unicodedata import normalize

        path = normalize("NFD", normalize("NFD", path.translate(_IGNORED_BY_MACOS)).casefold())
    return "/".join(part.rstrip(". ") for part in path.lower().split("/"))
