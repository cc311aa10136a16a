"""Tells the caller of `op open` and `op close` what the ledger decided."""

from gittrail.trail.events import Json


def print_decision(decision: Json | None) -> None:
    """On stderr."""
