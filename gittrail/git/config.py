"""Reads and sets git's configuration: hooks, the merge driver and the remote."""

import os
import re
from pathlib import Path

from gittrail.git.repo import NO_HOOKS, Repo


def hooks_folder(repo: Repo) -> Path:
    """Where git looks for hooks, `core.hooksPath` included."""
    return (repo.top / repo.text("rev-parse", "--git-path", "hooks")).resolve()


def declared_hooks(repo: Repo) -> dict[str, list[str]]:
    """The events of each hook that is declared in the configuration, as a newer git allows, by its name."""
    events: dict[str, list[str]] = {}
    for key, value in repo.config_section("hook"):
        name, _, field = key.rpartition(".")
        if field == "event":
            events[name] = [*events.get(name, ()), value] if value else []
    return {name: on for name, on in events.items() if repo.config_flag(f"hook.{name}.enabled", default=True)}


def hooks_off(repo: Repo) -> list[str]:
    """Options for git. `core.hooksPath` does not reach the hooks that are declared in the configuration."""
    settings = (f"hook.{name}.enabled=false" for name in declared_hooks(repo) if "=" not in name)
    return [*NO_HOOKS, *(word for setting in settings for word in ("-c", setting))]


def current_value(repo: Repo, key: str) -> str | None:
    """Read afresh, unlike `Repo.config`."""
    return repo.text("config", "--get", key, ok=(0, 1)) or None


def set_local(repo: Repo, key: str, value: str) -> None:
    repo.run("config", "--local", "--replace-all", key, value)


def remove_local_section(repo: Repo, section: str) -> None:
    repo.run("config", "--local", "--remove-section", section, ok=(0, 128))  # 128: there is none.


def own_settings(repo: Repo, section: str) -> dict[str, str]:
    """A section of `.git/config` itself. Includes are not followed, since they can name a tracked file."""
    file = str(repo.common_dir / "config")
    entries = repo.fields(
        "config", "--file", file, "--no-includes", "-z", "--get-regexp", rf"^{section}\.", ok=(0, 1)
    )
    return dict(entry.removeprefix(f"{section}.").partition("\n")[::2] for entry in entries)


def repository_name(repo: Repo) -> str:
    """As origin names it, so that every clone and worktree agrees; else the folder's name."""
    folder = repo.common_dir.parent if repo.common_dir.name == ".git" else repo.common_dir
    place = os.path.normpath(repo.config("remote.origin.url") or folder.name)
    return re.split(r"[/:\\]", re.sub(r"[?#].*|/*(\.git)?$", "", place))[-1] or folder.name
