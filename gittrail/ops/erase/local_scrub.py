"""Scrubs a leaked text from what stays on this machine: the journal, the traces, the logs and the brief."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from gittrail.base import files
from gittrail.base.layout import LOCAL_FILES, WORKING_DATA_DIR
from gittrail.governance.intake import MISSION_BRIEF
from gittrail.ledger.traces.store import all_roots
from gittrail.ops.erase.trace_scrubbing import scrub_traces
from gittrail.privacy.scrubbing import Scrubber
from gittrail.trail.workspace import Workspace


def scrub_local_data(workspace: Workspace, scrubber: Scrubber) -> list[str]:
    """In every checkout. Returns the files changed."""
    # A cache's format can hide the text from a search.
    shutil.rmtree(workspace.cache_dir, ignore_errors=True)
    changed = []
    for home in workspace.checkouts:
        changed += scrub_traces(home, scrubber)  # First, since a stage that changes needs a new hash.
    for root, file in dict.fromkeys(_local_files(workspace)):
        name = file.relative_to(root).as_posix()
        content = files.read_if_present(root, name) or b""
        if (scrubbed := scrubber.file(name, content)) != content:
            files.replace(root, name, scrubbed, durable=True)
            changed.append(str(file))
    return list(dict.fromkeys(changed))


def _local_files(workspace: Workspace) -> Iterator[tuple[Path, Path]]:
    """Each with the folder that a write to it must stay in."""
    for home in workspace.checkouts:
        for folder in home.journal.folders():
            yield from ((folder, file) for file in files.plain_files(folder))
    for top in all_roots(workspace):
        named = (top / path for path in (MISSION_BRIEF, *LOCAL_FILES))
        for file in (*named, *files.plain_files(top / WORKING_DATA_DIR)):
            if file.resolve() == file:
                yield top, file
