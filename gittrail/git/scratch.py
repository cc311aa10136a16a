"""Tries merges and commits out in a temporary folder, so that the repository is only read."""

import os
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from gittrail.errors import CannotCheckError
from gittrail.git.objects import Entry, empty_tree, object_id
from gittrail.git.repo import NO_HOOKS, Repo, failure, nul_joined

_SETTINGS = (
    f"core.attributesFile={os.devnull}",
    "core.fsmonitor=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "merge.default=text",
    # A forge may follow any rename, so all are followed here.
    "merge.directoryRenames=true",
    "merge.renameLimit=1000000",
    "merge.renames=true",
)
_OPTIONS = (*NO_HOOKS, *(part for setting in _SETTINGS for part in ("-c", setting)))
_SIGNATURE = "gittrail <> 4000000000 +0000"


class Scratch(Repo):
    """Has every object of the repository, and an empty work tree, so none of its attributes counts."""

    def __init__(self, repo: Repo, folder: Path) -> None:
        super().__init__(folder, repo.git_dir, repo.common_dir, repo.object_format, bare=False)
        objects = folder / "objects"
        (objects / "info").mkdir(parents=True)
        # In a pre-receive hook, the pushed objects wait in a folder of their own.
        theirs = repo.top / repo.env.get("GIT_OBJECT_DIRECTORY", repo.common_dir / "objects")
        (objects / "info/alternates").write_bytes(os.fsencode(f"{theirs}\n"))
        # Compared as text, more patches are the same. `alike` names the files that it wants read otherwise.
        (folder / ".gitattributes").write_text(f"* diff\n*.{folder.name} -diff\n")
        self.env |= {"GIT_OBJECT_DIRECTORY": str(objects), "GIT_INDEX_FILE": str(folder / "index")}
        self.env.pop("GIT_ATTR_SOURCE", None)

    def keep_objects(self) -> None:
        """From now on, what git writes goes into the repository."""
        del self.env["GIT_OBJECT_DIRECTORY"]

    def write(self, kind: str, content: bytes) -> str:
        oid = object_id(self, content, kind)
        file = self.top / "objects" / oid[:2] / oid[2:]
        if not file.exists():
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(zlib.compress(f"{kind} {len(content)}\0".encode() + content, 0))
        return oid

    def commit(self, tree: str, parents: Sequence[str]) -> str:
        lines = [f"tree {tree}", *(f"parent {parent}" for parent in parents)]
        lines += [f"author {_SIGNATURE}", f"committer {_SIGNATURE}", "", ""]
        return self.write("commit", "\n".join(lines).encode())

    def merge(self, ours: str, theirs: str) -> tuple[str, set[str]]:
        """The tree, and the paths in it that conflict."""
        options = ("--write-tree", "--allow-unrelated-histories", "--name-only", "--no-messages", "-z")
        done = self.attempt(*_OPTIONS, "merge-tree", *options, ours, theirs)
        if done.returncode not in (0, 1) or not done.stdout:
            raise CannotCheckError(
                f"git cannot work out what landing {theirs[:12]} would give. {failure(done).message}",
                hint="Check the commits with `git fsck`, or squash them.",
            )
        tree, *conflicted = os.fsdecode(done.stdout).split("\0")[:-1]
        return tree, set(conflicted)

    def alike(self, olds: Iterable[Entry], news: Iterable[Entry], percent: int) -> list[tuple[Entry, Entry]]:
        """Pairs that git could take for a rename; at least one, if there is any.

        An attribute chooses whether git compares a file as text, so each is offered both ways.
        """
        before, after = (
            {
                f"{side}{number}{end}": entry
                for number, entry in enumerate(entries)
                for end in ("", f".{self.top.name}")
            }
            for side, entries in (("old", olds), ("new", news))
        )
        options = ("-z", "--name-status", f"-M{percent}%", "-l0", "--no-rename-empty", "--diff-filter=R")
        fields = self.fields("diff-tree", *options, self.tree_with(None, before), self.tree_with(None, after))
        return [(before[old], after[new]) for old, new in zip(fields[1::3], fields[2::3], strict=True)]

    def tree_with(self, base: str | None, files: Mapping[str, Entry | None]) -> str:
        """`base`'s tree with these files put in, or taken out."""
        self.run(*_OPTIONS, "read-tree", base or "--empty")
        self._stage(files)
        return self.text(*_OPTIONS, "write-tree", "--missing-ok")

    def attributes(
        self, files: Mapping[str, Entry], paths: Sequence[str], names: Sequence[str], *, ignore_case: bool
    ) -> Iterator[tuple[str, str, str]]:
        """Each path, name and value, under these attribute files."""
        (self.top / "index").unlink(missing_ok=True)
        self._stage(files)
        command = ("-c", f"core.ignoreCase={ignore_case}", "check-attr", "--cached", "--stdin", "-z", *names)
        fields = iter(self.fields(*_OPTIONS, *command, stdin=nul_joined(list(paths))))
        return zip(fields, fields, fields, strict=True)

    def _stage(self, files: Mapping[str, Entry | None]) -> None:
        gone = Entry("0", "0" * len(empty_tree(self)))
        lines = [f"{' '.join(entry or gone)}\t{path}" for path, entry in files.items()]
        self.run(*_OPTIONS, "update-index", "-z", "--index-info", stdin=nul_joined(sorted(lines)))


@contextmanager
def scratch(repo: Repo) -> Iterator[Scratch]:
    if isinstance(repo, Scratch):
        yield repo
        return
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="gittrail-", ignore_cleanup_errors=True) as folder:
        yield Scratch(repo, Path(folder).resolve())
