import click

from gittrail.cli.declare import choice, subcommand
from gittrail.cli.output import hint, print_json, say, warn
from gittrail.integrations.hosts.setups import SETUPS
from gittrail.integrations.hosts.wiring import install_hosts
from gittrail.trail.workspace import Workspace


@subcommand(
    "install",
    "gittrail agents install",
    "gittrail agents install claude codex",
    "gittrail agents install --user claude",
)
@click.argument("hosts", nargs=-1, type=choice(*SETUPS))
@click.option(
    "--user", is_flag=True, help="In your home folder, for every repository that has .gittrail.toml."
)
def command(hosts: tuple[str, ...], user: bool, as_json: bool) -> None:
    """Wire hosts, so that each turn that changes a file leaves an Op.

    Default: the hosts that this repository uses, or with --user those that you have.
    Whatever else their config holds is kept.
    """
    wired = install_hosts(None if user else Workspace.discover(), hosts)
    warn(wired.warnings)
    if as_json:
        print_json(wired._asdict())
        return
    for path in wired.changed:
        say(f"Wrote {path}")
    if not wired.changed:
        say("Already installed; nothing changed.")
    for host, step in wired.trust_steps.items():
        say(step, label=SETUPS[host].title, colour="cyan")
    for line in (wired.privacy or "").splitlines():
        say(line, label="Privacy", colour="yellow")
    if user:
        return
    if blind := [host for host in wired.hosts if not SETUPS[host].works_in_subfolders]:
        step = f"gittrail agents install --user {' '.join(blind)}"
        hint(f"To record sessions that start in a subfolder too, run: {step}")
    if wired.changed and not wired.warnings:
        hint("Commit these files to wire the whole team.")
