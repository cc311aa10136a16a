"""Ops as a list gives them, each with the commit that reverted it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

from gittrail.base.layout import id_time
from gittrail.git.log.reverting import reverted_paths
from gittrail.trail.record.op import Op
from gittrail.trail.record.row import listed
from gittrail.trail.workspace import Workspace

MOST_OPS_MARKED = 1000
_CLOCKS_DIFFER_BY = 24 * 3600


class MarkedOp(NamedTuple):
    op: Op
    reverted_by: str | None

    def to_json(self) -> Mapping[str, object]:
        return {**listed(self.op.row()), "reverted_by": self.reverted_by}


def marked(workspace: Workspace, ref: str | None, ops: Iterable[Op]) -> Iterator[MarkedOp]:
    """Reverts are looked for only for the first Ops, so that a list of any length stays quick."""
    first = list(islice(rest := iter(ops), MOST_OPS_MARKED))
    reverts = _reverts(workspace, ref, first)
    return (MarkedOp(op, reverts.get(op.id)) for op in chain(first, rest))


def _reverts(workspace: Workspace, ref: str | None, ops: Sequence[Op]) -> dict[str, str]:
    if not ops:
        return {}
    since = max(min(id_time(op.id) for op in ops) // 1000 - _CLOCKS_DIFFER_BY, 0)
    paths = reverted_paths(workspace.repo, ref or "HEAD", since)
    if not (suspects := paths and [op for op in ops if any(file.path in paths for file in op.own_files)]):
        return {}
    from gittrail.insight.attribution.attempts import reverted_by
    from gittrail.insight.attribution.sources import Sources

    return reverted_by(Sources(workspace, ref), suspects)
