"""The lines that gittrail needs in `.gitattributes` and `.gitignore`."""

from gittrail.base import files
from gittrail.base.jsonl import split_lines
from gittrail.base.layout import ATTRIBUTES_FILE, EVIDENCE_DIR, LOCAL_FILES, TRAIL_DIR, WORKING_DATA_DIR
from gittrail.git.filters import CONVERSIONS, with_conversions
from gittrail.git.index import stage
from gittrail.git.objects import index_entries, read_objects
from gittrail.setup.merge_driver import attribute_lines, exact_patterns
from gittrail.trail.lock import locked
from gittrail.trail.workspace import Workspace

IGNORE_FILE = ".gitignore"
_HEADING = "# gittrail"

_MARKS = " ".join([*(f"-{name}" for name in CONVERSIONS), "linguist-generated", "gitlab-generated"])


def missing_lines(workspace: Workspace) -> dict[str, list[str]]:
    """By file; one that lacks nothing is left out."""
    gate = workspace.settings.gate
    marks = [f"{pattern} {_MARKS}" for pattern in exact_patterns(gate)]
    wanted = {ATTRIBUTES_FILE: [*attribute_lines(gate), *marks], IGNORE_FILE: _ignore_lines(workspace)}
    missing = {}
    for path, lines in wanted.items():
        content = files.read_if_present(workspace.top, path) or b""
        present = [_comparable(line.decode(errors="replace")) for line in split_lines(content)]
        if path == ATTRIBUTES_FILE and is_filtered(workspace):
            # The last match wins, so after a line such as `git lfs track` adds, ours must come again.
            earlier = present[: -len(marks)]
            present = [line for line in earlier if not line.endswith(_MARKS)] + present[len(earlier) :]
        if absent := [line for line in lines if _comparable(line) not in present]:
            missing[path] = absent
    return missing


def is_filtered(workspace: Workspace) -> bool:
    """Whether git would store other bytes than a record has."""
    return bool(with_conversions(workspace.repo, [f"{TRAIL_DIR}/{'0' * 26}.jsonl"]))


def is_essential(line: str) -> bool:
    """Release 0.1.0 wrote no marks, and the trail is safe without them until something filters it."""
    return not line.endswith(_MARKS)


def add_missing_lines(workspace: Workspace) -> list[str]:
    """Returns the files that changed."""
    missing = missing_lines(workspace)
    for path, lines in missing.items():
        content = files.read_if_present(workspace.top, path) or b""
        gap = [] if not content else [""] if content.endswith(b"\n") else ["", ""]
        ending = "\r\n" if b"\r\n" in content else "\n"
        block = "".join(line + ending for line in (*gap, _HEADING, *lines))
        files.replace(workspace.top, path, content + block.encode(), durable=True)
    if ATTRIBUTES_FILE in missing:
        _undo_line_ending_conversion(workspace)
    return list(missing)


def _ignore_lines(workspace: Workspace) -> list[str]:
    evidence_is_shared = workspace.settings.commit.evidence or index_entries(workspace.repo, [EVIDENCE_DIR])
    return [*LOCAL_FILES, f"{WORKING_DATA_DIR}/", *([] if evidence_is_shared else [f"{EVIDENCE_DIR}/"])]


def _comparable(line: str) -> str:
    return " ".join(line.split()).strip("/")


def _undo_line_ending_conversion(workspace: Workspace) -> None:
    """Files checked out with CRLF would count as changed now that git no longer converts them."""
    repo = workspace.repo
    with locked(repo):
        entries = index_entries(repo, [TRAIL_DIR, EVIDENCE_DIR])
        on_disk = {
            path: content
            for path in entries
            if files.is_plain(file := workspace.top / path) and b"\r\n" in (content := files.read_plain(file))
        }
        blobs = read_objects(repo, [entries[path].oid for path in on_disk])
        converted = []
        for (path, content), blob in zip(on_disk.items(), blobs, strict=True):
            plain = content.replace(b"\r\n", b"\n")
            if blob and not content.startswith(blob) and plain.startswith(blob):
                files.replace(workspace.top, path, plain, durable=True)
                converted.append(path)
        # The index remembers the old sizes, and git takes another size for a change without looking.
        stage(repo, {path: entries[path] for path in converted})
