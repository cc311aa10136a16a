"""Keeps a side step's failure from stopping the record."""

from collections.abc import Iterator
from contextlib import contextmanager

from gittrail.errors import GittrailError
from gittrail.trail.workspace import Workspace


@contextmanager
def warn_on_failure(step: str, warnings: list[str]) -> Iterator[None]:
    try:
        yield
    except GittrailError as error:
        warnings.append(f"{step} failed: {error.message} {error.hint}")
    except Exception as error:  # Even a bug there must not cost the record.
        warnings.append(f"{step} failed: {type(error).__name__}: {error}")


def settings_warnings(workspace: Workspace) -> list[str]:
    problem = workspace.parsed_settings.problem
    return [f"{problem}. Ops are recorded, but not committed until that is mended."] if problem else []
