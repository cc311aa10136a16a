"""The API's part for seals, checkpoints and audits. Nothing here asks for a passphrase: use ssh-agent."""

import os
from collections.abc import Callable
from pathlib import Path

from gittrail.api.trail import StrPath, optional_path
from gittrail.ops.commits.seal_commit import Sealed, seal_and_commit
from gittrail.proof.audit import AuditResult, audit
from gittrail.proof.checkpointing import CheckpointRequest, NewCheckpoint, make_checkpoint
from gittrail.proof.membership import SignersChanged, add_signer, retire_key, revoke_key, rotate_key
from gittrail.trail.workspace import Workspace


class Proof:
    """`key` is an SSH key's file. The default is the key that `seal --setup` chose, or else git's."""

    def __init__(self, workspace: Callable[[], Workspace]) -> None:
        self._workspace = workspace

    def setup(self, *, key: StrPath | None = None, maintainer: bool = False) -> SignersChanged:
        """Adds your key to the signers, and stages that."""
        return add_signer(self._checkout(), optional_path(key), maintainer=maintainer)

    def seal(self, *, key: StrPath | None = None, whole: bool = False, commit: bool = True) -> Sealed:
        """Signs the branch's unsealed records; with `whole`, those that have landed too."""
        return seal_and_commit(
            self._checkout(), optional_path(key), whole=whole, commit=commit, interactive=False
        )

    def rotate(self, new_key: StrPath, *, key: StrPath | None = None) -> SignersChanged:
        return rotate_key(self._checkout(), os.fspath(new_key), optional_path(key), interactive=False)

    def retire(self, whose: StrPath, *, key: StrPath | None = None) -> SignersChanged:
        """Takes a key off, by its signer's name, its fingerprint or its file, and adopts its seals."""
        return retire_key(self._checkout(), os.fspath(whose), optional_path(key), interactive=False)

    def revoke(
        self, whose: StrPath, *, checkpoint: StrPath | None = None, key: StrPath | None = None
    ) -> SignersChanged:
        """Takes a stolen key off, and adopts only the seals that `checkpoint` lists."""
        kept = None if checkpoint is None else Path(checkpoint)
        return revoke_key(self._checkout(), os.fspath(whose), kept, optional_path(key), interactive=False)

    def checkpoint(
        self,
        output: StrPath,
        *,
        key: StrPath | None = None,
        ref: str | None = None,
        previous: StrPath | None = None,
        accept_changes: bool = False,
        restart: bool = False,
    ) -> NewCheckpoint:
        """Signs a list of the whole trail, unless it fails an audit against the previous one."""
        earlier = None if previous is None else Path(previous)
        request = CheckpointRequest(Path(output), optional_path(key), ref, earlier, accept_changes, restart)
        return make_checkpoint(self._workspace(), request)

    def audit(self, *checkpoints: StrPath, ref: str | None = None) -> AuditResult:
        """Oldest first. Violations are in the result. What cannot be checked raises `CannotCheckError`."""
        folder = self._workspace().cwd
        return audit(folder, [folder / file for file in checkpoints], ref)

    def _checkout(self) -> Workspace:
        return self._workspace().with_work_tree()
