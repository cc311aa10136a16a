from pathlib import Path

import click

from gittrail.base.text import counted
from gittrail.cli import stdin
from gittrail.cli.declare import subcommand
from gittrail.cli.output import note, print_fields, print_json, say, warn
from gittrail.cli.printing.commit import print_commit
from gittrail.errors import UsageError
from gittrail.ops.commits.seal_commit import Sealed, seal_and_commit
from gittrail.proof import membership
from gittrail.trail.workspace import Workspace


@subcommand(
    "seal",
    "gittrail seal --setup",
    "gittrail seal",
    "gittrail seal --rotate ~/.ssh/new_key.pub",
    "gittrail seal --revoke dev@example.com --checkpoint ~/kept/march.txt",
)
@click.option("--all", "whole", is_flag=True, help="Also seal the records that landed without a seal.")
@click.option("--no-commit", is_flag=True, help="Stage the seal, and commit nothing.")
@click.option("--key", metavar="FILE", help="The SSH key to sign with. Default: git's user.signingkey.")
@click.option(
    "--setup", is_flag=True, help="Add your key to .gittrail-signers. With --key, remember that key."
)
@click.option("--maintainer", is_flag=True, help="With --setup: also allow adoptions and checkpoints.")
@click.option("--rotate", metavar="FILE", help="Replace your key with this one.")
@click.option("--retire", metavar="WHO", help="Take a key off, and adopt its seals so that they still count.")
@click.option("--revoke", metavar="WHO", help="Take a stolen key off. Its seals stop counting.")
@click.option(
    "--checkpoint",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="With --revoke: adopt the seals in this checkpoint from before the theft.",
)
def command(
    whole: bool,
    no_commit: bool,
    key: str | None,
    setup: bool,
    maintainer: bool,
    rotate: str | None,
    retire: str | None,
    revoke: str | None,
    checkpoint: Path | None,
    as_json: bool,
) -> None:
    """Sign this branch's records with your SSH key, or change whose keys count.

    A seal says whose key signed a record. It is no approval. WHO is a signer's name, the key's fingerprint or
    its file. Changes to the signers are staged, and count once they have landed.
    """
    if sum([whole or no_commit, setup, *(value is not None for value in (rotate, retire, revoke))]) > 1:
        raise UsageError(
            "Sealing, --setup, --rotate, --retire and --revoke exclude each other.", hint="Do one at a time."
        )
    if (maintainer and not setup) or (checkpoint and revoke is None):
        raise UsageError(
            "--maintainer goes with --setup, and --checkpoint with --revoke.", hint="Add that option."
        )
    workspace, interactive = Workspace.discover(), stdin.is_terminal()
    if setup:
        changed = membership.add_signer(workspace, key, maintainer=maintainer)
    elif rotate is not None:
        changed = membership.rotate_key(workspace, rotate, key, interactive=interactive)
    elif retire is not None:
        changed = membership.retire_key(workspace, retire, key, interactive=interactive)
    elif revoke is not None:
        changed = membership.revoke_key(workspace, revoke, checkpoint, key, interactive=interactive)
    else:
        sealed = seal_and_commit(workspace, key, whole=whole, commit=not no_commit, interactive=interactive)
        _print_seal(sealed, as_json)
        return
    _print_signers(changed, as_json)


def _print_seal(sealed: Sealed, as_json: bool) -> None:
    seal, commit = sealed
    warn(seal.warnings)
    if as_json:
        print_json(sealed.to_json())
    elif not seal.files:
        say("Nothing to seal: no record that is committed or staged on this branch lacks a seal.")
    else:
        print_fields({"sealed": [*seal.sealed[:20], *["…"] * (len(seal.sealed) > 20)]})
        say(f"Sealed {counted(len(seal.sealed), 'file')} with the key of {seal.signer}, in {seal.files[0]}.")
        if commit and commit.status == "committed":
            print_commit(commit)
        else:
            say(f"The seal is staged for your next commit{f' ({commit.reason})' if commit else ''}.")


def _print_signers(changed: membership.SignersChanged, as_json: bool) -> None:
    if as_json:
        print_json(changed._asdict())
    elif not changed.next_steps:
        say("Your key is listed already.")
    else:
        adopted = counted(len(changed.adopted), "seal") if changed.removed and changed.adopted else None
        print_fields({"added": changed.added or None, "removed": changed.removed or None, "adopted": adopted})
        for step in changed.next_steps:
            note(step, label="next", colour="cyan")
