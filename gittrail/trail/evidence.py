"""Tier 2 evidence: checked before any write, masked, stored locally and hashed into the record."""

import json
from contextlib import suppress
from pathlib import Path

from gittrail.base import files
from gittrail.base.digests import sha256_hex
from gittrail.base.layout import evidence_path, evidence_record_path
from gittrail.base.named_files import read_named_file, why_not_text
from gittrail.errors import UnsupportedEvidenceError, WriteFailedError
from gittrail.trail.frozen import frozen_content
from gittrail.trail.record.events import Event
from gittrail.trail.workspace import Workspace

MAX_EVIDENCE_BYTES = 16 * 2**20
_STILL_OPEN = "The Op is still open."


def read_evidence(file: Path) -> bytes:
    try:
        return read_named_file(file, MAX_EVIDENCE_BYTES)
    except OSError as error:
        raise UnsupportedEvidenceError(
            f"Cannot use {file} as evidence: {error.strerror}.",
            hint="Give a UTF-8 text file, `--evidence -` for a pipe, or the text itself with "
            f"--evidence-text. {_STILL_OPEN}",
        ) from None


def prepare_evidence(workspace: Workspace, content: bytes) -> bytes:
    """The bytes to store: the same, line endings included, but for masked credentials."""
    if cause := why_not_text(content, MAX_EVIDENCE_BYTES):
        raise UnsupportedEvidenceError(
            f"The evidence {cause}.", hint=f"Save it as UTF-8 text, or link it with --artifact. {_STILL_OPEN}"
        )
    return workspace.privacy.document(content.decode()).encode()


def evidence_hash(content: bytes) -> str:
    return sha256_hex(content)


def store_evidence(workspace: Workspace, content: bytes, op_id: str, completed: Event) -> list[str]:
    stored = {
        evidence_path(op_id): content,
        evidence_record_path(op_id): json.dumps(completed, indent=2).encode(),
    }
    for path in stored:
        if files.contained(workspace.top, path).exists() and frozen_content(workspace, path) is not None:
            raise UnsupportedEvidenceError(
                f"{path} is already committed.",
                hint=f"Close without evidence, or use --artifact. {_STILL_OPEN}",
            )
    for path, data in stored.items():
        files.replace(workspace.top, path, data, durable=True)
        with suppress(WriteFailedError):
            workspace.journal.copy_file(path, data)
    return list(stored)
