import click

from gittrail.base.arguments import MAX_REQUEST_BYTES
from gittrail.cli import stdin
from gittrail.cli.declare import subcommand
from gittrail.cli.output import note, print_json, say
from gittrail.errors import UsageError
from gittrail.ops.erase.erasing import Erased, apply_erasures, erase
from gittrail.trail.workspace import Workspace


@subcommand(
    "erase", 'gittrail erase 7QXJ --reason "A pasted password" < leaked.txt', "gittrail erase --apply"
)
@click.argument("op_id", metavar="[ID]", required=False)
@click.option("--reason", metavar="TEXT", help="Why the text is erased. It is recorded.")
@click.option("--apply", is_flag=True, help="Mask the files whose corrections have landed on the primary.")
def command(op_id: str | None, reason: str | None, apply: bool, as_json: bool) -> None:
    """Remove a leaked text from an Op, its promoted files, and all that gittrail keeps on this machine.

    The text is read from stdin, so that it stays out of the shell's history. A record on the primary branch
    takes two steps: this writes corrections to .gittrail.toml, and once they have landed, --apply masks it.
    """
    if apply:
        results = apply_erasures(Workspace.discover(), op_id)
    elif op_id and reason is not None:
        results = [erase(Workspace.discover(), op_id, _read_text(), reason)]
    else:
        raise UsageError(
            "An id and --reason are needed.", hint="Run `gittrail erase ID --reason ... < FILE`."
        )
    if as_json:
        print_json({"erasures": [result.to_json() for result in results]} if apply else results[0].to_json())
        return
    for result in results:
        _print(result)
    for step in dict.fromkeys(step for result in results for step in result.next_steps):
        say(step, label="next", colour="cyan")


def _read_text() -> str:
    if stdin.is_terminal():
        note("Paste the text to erase, then press Enter and Ctrl-D.")
    return stdin.read_text(MAX_REQUEST_BYTES)


def _print(result: Erased) -> None:
    for path in result.masked:
        say(path, label="masked", colour="green")
    if result.scrubbed:
        say(f"{len(result.scrubbed)} on this machine", label="files scrubbed", colour="green")
    for path in result.pending:
        say(
            f"{path} is on the primary branch, and needs its correction there first",
            label="not masked yet",
            colour="yellow",
        )
