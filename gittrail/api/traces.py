"""The decision ledger's part of the API."""

from collections.abc import Callable, Mapping
from datetime import datetime

from gittrail.api.trail import StrPath, moment, optional_path
from gittrail.ledger.review.reading import DamagedRow, ShownTrace, TraceSummary, list_traces, show_trace
from gittrail.ledger.review.replaying import Replay, replay
from gittrail.ledger.review.verifying import Verification, verify_traces
from gittrail.ledger.traces.labels import Label
from gittrail.ops.decisions.judgements import give_feedback, override_lane
from gittrail.ops.decisions.trace_editing import EditedTrace
from gittrail.ops.decisions.trace_recording import record_stage
from gittrail.trail.workspace import Workspace


class Traces:
    """Each method returns what its command prints with `--json`."""

    def __init__(self, checkout: Callable[[], Workspace]) -> None:
        self._checkout = checkout

    def list(
        self, *, limit: int | None = 20, lane: str | None = None, since: datetime | str | None = None
    ) -> list[TraceSummary | DamagedRow]:
        return list_traces(self._checkout(), limit=limit, lane=lane, since=moment(since))

    def show(self, op_id: str) -> ShownTrace:
        return show_trace(self._checkout(), op_id)

    def verify(self, op_id: str | None = None) -> Verification:
        """Checks the hash chain of one trace, or of all."""
        return verify_traces(self._checkout(), op_id)

    def record(self, op_id: str, stage: str, data: Mapping[str, object]) -> EditedTrace:
        """Adds what a pipeline knows to a stage, and decides again from there."""
        return record_stage(self._checkout(), op_id, stage, data)

    def override(self, op_id: str, *, lane: str, why: str, by: str | None = None) -> EditedTrace:
        return override_lane(self._checkout(), op_id, lane, why, by=by)

    def feedback(self, op_id: str, answer: str, *, lane: str | None = None, note: str | None = None) -> Label:
        """`answer` is `y`, `n` or `partial`."""
        return give_feedback(self._checkout(), op_id, answer, lane=lane, note=note)

    def replay(
        self,
        op_id: str | None = None,
        *,
        stage: str | None = None,
        since: datetime | str | None = None,
        commits: str | None = None,
        rules: StrPath | None = None,
    ) -> Replay:
        """Decides again: one trace, a range of commits, or else every trace since a time."""
        return replay(
            self._checkout(),
            trace=op_id,
            stage=stage,
            since=moment(since),
            commits=commits,
            rules=optional_path(rules),
        )
