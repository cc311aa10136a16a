import sys
from collections.abc import Mapping

import click

from gittrail.base.text import one_line
from gittrail.cli.declare import choice, subcommand
from gittrail.cli.filters import query_options
from gittrail.cli.output import note, print_fields, print_json, print_table, say
from gittrail.errors import UsageError
from gittrail.insight.reports.stats import Figures, readable_duration, stats
from gittrail.trail.queries.facts import PERIODS, Facts
from gittrail.trail.queries.query import Query
from gittrail.trail.queries.tallies import NONE
from gittrail.trail.record.events import OUTCOMES
from gittrail.trail.workspace import Workspace

_STATES = (*OUTCOMES, "open")
_BAR_WIDTH = 20


@subcommand(
    "stats",
    "gittrail stats --since 30d",
    "gittrail stats --actor claude --by month --json",
    "gittrail stats --lines v1.2..v1.3",
)
@click.option("--by", "period", type=choice(*PERIODS), help="The period. Default: one that suits the span.")
@click.option(
    "--lines", metavar="REV|A..B", help="Count who wrote a commit's lines, or those that a range added."
)
@query_options
def command(period: str | None, lines: str | None, query: Query, as_json: bool) -> None:
    """Count Ops over time and by actor, person, profile, model, outcome, lane and checks.

    Rates are shares of all the selected Ops. A duration runs from the open to the agent's own close.
    """
    if lines is not None:
        if period or any(query):
            raise UsageError(
                "--lines counts lines, so it takes no filter of Ops.", hint="Leave the other options out."
            )
        from gittrail.cli.printing.shares import print_shares

        print_shares(lines, as_json=as_json)
        return
    found = stats(Facts(Workspace.discover(allow_bare=True), query), period)
    if as_json:
        print_json(found)
        return
    if not found["total"]:
        note("No Op matches." if any(query) else "No Op is recorded yet.")
        return
    total, timed = found["total"], found["duration_seconds"]
    outcomes = dict.fromkeys(_STATES, 0) | {name: each["total"] for name, each in found["by_outcome"].items()}
    median, p90, longest = map(readable_duration, (timed["median"], timed["p90"], timed["max"]))
    print_fields(
        {
            "ops": total,
            "days": found["first_day"] and f"{found['first_day']} to {found['last_day']}",
            **{one_line(name, 16): f"{count} ({count / total:.1%})" for name, count in outcomes.items()},
            "duration": f"median {median}, p90 {p90}, max {longest}",
            "sessions": found["sessions"] or None,
            "tokens": found["tokens"] or None,
        }
    )
    _print_groups(found["period"], {figures["period"]: figures for figures in found["over_time"]})
    for title, groups in (
        ("actor", found["by_actor"]),
        ("person", found["by_person"]),
        ("profile", found["by_profile"]),
        ("model", found["by_model"]),
        ("lane", found["by_lane"]),
        ("checks", found["by_checks"]),
    ):
        if set(groups) != {NONE}:
            _print_groups(title, groups)


def _print_groups(title: str, groups: Mapping[str, Figures]) -> None:
    most = max((figures["total"] for figures in groups.values()), default=1)
    rows = [
        [
            one_line(name, 32),
            *(figures["total"], figures["done"], figures["failed"], figures["abandoned"], figures["open"]),
            readable_duration(figures["duration_seconds"]["median"]),
            readable_duration(figures["duration_seconds"]["p90"]),
            "#" * max(1, _BAR_WIDTH * figures["total"] // most),
        ]
        for name, figures in groups.items()
    ]
    columns = (title, "ops", *_STATES, "median", "p90", "")
    say()
    # In a pipe a table has no header, and these would not tell themselves apart.
    print_table(columns, rows if sys.stdout.isatty() else [columns, *rows])
