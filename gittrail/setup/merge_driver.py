"""The spine merge driver: telling git about it, running it, and doing its work where it did not run."""

from pathlib import Path

from gittrail.base import files
from gittrail.base.layout import SPINES, TRAIL_DIR
from gittrail.config.gate import GateSettings
from gittrail.gate.corrections import covers
from gittrail.gate.spines.growth import rows_of, with_rows
from gittrail.gate.spines.merging import merge_sides, replay
from gittrail.gate.spines.rows import row_check
from gittrail.git.commit import store_files
from gittrail.git.config import current_value, remove_local_section, set_local
from gittrail.git.index import stage
from gittrail.git.objects import object_ids, read_objects
from gittrail.git.pending import heads_being_merged
from gittrail.setup.hooks_shim import fill_in
from gittrail.trail.frozen import gate_settings_in_force, trusted_primary
from gittrail.trail.lock import locked
from gittrail.trail.workspace import Workspace

DRIVER = "gittrail-spine"
_SECTION = f"merge.{DRIVER}"
# git takes a missing driver's untouched file for the result, so without gittrail it must see a conflict.
_COMMAND = (
    "if [ -x @PYTHON@ ] && [ -f @PACKAGE@ ]; then @PYTHON@ -P -m gittrail merge-driver -- %O %A %B %P; "
    "elif command -v gittrail >/dev/null; then gittrail merge-driver -- %O %A %B %P; "
    "else git merge-file %A %O %B; fi"
)


def exact_patterns(gate: GateSettings) -> list[str]:
    """For `.gitattributes`: the folders that tools write, and that git must store byte for byte."""
    roots = (root for root, point in gate.roots.items() if point == "commit" or root == TRAIL_DIR)
    return [_pattern(f"{root}/**") for root in roots]


def attribute_lines(gate: GateSettings) -> list[str]:
    """No line ending conversion in the trail, and the driver on the spines."""
    return [
        *(f"{pattern} -text" for pattern in exact_patterns(gate)),
        *(f"{_pattern(spine)} merge={DRIVER}" for spine in dict.fromkeys([*SPINES, *gate.spines])),
    ]


def install_merge_driver(workspace: Workspace) -> None:
    command = fill_in(_COMMAND, percent="%%")
    if current_value(workspace.repo, f"{_SECTION}.driver") != command:
        set_local(workspace.repo, f"{_SECTION}.name", "gittrail's append-only spines")
        set_local(workspace.repo, f"{_SECTION}.driver", command)


def uninstall_merge_driver(workspace: Workspace) -> None:
    remove_local_section(workspace.repo, _SECTION)


def merge_driver_installed(workspace: Workspace) -> bool:
    return "merge-driver" in (current_value(workspace.repo, f"{_SECTION}.driver") or "")


def merge_files(workspace: Workspace, path: str, ancestor: Path, ours: Path, theirs: Path) -> int:
    """Leaves the result in `ours`, as git expects, and returns how many rows it has."""
    merged = _merged(workspace, path, *(files.read_plain(file) for file in (ancestor, ours, theirs)))
    ours.write_bytes(merged)
    return len(rows_of(merged))


def spines_in_conflict(workspace: Workspace) -> list[str]:
    spines = [*SPINES, *gate_settings_in_force(workspace).spines]
    sides = [f":{number}:{path}" for path in spines for number in (2, 3)]
    return sorted(
        {side[3:] for side, oid in zip(sides, object_ids(workspace.repo, sides), strict=True) if oid}
    )


def resolve_conflicted_spines(workspace: Workspace) -> list[str]:
    """Resolves and stages each spine that a merge, rebase or cherry-pick left in conflict. Takes the lock."""
    repo = workspace.repo
    with locked(repo):
        conflicted = spines_in_conflict(workspace)
        for path in conflicted:
            versions = read_objects(repo, [f":{number}:{path}" for number in (1, 2, 3)])
            merged = _merged(workspace, path, *(version or b"" for version in versions))
            # A row that someone added to the conflicted file is in no stage.
            on_disk = files.read_if_present(workspace.top, path) or b""
            known = {row for version in versions for row in rows_of(version or b"")}
            check = row_check(path)
            added = (
                row for row in rows_of(on_disk.replace(b"\r\n", b"\n")) if row not in known and not check(row)
            )
            files.replace(workspace.top, path, with_rows(merged, added), durable=True)
        stage(repo, store_files(repo, conflicted))
    return conflicted


def _merged(workspace: Workspace, path: str, ancestor: bytes, ours: bytes, theirs: bytes) -> bytes:
    repo = workspace.repo
    if not heads_being_merged(repo):
        return replay(ancestor, ours, theirs)
    primary = trusted_primary(workspace)
    copies = read_objects(repo, [f"{tip}:{path}" for tip in (primary.tips if primary else ())])
    corrected = any(covers(correction, path) for correction in gate_settings_in_force(workspace).corrections)
    return merge_sides(ours, theirs, [copy or b"" for copy in copies], ancestor if corrected else b"")


def _pattern(path: str) -> str:
    anchored = path if "/" in path and path[0] not in "!#" else f"/{path}"
    escaped = anchored.replace("[", "[[]")
    return '"' + escaped.replace('"', '\\"') + '"' if " " in path or '"' in path else escaped
