"""Branches and revisions."""

import os
import re
from contextlib import suppress
from typing import NamedTuple

from gittrail.errors import UsageError
from gittrail.git.objects import object_ids
from gittrail.git.repo import Repo

CONVENTIONAL_PRIMARIES = ("main", "master", "develop")
_LONGEST_NAME = 1000
_PLAIN_REVISION = r"\w[\w/~^-]{0,999}"
_LOCAL = "refs/heads/"
_ORIGIN = "refs/remotes/origin/"


class Primary(NamedTuple):
    """The primary branch, and its tip in each place where it exists."""

    name: str
    local: str | None
    origin: str | None

    @property
    def tips(self) -> list[str]:
        """Origin's copy first: it is the one that others have seen."""
        return list(dict.fromkeys(tip for tip in (self.origin, self.local) if tip))


class Branches:
    """Finds branches by their exact names, and the usual ones with one process."""

    def __init__(self, repo: Repo, *likely: str | None) -> None:
        self._repo = repo
        self._refs: dict[str, tuple[str, str]] = {}
        self._asked: set[str] = set()
        self._ask("HEAD", *CONVENTIONAL_PRIMARIES, *filter(None, likely))

    def named(self, name: str | None) -> Primary | None:
        if not name:
            return None
        self._ask(name)
        local, origin = (self._refs.get(prefix + name, (None,))[0] for prefix in (_LOCAL, _ORIGIN))
        # On a server, anyone could have pushed what looks like origin's copy.
        return (
            Primary(name, local, None if self._repo.bare and local else origin) if local or origin else None
        )

    def default(self) -> Primary | None:
        """Origin's, where the clone has noted it. A server's is its HEAD."""
        own = self.named(current_branch(self._repo)) if self._repo.bare else None
        return own or self.named(self._refs.get(_ORIGIN + "HEAD", ("", ""))[1].removeprefix(_ORIGIN))

    def usual(self) -> Primary | None:
        """The default branch, else one with a conventional name. Never what is checked out."""
        return self.default() or next(filter(None, map(self.named, CONVENTIONAL_PRIMARIES)), None)

    def _ask(self, *names: str) -> None:
        new = {name for name in names if len(name) <= _LONGEST_NAME and name.isprintable()} - self._asked
        self._asked |= new
        if patterns := [prefix + name for name in new for prefix in (_LOCAL, _ORIGIN)]:
            listing = self._repo.text(
                "for-each-ref", "--format=%(refname) %(objectname) %(symref)", *patterns
            )
            rows = (line.split(" ") for line in listing.splitlines())
            self._refs |= {ref: (oid, target) for ref, oid, target in rows}


def find_primary(repo: Repo, configured: str | None) -> Primary | None:
    branches = Branches(repo, configured)
    return branches.named(configured) if configured else branches.usual()


def current_branch(repo: Repo) -> str | None:
    """The checked-out branch's name, born or not; None when HEAD is detached."""
    with suppress(OSError):  # The usual case costs no process. In reftable, HEAD names no file.
        ref = os.fsdecode((repo.git_dir / "HEAD").read_bytes()).removeprefix("ref: ").removesuffix("\n")
        if ref.startswith(_LOCAL) and (repo.common_dir / ref).read_bytes()[:4].isalnum():
            return ref.removeprefix(_LOCAL)
    return repo.text("symbolic-ref", "-q", "HEAD", ok=(0, 1)).removeprefix(_LOCAL) or None


def real_ref(repo: Repo, ref: str) -> str:
    """What a symbolic ref points to; any other as it is."""
    return os.fsdecode(repo.attempt("symbolic-ref", "-q", "--", ref).stdout).strip() or ref


def branch_ref(name: str) -> str:
    return _LOCAL + name


def find_commit(repo: Repo, revision: str) -> str | None:
    if "\0" in revision or revision.startswith("^"):
        return None
    if re.fullmatch(_PLAIN_REVISION, revision):  # It costs no process.
        return object_ids(repo, [f"{revision}^{{commit}}"])[0]
    done = repo.attempt("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    return done.stdout.decode().strip() if done.returncode == 0 else None


def is_ambiguous(repo: Repo, revision: str) -> bool:
    """Whether git would choose between refs for the name that it starts with, or take a tag for a branch."""
    name = re.split(r"[~^:]|@\{", revision)[0]
    if re.fullmatch("HEAD|[0-9a-f]{40}|[0-9a-f]{64}|", name) or not name.isprintable():
        return False  # No ref can shadow these.
    places = [prefix + name for prefix in ("refs/", "refs/tags/", _LOCAL, "refs/remotes/", _ORIGIN)]
    *stray, local, remote, on_origin, its_head = object_ids(repo, [*places, f"refs/remotes/{name}/HEAD"])
    if re.fullmatch("refs/.*|[0-9a-f]{7,}", name):
        return any((*stray, local, remote))
    return len({*stray, local, remote, its_head, on_origin if any(stray) else None} - {None}) > 1


def present_commits(repo: Repo, ids: list[str]) -> list[str]:
    """The full ids of those that are here. A partial clone does not ask its remote for the others."""
    options = ("--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin")
    return repo.text("rev-list", *options, stdin="\n".join([*ids, ""]).encode()).split() if ids else []


def resolve_commit(repo: Repo, revision: str) -> str:
    """The full id of a revision that a user typed. Only its result may be passed on to git."""
    if commit := find_commit(repo, revision):
        return commit
    raise UsageError(
        f"'{revision}' is not a commit in this repository.",
        hint="Check the spelling with `git log --oneline`, or fetch the commit first.",
        code="unknown_revision",
    )


def merge_base(repo: Repo, first: str, *others: str) -> str | None:
    """The best common ancestor of `first` and any of `others`, all full ids."""
    return repo.text("merge-base", first, *others, ok=(0, 1)) or None


def is_ancestor(repo: Repo, ancestor: str, descendant: str) -> bool:
    return repo.attempt("merge-base", "--is-ancestor", ancestor, descendant).returncode == 0


def remotes(repo: Repo) -> list[str]:
    return repo.text("remote").splitlines()


def local_branches(repo: Repo) -> list[str]:
    return repo.text("for-each-ref", "--format=%(refname:lstrip=2)", _LOCAL).splitlines()
