from pathlib import Path

import click

from gittrail.cli.declare import subcommand
from gittrail.cli.printing.gate import print_verdict, publish_to_github, write_junit
from gittrail.errors import UsageError
from gittrail.insight.gating import run_gate
from gittrail.trail.workspace import Workspace


@subcommand(
    "gate",
    "gittrail gate",
    "gittrail gate --staged",
    "gittrail gate --base origin/main --junit gate.xml",
    "gittrail gate --fix --commit",
)
@click.option("--staged", is_flag=True, help="Check the commit being made.")
@click.option("--base", metavar="REV", help="Check the commits since REV, and nothing uncommitted.")
@click.option("--head", metavar="REV", help="With --base or --all: where the commits end. Default: HEAD.")
@click.option("--all", "whole", is_flag=True, help="Check all history, or since the setting gate.since.")
@click.option("--require-ops", is_flag=True, help="Also fail on changes that no closed Op accounts for.")
@click.option("--require-seals", is_flag=True, help="Also fail on new records that no listed key has sealed.")
@click.option("--fix", is_flag=True, help="Restore what was changed, and stage it.")
@click.option("--commit", is_flag=True, help="With --fix: also commit the repairs, and nothing else.")
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write JUnit XML here.")
def command(
    staged: bool,
    base: str | None,
    head: str | None,
    whole: bool,
    require_ops: bool,
    require_seals: bool,
    fix: bool,
    commit: bool,
    junit: Path | None,
    as_json: bool,
) -> int:
    """Check that no frozen record was changed.

    With no option: the index, every byte on disk, and the commits since the primary branch. On GitHub Actions
    and GitLab CI the event gives the commits. Exits 1 on a violation, and 2 if the check could not be made.
    """
    if fix and head is not None:
        raise UsageError(
            "--fix mends the checkout, so it takes no --head.", hint="Check that commit out first."
        )
    if commit and not fix:
        raise UsageError("--commit needs --fix.", hint="Run `gittrail gate --fix --commit`.")
    workspace = Workspace.discover(allow_bare=not fix)
    verdict = run_gate(
        workspace,
        staged=staged,
        base=base,
        head=head,
        whole=whole,
        require_ops=require_ops,
        require_seals=require_seals,
    )
    if fix:
        from gittrail.gate.mend import mend
        from gittrail.ops.commits.messages import Message, Subject

        message = Message(Subject("gittrail", "restore the trail")).text(workspace.settings.commit.subject)
        verdict = mend(workspace, verdict, commit_message=message if commit else None)
    if junit:  # First, so that a refusal is all that is printed.
        write_junit(workspace, verdict, junit)
    print_verdict(verdict, as_json)
    publish_to_github(verdict, as_json)
    return int(not verdict.ok)
