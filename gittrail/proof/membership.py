"""Adds keys to the signers and takes them off. No date decides which of a key's seals go on counting."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gittrail.base import files
from gittrail.base.layout import SEALS_DIR, SIGNERS_FILE
from gittrail.base.text import counted
from gittrail.base.times import now
from gittrail.errors import GittrailError, UsageError
from gittrail.git.commit import store_files
from gittrail.git.config import set_local
from gittrail.git.index import stage
from gittrail.git.objects import list_files
from gittrail.git.refs import find_commit
from gittrail.proof.checkpoint import KeptFile, other_trail_error
from gittrail.proof.keys import CHOSEN_KEY, named_key, own_key, patience_for
from gittrail.proof.sealing import write_signed
from gittrail.proof.seals import Seals
from gittrail.proof.signers import ADOPTION, LARGEST_SIGNERS, MAINTAINER, SEAL, Signer, Signers
from gittrail.proof.ssh import Key
from gittrail.proof.trees import blob_ids
from gittrail.trail.frozen import trusted_primary
from gittrail.trail.record.events import new_id
from gittrail.trail.workspace import Workspace

_LAND = "Commit what is staged, and land it on the primary branch. Only the signers there count."


class SignersChanged(NamedTuple):
    added: Sequence[str] = ()
    removed: Sequence[str] = ()
    adopted: Sequence[str] = ()
    """The removed key's seals that go on counting."""
    dropped: Sequence[str] = ()
    """Those that do not."""
    next_steps: Sequence[str] = ()


def add_signer(workspace: Workspace, typed_key: str | None, *, maintainer: bool) -> SignersChanged:
    """Lists the user's own key. The first is a maintainer's, or nobody could ever adopt or checkpoint."""
    key, before = own_key(workspace, typed_key), Signers.on_disk(workspace.top)
    is_maintainer = maintainer or not any(signer.may(ADOPTION) for signer in before.listed)
    if not before.trail and Signers.at(workspace.repo, _primary_tip(workspace)).trail:
        raise GittrailError(
            f"The primary branch has a {SIGNERS_FILE} that this branch lacks.",
            hint="Bring this branch up to date, and try again.",
        )
    after = before
    if not before.trail or not before.holder(key, ADOPTION if is_maintainer else SEAL):
        after = _listing_also(before, key, _own_name(workspace), MAINTAINER if is_maintainer else SEAL)
        _save(workspace, before, after, [])
    if typed_key:
        _choose(workspace, key)
    return SignersChanged(_only_in(after, before), next_steps=[_LAND] if after is not before else [])


def rotate_key(
    workspace: Workspace, typed_new: str, typed_old: str | None, *, interactive: bool
) -> SignersChanged:
    """Moves the user to a new key in the same role. Only a maintainer can also retire the old one."""
    before, new = Signers.on_disk(workspace.top), named_key(typed_new, workspace.cwd)
    old = before.needed_holder(own_key(workspace, typed_old), SEAL)
    if old.key.public == new.public:
        raise UsageError(f"{typed_new} is the key that you seal with now.", hint="Name the new one.")
    both = _listing_also(before, new, old.name, ",".join(old.namespaces))
    if old.may(ADOPTION):
        changed = _remove(workspace, before, both, old, new, None, interactive)
        step = (
            "If no other maintainer's key is in the last checkpoint, sign the next with the old key (--key)."
        )
    else:
        _save(workspace, before, both, [])
        changed = SignersChanged(_only_in(both, before), next_steps=[_LAND])
        step = f"Then ask a maintainer to run `gittrail seal --retire {old.key.fingerprint}`."
    _choose(workspace, new)
    return changed._replace(next_steps=[*changed.next_steps, step])


def retire_key(
    workspace: Workspace, whose: str, typed_key: str | None, *, interactive: bool
) -> SignersChanged:
    """Takes a key off, and adopts all that it has sealed."""
    signers = Signers.on_disk(workspace.top)
    leaving = _signer_named(workspace, signers, whose)
    return _remove(workspace, signers, signers, leaving, own_key(workspace, typed_key), None, interactive)


def revoke_key(
    workspace: Workspace, whose: str, checkpoint: Path | None, typed_key: str | None, *, interactive: bool
) -> SignersChanged:
    """Takes a stolen key off, and adopts only the seals in a checkpoint from before the theft."""
    signers, trusted = Signers.on_disk(workspace.top), {}
    if checkpoint:
        kept = KeptFile(workspace.cwd / checkpoint).checkpoint
        if kept.signers.trail != signers.trail:
            raise other_trail_error(checkpoint, kept.signers.trail, signers.trail)
        trusted = kept.digests
    leaving = _signer_named(workspace, signers, whose)
    return _remove(workspace, signers, signers, leaving, own_key(workspace, typed_key), trusted, interactive)


def _remove(
    workspace: Workspace,
    before: Signers,
    signers: Signers,
    leaving: Signer,
    own: Key,
    trusted: dict[str, str] | None,
    interactive: bool,
) -> SignersChanged:
    if own.public == leaving.key.public:
        raise UsageError(
            "A key cannot vouch for its own seals once it is gone.",
            hint="Use `gittrail seal --rotate NEW_KEY`, or sign with another maintainer's key (--key).",
        )
    lines = [signer.line for signer in signers.listed if signer.key.public == leaving.key.public]
    after = Signers(signers.trail, (line for line in signers.lines if line not in lines))
    after.needed_holder(own, ADOPTION)
    repo, blobs = workspace.repo, dict[str, str]()
    for commit in filter(None, (find_commit(repo, "HEAD"), _primary_tip(workspace))):
        blobs |= blob_ids(list_files(repo, commit, [SEALS_DIR]).items())
    seals = Seals(repo, Signers(signers.trail, lines), blobs).signed_by_a_listed_key()
    signed = {seal.path: seal.digest for seal in seals}
    adopted = {
        path: digest for path, digest in signed.items() if trusted is None or trusted.get(path) == digest
    }
    written = (
        write_signed(workspace, ADOPTION, after, own, adopted, patience_for(interactive)) if adopted else []
    )
    _save(workspace, before, after, written)
    dropped, steps = sorted(signed.keys() - adopted.keys()), [_LAND]
    if dropped:
        steps.append(
            f"{counted(len(dropped), 'seal')} will stop counting. `gittrail gate --all --require-seals` "
            "then names the records that have none."
        )
    return SignersChanged(_only_in(after, before), _only_in(before, after), sorted(adopted), dropped, steps)


def _signer_named(workspace: Workspace, signers: Signers, whose: str) -> Signer:
    found = [
        one for one in signers.listed if whose == one.key.fingerprint or whose.lower() == one.name.lower()
    ]
    if not found and (" " in whose or (workspace.cwd / whose).is_file()):
        public = named_key(whose, workspace.cwd).public
        found = [signer for signer in signers.listed if signer.key.public == public]
    if len({signer.key for signer in found}) == 1:
        return found[0]
    choices = "; ".join(map(str, (found or signers.listed)[:20]))
    raise UsageError(
        f"'{whose}' names {'several keys' if found else 'no key'} in {SIGNERS_FILE}.",
        hint=f"Give one fingerprint: {choices or 'none is listed'}.",
    )


def _listing_also(signers: Signers, key: Key, name: str, namespaces: str) -> Signers:
    """A key that is listed in another role keeps its name, since its seals give that name."""
    same = [signer for signer in signers.listed if signer.key.public == key.public]
    kept = [line for line in signers.lines if not same or line != same[0].line]
    line = f'{same[0].name if same else name} namespaces="{namespaces}" {key.public}'
    return Signers(signers.trail or new_id(now()), [*kept, line])


def _save(workspace: Workspace, before: Signers, after: Signers, written: Sequence[str]) -> None:
    """Keeps the file's comments and order."""
    content = files.read_if_present(workspace.top, SIGNERS_FILE, LARGEST_SIGNERS) or b""
    gone = set(before.lines) - set(after.lines)
    lines = [
        line
        for line in content.decode("utf-8-sig", errors="replace").splitlines()
        if line.strip() not in gone
    ]
    head = (
        []
        if before.trail
        else ["# Whose keys may seal records. `gittrail seal --help` says more.", f"# trail {after.trail}"]
    )
    added = [line for line in after.lines if line not in before.lines]
    files.replace(workspace.top, SIGNERS_FILE, "\n".join([*head, *lines, *added, ""]).encode())
    stage(workspace.repo, store_files(workspace.repo, [SIGNERS_FILE, *written]))


def _choose(workspace: Workspace, key: Key) -> None:
    set_local(workspace.repo, CHOSEN_KEY, str(key.file) if key.file else f"key::{key.public}")


def _own_name(workspace: Workspace) -> str:
    email = workspace.repo.config("user.email") or ""
    if not re.fullmatch(r'[^\s"#,*?!]+', email) or not email.isprintable():
        raise UsageError(
            f"A signer is named by git's user.email, and {email!r} cannot serve.",
            hint="Run `git config user.email you@example.com`.",
        )
    return email


def _only_in(signers: Signers, other: Signers) -> list[str]:
    return [str(signer) for signer in signers.listed if signer.line not in other.lines]


def _primary_tip(workspace: Workspace) -> str | None:
    primary = trusted_primary(workspace)
    return primary.tips[0] if primary else None
