"""Ops as Agent Trace 0.1.0 records."""

import re
from collections.abc import Iterator
from uuid import UUID

from ulid import ULID

from gittrail import __version__
from gittrail.git.blobs import read_blobs
from gittrail.git.repo import Repo
from gittrail.insight.edits import Edit
from gittrail.insight.facts import stated_model, worked_until
from gittrail.trail.events import Json
from gittrail.trail.op import Op

_VENDOR = "dev.gittrail"
_FULL_ID = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")
_MAKERS = {"claude-": "anthropic", "gpt-": "openai", "gemini-": "google"}
_MAX_MODEL_LENGTH = 250
_PERSON = "operator"


def agent_traces(repo: Repo, ops: list[Op], repository: str) -> Iterator[Json]:
    """Lines count as the Op left each file, so `vcs` names a linked commit only if it holds those files."""
    edits = {op: [Edit(op, file) for file in op.changed_files if file.get("blob")] for op in ops}
    links = {op: [sha for sha in op.commits if _FULL_ID.fullmatch(sha)] for op in ops}
    names = [f"{sha}:{edit.path}" for op in ops for sha in links[op] for edit in edits[op]]
    askable = [name for name in names if name.isprintable() and "./" not in name]
    blobs = {name: blob.oid for name, blob in read_blobs(repo, askable, each=-1, total=0).items()}
    for op in ops:
        holding = (
            sha
            for sha in links[op]
            if all(blobs.get(f"{sha}:{edit.path}") == edit.blob for edit in edits[op])
        )
        yield _record(op, edits[op], next(holding, None), repository)


def _record(op: Op, edits: list[Edit], revision: str | None, repository: str) -> Json:
    contributor = _contributor(op)
    # 26 digits can spell more than a ULID's 128 bits.
    ulid = ULID.from_str(min(op.id[0], "7") + op.id[1:])
    moment = worked_until(op) or op.started_at
    return {
        "version": "0.1.0",
        "id": str(UUID(bytes=ulid.bytes, version=4)),
        "timestamp": moment.isoformat() if moment else "1970-01-01T00:00:00+00:00",
        **({"vcs": {"type": "git", "revision": revision}} if revision else {}),
        "tool": {"name": "gittrail", "version": __version__},
        "files": [
            {
                "path": edit.path,
                "conversations": [
                    {
                        "contributor": contributor,
                        "ranges": [{"start_line": first, "end_line": last} for first, last in edit.ranges],
                    }
                ],
            }
            for edit in edits
        ],
        "metadata": {
            _VENDOR: {
                "repository": repository,
                "invocation_id": op.id,
                **{key: op.opened(key) for key in ("actor", "profile_id", "request_text")},
                "outcome": op.closed("outcome"),
                "lane": op.lane,
                "blobs": {edit.path: edit.blob for edit in edits},
            }
        },
    }


def _contributor(op: Op) -> Json:
    """The default actor may be a person, or an agent that did not announce itself."""
    if not (model := stated_model(op)):
        return {"type": "unknown" if op.opened("actor") in (None, _PERSON) else "ai"}
    maker = next((f"{maker}/" for prefix, maker in _MAKERS.items() if model.startswith(prefix)), "")
    return {"type": "ai", "model_id": f"{maker}{model}"[:_MAX_MODEL_LENGTH]}
