"""Checks the promise on what a fresh checkout holds. It uses nothing of the gate but its verdict."""

import shutil
from typing import NamedTuple

from gittrail import Trail

from .edits import SPINE, blob_id, corrections, is_guarded, is_record

AMENDABLE = {
    *("status", "outcome", "closed_by", "completed_at", "closures", "files", "legacy"),
    *("artifact_links", "commit_links", "unresolved_commits"),
}


class State(NamedTuple):
    commit: str
    files: dict
    on_disk: dict
    ops: dict
    corrections: list


class Oracle:
    def __init__(self, store):
        self.store = store
        self._shown = {}

    def state(self, commit):
        store = self.store
        for entry in store.path.iterdir():
            if entry.name != ".git":
                shutil.rmtree(entry) if entry.is_dir() and not entry.is_symlink() else entry.unlink()
        (store.path / ".git/index").unlink(missing_ok=True)
        store.git("read-tree", "--reset", "-u", commit)
        store.set_ref("HEAD", commit)
        files = {path: file for path, file in store.stored_files(commit).items() if is_guarded(path)}
        # What a reader can reach, through links too.
        trail = store.path / "kitty-ops"
        found = [*trail.glob("*"), *trail.glob("addenda/*"), *trail.glob("2*/*/*/*")]
        on_disk = {str(file.relative_to(store.path)): file.is_file() and file.read_bytes() for file in found}
        ops = {op: self._show(op, on_disk) for op in _ops(files)}
        return State(commit, files, on_disk, ops, corrections(store.stored_files(commit)))

    def _show(self, op, on_disk):
        rows = [row for row in (on_disk.get(SPINE) or b"").splitlines() if op.encode() in row]
        key = (op, *rows, *sorted((path, content) for path, content in on_disk.items() if op in path))
        if key not in self._shown:
            self._shown[key] = Trail(self.store.path).show(op)
        return self._shown[key]

    def broken(self, before, after, verdict):
        """How the promise was broken, if it was."""
        corrected = {path for path in before.files if _is_corrected(path, before, after)}
        for path, file in before.files.items():
            if path in corrected:
                continue
            versions = (after.files.get(path, file._replace(content=None)).content, after.on_disk.get(path))
            if (
                not all(_keeps(path, file.content, version) for version in versions)
                or after.files[path].mode != file.mode
            ):
                return "changed bytes", path
        names = [path.casefold() for path in self.store.stored_files(after.commit)]
        if twin := next((path for path in before.files if names.count(path.casefold()) > 1), None):
            return "case twin", twin
        listed = {each["invocation_id"]: each for each in verdict.get("amendments", ())}
        for op, old in before.ops.items():
            if op not in after.ops:
                continue  # Only a correction gets this far with a deleted record.
            own = [path for path in corrected if op in path or path == SPINE]
            new = after.ops[op]
            differing = {key for key in old if old[key] != new[key]}
            if differing and op not in listed:
                return "unlisted change", f"{op}: {sorted(differing)}"
            was_closed = any(closure["kind"] == "close" for closure in old["closures"])
            if not own and ("damage" in differing or (was_closed and differing - AMENDABLE)):
                return "more than an amendment", f"{op}: {sorted(differing)}"
        return None


def _ops(files):
    return [path[10:36] for path in files if is_record(path)]


def _is_corrected(path, before, after):
    """A spine may also have grown since."""
    new = after.files[path].content if path in after.files else None
    rows = new.splitlines(keepends=True) if new and path == SPINE else []
    versions = [new, *(b"".join(rows[:count]) for count in range(1, len(rows)))]
    is_named = any((path, blob_id(version)) in before.corrections for version in versions)
    return is_named and not _keeps(path, before.files[path].content, new)


def _keeps(path, old, new):
    return isinstance(new, bytes) and (new.startswith(old) if path == SPINE else new == old)
