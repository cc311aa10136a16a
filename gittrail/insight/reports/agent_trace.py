"""Ops as Agent Trace 0.1.0 records."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from gittrail import __version__
from gittrail.changes.locating import Recorded
from gittrail.changes.presence import texts_in
from gittrail.changes.record import MAX_RECORDED_LINES, FileChange, LineRange, parse_ranges, runs_of
from gittrail.git.repo import Repo
from gittrail.insight.attribution.lookup import is_agents
from gittrail.ops.propagation.otlp_spans import trace_id
from gittrail.trail.record.op import Op

_VENDOR = "dev.gittrail"
_FULL_ID = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")
_MAKERS = {"claude-": "anthropic", "gpt-": "openai", "gemini-": "google"}
_MAX_MODEL_LENGTH = 250


def agent_traces(repo: Repo, ops: Iterable[Op], repository: str) -> Iterator[Mapping[str, object]]:
    for op in ops:
        files = [file for file in op.own_files if file.status != "D"]
        yield _record(op, files, _revision(repo, op, files) if op.commits else None, repository)


def _revision(repo: Repo, op: Op, files: list[FileChange]) -> str | None:
    """Lines count as the Op left each file, so only a linked commit that holds those very files will do."""
    for sha in filter(_FULL_ID.fullmatch, op.commits):
        texts = texts_in(repo, sha, {op.id: files})
        if all(file.path in texts and Recorded(file).stands_unmoved(texts[file.path]) for file in files):
            return sha
    return None


def _record(op: Op, files: list[FileChange], revision: str | None, repository: str) -> Mapping[str, object]:
    digits = trace_id(op.id)
    moment = op.worked_until or op.started_at
    return {
        "version": "0.1.0",
        "id": f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-8{digits[17:20]}-{digits[20:]}",
        "timestamp": moment.isoformat() if moment else "1970-01-01T00:00:00+00:00",
        **({"vcs": {"type": "git", "revision": revision}} if revision else {}),
        "tool": {"name": "gittrail", "version": __version__},
        "files": [{"path": file.path, "conversations": _conversations(op, file)} for file in files],
        "metadata": {
            _VENDOR: {
                "repository": repository,
                "invocation_id": op.id,
                "actor": op.opened("actor"),
                "request_text": op.opened("request_text"),
                "outcome": op.closed("outcome"),
                "lane": op.lane,
                "blobs": {file.path: file.blob for file in files if file.blob},
            }
        },
    }


def _conversations(op: Op, file: FileChange) -> list[Mapping[str, object]]:
    """The format has no word for doubt, so lines that the Op only may have written are left out."""
    ranges = file.ranges()
    if doubtful := parse_ranges(file.doubtful):
        ranges = runs_of(sorted(_positions(ranges) - _positions(doubtful)))
    spelled = [{"start_line": first, "end_line": last} for first, last in ranges]
    return [{"contributor": _contributor(op), "ranges": spelled}]


def _positions(ranges: list[LineRange]) -> set[int]:
    return set(islice((at for first, last in ranges for at in range(first - 1, last)), MAX_RECORDED_LINES))


def _contributor(op: Op) -> dict[str, str]:
    if not (model := op.model_id):
        return {"type": "ai" if is_agents(op) else "unknown"}
    maker = next((f"{maker}/" for prefix, maker in _MAKERS.items() if model.startswith(prefix)), "")
    return {"type": "ai", "model_id": f"{maker}{model}"[:_MAX_MODEL_LENGTH]}
