"""Tells the caller of `op open` how the request was routed and what governs it."""

from gittrail.trail.events import Json


def print_governance(opened: Json) -> None:
    """On stderr: stdout holds the id alone."""
