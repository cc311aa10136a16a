"""Gathers the raw facts for a plan. It concludes nothing, and asks only the sources that could know."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from gittrail.base.digests import sha256_hex
from gittrail.changes.snapshot import Snapshot
from gittrail.config.ledger import MOST_COMMITS_COUNTED
from gittrail.errors import GittrailError, WriteFailedError
from gittrail.git.log.activity import commits_behind, only_commits_since
from gittrail.ledger.engine.facts import RequestFacts, SourceHealth, TraceFacts
from gittrail.ledger.engine.slices import covered, overlap
from gittrail.ledger.facts.named_paths import path_like_words
from gittrail.ledger.traces.chain import Trace
from gittrail.trail.open_notes import noted_ids, read_note
from gittrail.trail.workspace import Workspace

MAX_SPEC_BYTES = 4 * 2**20
_BEHIND_NOTE = ("ledger", "behind")
_MOST_OPEN_OPS = 20
_MOST_LISTED = 50


def nothing_known() -> TraceFacts:
    return {
        "scope": [],
        "behind": None,
        "dirty": [],
        "unmerged": [],
        "unmerged_in_scope": [],
        "overlapping_ops": [],
        "shallow": False,
        "sources": {},
    }


def collect(
    workspace: Workspace,
    request: RequestFacts,
    snapshot: Snapshot | None,
    primary_tip: str | None,
    *,
    remember: bool,
) -> TraceFacts:
    facts = nothing_known()
    sources, head = facts["sources"], snapshot["head"] if snapshot else None
    sources["work_tree"] = {"status": "ok" if snapshot else "failed"}
    sources["primary_branch"] = {"status": "absent"}
    if head and primary_tip:
        with _asking("primary_branch", sources):
            facts["behind"] = _behind(workspace, head, primary_tip, remember)
    words = path_like_words(request["text"])
    if request["spec"]:
        with _asking("spec", sources):
            from gittrail.base.named_files import read_named_file

            content = read_named_file(workspace.top / request["spec"], MAX_SPEC_BYTES)
            facts["spec_sha256"] = sha256_hex(content)
            words += path_like_words(workspace.mask(content.decode("utf-8-sig", errors="replace")))
    sources |= {name: {"status": "not_asked"} for name in ("files", "history", "codeowners", "open_ops")}
    if request["paths"] or words:
        _ask_about_scope(workspace, facts, request["paths"], words, snapshot)
    paths = [entry["path"] for entry in facts["scope"]]
    if snapshot:
        facts["dirty"] = covered(list(snapshot["stamps"]), paths)[:_MOST_LISTED] if paths else []
        facts["unmerged"] = snapshot["unmerged"][:_MOST_LISTED]
        facts["unmerged_in_scope"] = covered(snapshot["unmerged"], paths)[:_MOST_LISTED]
    return facts


def _behind(workspace: Workspace, head: str, tip: str, remember: bool) -> int:
    """Counting walks the whole branch, so a count is kept until the primary moves or HEAD jumps."""
    if head == tip:
        return 0
    known = workspace.journal.note(*_BEHIND_NOTE)
    if known and known["tip"] == tip and only_commits_since(workspace.repo, known["head"], head):
        return int(known["count"])
    count = commits_behind(workspace.repo, head, tip, MOST_COMMITS_COUNTED)
    if remember:
        with suppress(WriteFailedError):
            workspace.journal.put_note(*_BEHIND_NOTE, {"tip": tip, "head": head, "count": count})
    return count


def _ask_about_scope(
    workspace: Workspace,
    facts: TraceFacts,
    declared: Sequence[str],
    words: Sequence[str],
    snapshot: Snapshot | None,
) -> None:
    from gittrail.ledger.facts.owners import add_owners, has_codeowners
    from gittrail.ledger.facts.scope import add_partners, add_tracking, resolve_scope

    scope = facts["scope"] = resolve_scope(workspace, declared, words)
    sources, head = facts["sources"], snapshot["head"] if snapshot else None
    if not scope:
        return
    with _asking("files", sources):
        add_tracking(workspace, scope, list(snapshot["stamps"]) if snapshot else None)
    paths = [entry["path"] for entry in scope]
    facts["shallow"] = (workspace.repo.common_dir / "shallow").exists()
    sources["history"] = sources["codeowners"] = {"status": "absent"}
    if head and not facts["shallow"]:
        with _asking("history", sources):
            add_partners(workspace, scope, head)
    if has_codeowners(workspace.top):
        with _asking("codeowners", sources):
            add_owners(workspace.top, scope)
    with _asking("open_ops", sources):
        newest = noted_ids(workspace)[-_MOST_OPEN_OPS:]
        facts["overlapping_ops"] = [op_id for op_id in newest if overlap(paths, _scope_of(workspace, op_id))]


def _scope_of(workspace: Workspace, op_id: str) -> list[str]:
    try:
        trace = Trace.from_json(read_note(workspace, op_id).get("ledger") or {}, op_id)
    except ValueError:
        return []
    return [entry["path"] for entry in trace.facts["scope"]]


@contextmanager
def _asking(source: str, health: dict[str, SourceHealth]) -> Iterator[None]:
    """A source that fails costs confidence, not the decision."""
    try:
        yield
    except (GittrailError, OSError, ValueError) as error:
        health[source] = {"status": "failed", "detail": getattr(error, "strerror", None) or str(error)}
    else:
        health[source] = {"status": "ok"}
