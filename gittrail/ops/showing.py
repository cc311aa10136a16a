"""Everything that is known about one Op."""

import re
from contextlib import suppress
from typing import Literal, TypedDict

from gittrail.base.files import read_plain
from gittrail.base.jsonl import split_lines
from gittrail.base.layout import SPECS_DIR, evidence_path, is_within, op_id_of
from gittrail.errors import InvalidFileError
from gittrail.git.objects import read_file
from gittrail.git.refs import find_commit, present_commits
from gittrail.governance.loading import load_charter
from gittrail.ops.promotion import is_tier_3
from gittrail.proof.sealed_by import FileSeal, sealed_by, seals_of
from gittrail.trail.evidence import evidence_hash
from gittrail.trail.frozen import frozen_content
from gittrail.trail.reading import find_op
from gittrail.trail.record.op import Op, ShownOp
from gittrail.trail.workspace import Workspace

EvidenceStatus = Literal["matches", "changed", "missing", "unhashed"]


class EvidenceState(TypedDict):
    path: str
    sha256: str | None
    status: EvidenceStatus
    matches: bool | None


class Shown(ShownOp):
    """The record, and what the checkout adds to it."""

    checkout: str
    tiers: list[int]
    evidence: EvidenceState | None
    promoted: list[str]
    unresolved_commits: list[str]
    charter_unchanged: bool | None
    altered_files: list[str]
    sealed_by: list[str]
    seals: list[FileSeal]


def show_op(workspace: Workspace, op_id: str, ref: str | None = None) -> Shown:
    home, op = find_op(workspace, op_id, ref)
    commit = find_commit(home.repo, ref or "HEAD") if ref or home.repo.bare else None
    evidence = evidence_state(home, op, commit)
    promoted = [link for link in dict.fromkeys(op.artifacts) if is_tier_3(op) and is_within(link, SPECS_DIR)]
    seals = seals_of(home, [op], commit).get(op.id, [])
    return {
        **op.to_json(),
        "checkout": str(home.top),
        "tiers": [1, *([2] if evidence else []), *([3] if promoted else [])],
        "evidence": evidence,
        "promoted": promoted,
        "unresolved_commits": _unresolved(home, op.commits),
        "charter_unchanged": None if commit else _charter_unchanged(home, op),
        "altered_files": [] if commit else altered_files(home, op),
        "sealed_by": sealed_by(seals),
        "seals": seals,
    }


def evidence_hashes(op: Op) -> list[str]:
    """The close's hash, then that of each erasure that changed the evidence."""
    erased = (erasure.get("evidence_sha256") for erasure in op.erasures)
    return [digest for digest in (op.close_details.get("evidence_sha256"), *erased) if digest]


def altered_files(workspace: Workspace, op: Op) -> list[str]:
    """The Op's frozen files that say something else on disk than at HEAD."""
    frozen = {path: frozen_content(workspace, path) for path in op.files if op_id_of(path)}
    return [
        path
        for path, content in frozen.items()
        if content is not None
        and split_lines(content) != split_lines(_content(workspace, path, None) or content)
    ]


def evidence_state(workspace: Workspace, op: Op, commit: str | None) -> EvidenceState | None:
    hashes = evidence_hashes(op)
    if not hashes and not op.evidence_ref:
        return None
    path = evidence_path(op.id)
    content = _content(workspace, path, commit)
    if content is None and commit:  # Evidence is local unless the project commits it.
        content = _content(workspace, path, None)
    status = _evidence_status(content, hashes)
    return {
        "path": path,
        "sha256": hashes[-1] if hashes else None,
        "status": status,
        "matches": {"matches": True, "changed": False}.get(status),
    }


def _evidence_status(content: bytes | None, hashes: list[str]) -> EvidenceStatus:
    if content is None:
        return "missing"
    if not hashes:
        return "unhashed"
    forms = (content, content.replace(b"\r\n", b"\n"))  # git may have converted the line endings.
    return "matches" if any(evidence_hash(form) in hashes for form in forms) else "changed"


def _unresolved(workspace: Workspace, links: list[str]) -> list[str]:
    """A squash or a rebase leaves a link behind. Spec Kitty also stores names, which mean nothing later."""
    ids = [link for link in dict.fromkeys(links) if re.fullmatch("[0-9a-fA-F]{4,64}", link)]
    present = present_commits(workspace.repo, ids)
    resolved = {link for link in ids if any(commit.startswith(link.lower()) for commit in present)}
    return [link for link in dict.fromkeys(links) if link not in resolved]


def _charter_unchanged(workspace: Workspace, op: Op) -> bool | None:
    """None where there is nothing to compare: Spec Kitty's hash is of a text that only it can render."""
    recorded = op.open_details and op.opened("governance_context_hash")
    with suppress(InvalidFileError):
        if recorded:
            charter = load_charter(workspace)
            return charter is not None and charter.hash == recorded
    return None


def _content(workspace: Workspace, path: str, commit: str | None) -> bytes | None:
    if commit:
        return read_file(workspace.repo, commit, path)
    try:
        return read_plain(workspace.top / path)
    except OSError:
        return None
