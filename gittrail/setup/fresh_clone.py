"""Gives a clone its git hooks though nobody ran `init` in it, as in a cloud agent's sandbox."""

from contextlib import suppress

from gittrail.capture.observing.spool import HOOKS_DECIDED
from gittrail.git.repo import Repo
from gittrail.trail.workspace import Workspace


def install_in_fresh_clone(workspace: Workspace) -> None:
    """Acts once in a clone's life, so that hooks which the user then removes stay away."""
    repo = workspace.repo
    if not workspace.is_set_up:
        return
    from gittrail.git.config import hooks_folder
    from gittrail.setup.hooks import install_hooks
    from gittrail.setup.merge_driver import install_merge_driver, merge_driver_installed
    from gittrail.trail.lock import locked

    with locked(repo):  # Two sessions can start at once.
        # The driver comes with the hooks, so it shows that they were here before.
        if not (repo.common_dir / HOOKS_DECIDED).exists() and not merge_driver_installed(workspace):
            if hooks_folder(repo).is_relative_to(repo.common_dir):
                install_hooks(workspace)
            install_merge_driver(workspace)
        note_hooks_decided(repo)


def note_hooks_decided(repo: Repo) -> None:
    with suppress(OSError):
        (repo.common_dir / HOOKS_DECIDED).parent.mkdir(exist_ok=True)
        (repo.common_dir / HOOKS_DECIDED).touch()
