"""What the judges share: the rules, the objects, and the shape of their answers."""

from collections.abc import Collection, Iterable
from functools import cache
from typing import NamedTuple

from gittrail.base.layout import LOCAL_FILES, attribute_files, folders_above
from gittrail.config.gate import GateSettings
from gittrail.config.settings import SETTINGS_FILE
from gittrail.errors import CannotCheckError
from gittrail.gate.corrections import correction_for
from gittrail.gate.judging.walks import Walks
from gittrail.gate.settings import missing_object_error
from gittrail.git.history import Change, Graph, Step, by_path
from gittrail.git.objects import SUBMODULE_MODE, Entry, empty_tree, object_ids, read_blob, read_tree
from gittrail.git.repo import MOST_PATHSPECS, Repo
from gittrail.trail.frozen import freeze_point
from gittrail.trail.record.damage import MAX_SPINE_BYTES
from gittrail.trail.workspace import Workspace

_TREES_KEPT = 32


class Finding(NamedTuple):
    path: str
    rule: str
    detail: str = ""
    owed: Entry | None = None
    found: Entry | None = None
    commit: str | None = None
    """The one that did it."""
    source: str | None = None
    """A commit that holds what is owed."""
    repaired: bytes | None = None
    """For a spine, the bytes that mend it."""
    needs_correction: bool = False


class Excuse(NamedTuple):
    """Why something about a file passes, and should be known all the same."""

    path: str
    reason: str


Ruling = Finding | Excuse


class Rulings(dict[str, Ruling]):
    """By path."""

    def add(self, more: Iterable[Ruling]) -> None:
        """A path's first finding stands, whatever else excuses it."""
        for ruling in more:
            known = self.get(ruling.path)
            if known is None or (isinstance(known, Excuse) and isinstance(ruling, Finding)):
                self[ruling.path] = ruling


class Case:
    def __init__(self, workspace: Workspace, gate: GateSettings, only: Collection[str] | None = None) -> None:
        """With `only`, other paths are not looked at."""
        self.workspace, self.repo, self.gate = workspace, workspace.repo, gate
        self._only = only and {*only, *(folder for path in only for folder in folders_above(path))}
        self.walks = Walks(list(only if only and len(only) <= MOST_PATHSPECS else gate.roots))
        self.above_the_roots = {folder for root in gate.roots for folder in folders_above(root)}
        self.rule_files = [SETTINGS_FILE, *attribute_files(gate.roots)]
        """Outside the roots, the files that say how the trail is judged and checked out."""
        self._tree_id = cache(self._find_tree)
        self._trees: dict[str, dict[str, Entry]] = {}

    def narrowed(self, paths: Collection[str]) -> "Case":
        return Case(self.workspace, self.gate, paths)

    def within(self, lab: Repo) -> "Case":
        """For a place that has this repository's objects, and more."""
        case = Case(Workspace(lab, self.workspace.cwd), self.gate, self._only)
        case.walks, case._trees = self.walks, self._trees
        return case

    def concerns(self, path: str) -> bool:
        return not self._only or path in self._only

    def guards(self, path: str) -> bool:
        return self.concerns(path) and freeze_point(self.gate, path) is not None

    def bears_on_the_trail(self, path: str) -> bool:
        return self.guards(path) or path in self.rule_files

    def changes(self, old: str | None, new: str) -> dict[str, Change]:
        """The guarded files that differ between two commits."""
        changes = {}
        folders = [("", old and self._tree_id(old, ""), self._tree_id(new, ""))]
        while folders:
            folder, *trees = folders.pop()
            before, after = (self._tree(tree) if tree else {} for tree in trees)
            for name in {name for name, _ in before.items() ^ after.items()}:
                path, sides = folder + name, (before.get(name), after.get(name))
                is_guarded = self.guards(path)
                old_tree, new_tree = (side.oid if side and is_folder(side) else None for side in sides)
                if (old_tree or new_tree) and (
                    is_guarded or path in self.above_the_roots or path in LOCAL_FILES
                ):
                    folders.append((f"{path}/", old_tree, new_tree))
                files = None if old_tree else sides[0], None if new_tree else sides[1]
                if is_guarded and any(files):
                    changes[path] = Change(path, *files)
        return dict(sorted(changes.items()))

    def steps(self, graph: Graph, *, everywhere: bool = False) -> dict[str, list[Step]]:
        """At least those of the guarded files, or those of all files."""
        return by_path(self.walks.through(self.repo, graph, everywhere=everywhere).values())

    def before_removals(self, graph: Graph) -> list[str]:
        """The parents of the commits that take a file or a folder from the trail, or from above it."""
        return [
            parent
            for commit, steps in self.walks.through(self.repo, graph).items()
            for path, step in steps.items()
            if not step.after and (self.guards(path) or path[:-1] in self.above_the_roots)
            for parent in graph[commit]
        ]

    def file(self, commit: str | None, path: str) -> Entry | None:
        entry = self.entry(commit, path)
        return None if entry and is_folder(entry) else entry

    def folder(self, commit: str | None, path: str) -> dict[str, Entry]:
        """Its entries by name, and none if there is no such folder."""
        oid = commit and self._tree_id(commit, path)
        return self._tree(oid) if oid else {}

    def _find_tree(self, commit: str, path: str) -> str | None:
        if not path:
            return object_ids(self.repo, [f"{commit}^{{tree}}"])[0] or commit
        entry = self.entry(commit, path)
        return entry.oid if entry and is_folder(entry) else None

    def _tree(self, oid: str) -> dict[str, Entry]:
        """A tree that is missing is never taken for empty. The ones that were used last are kept."""
        entries = self._trees.pop(oid, None) or read_tree(self.repo, oid)
        if not entries and oid != empty_tree(self.repo):
            raise missing_object_error(oid)
        self._trees[oid] = entries
        if len(self._trees) > _TREES_KEPT:
            del self._trees[next(iter(self._trees))]
        return entries

    def entry(self, commit: str | None, path: str) -> Entry | None:
        parent, _, name = path.rpartition("/")
        return self.folder(commit, parent).get(name)

    def read(self, entry: Entry | None) -> bytes:
        """An object that is missing is never taken for empty."""
        if entry is None or entry.mode == SUBMODULE_MODE or is_folder(entry):
            return b""
        blob = read_blob(self.repo, entry.oid, MAX_SPINE_BYTES)
        if blob is None:
            raise missing_object_error(entry.oid)
        if blob.content is None:
            raise CannotCheckError(
                f"The blob {entry.oid} is larger than the {MAX_SPINE_BYTES >> 20} MiB that can be read.",
                hint=f"Find it with `git log --find-object={entry.oid}`, and take it out of those commits.",
            )
        return blob.content

    def compare(
        self, path: str, owed: Entry, found: Entry | None, source: str | None, *, in_past: bool = False
    ) -> Ruling:
        """For a frozen file that is not as it should be."""
        if correction := correction_for(self.gate.corrections, path, owed, found, in_past=in_past):
            return Excuse(
                path, f"is {'changed' if found else 'deleted'} by a correction: {correction.reason}"
            )
        if found is None or found.mode[:3] != owed.mode[:3]:
            rule = "type_changed" if found else "deleted"
        else:
            rule = "modified" if found.oid != owed.oid else "mode_changed"
        return Finding(path, rule, owed=owed, found=found, source=source)


def is_folder(entry: Entry) -> bool:
    return entry.mode.lstrip("0") == "40000"
