import click

from gittrail.cli.declare import subcommand
from gittrail.cli.output import hint, note, print_json, print_table, say, warn
from gittrail.cli.printing.commit import print_commit
from gittrail.ops.sweep import DEFAULT_THRESHOLD_HOURS, OpenOp, sweep
from gittrail.trail.workspace import Workspace

_STATES = {"closed_abandoned": "abandoned", "would_close": "would close"}


@subcommand("ops", "gittrail doctor ops", "gittrail doctor ops --close-stale --threshold 48")
@click.option("--close-stale", is_flag=True, help="Close the stale ones as abandoned, and commit that.")
@click.option(
    "--threshold",
    type=float,
    default=DEFAULT_THRESHOLD_HOURS,
    metavar="HOURS",
    help="When an open Op is stale. Default: 24.",
)
@click.option("--dry-run", is_flag=True, help="With --close-stale: only say what would be closed.")
def command(close_stale: bool, threshold: float, dry_run: bool, as_json: bool) -> None:
    """List the Ops left open in any worktree, and sweep the stale ones."""
    result = sweep(Workspace.discover(), threshold_hours=threshold, close_stale=close_stale, dry_run=dry_run)
    warn(result.warnings)
    if as_json:
        print_json(result.to_json())
        return
    if not result.open_ops:
        note("No Op is open.")
        return
    print_table(("id", "age", "state", "actor", "request"), map(_row, result.open_ops))
    if result.swept:
        say(f"Closed {result.swept} as abandoned.")
    elif not any(entry.stale for entry in result.open_ops):
        note(f"None has been open for over {threshold:g} hours; --threshold sets that.")
    elif not close_stale:
        hint("`gittrail doctor ops --close-stale` closes the stale ones.")
    for commit in dict.fromkeys(entry.commit for entry in result.open_ops if entry.commit):
        print_commit(commit)


def _row(entry: OpenOp) -> tuple[object, ...]:
    age = "unknown" if entry.age_hours is None else f"{entry.age_hours:.1f} h"
    state = _STATES.get(entry.action_taken, "stale" if entry.stale else "open")
    return entry.op.id, age, state, entry.op.opened("actor"), entry.op.opened("request_text")
