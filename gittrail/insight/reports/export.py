"""The trail in other tools' formats, as a stream of text."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import TypeVar

from gittrail.base.arguments import check_choice
from gittrail.base.text import clean, json_text
from gittrail.git.config import repository_name
from gittrail.ops.propagation.otlp_spans import export_request, op_span
from gittrail.trail.queries.query import Query, select_ops
from gittrail.trail.record.details import named
from gittrail.trail.record.op import Op
from gittrail.trail.workspace import Workspace

FORMATS = ("jsonl", "csv", "agent-trace", "otlp")
_COLUMNS = (
    *("invocation_id", "started_at", "completed_at", "status", "outcome", "closed_by", "actor", "model_id"),
    *("profile_id", "action", "mode_of_work", "mission_id", "wp_id", "lane", "validation", "branch"),
    *("request_text", "evidence_ref", "duration_seconds", "lines_added", "lines_removed", "changed_paths"),
    *("artifact_links", "commit_links"),
    *("session", "person", "goal", "summary", "checks", "tokens", "continues"),
)
Item = TypeVar("Item")
_BURST = 64
_SPANS_PER_LINE = 500
"""Keeps a line of OTLP under the 1 MiB that a collector reads by default."""
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|\t")


def export(workspace: Workspace, query: Query, form: str, repository: str | None = None) -> Iterator[str]:
    """Whole lines, newest Op first. A bad query fails here, before any is asked for."""
    check_choice("format", form, FORMATS)
    name = repository or repository_name(workspace.repo)
    ops = _in_bursts(select_ops(workspace, query))
    if form == "csv":
        return _csv(_in_bursts(map(_flat_facts, ops)), name)
    records: Iterator[Mapping[str, object]]
    if form == "otlp":
        batches = _batches(map(op_span, ops), _SPANS_PER_LINE)
        # A trail with no Op is still one request, since a parser refuses empty input.
        records = (export_request(spans, name) for spans in chain([next(batches, [])], batches))
    elif form == "agent-trace":
        from gittrail.insight.reports.agent_trace import agent_traces

        records = _in_bursts(agent_traces(workspace.repo, ops, name))
    else:
        records = _in_bursts({"repository": name, **_flat_facts(op)} for op in ops)
    return (f"{json_text(record)}\n" for record in records)


def _flat_facts(op: Op) -> dict[str, object]:
    """Each value is text, a number, a list of text or None, and times are in UTC."""
    row = op.row()
    start, end, tokens = op.started_at, op.completed_at, row["tokens"]
    flat: Mapping[str, object] = row
    return {column: flat[column] for column in _COLUMNS} | {
        "started_at": start and start.isoformat(),
        "completed_at": end and end.isoformat(),
        "person": named(row["person"]),
        "tokens": tokens["total"] if tokens else None,
    }


def _batches(items: Iterator[Item], size: int) -> Iterator[list[Item]]:
    return iter(lambda: list(islice(items, size)), [])


def _in_bursts(items: Iterator[Item]) -> Iterator[Item]:
    """Keeping to one step for a while suits the processor's caches, and saves a quarter of the time."""
    return chain.from_iterable(_batches(items, _BURST))


def _csv(rows: Iterator[Mapping[str, object]], repository: str) -> Iterator[str]:
    yield ",".join(["repository", *_COLUMNS]) + "\n"
    name = _cell(repository)
    for row in rows:
        cells = ["" if value is None else _cell(value) for value in row.values()]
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
