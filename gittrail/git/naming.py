"""What a repository is called where its Ops stand beside those of others."""

import os
import re

from gittrail.git.repo import Repo


def repository_name(repo: Repo) -> str:
    """As origin names it, so that every clone and worktree agrees; else the folder's name."""
    folder = repo.common_dir.parent if repo.common_dir.name == ".git" else repo.common_dir
    place = os.path.normpath(repo.config("remote.origin.url") or folder.name)
    return re.split(r"[/:\\]", re.sub(r"[?#].*|/*(\.git)?$", "", place))[-1] or folder.name
