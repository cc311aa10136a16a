from gittrail.cli.declare import subcommand
from gittrail.cli.hooks_report import print_hooks
from gittrail.setup.hooks import uninstall_hooks
from gittrail.setup.merge_driver import uninstall_merge_driver
from gittrail.trail.workspace import Workspace


@subcommand("uninstall", "gittrail hooks uninstall")
def command(as_json: bool) -> None:
    """Remove the hooks and the merge driver; restore earlier hooks."""
    workspace = Workspace.discover(allow_bare=True)
    states = uninstall_hooks(workspace)
    uninstall_merge_driver(workspace)
    print_hooks(states, as_json, advise=False)
