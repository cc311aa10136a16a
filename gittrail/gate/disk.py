"""Reads files on disk as git would record them, without trusting git's cached sizes and times."""

import os
import stat
from collections.abc import Mapping
from functools import cache

from gittrail.base.layout import TRAIL_DIR, is_within, op_id_of, record_paths
from gittrail.errors import CannotCheckError
from gittrail.git.objects import (
    EXECUTABLE_MODE,
    FILE_MODE,
    LINK_MODE,
    SUBMODULE_MODE,
    Entry,
    in_index,
    object_id,
)
from gittrail.git.pending import ids_as_added
from gittrail.git.repo import Repo

_NO_FILE = Entry(SUBMODULE_MODE, "")
"""Stands for a folder, a pipe, or a path through a link."""
_MOST_BYTES_HELD = 64 * 2**20


def differing_files(
    repo: Repo, expected: Mapping[str, Entry], contents: dict[str, bytes]
) -> dict[str, Entry | None]:
    """The files that are not as expected. Their bytes go into `contents`, by blob id."""

    @cache
    def is_real_folder(folder: str) -> bool:
        return not folder or (is_real_folder(folder.rpartition("/")[0]) and not os.path.islink(top + folder))

    top = f"{repo.top}/"
    found: dict[str, Entry | None] = {}
    raw: dict[str, bytes] = {}
    for path, wanted in expected.items():
        if is_real_folder(path.rpartition("/")[0]):
            entry, content = _read(repo, top + path, wanted)
        else:
            entry, content = _NO_FILE, b""
        if entry != wanted:
            found[path], raw[path] = entry, content
    # Raw bytes are hashed first: conversion would make a committed CRLF file look changed.
    plain = {
        path: entry
        for path, entry in found.items()
        if entry and entry.mode[:3] == expected[path].mode[:3] == "100" and entry.oid != expected[path].oid
    }
    for (path, entry), oid in zip(plain.items(), ids_as_added(repo, list(plain)), strict=True):
        found[path] = Entry(entry.mode, oid)
        converted = raw[path].replace(b"\r\n", b"\n")
        if oid != entry.oid and is_within(path, TRAIL_DIR) and oid != object_id(repo, converted):
            found[path] = entry  # Readers read the disk, so no filter may stand between.
        elif oid != entry.oid:
            raw[path] = converted
        elif object_id(repo, converted) == expected[path].oid and repo.config_flag("core.autocrlf"):
            # git wrote these line ends before `-text` arrived. Staging them is still refused.
            found[path], raw[path] = Entry(entry.mode, expected[path].oid), converted
    contents |= {entry.oid: raw[path] for path, entry in found.items() if entry}
    return {path: entry for path, entry in found.items() if entry != expected[path]}


def shadowing_records(
    repo: Repo, tracked: Mapping[str, Entry], contents: dict[str, bytes]
) -> dict[str, Entry | None]:
    """Untracked flat files that readers would take in place of a tracked record in a dated folder."""
    flat = (f"{TRAIL_DIR}/{file.name}" for file in (repo.top / TRAIL_DIR).glob("*.jsonl"))
    untracked = {
        record_paths(op_id)[1]: path for path in flat if path not in tracked and (op_id := op_id_of(path))
    }
    twins = {untracked[dated]: Entry(FILE_MODE, "") for dated in in_index(repo, list(untracked))}
    return differing_files(repo, twins, contents) if twins else {}


def _read(repo: Repo, file: str, wanted: Entry) -> tuple[Entry | None, bytes]:
    try:
        facts = os.lstat(file)
        if stat.S_ISLNK(facts.st_mode):
            content = os.fsencode(os.readlink(file))
            return Entry(LINK_MODE, object_id(repo, content)), content
        if not stat.S_ISREG(facts.st_mode):
            is_submodule = wanted.mode == SUBMODULE_MODE and stat.S_ISDIR(facts.st_mode)
            return wanted if is_submodule else _NO_FILE, b""
        mode = _mode(repo, facts.st_mode, wanted.mode)
        if facts.st_size > _MOST_BYTES_HELD:
            return Entry(mode, ids_as_added(repo, [file])[0]), b""
        with open(file, "rb", buffering=0) as stream:
            content = stream.read()
        return Entry(mode, object_id(repo, content)), content
    except (FileNotFoundError, NotADirectoryError):
        return None, b""
    except OSError as error:
        raise CannotCheckError(
            f"Cannot read {file}: {error.strerror}.", hint="Mend its permissions, then try again."
        ) from None


def _mode(repo: Repo, permissions: int, wanted: str) -> str:
    mode = EXECUTABLE_MODE if permissions & stat.S_IXUSR else FILE_MODE
    if mode == wanted or wanted == SUBMODULE_MODE:
        return mode
    # Some file systems have no links or no executable bit, and git then goes by the index.
    return (
        mode
        if repo.config_flag("core.symlinks" if wanted == LINK_MODE else "core.filemode", default=True)
        else wanted
    )
