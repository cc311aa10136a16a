"""The trail in other tools' formats, as a stream of text."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice

from gittrail.insight.facts import flat_facts, repository_name
from gittrail.ops.requests import check_choice
from gittrail.ops.spans import export_request, op_span
from gittrail.trail.inert import clean, json_text
from gittrail.trail.op import Op
from gittrail.trail.query import Query, select_ops
from gittrail.trail.workspace import Workspace

FORMATS = ("jsonl", "csv", "agent-trace", "otlp")
_BATCH = 500
"""Keeps a line of OTLP under the 1 MiB that a collector reads by default."""
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|\t")


def export(workspace: Workspace, query: Query, form: str, repository: str | None = None) -> Iterator[str]:
    """Whole lines, newest Op first. A bad query fails here, before any is asked for."""
    check_choice("format", form, FORMATS)
    name = repository or repository_name(workspace.repo)
    ops = select_ops(workspace, query)
    batches = iter(lambda: list(islice(ops, _BATCH)), [])
    if form == "csv":
        return _csv(batches, name)
    if form == "otlp":
        # A trail with no Op is still one request, which a parser accepts where it would refuse nothing.
        records = (export_request(map(op_span, batch), name) for batch in chain([next(batches, [])], batches))
    elif form == "agent-trace":
        from gittrail.insight.agent_trace import agent_traces

        records = (record for batch in batches for record in agent_traces(workspace.repo, batch, name))
    else:
        records = ({"repository": name, **flat_facts(op)} for op in ops)
    return (f"{json_text(record)}\n" for record in records)


def _csv(batches: Iterator[list[Op]], repository: str) -> Iterator[str]:
    yield ",".join(["repository", *flat_facts(Op(""))]) + "\n"
    for batch in batches:
        text = io.StringIO()
        rows = (map(_cell, (repository, *flat_facts(op).values())) for op in batch)
        csv.writer(text, lineterminator="\n").writerows(rows)
        yield text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = "\n".join(value)
    if not value or not isinstance(value, str):
        return value
    text = clean(value.replace("\r\n", "\n"))
    return f"'{text}" if _FORMULA.match(text) else text
