"""The trail in other tools' formats, as a stream of text."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from gittrail.insight.facts import flat_facts, repository_name
from gittrail.ops.requests import check_choice
from gittrail.ops.spans import export_request, op_span
from gittrail.trail.events import Json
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
    if form == "csv":
        return _csv(ops, name)
    records: Iterator[Json]
    if form == "otlp":
        batches = iter(lambda: list(map(op_span, islice(ops, _BATCH))), [])
        # A trail with no Op is still one request, which a parser accepts where it would refuse nothing.
        records = (export_request(spans, name) for spans in chain([next(batches, [])], batches))
    elif form == "agent-trace":
        from gittrail.insight.agent_trace import agent_traces

        records = agent_traces(workspace.repo, ops, name)
    else:
        records = ({"repository": name, **flat_facts(op)} for op in ops)
    return (f"{json_text(record)}\n" for record in records)


def _csv(ops: Iterator[Op], repository: str) -> Iterator[str]:
    yield ",".join(["repository", *flat_facts(Op(""))]) + "\n"
    name = _cell(repository)
    for op in ops:
        cells = ["" if value is None else _cell(value) for value in flat_facts(op).values()]
        yield f"{name},{','.join(cells)}\n"


def _cell(value: object) -> str:
    """Quoting by hand takes half the time of the csv module, which looks at each character."""
    if not isinstance(value, str):
        return _cell("\n".join(value)) if isinstance(value, list) else str(value)
    if not (value.isprintable() and value[:1].isalnum() and "#" not in value):
        value = clean(value.replace("\r\n", "\n"))
        value = f"'{value}" if _FORMULA.match(value) else value
    # Always quoted, since a spreadsheet may also split at a semicolon.
    return value and '"' + value.replace('"', '""') + '"'
