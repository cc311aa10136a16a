"""The commit being made: its parents, and how the index and the disk differ from them."""

import os
import re
from collections.abc import Sequence

from gittrail.git.history import RAW_DIFF, Change, parse_changes
from gittrail.git.objects import Entry, empty_tree, object_ids
from gittrail.git.refs import find_commit
from gittrail.git.repo import Repo, literal

_MERGE_VARIABLE = "GITHEAD_"


def heads_being_merged(repo: Repo) -> list[str]:
    # While a clean merge runs its hook and its drivers there is no MERGE_HEAD yet, only these variables.
    named = [name.removeprefix(_MERGE_VARIABLE) for name in os.environ if name.startswith(_MERGE_VARIABLE)]
    marker = repo.git_dir / "MERGE_HEAD"
    names = marker.read_text().split() if marker.exists() else named
    return [commit for name in names if (commit := find_commit(repo, name))]


def index_changes(repo: Repo, parent: str, paths: Sequence[str]) -> list[Change]:
    options = ("--cached", "--ita-invisible-in-index", *RAW_DIFF)
    return parse_changes(repo.fields("diff-index", *options, parent, "--", *map(literal, paths)))


def entries_that_look_changed(repo: Repo, paths: Sequence[str]) -> dict[str, Entry]:
    """The index entries whose file, going by its size and times, may differ on disk."""
    changes = parse_changes(repo.fields("diff-files", *RAW_DIFF, "--", *map(literal, paths)))
    return {change.path: change.before for change in changes if change.before}


def entries_checked_out(repo: Repo, paths: Sequence[str], *, sparse: bool) -> dict[str, Entry]:
    """Those that a `sparse` checkout skips are left out. git unmarks any that it finds on disk."""
    listing = b"\0" + repo.run("ls-files", "--stage", "-t", "-z", "--", *map(literal, paths))
    rows = re.finditer(rb"\0%s (\d+) (\w+) 0\t([^\0]+)" % (b"[^S]" if sparse else b"."), listing)
    return {os.fsdecode(row[3]): Entry(row[1].decode(), row[2].decode()) for row in rows}


def ids_as_added(repo: Repo, paths: Sequence[str]) -> list[str]:
    """The blob id that `git add` would give each file, after line ending conversion and filters."""
    quoted = (path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") for path in paths)
    listing = os.fsencode("".join(f'"{path}"\n' for path in quoted))
    return repo.text("hash-object", "--stdin-paths", stdin=listing).split() if paths else []


def staged_changes(repo: Repo, paths: Sequence[str] = ()) -> list[Change]:
    return index_changes(repo, object_ids(repo, ["HEAD"])[0] or empty_tree(repo), paths)
