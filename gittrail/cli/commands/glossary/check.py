import click

from gittrail.base.arguments import MAX_REQUEST_BYTES
from gittrail.base.text import one_line
from gittrail.cli import stdin
from gittrail.cli.declare import subcommand
from gittrail.cli.output import hint, print_json, say, warn
from gittrail.cli.printing.governance import describe_conflict
from gittrail.governance.consulting import GlossaryAnswer, check_glossary
from gittrail.governance.loading import GLOSSARIES_DIR
from gittrail.trail.workspace import Workspace


@subcommand(
    "check", 'gittrail glossary check "Move the lane to review"', "gittrail glossary check - < spec.md"
)
@click.argument("text")
def command(text: str, as_json: bool) -> int:
    """Find glossary terms and conflicts in TEXT; `-` reads stdin.

    Exits 1 on a conflict, and 2 if a glossary file has a fault.
    """
    result = check_glossary(Workspace.discover(), stdin.read_text(MAX_REQUEST_BYTES) if text == "-" else text)
    warn(result["problems"])
    if as_json:
        print_json(result)
    else:
        _print(result)
    return 2 if result["problems"] else int(not result["ok"])


def _print(result: GlossaryAnswer) -> None:
    for match in result["matches"]:
        if len(match["senses"]) == 1:
            say(one_line(match["senses"][0]), label=match["term"], colour="cyan")
    for advice in result["advice"]:
        say(advice, label="advice", colour="yellow")
    for conflict in result["all_conflicts"]:
        say(describe_conflict(conflict), label="conflict", colour="red")
    if result["ok"]:
        say(f"No conflict. Active senses in {GLOSSARIES_DIR}/: {result['active_senses']}.", colour="green")
    if drafts := result["draft_senses"]:
        hint(f"Drafts left out: {drafts}. Only a sense with `status: active` is checked.")
