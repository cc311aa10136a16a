"""The trail, the file versions and the history that one question reads, each read once."""

import errno
from collections.abc import Collection
from functools import cached_property

from gittrail.base.layout import OWN_DIRS
from gittrail.changes.locating import Recorded
from gittrail.changes.prints import Text
from gittrail.changes.record import FileChange
from gittrail.changes.snapshot import content_on_disk
from gittrail.git.filters import as_stored, lfs_pointers
from gittrail.git.history import shallow_boundaries
from gittrail.git.log.blame import Origin
from gittrail.git.log.filelog import FileVersion, file_versions
from gittrail.git.objects import in_index, object_id, object_ids, read_blob
from gittrail.git.refs import find_commit, resolve_commit
from gittrail.git.repo import excluded, literal
from gittrail.insight.attribution.lookup import Lookup
from gittrail.trail.reading import TrailReader
from gittrail.trail.record.op import Op
from gittrail.trail.workspace import Workspace

MAX_TEXT_BYTES = 16 * 2**20
_MOST_TEXTS_KEPT = 16
_MOST_OPS_KEPT = 5000


class RecordedEdit(Recorded):
    """What one Op recorded for one file."""

    def __init__(self, op: Op, change: FileChange) -> None:
        super().__init__(change)
        self.op = op


class Sources:
    """As the checkout has them, or as `ref` does.

    With `base`, a commit id, only newer lines count. With `only`, no other Op is looked for.
    """

    def __init__(
        self,
        workspace: Workspace,
        ref: str | None,
        base: str | None = None,
        only: Collection[str] | None = None,
    ) -> None:
        self.repo, self.base, self._only = workspace.repo, base, only
        ref = ref or ("HEAD" if self.repo.bare else None)
        self.commit = resolve_commit(self.repo, ref) if ref else None
        self.reader = TrailReader(workspace, self.commit)
        self.workspace = workspace
        self._ops: dict[str, Op] = {}
        self._edits: dict[str, dict[str, list[RecordedEdit]]] = {}
        self._texts: dict[tuple[str | None, str], Text | None] = {}
        self._versions: dict[str, list[FileVersion]] = {}
        self._objects: dict[str, str | None] = {}

    @cached_property
    def tip(self) -> str | None:
        return self.commit or find_commit(self.repo, "HEAD")

    @cached_property
    def lookup(self) -> Lookup:
        only = None if self._only is None else self.ops(list(filter(self.reader.has, self._only)))
        return Lookup(self.workspace, self.commit, only)

    @cached_property
    def cut_off(self) -> set[str]:
        """The commits whose parents a shallow clone lacks. They seem to have written all that is older."""
        return shallow_boundaries(self.repo)

    def op(self, op_id: str) -> Op:
        if op_id not in self._ops:
            self._ops[op_id] = self.reader.op(op_id)
        return self._ops[op_id]

    def ops(self, ids: Collection[str]) -> list[Op]:
        """Newest first. From a commit, many are read as quickly as one."""
        self._ops |= {op.id: op for op in self.reader.ops(sorted(set(ids) - self._ops.keys()))}
        return [self._ops[op_id] for op_id in sorted(ids, reverse=True)]

    def forget_ops_if_many(self) -> bool:
        if is_full := len(self._ops) > _MOST_OPS_KEPT:
            self._ops, self._edits, self._objects = {}, {}, {}
        return is_full

    def edits(self, paths: Collection[str], among: set[str] | None = None) -> list[RecordedEdit]:
        """Of these files, newest first."""
        ids = {op_id for path in paths for op_id in self.lookup.find("path", path)}
        return self.edits_by(ids if among is None else ids & among, paths)

    def edits_by(self, ids: Collection[str], paths: Collection[str]) -> list[RecordedEdit]:
        return [edit for op in self.ops(ids) for path in paths for edit in self.edits_of(op).get(path, ())]

    def edits_of(self, op: Op) -> dict[str, list[RecordedEdit]]:
        if op.id not in self._edits:
            self._edits[op.id] = {}
            for change in op.changed_files:
                self._edits[op.id].setdefault(change.path, []).append(RecordedEdit(op, change))
        return self._edits[op.id]

    def holds_record(self, commit: str, op: Op) -> bool:
        return self.object_at(commit, op.path) is not None

    def object_at(self, commit: str | None, path: str) -> str | None:
        return self._object(f"{commit}:{path}") if commit else None

    def is_committed(self, path: str, blob: str) -> bool:
        """Then git need not load its index, which a large trail makes slow."""
        return blob == self.object_at(self.tip, path)

    def base_of(self, op: Op) -> str | None:
        """The commit that the Op began on, if this repository still has it."""
        base = op.open_details.get("base")
        return self._object(f"{base}^{{commit}}") if base and base.isalnum() else None

    def _object(self, name: str) -> str | None:
        if name not in self._objects:
            (self._objects[name],) = object_ids(self.repo, [name])
        return self._objects[name]

    def versions(self, path: str) -> list[FileVersion]:
        """Newest first."""
        if path not in self._versions and self.tip:
            found = file_versions(self.repo, self.base, self.tip, [literal(path)])
            self._versions[path] = found.get(path, [])
        return self._versions.get(path, [])

    @cached_property
    def all_versions(self) -> dict[str, list[FileVersion]]:
        """One walk of the history, for a question about every file."""
        found = file_versions(self.repo, self.base, self.tip or "HEAD", list(map(excluded, OWN_DIRS)))
        self._versions |= found
        return found

    def text(self, commit: str | None, path: str) -> Text | None:
        """With no commit, what git would store of the file on disk. None if it is missing or too large."""
        if (commit, path) not in self._texts:
            if len(self._texts) >= _MOST_TEXTS_KEPT:
                del self._texts[next(iter(self._texts))]
            self._texts[commit, path] = self._in_commit(commit, path) if commit else self._on_disk(path)
        return self._texts[commit, path]

    def text_before(self, origin: Origin) -> Text | None:
        return (
            self.text(origin.parent, origin.previous_path) if origin.parent and origin.previous_path else None
        )

    def _in_commit(self, commit: str, path: str) -> Text | None:
        found = read_blob(self.repo, f"{commit}:{path}", MAX_TEXT_BYTES)
        return Text(path, found.oid, found.content) if found and found.content is not None else None

    def _on_disk(self, path: str) -> Text | None:
        try:
            content = content_on_disk(self.repo, path, MAX_TEXT_BYTES)
            blob = object_id(self.repo, content)
            if not self.is_committed(path, blob) and blob != in_index(self.repo, [path]).get(path):
                content = as_stored(self.repo, {path: content})[path]
        except ValueError:
            return None
        except OSError as error:
            if error.errno != errno.EFBIG or not (content := lfs_pointers(self.repo, [path]).get(path, b"")):
                return None
        return Text(path, object_id(self.repo, content), content)
