"""Tier 3: what a mission step leaves under `kitty-specs/`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from gittrail.base import files
from gittrail.base.jsonl import parse_line
from gittrail.base.layout import SPECS_DIR, is_within
from gittrail.base.named_files import read_named_file, why_not_text
from gittrail.changes.record import FileChange
from gittrail.errors import CloseRefusedError, WriteFailedError
from gittrail.git.objects import read_file
from gittrail.trail.frozen import frozen_content
from gittrail.trail.record.op import Op
from gittrail.trail.workspace import Workspace

TIER_3_ACTIONS = ("specify", "plan", "tasks", "merge", "accept")
MAX_PROMOTED_BYTES = 16 * 2**20


class Promotion(NamedTuple):
    links: list[str]
    """Artifact refs that the close adds."""
    apply: Callable[[], None]
    """Copies the files. Called once the close is certain to be accepted."""


def is_tier_3(op: Op) -> bool:
    return (
        op.opened("mode_of_work") == "mission_step" and (op.opened("action") or "").lower() in TIER_3_ACTIONS
    )


def plan_promotion(
    workspace: Workspace, op: Op, promote: Sequence[str], changes: list[FileChange] | None
) -> Promotion:
    """Refuses what may not be promoted, and writes nothing."""
    folder = _mission_folder(workspace, op.opened("mission_id") or "") if is_tier_3(op) else None
    if folder is None:
        if promote:
            raise _refusal(_why_not(op), "Close it without --promote, or link the file with --artifact.")
        return Promotion([], lambda: None)
    copies: dict[str, bytes] = {}
    in_place = [change.path for change in changes or () if change.status != "D"]
    for typed in promote:
        content = _content(workspace, typed)
        if is_within(source := workspace.stored_path(typed), folder):
            in_place.append(source)
            continue
        target = f"{folder}/{workspace.privacy.name(source.rpartition('/')[2])}"
        if copies.setdefault(target, content) != content:
            raise _refusal(f"Two promoted files would both become {target}.", "Rename one of them.")
        _check_target(workspace, target, content)

    def apply() -> None:
        for target, content in copies.items():
            files.replace(workspace.top, target, content, durable=True)

    links = [path for path in dict.fromkeys([*in_place, *copies]) if is_within(path, folder)]
    return Promotion([workspace.privacy.name(path) for path in links], apply)


def _mission_folder(workspace: Workspace, mission: str) -> str | None:
    if not mission or mission.startswith(".") or not mission.isprintable() or set(mission) & set("/\\:"):
        return None
    names = files.list_folder(workspace.top / SPECS_DIR)
    # Spec Kitty names the folder by the mission's slug, and keeps the id inside.
    for name in () if mission in names else sorted(names):
        with suppress(OSError):
            meta = parse_line(files.read_plain(workspace.top / SPECS_DIR / name / "meta.json", 2**20))
            if meta and meta.get("mission_id") == mission:
                return f"{SPECS_DIR}/{name}"
    return f"{SPECS_DIR}/{mission}"


def _why_not(op: Op) -> str:
    if not is_tier_3(op):
        return (
            f"Op {op.id} has mode '{op.opened('mode_of_work')}' and action '{op.opened('action')}'. Only a "
            f"mission_step can promote, and only with one of these actions: {', '.join(TIER_3_ACTIONS)}."
        )
    if mission := op.opened("mission_id"):
        return f"The mission '{mission}' cannot be the name of a folder in {SPECS_DIR}/."
    return f"Op {op.id} was opened without --mission, so it has no folder in {SPECS_DIR}/."


def _content(workspace: Workspace, typed: str) -> bytes:
    try:
        content = read_named_file(workspace.cwd / typed, MAX_PROMOTED_BYTES)
    except OSError as error:
        raise _refusal(
            f"Cannot promote {typed}: {error.strerror}.", "Give a file's path from the current directory."
        ) from None
    is_text = why_not_text(content, MAX_PROMOTED_BYTES) is None
    return workspace.privacy.document(content.decode()).encode() if is_text else content


def _check_target(workspace: Workspace, target: str, content: bytes) -> None:
    try:
        files.contained(workspace.top, target)
        present = files.read_plain(workspace.top / target)
    except FileNotFoundError:
        present = None
    except WriteFailedError as error:
        raise _refusal(error.message, error.hint) from None
    except OSError as error:
        raise _refusal(f"Cannot write {target}: {error.strerror}.", "Move what is in the way.") from None
    if present == content:
        return
    if frozen_content(workspace, target) not in (None, content):
        raise _refusal(f"{target} is frozen.", "Promote the file under a new name.")
    committed = read_file(workspace.repo, "HEAD", target) or b""
    if present is not None and present.splitlines() != committed.splitlines():
        raise _refusal(
            f"{target} has uncommitted content, which would be lost.", "Commit or remove it first."
        )


def _refusal(message: str, step: str) -> CloseRefusedError:
    return CloseRefusedError(message, hint=f"{step} The Op is still open.")
