"""What git would store of files on disk, after clean filters and the conversion of line endings."""

import os
from collections.abc import Iterable, Mapping

from gittrail.git.objects import read_blobs
from gittrail.git.repo import Repo, nul_joined

CONVERSIONS = ("filter", "ident", "working-tree-encoding")
_LFS_POINTER = b"version https://git-lfs."
_MOST_BYTES = 64 * 2**20


def as_stored(repo: Repo, contents: Mapping[str, bytes]) -> dict[str, bytes]:
    """A file that git does not convert, or whose filter fails, keeps the content that is given."""
    if not contents:
        return {}
    converted = with_conversions(repo, list(contents))
    converted.update(path for path, content in contents.items() if b"\r\n" in content[:8000])
    paths = [
        path
        for path in converted
        if "\n" not in path and (repo.top / path).is_file() and not (repo.top / path).is_symlink()
    ]
    return {**contents, **(_cleaned(repo, paths) if paths else {})}


def with_conversions(repo: Repo, paths: list[str]) -> set[str]:
    """The paths for which an attribute makes git store other bytes than the disk has."""
    fields = repo.fields("check-attr", "-z", "--stdin", *CONVERSIONS, stdin=nul_joined(paths))
    answers = zip(fields[::3], fields[2::3], strict=True)
    return {path for path, value in answers if value not in ("unspecified", "unset")}


def lfs_pointers(repo: Repo, paths: Iterable[str]) -> dict[str, bytes]:
    """What git would store of those that are in LFS, however large they are."""
    stored = as_stored(repo, dict.fromkeys(paths, b""))
    return {path: content for path, content in stored.items() if content.startswith(_LFS_POINTER)}


def _cleaned(repo: Repo, paths: list[str]) -> dict[str, bytes]:
    import tempfile

    # git hands over a filter's result only as an object, and the repository must not keep uncommitted text.
    with tempfile.TemporaryDirectory(prefix="gittrail-") as objects:
        theirs = str(repo.common_dir / "objects")
        scratch = repo.with_variables(GIT_OBJECT_DIRECTORY=objects, GIT_ALTERNATE_OBJECT_DIRECTORIES=theirs)
        names = os.fsencode("".join(f"./{path}\n" for path in paths))
        oids = (
            scratch.attempt("-c", "core.safecrlf=false", "hash-object", "-w", "--stdin-paths", stdin=names)
            .stdout.decode()
            .split()
        )
        blobs = read_blobs(scratch, oids, each=_MOST_BYTES, total=_MOST_BYTES)
        found = zip(paths, (blobs[oid].content for oid in oids), strict=False)
        return {path: content for path, content in found if content is not None}
