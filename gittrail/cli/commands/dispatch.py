"""Spec Kitty's name for `op open`."""

from gittrail.cli.commands.op.open import command

__all__ = ["command"]
