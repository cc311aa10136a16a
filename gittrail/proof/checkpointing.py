"""Makes a checkpoint, once the trail has passed an audit against the signer's last one."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from gittrail.base import files
from gittrail.base.layout import SEALS_DIR, SIGNERS_FILE, SPINES, TRAIL_DIR, is_within, op_id_of
from gittrail.base.times import now
from gittrail.errors import GittrailError, UsageError, WriteFailedError, describe
from gittrail.git.refs import current_branch, resolve_commit
from gittrail.proof.audit import differences, excuse
from gittrail.proof.checkpoint import (
    START,
    Checkpoint,
    Described,
    KeptFile,
    Prefix,
    described,
    joined,
    other_trail_error,
)
from gittrail.proof.keys import own_key, patience_for
from gittrail.proof.listing import signed
from gittrail.proof.signers import CHECKPOINT, Signer, Signers, signer_changes
from gittrail.proof.ssh import Key
from gittrail.proof.trees import COVERED, Tree
from gittrail.trail.frozen import trusted_primary, usable_gate_settings
from gittrail.trail.workspace import Workspace

_MOST_NAMED = 50


class CheckpointRequest(NamedTuple):
    output: Path
    key: str | None = None
    ref: str | None = None
    previous: Path | None = None
    accept_changes: bool = False
    restart: bool = False
    interactive: bool = False


class NewCheckpoint(NamedTuple):
    checkpoint: Described
    commit: str
    previous: Described | None
    changes: Sequence[str]
    """Signers and corrections that were signed for the first time."""
    warnings: Sequence[str]

    def to_json(self) -> Mapping[str, object]:
        return {
            **self.checkpoint,
            **{name: value for name, value in self._asdict().items() if name != "checkpoint"},
        }


def make_checkpoint(workspace: Workspace, request: CheckpointRequest) -> NewCheckpoint:
    output = _checked_output(workspace, request.output)
    key, commit = own_key(workspace, request.key), _commit_to_list(workspace, request.ref)
    signers = Signers.at(workspace.repo, commit)
    copies = _own_copies(workspace, signers.trail)
    kept = _previous(workspace, request, copies, output)
    signer = _signer(key, signers, kept)
    tree = Tree.at(workspace.repo, commit)
    earlier = kept.checkpoint if kept else Checkpoint(Signers(signers.trail, []), [], {}, {})
    checkpoint = _of_tree(workspace, commit, tree, earlier)
    changes = _audited_changes(earlier, checkpoint, tree)
    if kept and changes and not request.accept_changes:
        raise GittrailError(
            f"Since your last checkpoint, these have changed:{_named(changes)}",
            hint="Your signature will vouch for them. If you know each to be right, add --accept-changes.",
            code="changes_not_accepted",
            changes=changes,
        )
    made = max(now(), kept.made + timedelta(microseconds=1)) if kept else now()  # Whatever the clocks say.
    listing = checkpoint.listing(signer, made, commit)
    content, signature = signed(listing, key, signer, patience_for(request.interactive))
    warnings = _write(joined(content, signature), output, copies)
    summary = described(output, checkpoint, signer, made)
    if kept:
        return NewCheckpoint(summary, commit, kept.described, changes, warnings)
    warnings.append("This follows no earlier checkpoint, so it vouches for the trail as it is now.")
    return NewCheckpoint(summary, commit, None, changes, warnings)


def _checked_output(workspace: Workspace, typed: Path) -> Path:
    output = (workspace.cwd / typed).resolve()
    is_stream = typed == Path("-") or (output.exists() and not output.is_file())
    if is_stream or any(output.is_relative_to(workspace.top / own) for own in (*COVERED, SIGNERS_FILE)):
        raise UsageError(
            f"{typed} is {'no ordinary file' if is_stream else 'inside the trail'}.",
            hint="Name a file outside the repository.",
        )
    if (content := _content(output)) and START not in content[:100]:  # One slip, and it is the key beside it.
        raise UsageError(f"{typed} exists, and is no checkpoint.", hint="Name a new file.")
    return output


def _content(output: Path) -> bytes:
    with suppress(OSError):
        return files.read_plain(output)
    return b""


def _write(content: bytes, output: Path, copies: Sequence[Path]) -> list[str]:
    """Gives a warning for each copy that could not be kept."""
    files.replace(output.parent, output.name, content, durable=True)
    warnings = []
    for copy in copies:
        try:
            files.replace(copy.parent, copy.name, content)
        except WriteFailedError as error:
            warnings.append(f"Name this one with --previous next time. {describe(error)}")
    return warnings


def _commit_to_list(workspace: Workspace, ref: str | None) -> str:
    """Only what has landed: a branch's records may yet be dropped, and every later audit would then fail."""
    primary = None if ref else trusted_primary(workspace)
    if primary and current_branch(workspace.repo) != primary.name:
        return primary.tips[0]
    return resolve_commit(workspace.repo, ref or "HEAD")


def _own_copies(workspace: Workspace, trail: str | None) -> list[Path]:
    """One outlasts a change of the trail's id, and the other a fresh clone."""
    state = Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"))
    in_home = [state / f"gittrail/checkpoints/{trail}.txt"] if trail and state.is_absolute() else []
    return [workspace.repo.common_dir / "gittrail/checkpoint.txt", *in_home]


def _previous(
    workspace: Workspace, request: CheckpointRequest, copies: Sequence[Path], output: Path
) -> KeptFile | None:
    if request.restart and request.previous:
        raise UsageError("--restart and --previous exclude each other.", hint="Give one of them.")
    if request.restart:
        return None
    if request.previous:
        return KeptFile(workspace.cwd / request.previous)
    if file := max(filter(Path.is_file, copies), key=os.path.getmtime, default=None):
        return KeptFile(file)
    return KeptFile(output) if _content(output) else None


def _signer(key: Key, signers: Signers, kept: KeptFile | None) -> Signer:
    """A maintainer by the last checkpoint, since that is all that an auditor can trust."""
    if kept is None:
        return signers.needed_holder(key, CHECKPOINT)
    earlier = kept.checkpoint.signers
    if earlier.trail != signers.trail:
        raise other_trail_error(kept.described["file"], earlier.trail, signers.trail)
    if signer := earlier.holder(key, CHECKPOINT):
        return signer
    raise GittrailError(
        f"The key {key.fingerprint} is no maintainer's in your last checkpoint.",
        hint="Sign this one with a key that is (--key), or name a later checkpoint with --previous. "
        "If no such key is left, --restart begins a chain that auditors must get from you directly.",
        code="key_unlisted",
    )


def _of_tree(workspace: Workspace, commit: str, tree: Tree, earlier: Checkpoint) -> Checkpoint:
    gate = usable_gate_settings(workspace.settings_at(commit))
    digests, spines = dict(tree.digests), {}
    for path in dict.fromkeys([*SPINES, *gate.spines, *earlier.spines]):
        may_grow = is_within(path, TRAIL_DIR) and not op_id_of(path) and not is_within(path, SEALS_DIR)
        if may_grow and (content := tree.read(path)) is not None:
            spines[path] = Prefix(len(content), sha256(content).hexdigest())
            del digests[path]
    # Earlier ones are carried on, so that an auditor needs only the first checkpoint and the last.
    corrections = {(each.path, each.blob): each for each in (*gate.corrections, *earlier.corrections)}
    return Checkpoint(tree.signers, list(corrections.values()), spines, digests)


def _audited_changes(earlier: Checkpoint, checkpoint: Checkpoint, tree: Tree) -> list[str]:
    breaches, corrected = excuse(differences(earlier, tree), checkpoint, tree)
    if breaches:
        raise GittrailError(
            "The trail fails an audit against your last checkpoint, so nothing was signed:"
            + _named([f"{breach.path} {breach.message}" for breach in breaches]),
            hint="If this clone is behind, update it. Otherwise the primary's history was rewritten: "
            "restore these files from a clone that still has them.",
            code="audit_failed",
            violations=[breach._asdict() for breach in breaches],
        )
    known = {(each.path, each.blob) for each in earlier.corrections}
    added = [each for each in checkpoint.corrections if (each.path, each.blob) not in known]
    return [
        *signer_changes(earlier.signers, checkpoint.signers),
        *(f"added correction of {each.path}: {each.reason}" for each in added),
        *map(str, corrected),
    ]


def _named(lines: Sequence[str]) -> str:
    rest = [f"and {len(lines) - _MOST_NAMED} more, which --json lists"] * (len(lines) > _MOST_NAMED)
    return "".join(f"\n  {line}" for line in (*lines[:_MOST_NAMED], *rest))
