"""`gittrail seal`: a branch's seal, in a commit of its own."""

from collections.abc import Mapping
from typing import NamedTuple

from gittrail.git.commit import store_files
from gittrail.git.index import stage
from gittrail.ops.commits.committing import commit_trail_files
from gittrail.ops.commits.messages import Message, Subject
from gittrail.ops.commits.policy import CommitResult
from gittrail.proof.sealing import NewSeal, seal_branch
from gittrail.trail.lock import locked
from gittrail.trail.workspace import Workspace


class Sealed(NamedTuple):
    seal: NewSeal
    commit: CommitResult | None
    """None where there was nothing to seal, or no commit was wanted."""

    def to_json(self) -> Mapping[str, object]:
        return {**self.seal._asdict(), "commit": self.commit and self.commit._asdict()}


def seal_and_commit(
    workspace: Workspace, key: str | None, *, whole: bool, commit: bool, interactive: bool
) -> Sealed:
    """A seal that cannot be committed here is staged, so that the user's next commit takes it."""
    # Signing may wait for a passphrase, so it takes no lock.
    seal = seal_branch(workspace, key, whole=whole, interactive=interactive)
    if not seal.files:
        return Sealed(seal, None)
    with locked(workspace.repo):
        result = (
            commit_trail_files(workspace, seal.files, Message(Subject("trail", "seal"))) if commit else None
        )
        if not result or result.status != "committed":
            stage(workspace.repo, store_files(workspace.repo, seal.files))
    return Sealed(seal, result)
