"""The options that select Ops, shared by every command that reads many."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from gittrail.base.times import parse_moment
from gittrail.cli.declare import choice, options
from gittrail.trail.queries.query import LANES, STATUSES, Query
from gittrail.trail.record.events import OUTCOMES

session_option = click.option(
    "--session", metavar="ID", help="Only this agent session's. The start of its id will do."
)
_filter_options: Any = options(
    click.option("--status", type=choice(*STATUSES), help="Only Ops in this state."),
    click.option("-p", "--profile", metavar="ID", help="Only this profile's."),
    click.option("--actor", metavar="NAME", help="Only this actor's."),
    session_option,
    click.option("--outcome", type=choice(*OUTCOMES), help="Only Ops that ended so."),
    click.option("--lane", type=choice(*LANES), help="Only Ops in this lane."),
    click.option("--since", metavar="WHEN", help="Started at or after a date (2027-01-31) or an age (30d)."),
    click.option("--until", metavar="WHEN", help="Started at or before a date or an age."),
    click.option("--path", metavar="PATH", help="Changed, declared or linked this file or folder."),
    click.option(
        "--grep", metavar="TEXT", help="The request, goal, summary, a link or a reason holds this text."
    ),
    click.option("--ref", metavar="REV", help="Read the trail as this branch or commit has it."),
)


def query_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the filters to a command, whose function receives them as `query`."""

    @wraps(function)
    def with_query(**arguments: Any) -> Any:
        given = {name: arguments.pop(name) for name in Query._fields}
        given["since"] = given["since"] and parse_moment(given["since"])
        given["until"] = given["until"] and parse_moment(given["until"], end_of_day=True)
        return function(query=Query(**given), **arguments)

    decorated: Callable[..., Any] = _filter_options(with_query)
    return decorated
