import click

from gittrail.base.text import one_line
from gittrail.cli.declare import subcommand
from gittrail.cli.filters import session_option
from gittrail.cli.output import note, print_json, print_table, say, warn
from gittrail.insight.attribution.answers import SHALLOW, OpBehind, ShownLine
from gittrail.insight.attribution.why import blame_file
from gittrail.trail.record.details import named
from gittrail.trail.workspace import Workspace

_ID_DIGITS = 8
_MARKS = {"attributed": " ", "linked": "~"}


@subcommand("blame", "gittrail blame src/vat.py", "gittrail blame src/vat.py:10-40 --ref origin/main")
@click.argument("target", metavar="FILE[:FIRST-LAST]")
@click.option("--ref", metavar="REV", help="Read the file and the trail as this branch or commit has them.")
@session_option
def command(target: str, ref: str | None, session: str | None, as_json: bool) -> None:
    """Show the Op behind each line of a file.

    Each line starts with the end of an Op's id, which `op show` accepts. After the id, ~ means that the Op
    is only linked to the line's commit.
    """
    answer = blame_file(Workspace.discover(allow_bare=True), target, ref, session)
    warn([SHALLOW] * answer["shallow"])
    if as_json:
        print_json(answer)
        return
    actors = {op["invocation_id"]: one_line(op["actor"], 16) for op in answer["ops"]}
    owners = [_owner(line, actors) for line in answer["lines"]]
    actor_width = max((len(actor) for _, actor in owners), default=0)
    number_width = max((len(str(line["line"])) for line in answer["lines"]), default=0)
    for line, (label, actor) in zip(answer["lines"], owners, strict=True):
        say(f"{label:{_ID_DIGITS + 1}} {actor:{actor_width}} {line['line']:{number_width}}) {line['text']}")
    if answer["ops"]:
        say()
        print_table(
            ("op", "lines", "basis", "outcome", "checks", "person", "session", "request"),
            map(_row, answer["ops"]),
        )
    elif not answer["lines"]:
        note("No line here is that session's." if session else "It has no lines of text. Ask `gittrail why`.")


def _row(op: OpBehind) -> list[object]:
    request = f"{op['request_text']} (goal: {op['goal']})" if op["goal"] else op["request_text"]
    facts = (op["lines"], op["basis"], op["outcome"], op["checks"], named(op["person"]), op["session"])
    return [op["invocation_id"], *facts, request]


def _owner(line: ShownLine, actors: dict[str, str]) -> tuple[str, str]:
    if line["status"] not in _MARKS:
        return line["status"], one_line(line["declared"], 16)
    op_id = line["ops"][0]["invocation_id"]
    return op_id[-_ID_DIGITS:] + _MARKS[line["status"]], actors[op_id]
