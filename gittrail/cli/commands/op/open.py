import sys
from typing import Any

import click

from gittrail.cli import stdin
from gittrail.cli.decision_report import print_decision
from gittrail.cli.declare import choice, subcommand
from gittrail.cli.governance_report import print_governance
from gittrail.cli.output import note, print_json, say, warn
from gittrail.ops.opening import open_op
from gittrail.ops.requests import MAX_REQUEST_BYTES, OpenRequest
from gittrail.trail.events import MODES
from gittrail.trail.workspace import Workspace


@subcommand(
    "open",
    'gittrail op open "Round VAT to cents" --path src/vat.py',
    "id=$(gittrail op open - --model acme/demo-model < prompt.txt)",
)
@click.argument("request")
@click.option("--profile", metavar="ID", help="Use this profile instead of routing.")
@click.option("--action", metavar="VERB", help="Record this action instead of the request's verb.")
@click.option("--mode", type=choice(*MODES), default="task_execution", help="The mode of work.")
@click.option("--actor", metavar="NAME", help="Who does the work. Default: the agent host, else operator.")
@click.option("--model", metavar="ID", help="The model that does the work. Never guessed.")
@click.option("--mission", metavar="ID", help="The mission that the work belongs to.")
@click.option("--wp", metavar="ID", help="The work package.")
@click.option("--path", "paths", metavar="PATH", multiple=True, help="A file or folder in scope. Repeats.")
@click.option("--spec", metavar="FILE", help="The specification that the work follows.")
@click.option("--dry-run", is_flag=True, help="Show the routing and the decision; write nothing.")
def command(request: str, as_json: bool, **details: Any) -> None:
    """Record the start of an Op. REQUEST is what was asked; `-` reads it from stdin.

    In a pipe, stdout holds the id alone.
    """
    text = stdin.read_text(MAX_REQUEST_BYTES).rstrip("\r\n") if request == "-" else request
    opened = open_op(Workspace.discover(), OpenRequest(text, **details))
    warn(opened.warnings)
    result = opened.to_json()
    if as_json:
        print_json(result)
        return
    routed = f"{result['profile_id']}: {result['action']}"
    if not opened.invocation_id:
        say(f"Would open an Op as {routed}.")
    elif sys.stdout.isatty():
        say(f"Opened {opened.invocation_id} as {routed}.", colour="green")
    else:
        say(opened.invocation_id)
    print_governance(result)
    print_decision(opened.decision)
    if opened.invocation_id:
        note(result["close_contract"]["command"], label="to close", colour="cyan")
