"""Where hosts keep their configs: in the repository, or in the user's home for every repository."""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path

from gittrail.base import files
from gittrail.errors import UsageError, WriteFailedError
from gittrail.integrations.hosts.host_config import HostConfig, PluginConfig, invalid_config
from gittrail.integrations.hosts.setups import HostSetup

MAX_CONFIG_BYTES = 4 * 2**20
Plan = dict[Path, bytes | None]
"""The new content of each file; None deletes it."""


class Scope:
    def __init__(self, top: Path | None) -> None:
        """With no work tree, the user's."""
        self.is_user = top is None
        try:
            self.top = top or Path.home().resolve()
        except RuntimeError:
            raise UsageError("You have no home folder.", hint="Set HOME, or leave out --user.") from None
        self.name = "user" if self.is_user else "project"

    def usual_path(self, host: HostSetup) -> str:
        if not self.is_user:
            return host.config
        path = re.sub(
            r"{(\w+):(.*)}", lambda part: os.environ.get(part[1]) or part[2] or ".", host.user_config
        )
        return (self.top / path).as_posix()

    def configs(self, host: HostSetup) -> list[HostConfig]:
        """The first is the one that the host obeys, or will once it has our hooks."""
        usual = self.usual_path(host)
        rivals = (Path(os.path.normpath(Path(usual).parent / name)).as_posix() for name in host.rival_configs)
        configs = [self._read(host, path) for path in dict.fromkeys((*rivals, usual))]
        if len(configs) > 1:
            configs.sort(key=lambda each: 0 if each.has_any_hooks() else 1 if each.path == usual else 2)
        return configs

    def file(self, path: str) -> Path:
        """People link one host's folder to another's, or to their dotfiles. A clone's links stay inside."""
        real = Path(os.path.realpath(self.top / path))
        within = real.is_relative_to(self.top) and ".git" not in real.relative_to(self.top).parts
        if not within and not self.is_user:
            raise WriteFailedError(
                f"{path} leads out of the work tree, through a symbolic link.",
                hint="Replace the link with an ordinary file or folder. No file was changed.",
            )
        return real

    def shown(self, file: Path) -> str:
        return (file if self.is_user else file.relative_to(self.top)).as_posix()

    def apply(self, plan: Plan) -> list[str]:
        """Returns the files that changed."""
        changed = {
            file: new for file, new in plan.items() if files.read_if_present(file.parent, file.name) != new
        }
        for file, content in changed.items():
            if content is None:
                files.remove(file.parent, file.name)
                with suppress(OSError):  # Stops at the first folder that holds something else.
                    for folder in (folder for folder in file.parents if self.top in folder.parents):
                        folder.rmdir()
            else:
                mode = stat.S_IMODE(file.stat().st_mode) if file.exists() else None
                files.replace(file.parent, file.name, content)
                if mode is not None:
                    file.chmod(mode)
        return list(map(self.shown, changed))

    def _read(self, host: HostSetup, path: str) -> HostConfig:
        file = self.file(path)
        try:
            text = (files.read_if_present(file.parent, file.name, MAX_CONFIG_BYTES) or b"").decode()
        except OSError as error:
            raise invalid_config(path, f"cannot be read: {error.strerror}") from None
        except UnicodeDecodeError:
            raise invalid_config(path, "is not UTF-8 text") from None
        return (PluginConfig if host.plugin else HostConfig)(host, path, text, user=self.is_user)
