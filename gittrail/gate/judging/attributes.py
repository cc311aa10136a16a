"""Attributes that make a checkout differ from the blobs that the gate has judged."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import product

from gittrail.base.layout import ATTRIBUTES_FILE, TRAIL_DIR, attribute_files, is_own, is_within
from gittrail.gate.judging.case import Case, Finding
from gittrail.git.history import Change
from gittrail.git.objects import Entry, list_files
from gittrail.git.scratch import Scratch, scratch

_REWRITING = ("filter", "working-tree-encoding", "ident")
_UNION = "merge=union"
_CRLF = "eol=crlf"
_DISPUTED = "builtin_*, =unset or a line of 2,000 bytes"
"""Versions of git differ on such a line, or report it otherwise than they follow it."""
_DISPUTED_LINE = re.compile(rb"(?m)\s[-!]?builtin_|=unset|=unspecified|^.{2000}")
_SKIPPED_ON_DISK = re.compile(rb"\A\xef\xbb\xbf|\0.*")
_MENTION = re.compile(rf"(?<![-!\w])({'|'.join((*_REWRITING, _UNION, _CRLF))})".encode())


def judge_attributes(
    case: Case, old: str | None, new: str, changes: Mapping[str, Change]
) -> Iterator[Finding]:
    """No landed file may gain one, and no new file that readers interpret may have one."""
    added = [path for path, change in changes.items() if not change.before and is_own(path)]
    edited = [
        path
        for path in (*case.rule_files, *changes)
        if path.endswith(ATTRIBUTES_FILE)
        and case.concerns(path)
        and case.entry(old, path) != case.entry(new, path)
    ]
    landed = list_files(case.repo, old, list(case.gate.roots)) if old and edited else {}
    found = _rewritten(case, new, [*landed, *added])
    found -= _rewritten(case, old, landed) if found else set()
    if found := {(path, how) for path, how in found if path in landed or _harms_a_new_file(path, how)}:
        path, how = min(found)
        yield Finding(next(iter(edited), ATTRIBUTES_FILE), "attributes", f"{path}, by `{how}`")


def _harms_a_new_file(path: str, how: str) -> bool:
    """Readers pass over CRLF in a record, but evidence would no longer match its hash."""
    return how != _UNION and not (how == _CRLF and is_within(path, TRAIL_DIR))


def joined_by_union(case: Case, commits: Iterable[str], conflicted: Iterable[str]) -> set[str]:
    """The guarded files whose two sides git would join with no conflict, in a checkout of some commit."""
    paths = list(filter(case.guards, conflicted))
    return {path for commit in commits for path, how in _rewritten(case, commit, paths) if how == _UNION}


def _rewritten(case: Case, commit: str | None, paths: Collection[str]) -> set[tuple[str, str]]:
    files = {path: entry for path in attribute_files(paths) if (entry := case.file(commit, path))}
    if not paths or not any(_MENTION.search(case.read(entry)) for entry in files.values()):
        return set()
    with scratch(case.repo) as lab:
        # git reads the same file otherwise from the disk than from the index.
        on_disk = {
            path: entry._replace(oid=lab.write("blob", _SKIPPED_ON_DISK.sub(b"", case.read(entry))))
            for path, entry in files.items()
        }
        readings = product([files] if on_disk == files else [files, on_disk], (False, True))
        found = set[tuple[str, str]]().union(*(_asked(lab, each, paths, folds) for each, folds in readings))
    if any(_DISPUTED_LINE.search(case.read(entry)) for entry in files.values()):
        found |= {(path, _DISPUTED) for path in paths}
    return found


def _asked(
    lab: Scratch, files: Mapping[str, Entry], paths: Collection[str], ignore_case: bool
) -> set[tuple[str, str]]:
    values = lab.attributes(
        files, list(paths), [*_REWRITING, "merge", "eol", "text"], ignore_case=ignore_case
    )
    found = {
        (path, f"{name}={value}".removesuffix("=set"))
        for path, name, value in values
        if value != "unspecified"
    }
    return {
        (path, how)
        for path, how in found
        if (how.startswith(_REWRITING) and not how.endswith("=unset"))
        or how == _UNION
        or (how == _CRLF and (path, "text=unset") not in found)
    }
