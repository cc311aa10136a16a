"""Judges uncommitted changes to guarded files, as the last step of the branch that they would join."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from gittrail.config.gate import GateSettings
from gittrail.gate.audit import Audit, Finding, pathspecs_for, row_check
from gittrail.gate.contents import Blobs
from gittrail.gate.explain import explain
from gittrail.gate.spans import Span
from gittrail.gate.spines import find_breach
from gittrail.gate.verdict import Verdict
from gittrail.git.history import Step, commits_between, fork_point, steps_by_path
from gittrail.git.refs import Primary
from gittrail.trail.frozen import is_spine, last_landed
from gittrail.trail.workspace import Workspace


class PendingAudit:
    def __init__(
        self,
        workspace: Workspace,
        gate: GateSettings,
        primary: Primary | None,
        parents: Sequence[str],
        unstored: Mapping[str, bytes],
    ) -> None:
        self._workspace, self._gate, self._primary, self._parents = workspace, gate, primary, parents
        self._blobs = Blobs(workspace.repo)
        self._blobs.unstored |= unstored

    def check(self, pending: Mapping[str, Step], where: str, fixer: str, conflicted: set[str]) -> Verdict:
        repo = self._workspace.repo
        doubtful = {path: step for path, step in pending.items() if not self._only_grows(path, step)}
        if not doubtful:
            return Verdict()
        graph = commits_between(repo, self._span.base, self._parents) if self._parents else {}
        earlier = steps_by_path(repo, graph, pathspecs_for(self._gate, list(doubtful)))
        steps = {path: [*earlier.get(path, ()), step] for path, step in doubtful.items()}
        audit = Audit(repo, self._gate, self._blobs, self._span, steps)
        results = [
            result._replace(rule="conflicted")
            if isinstance(result, Finding) and result.path in conflicted
            else result
            for result in audit.judge({path: step.after for path, step in doubtful.items()})
        ]
        return explain(self._workspace, self._blobs, results, where, fixer)

    def _only_grows(self, path: str, step: Step) -> bool:
        if not is_spine(self._gate, path) or not step.after:
            return False
        contents = self._blobs.read([*step.before, step.after])
        parents = [contents[entry] for entry in step.before]
        same_mode = all(entry.mode == step.after.mode for entry in step.before if entry)
        return same_mode and not find_breach(None, parents, contents[step.after], row_check(path))

    @cached_property
    def _span(self) -> Span:
        primary, parents = self._primary, self._parents
        base = fork_point(self._workspace.repo, primary.tips[0], parents) if primary and parents else None
        return Span(base, "HEAD", last_landed(self._workspace, primary, parents), None)
