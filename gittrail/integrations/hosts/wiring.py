"""Installs, removes and reports the hooks and the skill of agent hosts."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from gittrail.base import files
from gittrail.errors import GittrailError, UsageError
from gittrail.git.checkout import ignore_rules
from gittrail.integrations.hosts.host_config import MARK, HostConfig
from gittrail.integrations.hosts.scopes import Plan, Scope
from gittrail.integrations.hosts.setups import SETUPS, HostSetup
from gittrail.trail.workspace import Workspace

_SKILL = Path(__file__).with_name("skill.md")
_MANIFEST = b'{"name": "gittrail", "version": "1.0.0"}\n'
_TEXT_KEPT = {
    "excerpt": "the prompt (up to about 2,000 characters), the start of the agent's closing message",
    "full": "the whole prompt, the start of the agent's closing message",
    "first-line": "the first line of the prompt and of the agent's closing message",
    "none": "no prompt, no message",
}
_COMMANDS_KEPT = {"names": "commands without their values", "full": "whole commands", "none": "no commands"}
_USER_PRIVACY = (
    "Turns are recorded in every repository that has .gittrail.toml, also in a clone of someone else's, "
    "and in no other. That file's [privacy] says how much of a prompt is kept."
)


class HostStatus(NamedTuple):
    host: str
    config: str
    state: Literal["installed", "outdated", "absent", "unreadable"]
    used: bool
    scope: str
    """`project` or `user`."""
    problem: str | None = None

    @property
    def is_wired(self) -> bool:
        return self.state in ("installed", "outdated")

    @property
    def install_command(self) -> str:
        return f"gittrail agents install{' --user' * (self.scope == 'user')} {self.host}"


class Wired(NamedTuple):
    hosts: list[str]
    changed: list[str]
    trust_steps: dict[str, str]
    privacy: str | None
    warnings: list[str]


def install_hosts(workspace: Workspace | None, names: Sequence[str] = ()) -> Wired:
    """With no workspace, for the user. With no names, the hosts in use. All is checked before any write."""
    scope = Scope(workspace.top if workspace else None)
    hosts = _named(names) or [host for host in SETUPS.values() if _is_used(scope, host)]
    if not hosts:
        raise UsageError(
            f"{'This repository' if workspace else 'Your home folder'} shows no sign of an agent host.",
            hint=f"Name yours: gittrail agents install{' --user' * scope.is_user} {'|'.join(SETUPS)}",
            code="no_host_found",
        )
    plan: Plan = {}
    warnings = []
    for host in hosts:
        config, *hidden = scope.configs(host)
        plan |= _removals(scope, hidden)
        plan[scope.file(config.path)] = config.with_hooks().encode()
        if config.is_switched_off():
            warnings.append(f"{config.path} switches all hooks off, so {host.title} will record nothing.")
        plan |= _companions(scope, host)
    if workspace:
        warnings += (
            f"{path} is ignored by {rule}, so teammates will not get it. `git add -f` shares it."
            for path, rule in ignore_rules(workspace.repo, list(map(scope.shown, plan))).items()
        )
    trust = {host.name: host.trust_step for host in hosts}
    privacy = _privacy_notice(workspace) if workspace else _USER_PRIVACY
    return Wired(list(trust), scope.apply(plan), trust, privacy, warnings)


def uninstall_hosts(workspace: Workspace | None, names: Sequence[str] = ()) -> Wired:
    """With no workspace, for the user. With no names, every host that is wired."""
    scope = Scope(workspace.top if workspace else None)
    statuses = [_status(scope, host) for host in SETUPS.values()]
    wired = [SETUPS[status.host] for status in statuses if status.is_wired]
    hosts = _named(names) or wired
    still_needed = {file for host in wired if host not in hosts for file in _companions(scope, host)}
    plan: Plan = {}
    for host in hosts:
        plan |= _removals(scope, scope.configs(host))
        plan |= dict.fromkeys(_companions(scope, host).keys() - still_needed)
    unread = [status.problem for status in statuses if status.state == "unreadable" and status.problem]
    return Wired([host.name for host in hosts], scope.apply(plan), {}, None, unread)


def host_statuses(workspace: Workspace) -> list[HostStatus]:
    """For each host the project's config, or the user's, or both if both have hooks."""
    statuses = []
    for host in SETUPS.values():
        project = _status(Scope(workspace.top), host)
        try:
            user = _status(Scope(None), host)._replace(used=project.used)
        except UsageError:  # A container's user may have no home.
            user = None
        if not user or not user.is_wired:
            statuses.append(project)
        else:
            statuses += [user] if project.state == "absent" else [project, user]
    return statuses


def _status(scope: Scope, host: HostSetup) -> HostStatus:
    status = HostStatus(host.name, scope.usual_path(host), "absent", _is_used(scope, host), scope.name)
    try:
        obeyed, *_ = configs = scope.configs(host)
        config = next((config for config in configs if config.has_ours()), None)
    except GittrailError as error:
        return status._replace(state="unreadable", problem=error.message)
    if not config:
        return status
    off = f"{config.path} switches all hooks off." if config.is_switched_off() else None
    current = config is obeyed and config.is_current()
    return status._replace(config=config.path, state="installed" if current else "outdated", problem=off)


def _removals(scope: Scope, configs: list[HostConfig]) -> Plan:
    plan: Plan = {}
    for config in (config for config in configs if config.has_ours()):
        rest = config.without_hooks()
        if rest is None and (scope.top / config.path).is_symlink():  # It must not be left dangling.
            rest = "" if config.host.plugin else "{}\n"
        plan[scope.file(config.path)] = None if rest is None else rest.encode()
    return plan


def _named(names: Iterable[str]) -> list[HostSetup]:
    for name in names:
        if name not in SETUPS:
            raise UsageError(f"'{name}' is not a known host.", hint=f"Use one of: {', '.join(SETUPS)}.")
    return [SETUPS[name] for name in dict.fromkeys(names)]


def _is_used(scope: Scope, host: HostSetup) -> bool:
    if not scope.is_user:
        return any((scope.top / sign).exists() for sign in host.signs)
    own_folders = ("hooks", "plugins", "extensions", "gittrail")
    hosts_home = next(each for each in Path(scope.usual_path(host)).parents if each.name not in own_folders)
    return hosts_home.is_dir()


def _companions(scope: Scope, host: HostSetup) -> Plan:
    """The files that go with a config. A skill in the user's home would speak up in every repository."""
    if scope.is_user:
        folder = scope.file(scope.usual_path(host)).parent.parent
        return {folder / host.user_manifest: _MANIFEST} if host.user_manifest else {}
    file = scope.file(f"{host.skills}/gittrail/SKILL.md")
    content = files.read_if_present(file.parent, file.name)
    return {file: _SKILL.read_bytes()} if content is None or MARK.encode() in content else {}


def _privacy_notice(workspace: Workspace) -> str:
    privacy = workspace.privacy
    masking = "Secrets are masked as far as they are recognised" if privacy.masks else "Nothing is masked"
    return (
        f"A turn that changes a file stores {_TEXT_KEPT[privacy.request]}, "
        f"{_COMMANDS_KEPT[privacy.commands]}, your git name and e-mail address, "
        "file names and hashes of lines.\n"
        "The record joins the commit that holds the work, so anyone who can read the repository can read it, "
        "for good.\n"
        f"{masking}. To keep less, set [privacy] request or commands in .gittrail.toml."
    )
