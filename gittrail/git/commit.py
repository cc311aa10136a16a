"""Builds a commit with plumbing, which touches no hook, stash or file of the user's."""

import os
import re
import zlib
from collections.abc import Mapping, Sequence

from gittrail.base.digests import digest
from gittrail.errors import GitError
from gittrail.git.index import LOCK_PATIENCE_SECONDS
from gittrail.git.objects import FILE_MODE, Entry, object_id, read_objects, tree_rows
from gittrail.git.repo import Repo, failure
from gittrail.git.uninterrupted import run_signer, run_to_the_end

_TREE_MODES = (b"40000", b"040000")  # Some old tools wrote the second.
_AS_WRITTEN = ("core.safecrlf=false", "filter.lfs.clean=", "filter.lfs.process=", "filter.lfs.required=false")


def store_files(repo: Repo, paths: Sequence[str]) -> dict[str, Entry]:
    """Writes the files as blobs, converting line endings as `git add` would, but never as LFS pointers."""
    if not paths:
        return {}
    listing = os.fsencode("".join(f"{path}\n" for path in paths))
    options = (word for setting in _AS_WRITTEN for word in ("-c", setting))
    oids = repo.text(*options, "hash-object", "-w", "--stdin-paths", stdin=listing).split()
    return {path: Entry(FILE_MODE, oid) for path, oid in zip(paths, oids, strict=True)}


def tree_with(repo: Repo, base: str | None, files: Mapping[str, Entry]) -> tuple[str, dict[str, Entry]]:
    """`base`'s tree with `files` put in, and the entries they replaced.

    Only the trees on their way are read, and edited as bytes: `git mktree` looks up every entry's object.
    """
    folders = sorted({"", *(path[: at + 1] for path in files for at, char in enumerate(path) if char == "/")})
    names = [f"{base}:{folder.rstrip('/')}" for folder in folders] if base else []
    contents = dict(zip(folders, read_objects(repo, names), strict=False))
    replaced, trees = {}, []

    def write(folder: str, *, exists: bool) -> str:
        if exists and contents[folder] is None:  # Taken for empty, it would lose all its files in the commit.
            raise GitError(
                f"The tree of {folder or 'the top folder'} cannot be read.",
                hint="In a partial clone, fetch it. Otherwise run `git fsck`.",
            )
        # Keyed as git sorts them, with a slash after each folder.
        rows = {
            name + b"/" if mode in _TREE_MODES else name: (mode, name, oid)
            for mode, name, oid in tree_rows(repo, contents.get(folder) or b"")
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
                replaced[folder + name] = Entry(old[0].decode(), old[2].hex())
            mode, oid = (
                ("40000", write(f"{folder}{name}/", exists=key in rows)) if slash else files[folder + name]
            )
            rows[key] = (mode.encode(), os.fsencode(name), bytes.fromhex(oid))
        trees.append(b"".join([b"%b %b\0%b" % rows[key] for key in sorted(rows)]))
        return object_id(repo, trees[-1], "tree")

    top = write("", exists=base is not None)
    _store_trees(repo, trees)
    return top, replaced


def _store_trees(repo: Repo, trees: Sequence[bytes]) -> None:
    """As one pack, since `hash-object` would take a process for each folder of a dated path."""
    pack = bytearray(b"PACK" + (2).to_bytes(4) + len(trees).to_bytes(4))
    for tree in trees:
        byte, size = 0x20 | len(tree) & 0xF, len(tree) >> 4  # The type, then the size in 7-bit steps.
        while size:
            pack.append(0x80 | byte)
            byte, size = size & 0x7F, size >> 7
        pack += bytes([byte]) + zlib.compress(tree, 0)
    repo.run("unpack-objects", "-q", stdin=bytes(pack) + digest(repo.object_format, bytes(pack)))


def make_commit(repo: Repo, tree: str, parent: str | None, message: str) -> str:
    """Signed and signed off as git's configuration says, which commit-tree itself does not read."""
    if repo.config_flag("format.signoff"):
        person = repo.text("var", "GIT_COMMITTER_IDENT").rsplit(" ", 2)[0]
        ends_in_trailer = re.search(r"\n[\w-]+: .*\n?\Z", message)
        message = message.rstrip("\n") + ("\n" if ends_in_trailer else "\n\n") + f"Signed-off-by: {person}\n"
    arguments = ("commit-tree", *(("-p", parent) if parent else ()), tree)
    content = message.encode(errors="replace")
    if not repo.config_flag("commit.gpgsign"):
        return repo.text(*arguments, stdin=content)
    done = run_signer(repo, *arguments, "-S", stdin=content)
    if done.returncode:
        raise failure(done)
    return done.stdout.decode().strip()


def move_ref(repo: Repo, ref: str, new: str, expected: str | None, reason: str) -> None:
    """Fails if someone else moved the ref first."""
    patience = int(LOCK_PATIENCE_SECONDS * 1000)
    settings = ("-c", f"core.filesRefLockTimeout={patience}", "-c", f"reftable.lockTimeout={patience}")
    done = run_to_the_end(repo, *settings, "update-ref", "-m", reason, ref, new, expected or "")
    if done.returncode:
        raise failure(done)
