"""Reads and writes under a folder without following symbolic links, whole or not at all."""

import errno
import os
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gittrail.base.layout import WORKING_DATA_DIR
from gittrail.errors import WriteFailedError

MAX_FILE_BYTES = 256 * 2**20
_READER_PATIENCE_SECONDS = 2
# Non-blocking, so that a named pipe in a file's place cannot hang a reader.
_PLAIN = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


def read_plain(path: str | Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """A regular file's bytes. Anything else, or more than `limit`, is an OSError that says so."""
    try:
        if os.name == "nt" and os.path.islink(path):  # Windows has no O_NOFOLLOW.
            raise OSError(errno.ELOOP, None, str(path))
        descriptor = os.open(path, os.O_RDONLY | _PLAIN)
    except OSError as error:
        if error.errno == errno.ELOOP:
            error.strerror = "it is a symbolic link"
        raise
    try:
        facts = os.fstat(descriptor)
        if not stat.S_ISREG(facts.st_mode):
            kind = "it is a folder" if stat.S_ISDIR(facts.st_mode) else "it is not a regular file"
            raise OSError(errno.EINVAL, kind, str(path))
        if facts.st_size > limit:
            raise too_large(path, limit)
        return os.read(descriptor, facts.st_size)
    finally:
        os.close(descriptor)


def too_large(path: str | Path, limit: int) -> OSError:
    return OSError(errno.EFBIG, f"it is larger than the limit of {limit / 2**20:g} MiB", str(path))


def read_if_present(root: Path, path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
    try:
        return read_plain(root / path, limit)
    except (FileNotFoundError, NotADirectoryError):
        return None


def list_folder(folder: str | Path) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []


def is_plain(file: Path) -> bool:
    """Whether it is a regular file, and no symbolic link leads to it."""
    return file.is_file() and file.resolve() == file


def plain_files(folder: Path) -> Iterator[Path]:
    """All under `folder`, through no symbolic link: a clone can bring any tree to a work tree."""
    if folder.is_dir() and folder.resolve() == folder:
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            if entry.is_file(follow_symlinks=False):
                yield folder / entry.name
            else:
                yield from plain_files(folder / entry.name)


def contained(root: Path, path: str) -> Path:
    """`root / path`, once it is certain that writing there stays under `root`."""
    current = root
    for part in path.split("/"):
        current = current / part
        if part in ("", ".", "..") or "\\" in part or current.is_symlink():
            raise WriteFailedError(
                f"Will not write {path}: '{part}' is a symbolic link or leads out of its folder.",
                hint=f"Make {current} an ordinary file or folder.",
            )
    return current


def append(root: Path, path: str, lines: bytes, *, durable: bool = True) -> None:
    """Adds whole lines in one write, starting a new line if the last one was cut short."""
    with _writing(root, path) as target:
        descriptor = os.open(target, os.O_RDWR | os.O_CREAT | os.O_APPEND | _PLAIN, 0o666)
        size = os.fstat(descriptor).st_size
        if size:
            os.lseek(descriptor, size - 1, os.SEEK_SET)
            lines = lines if os.read(descriptor, 1) == b"\n" else b"\n" + lines
        try:
            _write_and_close(descriptor, lines, durable=durable)
        except OSError:
            os.truncate(target, size)
            raise


def replace(root: Path, path: str, content: bytes, *, durable: bool = False) -> None:
    """Puts `content` in the file's place, so that readers see the old bytes or the new."""
    with _writing(root, path) as target:
        draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _PLAIN, 0o666)
        try:
            _write_and_close(descriptor, content, durable=durable)
            _rename(draft, target)
        except OSError:
            draft.unlink()
            raise


def remove(root: Path, path: str) -> None:
    with suppress(FileNotFoundError):
        contained(root, path).unlink()


def ignore_working_data(top: Path) -> None:
    """Makes the working data folder ignore itself, so that it never shows in `git status`."""
    if not (top / WORKING_DATA_DIR / ".gitignore").exists():
        replace(top, f"{WORKING_DATA_DIR}/.gitignore", b"*\n")


@contextmanager
def _writing(root: Path, path: str) -> Iterator[Path]:
    try:
        target = contained(root, path)
        target.parent.mkdir(parents=True, exist_ok=True)
        yield target
    except OSError as error:
        is_blocked = isinstance(error, NotADirectoryError | FileExistsError)
        remedy = "Move the file in its way" if is_blocked else "Free some space or mend the permissions"
        raise WriteFailedError(
            f"Could not write {root / path}: {error.strerror}.", hint=f"{remedy}, then try again."
        ) from error


def _rename(draft: Path, target: Path) -> None:
    """Windows refuses while a reader or a virus scanner has either file open, which is seldom for long."""
    deadline = time.monotonic() + (_READER_PATIENCE_SECONDS if os.name == "nt" else 0)
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            return os.replace(draft, target)
        time.sleep(0.02)
    return os.replace(draft, target)


def _write_and_close(descriptor: int, content: bytes, *, durable: bool) -> None:
    with open(descriptor, "wb") as stream:
        stream.write(content)
        stream.flush()
        if durable:
            os.fsync(descriptor)
