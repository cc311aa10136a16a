"""Builds a commit with plumbing, which touches no hook, stash or file of the user's."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence

from gittrail.git.index import LOCK_PATIENCE_SECONDS
from gittrail.git.objects import FILE_MODE, Entry
from gittrail.git.repo import Repo, failure
from gittrail.git.uninterrupted import run_to_the_end


def store_files(repo: Repo, paths: Sequence[str]) -> dict[str, Entry]:
    """Writes the files as blobs, converting line endings as `git add` would."""
    if not paths:
        return {}
    listing = os.fsencode("".join(f"{path}\n" for path in paths))
    oids = repo.text("-c", "core.safecrlf=false", "hash-object", "-w", "--stdin-paths", stdin=listing).split()
    return {path: Entry(FILE_MODE, oid) for path, oid in zip(paths, oids, strict=True)}


def tree_with(repo: Repo, base: str | None, files: Mapping[str, Entry]) -> tuple[str, dict[str, Entry]]:
    """`base`'s tree with `files` put in, and the entries they replaced. Reads only the trees on their way."""
    listing = repo.run("ls-tree", "-z", "--full-tree", base) if base else b""
    rows = {row[row.index(b"\t") + 1 :]: row for row in listing.split(b"\0")[:-1]}
    replaced: dict[str, Entry] = {}
    folders: dict[str, dict[str, Entry]] = defaultdict(dict)

    def put(name: str, mode: str, kind: str, oid: str) -> None:
        rows[os.fsencode(name)] = os.fsencode(f"{mode} {kind} {oid}\t{name}")

    def existing(name: str) -> Entry | None:
        row = rows.get(os.fsencode(name))
        return Entry(*row.partition(b"\t")[0].decode().split(" ")[::2]) if row else None

    for path, entry in files.items():
        name, _, rest = path.partition("/")
        if rest:
            folders[name][rest] = entry
            continue
        if old := existing(name):
            replaced[name] = old
        put(name, entry.mode, "blob", entry.oid)
    for name, within in folders.items():
        old = existing(name)
        tree, inner = tree_with(repo, old.oid if old else None, within)
        replaced |= {f"{name}/{path}": entry for path, entry in inner.items()}
        put(name, "040000", "tree", tree)
    return repo.text("mktree", "-z", "--missing", stdin=b"\0".join(rows.values()) + b"\0"), replaced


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
