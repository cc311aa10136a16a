import sys
from collections.abc import Iterable
from itertools import chain, islice

import click

from gittrail.base.text import one_line
from gittrail.cli.declare import subcommand
from gittrail.cli.filters import query_options
from gittrail.cli.output import note, note_cut, print_fields, print_json_array, print_table, say, warn
from gittrail.insight.listing import MarkedOp, marked
from gittrail.trail.queries.query import Query, select_ops
from gittrail.trail.workspace import Workspace

_COLUMNS = ("id", "started (UTC)", "state", "actor", "action", "request")


@subcommand(
    "list", "gittrail op list --status open", "gittrail op list --all --since 30d --path src/billing --json"
)
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(min=0),
    metavar="N",
    help="How many. Default: 20, or a whole session.",
)
@click.option("--all", "everything", is_flag=True, help="No limit.")
@query_options
def command(limit: int | None, everything: bool, query: Query, as_json: bool) -> None:
    """List Ops, newest first. With --session, also the files that they changed."""
    limit = None if everything else query.usual_limit if limit is None else limit
    workspace = Workspace.discover(allow_bare=True)
    found = select_ops(workspace, query, None if limit is None else limit + 1)
    ops = marked(workspace, query.ref, islice(found, limit))
    if as_json:
        print_json_array(op.to_json() for op in ops)
    elif first := next(ops, None):
        (_print_session if query.session else _print_ops)(chain([first], ops))
    elif limit != 0:
        note("No Op matches." if any(query) else 'No Op is recorded yet. Open one: gittrail op open "..."')
    if limit is not None and next(found, None):
        note_cut(limit)


def _print_ops(ops: Iterable[MarkedOp]) -> None:
    print_table(_COLUMNS, map(_row, ops))


def _print_session(ops: Iterable[MarkedOp]) -> None:
    """A terminal has no room for another column, and a pipe must stay one table."""
    files = {each: [file.path for file in each.op.own_files] for each in ops}
    if not sys.stdout.isatty():
        print_table((*_COLUMNS, "files"), ((*_row(op), ", ".join(paths)) for op, paths in files.items()))
        return
    _print_ops(files)
    say()
    print_fields({"files": sorted(set(map(one_line, chain(*files.values())))) or "none"})


def _row(entry: MarkedOp) -> tuple[object, ...]:
    op = entry.op
    if op.damage:
        warn(f"{path}:{line}: {problem}" for path, line, problem in op.damage[:3])
    state = (op.closed("outcome") or op.status) + (
        ", damaged" if op.damage and op.status != "damaged" else ""
    )
    state += ", reverted" if entry.reverted_by else ""
    start = op.started_at
    when = start.isoformat(" ")[:16] if start else ""
    return op.id, when, state, op.opened("actor"), op.opened("action"), op.opened("request_text")
