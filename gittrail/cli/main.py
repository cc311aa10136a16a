"""The entry point, and the one place where failures become messages and exit codes."""

from __future__ import annotations

import gc
import io
import json
import os
import sys
from itertools import takewhile

from gittrail import __version__
from gittrail.cli.startup import OwnModuleFinder, load_click, load_pathlib
from gittrail.errors import CannotCheckError, GittrailError, UsageError, describe, from_os_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

INTERRUPTED = 130
CLOSED_PIPE = 141
BUG = 3
_COMMIT_HOOKS = (["hooks", "run", "pre-commit"], ["hooks", "run", "pre-merge-commit"])


def main() -> NoReturn:
    gc.disable()  # Collecting while modules load is pure cost.
    sys.meta_path.insert(0, OwnModuleFinder)
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # The caller has closed it.
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace", write_through=False)
            if os.name == "nt":  # In a pipe, the default is a local code page, and `$(...)` would keep a CR.
                stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        status = _run_host_hook(sys.argv[2:]) if _is_host_hook(sys.argv[1:]) else _run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:
        status = CLOSED_PIPE
    except OSError as error:
        print(f"error: could not write the output: {error.strerror}", file=sys.stderr)  # noqa: T201
        status = 1
    sys.stderr.flush()
    # Every file is closed by now, and tearing the interpreter down takes milliseconds.
    os._exit(status - 2**32 if status >= 2**31 else status)  # Windows gives `run` 32 unsigned bits.


def _is_host_hook(arguments: list[str]) -> bool:
    return arguments[:1] == ["hook"] and not {"-h", "--help"} & set(arguments)


def _run_host_hook(arguments: list[str]) -> int:
    """Past click, which would add its import to every turn and exit 2, a host's "block", on a usage error."""
    from gittrail.cli.host_hook import run

    return run(arguments)


def _run_command(arguments: list[str], as_json: bool) -> int:
    load_click()
    import click

    from gittrail.cli.root import root

    gc.freeze()
    gc.set_threshold(100_000)
    gc.enable()
    try:
        return (
            root.main(arguments, prog_name="gittrail", standalone_mode=False, windows_expand_args=False) or 0
        )
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else 1
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return UsageError.exit_code
    except click.ClickException as error:
        context = getattr(error, "ctx", None)
        hint = f"See `{context.command_path if context else 'gittrail'} --help`."
        return _report(UsageError(error.format_message(), hint=hint), as_json)
    except click.Abort:
        return INTERRUPTED


def _run(arguments: list[str]) -> int:
    as_json = "--json" in takewhile(lambda argument: argument != "--", arguments)
    load_pathlib()
    try:
        if arguments[:3] in _COMMIT_HOOKS and not any(word.startswith("-") for word in arguments):
            from gittrail.cli.git_hook import run  # Past click, whose import every commit would pay for.

            return run(arguments[2], as_json)
        return _run_command(arguments, as_json)
    except KeyboardInterrupt:
        return INTERRUPTED
    except GittrailError as error:
        return _report(error, as_json)
    except BrokenPipeError:
        raise
    except OSError as error:
        return _report(from_os_error(error), as_json)
    except MemoryError:
        hint = "Look for a huge file under the trail's roots, or give the command more memory."
        return _report(CannotCheckError("Memory ran out.", hint=hint, code="out_of_memory"), as_json)
    except Exception as error:
        if os.environ.get("GITTRAIL_DEBUG"):
            raise
        hint = (
            f"This is a bug in gittrail {__version__}. Set GITTRAIL_DEBUG=1 for the traceback, and report it."
        )
        _report(GittrailError(describe(error), hint=hint, code="internal_error"), as_json)
        return BUG


def _report(error: GittrailError, as_json: bool) -> int:
    from gittrail.cli.output import note

    if as_json:
        note(json.dumps(error.to_json()))
    else:
        note(error.message, label="error", colour="red")
        note(error.hint, label="hint", colour="cyan")
    return error.exit_code
