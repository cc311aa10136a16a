"""Sets a repository up: settings, attributes, ignore rules, hooks, hosts, the CI check, and a first Op."""

from collections.abc import Sequence
from typing import NamedTuple

from tomlkit import TOMLDocument, comment

from gittrail.base import files
from gittrail.base.layout import SPEC_KITTY_FILES, TRAIL_DIR
from gittrail.capture.observing.hosts import HOSTS
from gittrail.changes.snapshot import take_snapshot
from gittrail.config.gate import GateSettings
from gittrail.config.settings import SETTINGS_FILE
from gittrail.errors import UsageError
from gittrail.git.checkout import ignore_rules
from gittrail.git.objects import read_file
from gittrail.git.refs import current_branch, find_primary, local_branches, remotes
from gittrail.governance.profiles import GENERIC
from gittrail.insight.attribution.adoption import RecentHistory, recent_history
from gittrail.integrations.hosts.wiring import host_statuses, install_hosts
from gittrail.ops.closing import close_op
from gittrail.ops.commits.policy import primary_obstacle
from gittrail.ops.opening import open_op
from gittrail.setup.ci_checks import (
    CI_PROVIDERS,
    can_install,
    command_with_source,
    plan_check,
    unchecked_providers,
)
from gittrail.setup.hooks import HookState, install_hooks
from gittrail.setup.hooks_managers import read_script
from gittrail.setup.merge_driver import install_merge_driver
from gittrail.setup.program_source import ProgramSource
from gittrail.setup.project_files import add_missing_lines
from gittrail.trail.reading import TrailReader
from gittrail.trail.requests import CloseRequest, OpenRequest
from gittrail.trail.settings_file import edited_settings
from gittrail.trail.workspace import Workspace

_CONVENTIONAL_SUBJECT = "chore: op({profile}) {action} [{id}]"
_COMMITLINT_NOTICE = (
    "This project uses commitlint, so `[commit] subject` makes Op commits a `chore`. "
    "If commits need a sign-off, run `git config format.signOff true`."
)
_FORMATTER_EXCLUSIONS = {
    ".pre-commit-config.yaml": f"exclude: ^{TRAIL_DIR}/",
    ".prettierignore": f"{TRAIL_DIR}/",
    "biome.json": f'"files": {{"includes": ["**", "!{TRAIL_DIR}"]}}',
    "dprint.json": f'"excludes": ["{TRAIL_DIR}"]',
}


class Wiring(NamedTuple):
    """What `init` sets up only when asked."""

    hosts: Sequence[str] = ()
    ci: Sequence[str] = ()


class Initialised(NamedTuple):
    primary: str
    trunk: bool
    changed: list[str]
    """The files to commit."""
    invocation_id: str | None
    hooks: list[HookState]
    exclusions: dict[str, str]
    """For each formatter's file that the project has, the line that keeps it off the trail."""
    notices: list[str]
    commit_subject: str
    """For the commit that brings `changed`."""
    next_steps: list[str]
    history: RecentHistory

    def to_json(self) -> dict[str, object]:
        return {**self._asdict(), "hooks": [state._asdict() for state in self.hooks]}


def offer(workspace: Workspace, source: ProgramSource | None) -> Wiring:
    """What the repository shows signs of and has not wired."""
    checks = [name for name in unchecked_providers(workspace) if can_install(workspace, name, source)]
    return Wiring(_unwired_hosts(workspace), checks)


def is_adopted(workspace: Workspace) -> bool:
    """Then the team has chosen its wiring, and a new clone is asked nothing."""
    return read_file(workspace.repo, "HEAD", SETTINGS_FILE) is not None


def initialise(
    workspace: Workspace,
    *,
    trunk: bool = False,
    primary: str | None = None,
    wiring: Wiring | None = None,
    source: ProgramSource | None = None,
) -> Initialised:
    """Safe to repeat: in a clone of a project that is set up, it only installs the hooks."""
    name = _primary_name(workspace, primary)
    snapshot = take_snapshot(workspace.repo)
    before = files.read_if_present(workspace.top, SETTINGS_FILE)
    workspace.parsed_settings.strict()
    wired, notices, steps = _wire(workspace, wiring or Wiring(), source)
    notices += _write_settings(workspace, name, is_new=before is None, trunk=trunk)
    changed = [SETTINGS_FILE] if files.read_if_present(workspace.top, SETTINGS_FILE) != before else []
    workspace = workspace.refreshed()
    changed += [*add_missing_lines(workspace), *wired]
    hooks = install_hooks(workspace)
    install_merge_driver(workspace)
    op_id = None
    if changed or next(TrailReader(workspace).ids(), None) is None:
        request = OpenRequest("Set up gittrail", GENERIC.id, "configure", actor="gittrail", snapshot=snapshot)
        op_id = open_op(workspace, request).invocation_id
        changed.append(close_op(workspace, op_id, CloseRequest("done", make_commit=False)).path)
    elif unready := primary_obstacle(workspace):
        notices.append(f"{unready.advice}.")
    if changed or wiring is not None or not is_adopted(workspace):
        steps += _left_to_wire(workspace, source)
    ignored = ignore_rules(workspace.repo, changed)
    notices += [
        f"{path} is ignored by {rule}. Remove that rule to share it." for path, rule in ignored.items()
    ]
    return Initialised(
        name,
        workspace.settings.commit.protected == (),
        [path for path in changed if path not in ignored],
        op_id,
        hooks,
        _exclusions(workspace),
        notices,
        "chore: set up gittrail" if _uses_commitlint(workspace) else "Set up gittrail",
        steps,
        recent_history(workspace.repo),
    )


def _wire(
    workspace: Workspace, wiring: Wiring, source: ProgramSource | None
) -> tuple[list[str], list[str], list[str]]:
    """The changed files, notices, and the user's next steps. A refusal comes before any write."""
    checks = [plan_check(workspace, name, source) for name in dict.fromkeys(wiring.ci)]
    planned = {path: text for check in checks for path, text in check.files.items()}
    for path in planned:
        files.contained(workspace.top, path)
    changed, notices, steps = [], [], []
    if wiring.hosts:
        wired = install_hosts(workspace, wiring.hosts)
        changed, steps = wired.changed, list(wired.trust_steps.values())
        notices = [*wired.warnings, *(wired.privacy or "").splitlines()]
    for path, text in planned.items():
        files.replace(workspace.top, path, text.encode())
    return [*changed, *planned], notices, steps + [step for check in checks for step in check.steps]


def _unwired_hosts(workspace: Workspace) -> list[str]:
    return [status.host for status in host_statuses(workspace) if status.used and status.state == "absent"]


def _left_to_wire(workspace: Workspace, source: ProgramSource | None) -> list[str]:
    steps = []
    if hosts := _unwired_hosts(workspace):
        steps.append(f"To record agents' turns, run `gittrail agents install {' '.join(hosts)}`.")
    elif all(status.state == "absent" for status in host_statuses(workspace)):
        steps.append(f"To record agents' turns, run `gittrail agents install HOST` ({', '.join(HOSTS)}).")
    for name in unchecked_providers(workspace):
        known = can_install(workspace, name, source)
        command = f"gittrail init --ci {name}" if known else command_with_source(name, f"--ci {name}")
        steps.append(f"To check the trail on {CI_PROVIDERS[name].title}, run `{command}`.")
    return steps


def _primary_name(workspace: Workspace, asked: str | None) -> str:
    repo = workspace.repo
    branch = current_branch(repo)
    if asked is not None:
        if asked != branch and not (asked and find_primary(repo, asked)):
            raise UsageError(
                f"There is no branch '{asked}' here or on origin.",
                hint="Check its name with `git branch -a`.",
            )
        return asked
    if known := workspace.settings.primary or (workspace.primary and workspace.primary.name):
        return known
    if branch and not remotes(repo) and set(local_branches(repo)) <= {branch}:
        return branch
    raise UsageError(
        "It is not clear which branch is the primary one.",
        hint="Name it: gittrail init --primary BRANCH",
        code="primary_unresolved",
    )


def _write_settings(workspace: Workspace, primary: str, *, is_new: bool, trunk: bool) -> list[str]:
    """Returns notices on what it chose."""
    with edited_settings(workspace) as settings:
        notices = _first_settings(workspace, settings, primary) if is_new else []
        if settings.get("primary") != primary:
            settings["primary"] = primary
        commits_anywhere = trunk or (is_new and not remotes(workspace.repo))
        if commits_anywhere and workspace.settings.commit.protected != ():
            settings.setdefault("commit", {})["protected"] = []
        if _uses_commitlint(workspace) and "subject" not in settings.get("commit", {}):
            settings.setdefault("commit", {})["subject"] = _CONVENTIONAL_SUBJECT
            notices.append(_COMMITLINT_NOTICE)
    return notices


def _first_settings(workspace: Workspace, settings: TOMLDocument, name: str) -> list[str]:
    """Fills a new settings file with what suits the project, and says why."""
    settings.add(comment("Settings of gittrail, the audit trail of agents' work in kitty-ops/."))
    settings["primary"] = name
    gate: dict[str, object] = {}
    notices = []
    primary = find_primary(workspace.repo, name)
    if primary and read_file(workspace.repo, primary.tips[0], TRAIL_DIR):
        gate["since"] = primary.tips[0]
        notices.append(f"{name} has a trail already, so `gate --all` checks history from its present tip.")
    if any((workspace.top / path).exists() for path in SPEC_KITTY_FILES):
        gate["roots"] = GateSettings().roots | {TRAIL_DIR: "primary"}
        notices.append(
            f"Spec Kitty appends to records that a branch has committed, so they freeze only on {name}."
        )
    if gate:
        settings["gate"] = gate
    return notices


def _uses_commitlint(workspace: Workspace) -> bool:
    top = workspace.top
    configs = (".commitlintrc*", "commitlint.config.*", ".config/commitlint*")
    mentions = (top / name for name in ("package.json", "package.yaml", ".pre-commit-config.yaml"))
    return any(any(top.glob(pattern)) for pattern in configs) or any(
        "commitlint" in read_script(file) for file in mentions
    )


def _exclusions(workspace: Workspace) -> dict[str, str]:
    configs = {path: workspace.top / path for path in _FORMATTER_EXCLUSIONS}
    return {
        path: _FORMATTER_EXCLUSIONS[path]
        for path, file in configs.items()
        if file.is_file() and TRAIL_DIR.encode() not in files.read_plain(file.resolve())
    }
