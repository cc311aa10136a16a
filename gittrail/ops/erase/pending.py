"""The gate corrections that an erasure needs, and the masked bytes that wait in the journal for them."""

from collections.abc import Sequence
from typing import NamedTuple

import tomlkit

from gittrail.base import files
from gittrail.base.layout import SPECS_DIR, evidence_path, evidence_record_path, is_within, op_id_of
from gittrail.errors import GittrailError
from gittrail.git.objects import object_id, read_file
from gittrail.trail.frozen import gate_settings_in_force
from gittrail.trail.settings_file import edited_settings
from gittrail.trail.workspace import Workspace

_NOTES = "erasures"


class Pending(NamedTuple):
    op_id: str
    path: str
    content: bytes
    """Masked already."""
    reason: str


def admitted(workspace: Workspace, pending: Pending) -> bool:
    """Whether the primary branch has a correction that allows the file's masked bytes."""
    blob = object_id(workspace.repo, pending.content)
    corrections = gate_settings_in_force(workspace).corrections
    return any((each.path, each.blob) == (pending.path, blob) for each in corrections)


def check_unchanged(workspace: Workspace, pending: Pending) -> None:
    """The masked bytes were made from the primary's, so lines that only the disk has would be lost."""
    tip = workspace.primary and workspace.primary.tips[0]
    landed = (tip and read_file(workspace.repo, tip, pending.path)) or b""
    present = files.read_if_present(workspace.top, pending.path)
    if present is None or present.splitlines() not in (landed.splitlines(), pending.content.splitlines()):
        raise GittrailError(
            f"{pending.path} is not as the primary branch has it.",
            hint="Bring this branch up to date, run `gittrail doctor --fix`, and try again.",
            code="frozen_file_changed",
        )


def add_corrections(workspace: Workspace, pending: Sequence[Pending]) -> None:
    with edited_settings(workspace) as document:
        present = {(each.path, each.blob) for each in workspace.settings.gate.corrections}
        gate = document.setdefault("gate", tomlkit.table(is_super_table=True))
        for each in pending:
            blob = object_id(workspace.repo, each.content)
            if (each.path, blob) not in present:
                empty = tomlkit.array() if isinstance(gate, tomlkit.items.InlineTable) else tomlkit.aot()
                gate.setdefault("corrections", empty).append(
                    {"path": each.path, "blob": blob, "reason": each.reason}
                )


def save_pending(workspace: Workspace, op_id: str, pending: Sequence[Pending]) -> None:
    for home in workspace.checkouts:
        home.journal.drop_note(_NOTES, op_id)
    if pending:
        entries = {
            each.path: [each.content.decode(errors="surrogateescape"), each.reason] for each in pending
        }
        workspace.journal.put_note(_NOTES, op_id, entries)


def load_pending(workspace: Workspace, op_id: str | None) -> list[Pending]:
    """Those of one Op or of all, whichever checkout began them."""
    return [
        Pending(key, path, content.encode(errors="surrogateescape"), reason)
        for home in workspace.checkouts
        for key in home.journal.note_keys(_NOTES)
        if op_id in (None, key)
        for path, (content, reason) in (home.journal.note(_NOTES, key) or {}).items()
        if op_id_of(path) == key
        or path in (evidence_path(key), evidence_record_path(key))
        or is_within(path, SPECS_DIR)
    ]
