"""A checkout with its settings and journal: what every use case starts from."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gittrail.base.files import read_plain
from gittrail.base.system import as_on_disk
from gittrail.config.cache import cached
from gittrail.config.settings import (
    MAX_SETTINGS_BYTES,
    SETTINGS_FILE,
    TOO_LARGE,
    ParsedSettings,
    Settings,
    parse_settings,
    unreadable_settings,
)
from gittrail.errors import CannotCheckError, UsageError
from gittrail.git.checkout import other_checkouts
from gittrail.git.objects import read_blob
from gittrail.git.refs import Primary, find_primary
from gittrail.git.repo import Repo
from gittrail.trail.journal import Journal

if TYPE_CHECKING:
    from gittrail.privacy.policy import Privacy


class Workspace:
    """Remembers what it reads, so make a new one for each command or API call."""

    def __init__(self, repo: Repo, cwd: Path) -> None:
        self.repo = repo
        self.top = repo.top
        self.cwd = cwd
        self.journal = Journal(repo)
        self.cache_dir = repo.common_dir / "gittrail" / "cache"

    @classmethod
    def discover(cls, folder: Path | None = None, *, allow_bare: bool = False) -> "Workspace":
        workspace = cls(Repo.discover(folder), (folder or Path()).resolve())
        return workspace if allow_bare else workspace.with_work_tree()

    def with_work_tree(self) -> "Workspace":
        if self.repo.bare:
            raise CannotCheckError(
                f"{self.top} has no work tree.", hint="Run this inside a checkout.", code="no_work_tree"
            )
        return self

    def refreshed(self) -> "Workspace":
        """The same place, with nothing remembered."""
        repo = self.repo
        fresh = Repo(repo.top, repo.git_dir, repo.common_dir, repo.object_format, bare=repo.bare)
        return Workspace(fresh, self.cwd)

    @cached_property
    def parsed_settings(self) -> ParsedSettings:
        """The file on disk; in a bare repository, HEAD's."""
        if self.repo.bare:
            return self.settings_at("HEAD")
        try:
            content = read_plain(os.path.realpath(self.top / SETTINGS_FILE), MAX_SETTINGS_BYTES)
        except FileNotFoundError:
            return ParsedSettings()
        except OSError as error:
            return unreadable_settings(error.strerror)
        return self.parse_settings(content)

    @cached_property
    def privacy(self) -> "Privacy":
        """Mistyped settings store no text, and mask names by the committed patterns as well."""
        from gittrail.privacy.policy import Privacy

        parsed = self.parsed_settings
        chosen = parsed.settings.privacy
        if parsed.is_valid("privacy"):
            return Privacy(chosen.mask, chosen.request, chosen.commands, chosen.patterns)
        committed = self.settings_at("HEAD").settings.privacy
        return Privacy(patterns=(*chosen.patterns, *committed.patterns), problem=parsed.problem)

    @property
    def settings(self) -> Settings:
        """With invalid keys at their defaults. Call `parsed_settings.strict()` to refuse those instead."""
        return self.parsed_settings.settings

    def settings_at(self, commit: str | None) -> ParsedSettings:
        blob = read_blob(self.repo, f"{commit}:{SETTINGS_FILE}", MAX_SETTINGS_BYTES) if commit else None
        if blob and blob.content is None:
            return unreadable_settings(TOO_LARGE)
        return self.parse_settings(blob.content if blob else None)

    def parse_settings(self, content: bytes | None) -> ParsedSettings:
        return cached(self.cache_dir, content, parse_settings) if content else ParsedSettings()

    @cached_property
    def primary(self) -> Primary | None:
        return find_primary(self.repo, self.settings.primary)

    @cached_property
    def others(self) -> list["Workspace"]:
        """The repository's other checkouts. Paths that the user typed keep their meaning there."""
        return [Workspace(repo, self.cwd) for repo in other_checkouts(self.repo)]

    @property
    def checkouts(self) -> list["Workspace"]:
        """This one, and then the others."""
        return [self, *self.others]

    @property
    def is_set_up(self) -> bool:
        return (self.top / SETTINGS_FILE).exists()

    def mask(self, text: str) -> str:
        return self.privacy.mask(text)

    def stored_path(self, typed: str | Path) -> str:
        """A path as the trail stores it: from the top with `/` if it is in the checkout, else absolute."""
        if "\0" in str(typed):
            raise UsageError(f"{typed!r} is no path, since it holds a NUL.", hint="Give a path from here.")
        absolute = Path(os.path.normpath(self.cwd / typed))
        # Only the folders are resolved: a link in the checkout is named as itself.
        for candidate in (absolute, absolute.parent.resolve() / absolute.name, absolute.resolve()):
            if (spelled := Path(as_on_disk(str(candidate)))).is_relative_to(self.top):
                return spelled.relative_to(self.top).as_posix()
        return absolute.as_posix()
