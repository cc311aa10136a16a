from pathlib import Path

import click

from gittrail.base.text import counted
from gittrail.cli import stdin
from gittrail.cli.declare import subcommand
from gittrail.cli.output import print_json, say, warn
from gittrail.proof.checkpointing import CheckpointRequest, make_checkpoint
from gittrail.trail.workspace import Workspace

_FILE = click.Path(dir_okay=False, path_type=Path)


@subcommand(
    "checkpoint",
    "gittrail checkpoint -o ~/kept/march.txt",
    "gittrail checkpoint -o ~/kept/april.txt --previous ~/kept/march.txt --accept-changes",
)
@click.option("-o", "--output", type=_FILE, required=True, help="Where to write it: outside the repository.")
@click.option("--key", metavar="FILE", help="A maintainer's SSH key. Default: the one that you seal with.")
@click.option("--ref", metavar="REV", help="The commit to list. Default: the primary branch.")
@click.option("--previous", type=_FILE, help="The checkpoint to audit first. Default: your own last one.")
@click.option(
    "--accept-changes", is_flag=True, help="Vouch for the signers and corrections that have changed."
)
@click.option("--restart", is_flag=True, help="Follow no earlier checkpoint.")
def command(
    output: Path,
    key: str | None,
    ref: str | None,
    previous: Path | None,
    accept_changes: bool,
    restart: bool,
    as_json: bool,
) -> None:
    """Sign one file that lists the whole trail, for an auditor to keep.

    It first audits the trail against your last checkpoint, and signs nothing if that fails.
    """
    interactive = stdin.is_terminal()
    request = CheckpointRequest(output, key, ref, previous, accept_changes, restart, interactive)
    made = make_checkpoint(Workspace.discover(allow_bare=True), request)
    warn(made.warnings)
    if as_json:
        print_json(made.to_json())
        return
    if made.previous:
        say(f"The trail passes an audit against the checkpoint of {made.previous['made'][:10]}.")
    for change in made.changes:
        say(change, label="vouched for", colour="yellow")
    signed = made.checkpoint
    say(f"Listed {counted(signed['files'], 'file')} of commit {made.commit[:12]} in {output}.")
    say(f"Signed with the key of {signed['signer']}, {signed['key']}.")
