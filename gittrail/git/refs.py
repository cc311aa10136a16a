"""Branches and revisions."""

from typing import NamedTuple

from gittrail.errors import UsageError
from gittrail.git.repo import Repo

CONVENTIONAL_PRIMARIES = ("main", "master", "develop")
_LONGEST_NAME = 1000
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


def find_primary(repo: Repo, configured: str | None) -> Primary | None:
    """The configured branch, else origin's default, else a conventional name. Never what is checked out."""
    if configured and (len(configured) > _LONGEST_NAME or not configured.isprintable()):
        return None
    names = [configured] if configured else list(CONVENTIONAL_PRIMARIES)
    patterns = [prefix + name for name in names for prefix in (_LOCAL, _ORIGIN)]
    listing = repo.text(
        "for-each-ref", "--format=%(refname) %(objectname) %(symref)", _ORIGIN + "HEAD", *patterns
    )
    refs = {name: (oid, target) for name, oid, target in (line.split(" ") for line in listing.splitlines())}
    # for-each-ref leaves a dangling origin/HEAD out.
    default = refs.get(_ORIGIN + "HEAD", ("", ""))[1].removeprefix(_ORIGIN)
    if default and not configured:
        if default not in names:
            return find_primary(repo, default)
        names = [default]
    for name in names:
        local, origin = (
            refs[prefix + name][0] if prefix + name in refs else None for prefix in (_LOCAL, _ORIGIN)
        )
        if local or origin:
            return Primary(name, local, origin)
    return None


def current_branch(repo: Repo) -> str | None:
    """The checked-out branch's name, born or not; None when HEAD is detached."""
    return repo.text("symbolic-ref", "-q", "HEAD", ok=(0, 1)).removeprefix(_LOCAL) or None


def branch_ref(name: str) -> str:
    return _LOCAL + name


def find_commit(repo: Repo, revision: str) -> str | None:
    if "\0" in revision or revision.startswith("^"):
        return None
    done = repo.attempt("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    return done.stdout.decode().strip() if done.returncode == 0 else None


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
