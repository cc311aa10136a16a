"""Reads a checkout's profiles, glossaries and charter. A bad file is reported and never stops the rest."""

import errno
import marshal
from collections.abc import Callable
from os.path import realpath
from pathlib import Path
from typing import Any, NamedTuple

from gittrail.base.digests import sha256_hex
from gittrail.base.files import list_folder, read_plain, too_large
from gittrail.config.cache import cached
from gittrail.errors import InvalidFileError
from gittrail.git.objects import LINK_MODE, list_files, read_blobs
from gittrail.governance.glossary import Term
from gittrail.governance.profiles import BUILT_IN, Profile
from gittrail.trail.workspace import Workspace

PROFILES_DIR = ".kittify/profiles"
GLOSSARIES_DIR = ".kittify/glossaries"
CHARTER_FILES = (".kittify/charter/charter.md", ".kittify/charter/charter.yaml")
MAX_FILE_BYTES = 4 * 2**20
MAX_FOLDER_BYTES = 16 * 2**20


Rows = tuple[list[tuple[Any, ...]], list[str]]
"""Plain tuples, which the cache can hold, and the problems met."""


class Charter(NamedTuple):
    path: str
    text: str

    @property
    def hash(self) -> str:
        return sha256_hex(self.text.encode())[:16]


def load_profiles(workspace: Workspace) -> tuple[list[Profile], list[str]]:
    """Every profile, and the problems met. A project's profile replaces a built-in one of the same id."""
    rows, problems = _load(workspace, PROFILES_DIR, (".agent.yaml", ".agent.yml"), _profile_rows)
    own = [Profile(*row) for row in rows]
    taken = {profile.id.casefold() for profile in own}
    return [*own, *(profile for profile in BUILT_IN if profile.id not in taken)], problems


def load_terms(workspace: Workspace, commit: str | None = None) -> tuple[list[Term], list[str]]:
    """Every sense in every glossary, on disk or in `commit`, and the problems met."""
    rows, problems = _load(workspace, GLOSSARIES_DIR, (".yaml", ".yml"), _term_rows, commit)
    return [Term(*row) for row in rows], problems


def load_charter(workspace: Workspace) -> Charter | None:
    """The text has LF line endings and no BOM, so that every clone gives the same hash."""
    for path in CHARTER_FILES:
        try:
            text = _read(workspace, path).decode("utf-8-sig")
        except (FileNotFoundError, NotADirectoryError):
            continue
        except (OSError, UnicodeDecodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
            raise InvalidFileError(f"Cannot read {path}: {cause}.", hint=f"Correct {path}.") from None
        if text.strip():
            return Charter(path, text.replace("\r\n", "\n"))
    return None


def _load(
    workspace: Workspace,
    folder: str,
    suffixes: tuple[str, ...],
    build: Callable[[bytes], Rows],
    commit: str | None = None,
) -> Rows:
    """Parses the files of `folder`, on disk or in `commit`, with `build`.

    The result is cached by the files' bytes, so the YAML parser loads only after one has changed.
    """
    entries = list_files(workspace.repo, commit, [folder]) if commit else {}
    names = (
        [path.removeprefix(f"{folder}/") for path in entries]
        if commit
        else list_folder(workspace.top / folder)
    )
    paths = [
        f"{folder}/{name}"
        for name in sorted(names)
        if name.lower().endswith(suffixes) and not name.startswith(".") and "/" not in name
    ]
    # A committed link holds only its target's name, so it is followed on disk.
    oids = {path: entries[path].oid for path in paths if commit and entries[path].mode != LINK_MODE}
    blobs = read_blobs(
        workspace.repo, list(oids.values()), each=MAX_FILE_BYTES, total=MAX_FOLDER_BYTES + MAX_FILE_BYTES
    )
    contents, problems = {}, []
    room = MAX_FOLDER_BYTES
    for path in paths:
        try:
            blob = blobs.get(oids.get(path, ""))
            content = blob.content if blob else _read(workspace, path)
            if content is None:
                raise too_large(path, MAX_FILE_BYTES)
            contents[path] = content
        except OSError as error:
            problems.append(f"{path}: {error.strerror}")
        room -= len(contents.get(path, b""))
        if room < 0:
            return [], [f"{folder}: larger than the limit of {MAX_FOLDER_BYTES >> 20} MiB in all"]
    if not contents:
        return [], problems
    # Later marshal versions do not always give the same bytes for the same value.
    rows, invalid = cached(workspace.cache_dir, marshal.dumps(contents, 2), build)
    return rows, problems + invalid


def _read(workspace: Workspace, path: str) -> bytes:
    """Follows links within the checkout only: a cloned link must not show an agent the user's own files."""
    file = Path(realpath(workspace.top / path))
    if not file.is_relative_to(workspace.top) or ".git" in file.parts[len(workspace.top.parts) :]:
        raise OSError(errno.EACCES, "it is a symbolic link that leads out of the work tree")
    return read_plain(file, MAX_FILE_BYTES)


def _profile_rows(bundle: bytes) -> Rows:
    from gittrail.governance.formats import parse_profiles

    profiles, problems = parse_profiles(marshal.loads(bundle))
    return [tuple(profile) for profile in profiles], problems


def _term_rows(bundle: bytes) -> Rows:
    from gittrail.governance.formats import parse_glossaries

    terms, problems = parse_glossaries(marshal.loads(bundle))
    return [tuple(term) for term in terms], problems
