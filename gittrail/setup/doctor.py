"""Runs every health check, and on request the repairs."""

from functools import cache, partial
from typing import NamedTuple

from gittrail.errors import GittrailError, from_os_error
from gittrail.git.repo import Repo
from gittrail.setup import installation_checks, trail_checks
from gittrail.setup.findings import Check, Symptom
from gittrail.trail.workspace import Workspace

# In the order of repair: a spine must be whole before it is judged, and frozen files back before lost lines.
CHECKS: tuple[Check, ...] = (
    installation_checks.settings,
    installation_checks.primary_branch,
    installation_checks.git_locks,
    installation_checks.project_files,
    installation_checks.merge_driver,
    installation_checks.sparse_cone,
    installation_checks.git_hooks,
    installation_checks.agent_hooks,
    trail_checks.conflicted_spines,
    trail_checks.torn_spine,
    trail_checks.frozen_files,
    trail_checks.edited_records,
    trail_checks.lost_records,
    trail_checks.empty_records,
    trail_checks.damaged_records,
    trail_checks.unfinished_erasures,
    trail_checks.interrupted_turns,
    trail_checks.uncommitted_records,
    trail_checks.open_ops,
    installation_checks.object_growth,
)


class Diagnosis(NamedTuple):
    findings: list[Symptom]
    """What is still wrong."""
    fixed: list[Symptom]

    @property
    def ok(self) -> bool:
        return all(finding.severity == "warning" for finding in self.findings)

    def to_json(self) -> dict[str, object]:
        lists = {name: [finding.to_json() for finding in found] for name, found in self._asdict().items()}
        return {"ok": self.ok, **lists}


class _RepoAtRest(Repo):
    """Several checks ask which records differ from HEAD, and in a large trail that is most of their time."""

    def __init__(self, repo: Repo) -> None:
        super().__init__(repo.top, repo.git_dir, repo.common_dir, repo.object_format, bare=repo.bare)
        self._status = cache(partial(repo.fields, "status"))

    def fields(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> list[str]:
        return self._status(*args[1:]) if args[0] == "status" else super().fields(*args, stdin=stdin, ok=ok)


def _at_rest(workspace: Workspace) -> Workspace:
    return Workspace(_RepoAtRest(workspace.repo), workspace.cwd)


def diagnose(workspace: Workspace, *, fix: bool = False) -> Diagnosis:
    diagnosis, workspace = Diagnosis([], []), _at_rest(workspace)
    for check in CHECKS:
        try:
            found = list(check(workspace))
            if fix and (repairs := [finding.fix for finding in found if finding.fix]):
                for repair in repairs:
                    repair()
                workspace = _at_rest(workspace.refreshed())
                before, found = found, list(check(workspace))
                left = {item for finding in found for item in finding.items or [finding.message]}
                diagnosis.fixed.extend(
                    finding._replace(items=[item for item in finding.items if item not in left])
                    for finding in before
                    if not left.issuperset(finding.items or [finding.message])
                )
        except (GittrailError, OSError) as raised:  # One check that cannot run must not hide the others.
            error = raised if isinstance(raised, GittrailError) else from_os_error(raised)
            found = [Symptom(check.__name__, "problem", error.message, hint=error.hint)]
        diagnosis.findings.extend(found)
    return diagnosis
