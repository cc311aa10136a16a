"""`doctor`'s checks of the settings, the hooks and the repository."""

from collections.abc import Iterator
from functools import partial

from gittrail.base.layout import TRAIL_DIR, is_within
from gittrail.capture.recording.hook_log import clear_hook_errors, recent_hook_errors
from gittrail.config.settings import SETTINGS_FILE
from gittrail.git.checkout import cone_folders
from gittrail.git.upkeep import lasting_locks, loose_objects, pack_loose_objects
from gittrail.governance.loading import load_profiles, load_terms
from gittrail.integrations.hosts.wiring import host_statuses
from gittrail.ops.commits.policy import primary_obstacle
from gittrail.setup.findings import RUN_FIX, Severity, Symptom
from gittrail.setup.hooks import hooks_status, install_hooks
from gittrail.setup.merge_driver import install_merge_driver, merge_driver_installed
from gittrail.setup.project_files import add_missing_lines, is_essential, is_filtered, missing_lines
from gittrail.trail.workspace import Workspace

MOST_LOOSE_OBJECTS = 6700  # Where git's own automatic maintenance starts.
MOST_LOOSE_BYTES = 100 * 2**20


def settings(workspace: Workspace) -> Iterator[Symptom]:
    if problem := workspace.parsed_settings.problem:
        yield Symptom("settings", "problem", problem, hint=f"Correct {SETTINGS_FILE}.")
    elif not workspace.is_set_up:
        yield Symptom("settings", "warning", "gittrail is not set up here.", hint="Run `gittrail init`.")
    if problems := [*load_profiles(workspace)[1], *load_terms(workspace)[1]]:
        yield Symptom("governance", "problem", "Profiles or terms are invalid.", problems, "Correct them.")


def primary_branch(workspace: Workspace) -> Iterator[Symptom]:
    if workspace.is_set_up and (unready := primary_obstacle(workspace)):
        yield Symptom("primary", "warning", "No Op is committed by its close.", hint=f"{unready.advice}.")


def project_files(workspace: Workspace) -> Iterator[Symptom]:
    if not workspace.is_set_up:
        return
    missing = missing_lines(workspace)
    lines = [f"{path}: {line}" for path, absent in missing.items() for line in absent]
    fix = partial(add_missing_lines, workspace)
    if is_filtered(workspace):
        message = "An attribute, such as Git LFS's filter, changes records on their way into git."
        hint = RUN_FIX if lines else f"Remove it: `git check-attr -a {TRAIL_DIR}/any.jsonl` names it."
        yield Symptom("project_files", "problem", message, lines, hint, fix if lines else None)
    elif lines:
        severity: Severity = "problem" if any(map(is_essential, lines)) else "warning"
        yield Symptom("project_files", severity, "Attributes or ignore rules are missing.", lines, fix=fix)


def merge_driver(workspace: Workspace) -> Iterator[Symptom]:
    if workspace.is_set_up and not merge_driver_installed(workspace):
        message = "The spine merge driver is not installed, so two sweeps would conflict."
        yield Symptom("merge_driver", "problem", message, fix=partial(install_merge_driver, workspace))


def git_hooks(workspace: Workspace) -> Iterator[Symptom]:
    silent = [state for state in hooks_status(workspace) if not state.fires]
    for advice in dict.fromkeys(state.advice for state in silent):
        states = [state for state in silent if state.advice == advice]
        wanted = workspace.is_set_up or any(state.state == "broken" for state in states)
        yield Symptom(
            "hooks",
            "problem" if wanted else "warning",
            "The gate would not run at these git hooks.",
            [f"{state.hook}: {state.manager or state.state}" for state in states],
            advice or "",
            partial(install_hooks, workspace) if wanted and not states[0].manager else None,
        )


def agent_hooks(workspace: Workspace) -> Iterator[Symptom]:
    for status in host_statuses(workspace):
        if status.problem or status.state == "outdated":
            message = status.problem or f"The hooks in {status.config} are out of date."
            hint = f"Correct {status.config}." if status.problem else f"Run `{status.install_command}`."
            yield Symptom("agent_hooks", "warning", message, hint=hint)
    if errors := recent_hook_errors(workspace):
        yield Symptom(
            "agent_hook_errors",
            "warning",
            "Agent hooks failed in the last week, so turns may be unrecorded.",
            [f"{error.at} {error.hook}: {error.message}" for error in reversed(errors)],
            "Mend the cause. `gittrail doctor --fix` then clears the log.",
            partial(clear_hook_errors, workspace),
        )


def git_locks(workspace: Workspace) -> Iterator[Symptom]:
    if locks := lasting_locks(workspace.repo):
        hint = "If no git command is running, one was killed: delete these files. gittrail never does."
        yield Symptom("git_locks", "problem", "git's lock files block commits.", list(map(str, locks)), hint)


def sparse_cone(workspace: Workspace) -> Iterator[Symptom]:
    folders = cone_folders(workspace.repo)
    if folders is not None and not any(is_within(folder, TRAIL_DIR) for folder in folders):
        message = f"The sparse checkout leaves {TRAIL_DIR}/ out, so `git add -A` fails while a record waits."
        yield Symptom("sparse_cone", "warning", message, hint=f"Run `git sparse-checkout add {TRAIL_DIR}`.")


def object_growth(workspace: Workspace) -> Iterator[Symptom]:
    count, size = loose_objects(workspace.repo)
    if count > MOST_LOOSE_OBJECTS or size > MOST_LOOSE_BYTES:
        message = f"{count} loose objects take {size >> 20} MiB: Op commits do not start git's maintenance."
        yield Symptom("loose_objects", "warning", message, fix=partial(pack_loose_objects, workspace.repo))
