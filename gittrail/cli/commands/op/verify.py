import click

from gittrail.cli.declare import subcommand
from gittrail.cli.output import print_json, say
from gittrail.ops.claims import verify_claim
from gittrail.trail.workspace import Workspace


@subcommand(
    "verify", "gittrail op verify 7QXJ --mission vat --wp WP01 --action implement --model acme/demo-model"
)
@click.argument("op_id", metavar="ID")
@click.option("--mission", metavar="ID", help="The mission claimed.")
@click.option("--wp", metavar="ID", help="The work package claimed.")
@click.option("--action", metavar="VERB", help="The action claimed.")
@click.option("--profile", metavar="ID", help="The profile claimed.")
@click.option("--model", metavar="ID", help="The model claimed.")
def command(op_id: str, as_json: bool, **claim: str | None) -> int:
    """Check that an Op's record bears out a claim, exactly.

    Exits 1 if it does not.
    """
    verdict = verify_claim(Workspace.discover(), op_id, **claim)
    if as_json:
        print_json(verdict.to_json())
    elif verdict.ok:
        say(f"Op {verdict.invocation_id} bears out the claim: {', '.join(verdict.agreed)}.", colour="green")
    else:
        say(f"Op {verdict.invocation_id} does not bear out the claim.", colour="red")
        for field, claimed, recorded in verdict.mismatches:
            say(
                f"claimed '{claimed}', " + (f"recorded '{recorded}'" if recorded else "not recorded"),
                label=field,
            )
        for problem in verdict.problems:
            say(problem, label="proves nothing")
    return int(not verdict.ok)
