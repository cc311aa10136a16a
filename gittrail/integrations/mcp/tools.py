"""The MCP tools. Each returns what its command prints with `--json`, and the model reads its docstring."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from mcp.server.mcpserver import Context
from pydantic import Field

from gittrail.base.arguments import MAX_LABEL_LENGTH
from gittrail.base.text import printable
from gittrail.base.times import parse_moment
from gittrail.capture.observing.hosts import HOSTS
from gittrail.errors import UsageError
from gittrail.insight.attribution.shares import line_shares
from gittrail.insight.attribution.why import why
from gittrail.insight.fate import show_with_fate
from gittrail.insight.gating import run_gate
from gittrail.insight.listing import marked
from gittrail.insight.reports.report import build_report
from gittrail.insight.reports.report_markdown import report_markdown
from gittrail.insight.reports.request import ReportRequest
from gittrail.ledger.review.reading import show_trace
from gittrail.ops.closing import close_op
from gittrail.ops.opening import open_op
from gittrail.proof.audit import audit
from gittrail.trail.caller import Caller, detect_caller
from gittrail.trail.queries.query import Query, select_ops
from gittrail.trail.record.events import Mode, Outcome
from gittrail.trail.requests import CloseRequest, OpenRequest, Reports
from gittrail.trail.workspace import Workspace

Answer = Mapping[str, object]
MOST_LISTED = 1000
Id = Annotated[str, Field(description="The Op's id, or any unique start or end of it.")]
Folder = Annotated[
    str | None,
    Field(description="Where you work, if that is another worktree. Relative paths start there."),
]
Ref = Annotated[str | None, Field(description="Read as this branch or commit has it.")]
SessionId = Annotated[
    str | None, Field(description="Only this agent session's. The start of its id will do.")
]
When = Annotated[str | None, Field(description="A date such as 2027-01-31, or an age such as 30d.")]


class Tools:
    def __init__(self, workspace: Workspace) -> None:
        self._started_in = workspace

    def open(
        self,
        context: Context[Any, Any],
        request: Annotated[str, Field(description="What you were asked to do.")],
        paths: Annotated[Sequence[str], Field(description="The files and folders in scope.")] = (),
        spec: Annotated[str | None, Field(description="The specification file that you follow.")] = None,
        model: Annotated[str | None, Field(description="Your model's id, only if you know it.")] = None,
        profile: Annotated[str | None, Field(description="Use this profile instead of routing.")] = None,
        action: str | None = None,
        mode: Mode = "task_execution",
        actor: str | None = None,
        mission: str | None = None,
        wp: Annotated[str | None, Field(description="The mission's work package.")] = None,
        dry_run: bool = False,
        folder: Folder = None,
    ) -> Answer:
        """Record the start of a piece of work, before the first edit. Keep `invocation_id` for `close`.

        Follow `decision.next_steps`. If `decision.state` is not `ok`, ask the user what is missing.
        """
        asked = OpenRequest(
            request, profile, action, mode, actor, model, mission, wp, paths, spec, dry_run, _caller(context)
        )
        return open_op(self._workspace(folder).with_work_tree(), asked).to_json()

    def close(
        self,
        invocation_id: Id,
        outcome: Outcome,
        reason: Annotated[str | None, Field(description="Why it failed or was abandoned.")] = None,
        evidence: Annotated[str | None, Field(description="A text file to keep as evidence.")] = None,
        evidence_text: Annotated[str | None, Field(description="The evidence itself.")] = None,
        artifacts: Annotated[Sequence[str], Field(description="Paths or URLs of results.")] = (),
        commit: Annotated[str | None, Field(description="A commit to link, such as HEAD.")] = None,
        promote: Annotated[Sequence[str], Field(description="A mission step's files for kitty-specs/.")] = (),
        junit: Annotated[Sequence[str], Field(description="JUnit report files.")] = (),
        coverage: Annotated[Sequence[str], Field(description="Cobertura or LCOV report files.")] = (),
        sarif: Annotated[Sequence[str], Field(description="SARIF report files.")] = (),
        tokens: Annotated[int | None, Field(ge=0, description="Tokens that the work used.")] = None,
        folder: Folder = None,
    ) -> Answer:
        """Record how an Op ended. Say `done` only when it is. This may commit the record, and move HEAD."""
        workspace = self._workspace(folder).with_work_tree()
        for typed in (*([evidence] if evidence else []), *promote, *junit, *coverage, *sarif):
            _require_in_checkout(workspace, typed)
        request = CloseRequest(
            outcome,
            evidence_file=evidence,
            evidence=None if evidence_text is None else evidence_text.encode(errors="replace"),
            artifacts=artifacts,
            commit=commit,
            promote=promote,
            reason=reason,
            reports=Reports(junit, coverage, sarif, tokens),
        )
        return close_op(workspace, invocation_id, request).to_json()

    def list(
        self,
        limit: Annotated[int | None, Field(ge=0, le=MOST_LISTED)] = None,
        status: Literal["open", "closed", "damaged"] | None = None,
        profile: str | None = None,
        actor: str | None = None,
        session: SessionId = None,
        outcome: Outcome | None = None,
        lane: Literal["A", "B", "C"] | None = None,
        since: When = None,
        until: When = None,
        path: Annotated[str | None, Field(description="A file or folder that the Op touched.")] = None,
        grep: Annotated[str | None, Field(description="Text in the request, a link or a reason.")] = None,
        ref: Ref = None,
        folder: Folder = None,
    ) -> Answer:
        """List Ops, newest first, with their files: 20, or a whole session. `more` says if it was cut."""
        first = parse_moment(since) if since else None
        last = parse_moment(until, end_of_day=True) if until else None
        query = Query(status, profile, actor, outcome, lane, first, last, path, grep, ref, session)
        most = (query.usual_limit or MOST_LISTED) if limit is None else limit
        workspace = self._workspace(folder)
        rows = [op.to_json() for op in marked(workspace, ref, select_ops(workspace, query, most + 1))]
        return {"ops": rows[:most], "more": len(rows) > most}

    def show(self, invocation_id: Id, ref: Ref = None, folder: Folder = None) -> Answer:
        """Everything recorded about one Op: request, outcome, changed files, evidence and links."""
        return show_with_fate(self._workspace(folder), invocation_id, ref)

    def why(
        self,
        target: Annotated[str, Field(description="FILE, FILE:LINE, FILE:FIRST-LAST, a folder or a commit.")],
        ref: Ref = None,
        folder: Folder = None,
        session: SessionId = None,
    ) -> Answer:
        """The requests behind code, best first; no `ops` means unknown. `attempts` were tried before."""
        return why(self._workspace(folder), target, ref, session)

    def lines(
        self,
        revisions: Annotated[str, Field(description="A commit, or A..B for what a range added.")] = "HEAD",
        folder: Folder = None,
    ) -> Answer:
        """How many lines agents wrote, by actor and model, and how much of their work still stands."""
        return line_shares(self._workspace(folder), revisions)

    def gate(
        self,
        staged: Annotated[bool, Field(description="Check only the commit being made.")] = False,
        base: Annotated[str | None, Field(description="Check only the commits since this one.")] = None,
        head: Annotated[str | None, Field(description="With base: where the commits end.")] = None,
        whole: Annotated[bool, Field(description="Check all history.")] = False,
        require_ops: Annotated[bool, Field(description="Also fail on changes that have no Op.")] = False,
        require_seals: Annotated[bool, Field(description="Also fail on new records with no seal.")] = False,
        folder: Folder = None,
    ) -> Answer:
        """Check that no frozen record was changed. Each violation has a hint that mends it."""
        workspace = self._workspace(folder)
        return run_gate(
            workspace,
            staged=staged,
            base=base,
            head=head,
            whole=whole,
            require_ops=require_ops,
            require_seals=require_seals,
        ).to_json()

    def audit(
        self,
        checkpoints: Annotated[Sequence[str], Field(description="Checkpoint files, the trusted one first.")],
        ref: Ref = None,
        folder: Folder = None,
    ) -> Answer:
        """Check that nothing in a signed checkpoint of the trail was changed or dropped since."""
        start = self._workspace(folder).cwd
        return audit(start, [start / file for file in checkpoints], ref).to_json()

    def review(
        self,
        base: Annotated[str, Field(description="The branch that the change is aimed at.")],
        head: Annotated[str | None, Field(description="Where the change ends. Default: HEAD.")] = None,
        require_ops: Annotated[bool, Field(description="Also fail on changes that have no Op.")] = False,
        require_seals: Annotated[bool, Field(description="Also fail on new records with no seal.")] = False,
        folder: Folder = None,
    ) -> Answer:
        """What to review in the commits since `base`: one lane, checks, sessions and files to read first.

        `markdown` is the same as a summary, for a pull request.
        """
        request = ReportRequest(Query(ref=head), base, require_ops, require_seals, brief=True)
        report = build_report(self._workspace(folder), request)
        found = {"review": report["review"], "gate": report["gate"], "lines": report["lines"]}
        return {**found, "markdown": report_markdown(report)}

    def trace(self, invocation_id: Id, folder: Folder = None) -> Answer:
        """An Op's decision trace: each stage's facts, lane, confidence and verdict. Lane A leaves none."""
        return show_trace(self._workspace(folder).with_work_tree(), invocation_id, read_only=True)

    def _workspace(self, folder: str | None) -> Workspace:
        """A new one for each call: settings and branches change while the server runs."""
        home = self._started_in
        if not folder:
            return home.refreshed()
        found = None if "\0" in folder else Workspace.discover(home.cwd / folder, allow_bare=True)
        if found is None or found.repo.common_dir != home.repo.common_dir:
            raise UsageError(
                f"{folder} is not in the repository that this server serves, {home.top}.",
                hint="Give a folder in one of its worktrees, or start a server for the other repository.",
            )
        return found


def _caller(context: Context[Any, Any]) -> Caller:
    """No session: a server outlives the one whose variables it inherited."""
    client = context.session.client_params
    name = client.client_info.name if client else ""
    host = next((host for host in HOSTS if re.search(rf"\b{host}", name.lower())), detect_caller().host)
    return Caller(host or printable(name)[:MAX_LABEL_LENGTH] or "mcp")


def _require_in_checkout(workspace: Workspace, typed: str) -> None:
    """Hosts run servers outside the agent's sandbox, and a close copies what it reads into the checkout."""
    if "\0" in typed or not (workspace.cwd / typed).resolve().is_relative_to(workspace.top):
        raise UsageError(
            f"{typed} is outside the checkout, where this server reads no file.",
            hint="Copy it into the checkout, or give evidence as evidence_text. The Op is still open.",
        )
