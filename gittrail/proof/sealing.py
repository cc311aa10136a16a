"""Writes seals: when asked, and in the commit hook."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

from gittrail.base import files
from gittrail.base.layout import SEALS_DIR, SIGNERS_FILE
from gittrail.base.times import now
from gittrail.git.commit import store_files
from gittrail.git.index import stage_in_commit, untracked_files
from gittrail.git.refs import current_branch, find_commit
from gittrail.proof.brought import brought, unsealed
from gittrail.proof.keys import own_key, patience_for
from gittrail.proof.listing import Listing, signed
from gittrail.proof.seals import SUFFIXES
from gittrail.proof.signers import SEAL, Signers
from gittrail.proof.ssh import Key
from gittrail.trail.frozen import trusted_primary
from gittrail.trail.placing import folder_for
from gittrail.trail.record.events import new_id
from gittrail.trail.workspace import Workspace

HOOK_SECONDS = 3.0


class NewSeal(NamedTuple):
    signer: str
    sealed: Sequence[str]
    """The records and addenda that it lists."""
    files: Sequence[str]
    """The seal and its signature; none if there was nothing to seal."""
    warnings: Sequence[str] = ()


def seal_branch(workspace: Workspace, typed_key: str | None, *, whole: bool, interactive: bool) -> NewSeal:
    """Seals what is committed or staged here and is not on the primary; with `whole`, also what is."""
    key, (tip, base) = own_key(workspace, typed_key), _primary_and_base(workspace)
    signers = Signers.at(workspace.repo, tip)
    warnings = []
    if not signers.holder(key, SEAL):
        signers = Signers.on_disk(workspace.top)
        warnings.append(f"This seal counts once the primary branch has your line of {SIGNERS_FILE}.")
    signer = signers.needed_holder(key, SEAL)
    digests = unsealed(workspace.repo, signers, brought(workspace.repo, None if whole else base, None))
    if not digests:
        return NewSeal(signer.name, [], [])
    written = write_signed(workspace, SEAL, signers, key, digests, patience_for(interactive))
    return NewSeal(signer.name, sorted(digests), written, warnings)


def seal_own_records(workspace: Workspace) -> None:
    """Adds a seal to the commit being made, for a listed signer whose commits are SSH-signed anyway."""
    repo = workspace.repo
    signs_with_ssh = repo.config_flag("commit.gpgsign") and repo.config("gpg.format") == "ssh"
    if not (signs_with_ssh and repo.config("user.signingkey")):
        return
    key, (tip, base) = own_key(workspace), _primary_and_base(workspace)
    signers = Signers.at(repo, tip)
    if not signers.holder(key, SEAL) or key.public.startswith("sk-"):  # Nobody would see it ask for a touch.
        return
    repo.use_hook_index()
    # A commit that was given up after this hook leaves its seal on disk, and that one serves again.
    left = untracked_files(repo, [SEALS_DIR])
    stage_in_commit(repo, store_files(repo, left))
    digests = unsealed(repo, signers, brought(repo, base or find_commit(repo, "HEAD"), None))
    # Nobody looks at what a hook signs, so it takes only the bytes that this clone wrote itself.
    own = {
        path: digests[path]
        for path, copies in workspace.journal.copies_of(digests).items()
        if any(sha256(copy).hexdigest() == digests[path] for copy in copies)
    }
    if own:
        written = write_signed(workspace, SEAL, signers, key, own, HOOK_SECONDS)
        stage_in_commit(repo, store_files(repo, written))


def write_signed(
    workspace: Workspace,
    namespace: str,
    signers: Signers,
    key: Key,
    digests: Mapping[str, str],
    patience: float | None,
) -> list[str]:
    """Writes a seal or an adoption, and gives its two paths."""
    signer = signers.needed_holder(key, namespace)
    listing = Listing(namespace, signers.trail or "", signer.name, dict(sorted(digests.items())))
    content, signature = signed(listing, key, signer, patience)
    ulid = new_id(now())
    path = f"{folder_for(workspace, SEALS_DIR, ulid)}/{ulid}{SUFFIXES[namespace]}"
    files.replace(workspace.top, f"{path}.sig", signature)
    files.replace(workspace.top, path, content)
    return [path, f"{path}.sig"]


def _primary_and_base(workspace: Workspace) -> tuple[str | None, str | None]:
    """The commit whose signers count, and the one whose records have landed."""
    primary = trusted_primary(workspace)
    if primary is None:
        return None, None
    is_unshared_trunk = primary.origin is None and current_branch(workspace.repo) == primary.name
    return primary.tips[0], None if is_unshared_trunk else primary.tips[0]
