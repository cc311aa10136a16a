"""Builds a commit with plumbing, which touches no hook, stash or file of the user's."""

import os
import re
from collections.abc import Mapping, Sequence

from gittrail.errors import GitError
from gittrail.git.index import LOCK_PATIENCE_SECONDS
from gittrail.git.objects import FILE_MODE, Entry, empty_tree, read_objects
from gittrail.git.repo import Repo, failure
from gittrail.git.uninterrupted import run_to_the_end

_TREE_MODES = (b"40000 ", b"040000 ")  # Some old tools wrote the second.


def store_files(repo: Repo, paths: Sequence[str]) -> dict[str, Entry]:
    """Writes the files as blobs, converting line endings as `git add` would."""
    if not paths:
        return {}
    listing = os.fsencode("".join(f"{path}\n" for path in paths))
    oids = repo.text("-c", "core.safecrlf=false", "hash-object", "-w", "--stdin-paths", stdin=listing).split()
    return {path: Entry(FILE_MODE, oid) for path, oid in zip(paths, oids, strict=True)}


def tree_with(repo: Repo, base: str | None, files: Mapping[str, Entry]) -> tuple[str, dict[str, Entry]]:
    """`base`'s tree with `files` put in, and the entries they replaced.

    Only the trees on their way are read, and edited as bytes: `git mktree` looks up every entry's object.
    """
    folders = sorted({"", *(path[: at + 1] for path in files for at, char in enumerate(path) if char == "/")})
    names = [f"{base}:{folder.rstrip('/')}" for folder in folders] if base else []
    contents = dict(zip(folders, read_objects(repo, names), strict=False))
    row = re.compile(rb"([0-7]+ )([^\0]+)(\0.{%d})" % (len(empty_tree(repo)) // 2), re.DOTALL)
    replaced = {}

    def write(folder: str, *, exists: bool) -> str:
        if exists and contents[folder] is None:  # Taken for empty, it would lose all its files in the commit.
            raise GitError(
                f"The tree of {folder or 'the top folder'} cannot be read.",
                hint="In a partial clone, fetch it. Otherwise run `git fsck`.",
            )
        # Keyed as git sorts them, with a slash after each folder.
        rows = {
            name + b"/" if mode in _TREE_MODES else name: mode + name + oid
            for mode, name, oid in row.findall(contents.get(folder) or b"")
        }
        inner = {path.removeprefix(folder): path for path in files if path.startswith(folder)}
        for name, slash in dict.fromkeys(rest.partition("/")[:2] for rest in inner):
            key = os.fsencode(name + slash)
            if (key[:-1] if slash else key + b"/") in rows:
                raise GitError(
                    f"The branch has a {'file' if slash else 'folder'} in the way at {folder}{name}.",
                    hint="Remove it from the branch.",
                )
            if not slash and (old := rows.get(key)):
                replaced[folder + name] = Entry(old[:6].decode(), old.partition(b"\0")[2].hex())
            mode, oid = (
                ("40000", write(f"{folder}{name}/", exists=key in rows)) if slash else files[folder + name]
            )
            rows[key] = os.fsencode(f"{mode} {name}\0") + bytes.fromhex(oid)
        tree = b"".join(map(rows.__getitem__, sorted(rows)))
        return repo.text("hash-object", "-w", "-t", "tree", "--literally", "--stdin", stdin=tree)

    return write("", exists=base is not None), replaced


def make_commit(repo: Repo, tree: str, parent: str | None, message: str) -> str:
    # Unlike `git commit`, commit-tree does not read commit.gpgsign.
    options = (*(("-p", parent) if parent else ()), *(("-S",) if repo.config_flag("commit.gpgsign") else ()))
    return repo.text("commit-tree", *options, tree, stdin=message.encode(errors="replace"))


def move_ref(repo: Repo, ref: str, new: str, expected: str | None, reason: str) -> None:
    """Fails if someone else moved the ref first."""
    patience = int(LOCK_PATIENCE_SECONDS * 1000)
    settings = ("-c", f"core.filesRefLockTimeout={patience}", "-c", f"reftable.lockTimeout={patience}")
    done = run_to_the_end(repo, *settings, "update-ref", "-m", reason, ref, new, expected or "")
    if done.returncode:
        raise failure(done)
