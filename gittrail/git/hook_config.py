"""The git configuration that hooks and the merge driver depend on."""

from pathlib import Path

from gittrail.git.repo import Repo


def hooks_folder(repo: Repo) -> Path:
    """Where git looks for hooks, `core.hooksPath` included."""
    return (repo.top / repo.text("rev-parse", "--git-path", "hooks")).resolve()


def current_value(repo: Repo, key: str) -> str | None:
    """Read afresh, unlike `Repo.config`."""
    return repo.text("config", "--get", key, ok=(0, 1)) or None


def set_local(repo: Repo, key: str, value: str) -> None:
    repo.run("config", "--local", "--replace-all", key, value)


def remove_local_section(repo: Repo, section: str) -> None:
    repo.run("config", "--local", "--remove-section", section, ok=(0, 128))  # 128: there is none.
