"""Where `-o` sends a command's result."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

import click

from gittrail.base.layout import EVIDENCE_DIR, TRAIL_DIR
from gittrail.errors import UsageError, WriteFailedError
from gittrail.trail.workspace import Workspace

output_option = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
    callback=lambda _context, _option, path: None if path == Path("-") else path,
    help="Write to this file. Default: stdout.",
)


def deliver(workspace: Workspace, chunks: Iterable[str], output: Path | None) -> None:
    """As UTF-8. A file is replaced only once all of it is written."""
    encoded = (chunk.encode(errors="backslashreplace") for chunk in chunks)
    if output is None:
        sys.stdout.buffer.writelines(encoded)
        return
    target = output.resolve()
    if any(target.is_relative_to(workspace.top / folder) for folder in (TRAIL_DIR, EVIDENCE_DIR)):
        raise UsageError(f"{output} is inside the trail.", hint="Write it somewhere else.")
    is_stream = output.exists() and not output.is_file()
    draft = output if is_stream else target.with_name(f".gittrail-{os.getpid()}.tmp")
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as stream:
            stream.writelines(encoded)
        if not is_stream:
            draft.replace(target)
    except OSError as error:
        raise WriteFailedError(
            f"Could not write {output}: {error.strerror}.", hint="Name a place that you can write to."
        ) from error
    finally:
        if not is_stream and draft.exists():
            draft.unlink()
