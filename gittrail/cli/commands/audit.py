from pathlib import Path

import click

from gittrail.base.text import counted
from gittrail.cli.declare import subcommand
from gittrail.cli.output import hint, print_json, say
from gittrail.proof.audit import AuditResult, audit

MOST_SHOWN = 50


@subcommand("audit", "gittrail audit ~/kept/march.txt", "gittrail audit march.txt june.txt --ref origin/main")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--ref", metavar="REV", help="Audit this commit. Default: the files on disk.")
def command(files: tuple[Path, ...], ref: str | None, as_json: bool) -> int:
    """Check that nothing in a kept checkpoint was changed or dropped.

    Give the checkpoint that you trust first, then later ones in order. It needs no history, and no key.
    Exits 1 on a violation, and 2 if the check could not be made.
    """
    result = audit(Path(), files, ref)
    if as_json:
        print_json(result.to_json())
    else:
        _print(result)
    return int(not result.ok)


def _print(result: AuditResult) -> None:
    for kept in result.checkpoints:
        signed = f"signed with the key of {kept['signer']}, {kept['key']}"
        say(f"{kept['file']} lists {counted(kept['files'], 'file')}, {signed}", label="checkpoint")
    violations = [f"{path} {message} ({rule})" for path, rule, message in result.violations]
    for label, colour, lines in (
        ("violation", "red", violations),
        ("corrected", "yellow", list(map(str, result.corrected))),
        ("notice", "yellow", result.notices),
    ):
        for line in lines[:MOST_SHOWN]:
            say(line.replace("\n", "\\n"), label=label, colour=colour)
        if len(lines) > MOST_SHOWN:
            say(f"{len(lines) - MOST_SHOWN} more, which --json lists", label=label, colour=colour)
    if not result.ok:
        advice = (
            "Check that this is the primary branch, up to date. A deliberate change needs a later checkpoint "
            "from a maintainer, given after yours. Anything else means that the trail was altered."
        )
        hint(advice)
    found = counted(len(violations), "violation") if violations else "no violations"
    where = f"commit {result.commit[:12]}" if result.commit else "the files on disk"
    label, colour = ("audit passed", "green") if result.ok else ("audit failed", "red")
    say(f"{found} in {where}", label=label, colour=colour)
