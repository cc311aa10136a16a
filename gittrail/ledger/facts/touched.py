"""Finds out about the files that the work really changed."""

from collections.abc import Callable, Sequence

from gittrail.base.layout import TRAIL_DIR
from gittrail.git.log.activity import tracked_files
from gittrail.ledger.engine.facts import FileCount, ScopeEntry, TraceFacts
from gittrail.ledger.engine.paths import is_test, wants_tests
from gittrail.ledger.engine.sizes import FLOORS, size_of
from gittrail.ledger.facts.owners import add_owners, has_codeowners
from gittrail.ledger.facts.scope import add_partners, is_tested, scope_entry, words_of_named_tests
from gittrail.trail.warnings import warn_on_failure
from gittrail.trail.workspace import Workspace

_MOST_LOOKED_UP = 200


def touched_entries(changes: Sequence[FileCount], tests: Callable[[], str]) -> list[ScopeEntry]:
    """An entry for each changed file, the largest first.

    `tests` gives the words in the names of the project's tests. It is not called if the work changed a test
    itself, since all its code then counts as tested.
    """
    largest = sorted(changes, key=lambda each: -each["added"] - each["removed"])[:_MOST_LOOKED_UP]
    entries = [scope_entry(each["path"], "changed", each["status"] != "D") for each in largest]
    with_test = any(is_test(each["path"]) and each["status"] != "D" for each in changes)
    code = [entry for entry in entries if wants_tests(entry["path"])]
    words = tests() if code and not with_test else ""
    for entry, change in zip(entries, largest, strict=True):
        entry["tracked"] = change["status"] != "A"
        entry["tested"] = with_test or is_tested(entry["path"], words)
    return entries


def look_at_work(
    workspace: Workspace, changes: Sequence[FileCount], planned: TraceFacts, warnings: list[str]
) -> TraceFacts:
    """Facts about the changed files. Work that is small enough for Lane A in any project reads no history."""
    touched = touched_entries(
        changes, lambda: words_of_named_tests(tracked_files(workspace.repo, [TRAIL_DIR]))
    )
    facts: TraceFacts = {"touched": touched, "shallow": (workspace.repo.common_dir / "shallow").exists()}
    known = {entry["path"]: entry["partner_count"] for entry in planned["scope"]}
    for entry in touched:
        entry["partner_count"] = known.get(entry["path"], 0)
    if size_of(changes) > FLOORS[0]:
        with warn_on_failure("Reading the history", warnings):
            _look_at_history(workspace, facts, planned.get("base"))
    if has_codeowners(workspace.top):
        with warn_on_failure("Reading CODEOWNERS", warnings):
            add_owners(workspace.top, touched)
    return facts


def _look_at_history(workspace: Workspace, facts: TraceFacts, base: str | None) -> None:
    from gittrail.ledger.facts.history import usual_sizes
    from gittrail.ledger.facts.rulebook import primary_rules

    # The primary's history, so that a branch of large commits does not move its own measure.
    if tip := primary_rules(workspace).get("tip", base):
        facts["usual"] = usual_sizes(workspace, tip, "commits", hurry=True)
    if base and not facts["shallow"]:
        add_partners(workspace, facts["touched"], base)
