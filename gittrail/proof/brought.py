"""The trail's files that a branch brings: the only ones that sealing it, or checking its seals, looks at."""

from collections.abc import Mapping
from hashlib import sha256

from gittrail.base.layout import TRAIL_DIR, op_id_of
from gittrail.git.history import tree_changes
from gittrail.git.objects import empty_tree
from gittrail.git.pending import index_changes
from gittrail.git.repo import Repo
from gittrail.proof.seals import Seals
from gittrail.proof.signers import Signers
from gittrail.proof.trees import blob_contents, blob_ids


def brought(repo: Repo, base: str | None, head: str | None) -> dict[str, str]:
    """The blob id of each file that `head`, or else the index, would add to `base` or change there."""
    differing = _differing(repo, base, head)
    starts = repo.text("merge-base", "--all", base, head or "HEAD", ok=(0, 1, 128)).split() if base else []
    if starts in ([], [base]):
        return differing
    # What only `base` has changed, as `erase` does, is not the branch's doing.
    own = {path for start in starts for path in _differing(repo, start, head)}
    return {path: blob for path, blob in differing.items() if path in own}


def _differing(repo: Repo, base: str | None, head: str | None) -> dict[str, str]:
    old = base or empty_tree(repo)
    changes = tree_changes(repo, old, head, [TRAIL_DIR]) if head else index_changes(repo, old, [TRAIL_DIR])
    return blob_ids((change.path, change.after) for change in changes)


def unsealed(repo: Repo, signers: Signers, blobs: Mapping[str, str]) -> dict[str, str]:
    """The digests of the records and addenda among `blobs` that no seal among them covers."""
    records = blob_contents(repo, {path: blob for path, blob in blobs.items() if op_id_of(path)})
    digests = {path: sha256(content).hexdigest() for path, content in records}
    sealed = Seals(repo, signers, blobs).covering(digests)
    return {path: digest for path, digest in digests.items() if path not in sealed}
