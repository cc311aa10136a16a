"""The observations of one repository: a file for each, so that hooks need no lock and tear no other's."""

from __future__ import annotations

import json
import os
import time
from zlib import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gittrail.capture.observing.observations import Observation

UNSETTLED = "observations"
"""Empty unless a turn is running, which is all that a commit hook needs to know."""
REMEMBERED = "sessions"
MARKS = "marks"
HEARD = "heard"
"""When each host last called, and the answer to a probe."""
HOOKS_DECIDED = "gittrail/hooks-decided"
"""In the git directory, once git's hooks have been installed or declined."""
PROBE = "gittrail_probe"
LINK = ".link"
_latest = 0


def clock() -> int:
    """Never the same twice in one process."""
    global _latest
    moment = int(time.time() * 1e6)
    _latest = moment if not 0 <= _latest - moment < 1000 else _latest + 1
    return _latest


def key_of(*parts: str | None) -> str:
    """A file name for ids and paths, which are opaque."""
    content = "\0".join(part or "" for part in parts).encode(errors="backslashreplace")
    return f"{crc32(content):08x}{crc32(content[::-1]):08x}"


def has_unsettled(repository: str | os.PathLike[str]) -> bool:
    return bool(Spool(os.fspath(repository)).names(UNSETTLED))


class Spool:
    def __init__(self, repository: str) -> None:
        self.repository = repository

    def path(self, folder: str, name: str) -> str:
        return f"{self.repository}/gittrail/{folder}/{name}"

    def names(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(self.path(folder, "")))
        except OSError:
            return []

    def read(self, folder: str, name: str) -> object:
        """None if it is missing or damaged."""
        try:
            with open(self.path(folder, name), "rb") as stream:
                return json.loads(stream.read())
        except (OSError, ValueError, RecursionError):
            return None

    def write(self, folder: str, name: str, value: object) -> None:
        """On a full disk this leaves an empty file, which shows that something was lost."""
        draft = self.path(MARKS, f"{os.getpid()}-{clock()}.tmp")
        for needed in {folder, MARKS}:
            os.makedirs(self.path(needed, ""), exist_ok=True)
        try:
            with open(draft, "wb") as stream:
                stream.write(json.dumps(value, separators=(",", ":")).encode())
        except OSError:
            if folder == UNSETTLED:
                os.replace(draft, self.path(folder, name))
            raise
        os.replace(draft, self.path(folder, name))

    def remove(self, folder: str, name: str) -> None:
        if os.path.lexists(path := self.path(folder, name)):
            os.unlink(path)

    def add(self, observation: Observation) -> str:
        session = key_of(observation.get("host"), observation.get("session"))
        name = f"{observation['at']:017d}-{os.getpid()}-{observation['kind']}-{session}.json"
        self.write(UNSETTLED, name, observation)
        return name

    def knows(self, host: str, session: str | None) -> bool:
        ending = f"{key_of(host, session)}.json"
        return any(name.endswith(ending) for folder in (UNSETTLED, REMEMBERED) for name in self.names(folder))

    def is_in_a_turn(self, host: str, session: str | None) -> bool:
        endings = tuple(f"-{kind}-{key_of(host, session)}.json" for kind in ("prompt", "stop", "end"))
        bounds = [name for name in self.names(UNSETTLED) if name.endswith(endings)]
        return bool(bounds) and bounds[-1].endswith(endings[0])

    def link(self, other: Spool) -> None:
        """Has the two read as one, since a session works in both."""
        for one, to in ((self, other), (other, self)):
            name = f"{key_of(to.repository)}{LINK}"
            if one.repository != to.repository and not os.path.exists(one.path(UNSETTLED, name)):
                one.write(UNSETTLED, name, to.repository)
