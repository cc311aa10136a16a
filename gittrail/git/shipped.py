"""Tells private working data from a lookalike that came with a clone."""

from gittrail.git.repo import Repo


def is_shipped(repo: Repo, folder: str) -> bool:
    """Whether git tracks anything in `folder`, or a submodule above it, in any letter case."""
    wanted = f"{folder.lower()}/"
    tracked = repo.fields("ls-files", "-z", "--", f":(top,literal,icase){folder.partition('/')[0]}")
    return any(path.lower().startswith(wanted) or wanted.startswith(f"{path.lower()}/") for path in tracked)
