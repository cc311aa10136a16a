import json

import click

from gittrail.base.named_files import read_named_file
from gittrail.cli import stdin
from gittrail.cli.declare import choice, subcommand
from gittrail.cli.printing.trace import print_addition
from gittrail.errors import InvalidFileError, UsageError
from gittrail.ledger.traces.stage_input import MAX_STAGE_BYTES, STAGE_RECORDS
from gittrail.ops.decisions.trace_recording import record_stage
from gittrail.trail.workspace import Workspace


@subcommand(
    "record",
    "gittrail trace record 7QXJ --stage task_decomposition slices.json",
    "gittrail trace record 7QXJ --stage validation --junit report.xml",
)
@click.argument("op_id", metavar="ID")
@click.argument("file", required=False)
@click.option(
    "--stage",
    type=choice(*STAGE_RECORDS),
    metavar="STAGE",
    required=True,
    help=f"One of: {', '.join(STAGE_RECORDS)}.",
)
@click.option("--junit", metavar="FILE", multiple=True, help="For validation: a JUnit report. Repeats.")
@click.option("--coverage", metavar="FILE", multiple=True, help="For validation: Cobertura or LCOV. Repeats.")
@click.option("--sarif", metavar="FILE", multiple=True, help="For validation: a SARIF report. Repeats.")
def command(op_id: str, file: str | None, stage: str, as_json: bool, **reports: tuple[str, ...]) -> None:
    """Add what a pipeline knows to a stage, and decide again from there.

    FILE holds a JSON object; `-` reads it from stdin.
    """
    workspace = Workspace.discover()
    given = {kind: paths for kind, paths in reports.items() if paths}
    if given and (stage != "validation" or file is not None):
        raise UsageError(
            "Reports go with --stage validation, in place of FILE.", hint="Give one or the other."
        )
    if file is None and not given:
        raise UsageError("There is nothing to record.", hint="Give a JSON file, or - for stdin.")
    source = "stdin" if file == "-" else file or "the reports"
    data = given if file is None else _read_json(workspace, file, source)
    print_addition(record_stage(workspace, op_id, stage, data, source), f"Recorded {stage}", as_json)


def _read_json(workspace: Workspace, file: str, source: str) -> object:
    try:
        if file == "-":
            return json.loads(stdin.read_text(MAX_STAGE_BYTES))
        return json.loads(read_named_file(workspace.cwd / file, MAX_STAGE_BYTES))
    except OSError as error:
        raise InvalidFileError(f"Cannot read {source}: {error.strerror}.", hint="Name a JSON file.") from None
    except (ValueError, RecursionError) as error:
        raise InvalidFileError(f"{source} is not JSON: {error}.", hint=f"Correct {source}.") from None
