"""Checks artifact and commit links and spells them as the trail stores them."""

import os
import re
from collections.abc import Sequence

from gittrail.errors import CloseRefusedError
from gittrail.git.refs import find_commit
from gittrail.trail.record.events import ArtifactLink, CommitLink, Event
from gittrail.trail.workspace import Workspace


def artifact_ref(workspace: Workspace, typed: str) -> str:
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]+://|urn:", typed):
        return workspace.mask(typed)
    if not typed or "\0" in typed or not os.path.lexists(workspace.cwd / typed):
        raise CloseRefusedError(
            f"The artifact '{workspace.privacy.shown(typed)}' does not exist.",
            hint="Give a URL, or a path from the current directory. Nothing was written.",
        )
    return workspace.privacy.name(workspace.stored_path(typed))


def linked_commit(workspace: Workspace, revision: str | None) -> str | None:
    if revision is None:
        return None
    if commit := find_commit(workspace.repo, revision):
        return commit
    raise CloseRefusedError(
        f"'{revision}' is not a commit in this repository.",
        hint="Check it with `git log --oneline`. Nothing was written.",
    )


def link_events(op_id: str, at: str, artifacts: Sequence[str], commit: str | None) -> list[Event]:
    events: list[Event] = [
        ArtifactLink(event="artifact_link", invocation_id=op_id, at=at, kind="artifact", ref=ref)
        for ref in artifacts
    ]
    return (
        [*events, CommitLink(event="commit_link", invocation_id=op_id, at=at, sha=commit)]
        if commit
        else events
    )
