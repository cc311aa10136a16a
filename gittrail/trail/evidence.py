"""Tier 2 evidence: checked before any write, masked, stored locally and hashed into the record."""

import codecs
import hashlib
import json
from contextlib import suppress
from pathlib import Path

from gittrail.errors import UnsupportedEvidenceError, WriteFailedError
from gittrail.trail import files
from gittrail.trail.events import Json
from gittrail.trail.frozen import frozen_content
from gittrail.trail.layout import evidence_path, evidence_record_path
from gittrail.trail.workspace import Workspace

MAX_EVIDENCE_BYTES = 16 * 2**20
_STILL_OPEN = "The Op is still open."


def read_evidence(file: Path) -> bytes:
    try:
        return files.read_plain(file.resolve(), MAX_EVIDENCE_BYTES)
    except OSError as error:
        raise UnsupportedEvidenceError(
            f"Cannot use {file} as evidence: {error.strerror}.",
            hint=f"Give a UTF-8 text file, or the text itself with --evidence-text. {_STILL_OPEN}",
        ) from None


def prepare_evidence(workspace: Workspace, content: bytes) -> bytes:
    """The bytes to store: the same, line endings included, but for masked credentials."""
    if len(content) > MAX_EVIDENCE_BYTES:
        cause = f"is larger than the limit of {MAX_EVIDENCE_BYTES >> 20} MiB"
    elif content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        cause = "is UTF-16, not UTF-8"
    elif b"\0" in content:
        cause = "is binary or UTF-16: it holds NUL bytes"
    else:
        try:
            return workspace.mask(content.decode()).encode()
        except UnicodeDecodeError as error:
            cause = f"is not UTF-8 text (byte {error.start})"
    raise UnsupportedEvidenceError(
        f"The evidence {cause}.", hint=f"Save it as UTF-8 text, or link it with --artifact. {_STILL_OPEN}"
    )


def evidence_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def store_evidence(workspace: Workspace, content: bytes, completed: Json) -> list[str]:
    op_id = completed["invocation_id"]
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
