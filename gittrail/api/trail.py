"""`gittrail.Trail`. Recording is ready at once; the readers and the gate load when first used."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from gittrail.base.jsonl import Json
from gittrail.base.times import parse_moment
from gittrail.errors import AlreadyClosedError
from gittrail.insight.fate import ShownWithFate, show_with_fate
from gittrail.ops.amending import amend_op
from gittrail.ops.closing import Closed, close_op
from gittrail.ops.commits.waiting import WaitingCommitted, commit_waiting
from gittrail.ops.opening import Opened, open_op
from gittrail.ops.sweep import DEFAULT_THRESHOLD_HOURS, Sweep, sweep
from gittrail.trail.queries.query import Query, select_ops
from gittrail.trail.record.events import Mode, Outcome
from gittrail.trail.record.op import Op
from gittrail.trail.requests import CloseRequest, OpenRequest, Reports
from gittrail.trail.workspace import Workspace

if TYPE_CHECKING:
    from gittrail.api.proof import Proof
    from gittrail.api.traces import Traces
    from gittrail.gate.verdict import Verdict
    from gittrail.insight.attribution.answers import Blame, Why
    from gittrail.insight.attribution.shares import Shares
    from gittrail.insight.reports.report import Report
    from gittrail.insight.reports.stats import Stats

StrPath = str | os.PathLike[str]


class Trail:
    """The trail of the repository that holds `folder`. Relative paths start from `folder`.

    Every expected failure is a `gittrail.errors.GittrailError`. Threads may share one `Trail`.
    """

    def __init__(self, folder: StrPath = ".") -> None:
        self._located = Workspace.discover(Path(folder).absolute(), allow_bare=True)

    def open(
        self,
        request: str,
        *,
        profile: str | None = None,
        action: str | None = None,
        mode: Mode = "task_execution",
        actor: str | None = None,
        model: str | None = None,
        mission: str | None = None,
        wp: str | None = None,
        paths: Sequence[StrPath] = (),
        spec: StrPath | None = None,
        dry_run: bool = False,
    ) -> Opened:
        """Records the start of an Op."""
        scope = _paths(paths)
        asked = OpenRequest(
            request, profile, action, mode, actor, model, mission, wp, scope, optional_path(spec), dry_run
        )
        return open_op(self._checkout(), asked)

    def close(
        self,
        op_id: str | None = None,
        *,
        outcome: Outcome,
        reason: str | None = None,
        evidence: StrPath | None = None,
        evidence_text: str | None = None,
        artifacts: Sequence[StrPath] = (),
        commit: str | None = None,
        promote: Sequence[StrPath] = (),
        junit: Sequence[StrPath] = (),
        coverage: Sequence[StrPath] = (),
        sarif: Sequence[StrPath] = (),
        tokens: int | None = None,
    ) -> Closed:
        """Records how an Op ended, and commits its record. `evidence` is a file."""
        request = CloseRequest(
            outcome,
            evidence_file=optional_path(evidence),
            evidence=None if evidence_text is None else evidence_text.encode(errors="replace"),
            artifacts=_paths(artifacts),
            commit=commit,
            promote=_paths(promote),
            reason=reason,
            reports=Reports(_paths(junit), _paths(coverage), _paths(sarif), tokens),
        )
        return close_op(self._checkout(), op_id, request)

    @contextmanager
    def closing(self, opened: Opened) -> Iterator[Opened]:
        """Closes the Op when the block ends, unless the block did: `done`, or `failed` on an exception.

        An interrupt or an exit closes it as `abandoned`.
        """
        request = CloseRequest("done", outcome_source="python_block")
        try:
            yield opened
        except BaseException as error:
            outcome: Outcome = "failed" if isinstance(error, Exception) else "abandoned"
            request = request._replace(outcome=outcome, reason=f"{type(error).__name__}: {error}"[:1000])
            raise
        finally:
            with suppress(AlreadyClosedError):
                if opened.invocation_id:
                    close_op(self._checkout(), opened.invocation_id, request)

    def amend(
        self,
        op_id: str,
        *,
        reason: str,
        outcome: Outcome | None = None,
        artifacts: Sequence[StrPath] = (),
        commit: str | None = None,
    ) -> Closed:
        """Adds late links or a corrected outcome to a closed Op."""
        return amend_op(
            self._checkout(), op_id, reason, outcome=outcome, artifacts=_paths(artifacts), commit=commit
        )

    def ops(
        self,
        *,
        limit: int | None = None,
        status: str | None = None,
        profile: str | None = None,
        actor: str | None = None,
        session: str | None = None,
        outcome: Outcome | None = None,
        lane: str | None = None,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        path: StrPath | None = None,
        grep: str | None = None,
        ref: str | None = None,
    ) -> Iterator[Op]:
        """Ops newest first, read as they are asked for. A `datetime` with no zone is local."""
        query = Query(
            status=status,
            profile=profile,
            actor=actor,
            session=session,
            outcome=outcome,
            lane=lane,
            since=moment(since),
            until=moment(until, end_of_day=True),
            path=optional_path(path),
            grep=grep,
            ref=ref,
        )
        return select_ops(self._workspace(), query, limit)

    def show(self, op_id: str, *, ref: str | None = None) -> ShownWithFate:
        """What `op show --json` prints."""
        return show_with_fate(self._workspace(), op_id, ref)

    def commit(self, *, everything: bool = False) -> WaitingCommitted:
        """Commits the closed records, addenda and sweep closures that are still waiting."""
        return commit_waiting(self._checkout(), everything=everything)

    def sweep(self, *, threshold_hours: float = DEFAULT_THRESHOLD_HOURS, dry_run: bool = False) -> Sweep:
        """Closes as abandoned the Ops that have been open for longer than the threshold."""
        return sweep(self._checkout(), threshold_hours=threshold_hours, close_stale=True, dry_run=dry_run)

    def verify(
        self,
        op_id: str,
        *,
        mission: str | None = None,
        wp: str | None = None,
        action: str | None = None,
        profile: str | None = None,
        model: str | None = None,
    ) -> Json:
        """Whether the record bears the claim out, as `op verify --json` prints it."""
        from gittrail.ops.claims import verify_claim

        return verify_claim(
            self._workspace(), op_id, mission=mission, wp=wp, action=action, profile=profile, model=model
        ).to_json()

    def gate(
        self,
        *,
        staged: bool = False,
        base: str | None = None,
        head: str | None = None,
        whole: bool = False,
        require_ops: bool = False,
        require_seals: bool = False,
    ) -> "Verdict":
        """Violations are in the verdict. A check that cannot be made raises `CannotCheckError`."""
        from gittrail.insight.gating import run_gate

        return run_gate(
            self._workspace(),
            staged=staged,
            base=base,
            head=head,
            whole=whole,
            require_ops=require_ops,
            require_seals=require_seals,
        )

    def why(self, target: StrPath, *, ref: str | None = None, session: str | None = None) -> "Why":
        """What `why --json` prints for FILE, FILE:LINE, FILE:FIRST-LAST, a folder or a revision."""
        from gittrail.insight.attribution.why import why

        return why(self._workspace(), os.fspath(target), ref, session)

    def blame(self, target: StrPath, *, ref: str | None = None, session: str | None = None) -> "Blame":
        """What `blame --json` prints."""
        from gittrail.insight.attribution.why import blame_file

        return blame_file(self._workspace(), os.fspath(target), ref, session)

    def stats(self, ops: Iterable[Op] | None = None, *, by: str | None = None) -> "Stats":
        """What `stats --json` prints, for the given Ops or for all."""
        from gittrail.insight.reports.stats import stats
        from gittrail.trail.queries.facts import Facts

        return stats(Facts(self._workspace(), Query(), ops), by)

    def lines(self, revisions: str = "HEAD") -> "Shares":
        """What `stats --lines --json` prints for REV or A..B."""
        from gittrail.insight.attribution.shares import line_shares

        return line_shares(self._workspace(), revisions)

    def report(
        self,
        *,
        base: str | None = None,
        head: str | None = None,
        require_ops: bool = False,
        require_seals: bool = False,
        lines: str | None = None,
    ) -> "Report":
        """What `report --json` prints. With `base`, its `review` judges the change since then."""
        from gittrail.insight.reports.report import build_report
        from gittrail.insight.reports.request import ReportRequest

        return build_report(
            self._workspace(), ReportRequest(Query(ref=head), base, require_ops, require_seals, lines)
        )

    def review_summary(
        self, base: str, *, head: str | None = None, require_ops: bool = False, require_seals: bool = False
    ) -> str:
        """What `report --base BASE --format markdown` prints."""
        from gittrail.insight.reports.report import build_report
        from gittrail.insight.reports.report_markdown import report_markdown
        from gittrail.insight.reports.request import ReportRequest

        request = ReportRequest(Query(ref=head), base, require_ops, require_seals, brief=True)
        return report_markdown(build_report(self._workspace(), request))

    @property
    def traces(self) -> "Traces":
        from gittrail.api.traces import Traces

        return Traces(self._checkout)

    @property
    def proof(self) -> "Proof":
        from gittrail.api.proof import Proof

        return Proof(self._workspace)

    def _workspace(self) -> Workspace:
        return self._located.refreshed()

    def _checkout(self) -> Workspace:
        return self._workspace().with_work_tree()


def moment(when: datetime | str | None, *, end_of_day: bool = False) -> datetime | None:
    """Text is read as the command reads it: `30d`, or `2027-01-31`."""
    if isinstance(when, datetime):
        return when.astimezone()
    return parse_moment(str(when), end_of_day=end_of_day) if when else None


def optional_path(path: StrPath | None) -> str | None:
    return None if path is None else os.fspath(path)


def _paths(paths: Sequence[StrPath]) -> list[str]:
    # A str is a sequence too, and would be taken letter by letter.
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(path) for path in paths]
