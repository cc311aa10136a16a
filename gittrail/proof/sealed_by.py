"""Whose keys sealed an Op, for readers. A project with no signers loads nothing more than this."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import TypedDict

from gittrail.base import files
from gittrail.base.layout import SEALS_DIR, SIGNERS_FILE, op_id_of
from gittrail.errors import GittrailError, WriteFailedError
from gittrail.trail.frozen import trusted_primary
from gittrail.trail.record.damage import MAX_RECORD_BYTES
from gittrail.trail.record.op import Op
from gittrail.trail.trail_files import TrailFiles
from gittrail.trail.workspace import Workspace

_VERIFIED = "verified-seals"


class FileSeal(TypedDict):
    path: str
    signer: str | None
    """None where the file has no seal that counts."""
    seal: str | None
    adopted_by: str | None
    """The maintainer on whose word the seal counts, since its own key is no longer listed."""


def seals_of(workspace: Workspace, ops: Iterable[Op], commit: str | None = None) -> dict[str, list[FileSeal]]:
    """By Op id, its record and addenda as at `commit`, or on disk. An Op with no seal is left out."""
    if not TrailFiles(workspace.repo, commit).has(SIGNERS_FILE):
        return {}
    with suppress(GittrailError):  # Without ssh-keygen, say, nothing is claimed and the rest is still shown.
        return _checked(workspace, {op.id: _telling_files(op) for op in ops}, commit)
    return {}


def sealed_by(seals: Sequence[FileSeal]) -> list[str]:
    """Nobody, unless every file is sealed: one addendum can change what the whole Op says."""
    signers = [seal["signer"] for seal in seals]
    return list(dict.fromkeys(filter(None, signers))) if all(signers) else []


def sealed_words(signers: Sequence[str]) -> str:
    """A seal says whose key signed. It is no approval, so this is the only way that it is put."""
    return f"sealed with the key{'s' * (len(signers) > 1)} of {', '.join(signers)}" if signers else ""


def _telling_files(op: Op) -> list[str]:
    """The spine is never sealed, so it counts only where the Op's outcome rests on it."""
    return [path for path in op.files if op_id_of(path) or (op.closure and path == op.closure.path)]


def _checked(
    workspace: Workspace, paths: Mapping[str, list[str]], commit: str | None
) -> dict[str, list[FileSeal]]:
    from hashlib import sha256

    from gittrail.git.objects import index_entries, list_files
    from gittrail.proof.seals import Seals
    from gittrail.proof.signers import Signers
    from gittrail.proof.trees import blob_ids

    repo, primary = workspace.repo, trusted_primary(workspace)
    entries = list_files(repo, commit, [SEALS_DIR]) if commit else index_entries(repo, [SEALS_DIR])
    stored, digests = TrailFiles(repo, commit), {}
    for path in chain.from_iterable(paths.values()):
        with suppress(OSError):
            digests[path] = sha256(stored.read(path, MAX_RECORD_BYTES)).hexdigest()
    # Each signature takes a process, and a report may rest on thousands. The gate never reads this.
    cached = files.read_if_present(workspace.cache_dir, _VERIFIED) or b""
    known = set(cached.decode(errors="replace").split())
    verified = set(known)
    signers = Signers.at(repo, primary.tips[0] if primary else None)
    sealed = Seals(repo, signers, blob_ids(entries.items()), verified).covering(digests)
    if verified != known:
        with suppress(WriteFailedError):
            files.replace(workspace.cache_dir, _VERIFIED, "\n".join(verified).encode())
    return {
        op_id: [
            sealed.get(path) or FileSeal(path=path, signer=None, seal=None, adopted_by=None) for path in own
        ]
        for op_id, own in paths.items()
        if any(path in sealed for path in own)
    }
