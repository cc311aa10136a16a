"""Asks a person for a label, with one keystroke."""

import os
import signal
import sys
from contextlib import suppress

import click

from gittrail.cli.output import note
from gittrail.ops.decisions.judgements import give_feedback
from gittrail.trail.caller import detect_caller
from gittrail.trail.workspace import Workspace

_KEYS = {"y": "y", "n": "n", "p": "partial"}
_PATIENCE_SECONDS = 15


def person_is_present() -> bool:
    terminals = all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr))
    # git sets GIT_EXEC_PATH for the hooks that it runs.
    automated = detect_caller().host or any(os.environ.get(name) for name in ("CI", "GIT_EXEC_PATH"))
    return terminals and not automated and _in_foreground()


def ask_after_close(trace_id: str) -> None:
    """The Op is closed already, so silence or an interrupt only leaves the question for `trace review`."""
    with suppress(TimeoutError, KeyboardInterrupt, EOFError):
        if person_is_present():
            others = "another key leaves it for later"
            if ask_for_label(Workspace.discover(), trace_id, others, _PATIENCE_SECONDS) in _KEYS:
                return
    note("This Op was sampled. Label it with `gittrail trace review`.", label="sample", colour="cyan")


def ask_for_label(workspace: Workspace, trace_id: str, other_keys: str, seconds: int = 0) -> str:
    """Returns the key pressed. With `seconds`, raises TimeoutError when they pass."""
    note(f"Was this answer helpful? [y/n/partial] ({other_keys})")
    key = _keystroke(seconds).lower()
    if answer := _KEYS.get(key):
        give_feedback(workspace, trace_id, answer)
        if answer != "y":
            note("A one-line note, or Enter for none:")
            if remark := sys.stdin.readline().strip():
                give_feedback(workspace, trace_id, answer, note=remark)
    return key


def _keystroke(seconds: int) -> str:
    if not hasattr(signal, "alarm"):
        return click.getchar()

    def give_up(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(seconds)
    try:
        return click.getchar()
    finally:
        signal.alarm(0)


def _in_foreground() -> bool:
    """A background job that reads the terminal is stopped until someone notices."""
    with suppress(OSError, AttributeError):  # No controlling terminal, or Windows.
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    return True
