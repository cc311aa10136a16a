"""Reads standard input, up to a limit."""

import sys

from gittrail.errors import UsageError


def is_terminal() -> bool:
    return sys.stdin.isatty()


def read_bytes(limit: int) -> bytes:
    """At most one byte more than `limit`, so that the caller can tell and say that it was too much."""
    return sys.stdin.buffer.read(limit + 1)


def read_text(limit: int) -> str:
    content = read_bytes(limit)
    if len(content) > limit:
        raise UsageError(f"The input is larger than the limit of {limit / 2**20:g} MiB.", hint="Give less.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise UsageError(
            f"The input is not UTF-8 text (byte {error.start}).", hint="Convert it to UTF-8."
        ) from None
