"""Remembers what a file's bytes validated to, so that unchanged files cost no parser or pydantic import."""

import os
import sys
from _pickle import Unpickler, UnpicklingError, dumps  # `pickle` adds a copy in Python, slow to load.
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from gittrail import __version__
from gittrail.base import files
from gittrail.base.digests import sha256_hex
from gittrail.config.validation import Section
from gittrail.errors import WriteFailedError

T = TypeVar("T")
KEPT_ENTRIES = 64


class _DataUnpickler(Unpickler):
    """Builds our own settings and nothing else, so a planted cache file runs no code."""

    def find_class(self, module: str, name: str) -> Any:
        found = getattr(sys.modules.get(module), name, None)
        if isinstance(found, type) and issubclass(found, Section):
            return found
        raise UnpicklingError(f"{module}.{name} is not data")


def cached(folder: Path, content: bytes, build: Callable[[bytes], T]) -> T:
    """`build(content)`, for a module-level `build` that returns plain values and settings."""
    # The folder's time changes with every install or checkout of the definitions.
    installed = os.stat(os.path.dirname(build.__code__.co_filename)).st_mtime_ns
    label = f"{__version__} {installed} {build.__module__}.{build.__name__}\0"
    folder /= "parsed"
    entry = folder / sha256_hex(label.encode() + content)
    with suppress(OSError, EOFError, UnpicklingError), entry.open("rb") as stream:
        remembered: T = _DataUnpickler(stream).load()
        return remembered
    value = build(content)
    with suppress(OSError, WriteFailedError):  # A read-only git directory only costs time.
        files.replace(folder, entry.name, dumps(value))
        for old in sorted(folder.iterdir(), key=os.path.getmtime)[:-KEPT_ENTRIES]:
            old.unlink()
    return value
