"""Replays commits as if they had been Ops: the subject is the request, and the diff the work."""

from collections.abc import Iterator

from gittrail.config.ledger import MOST_FILES_LISTED
from gittrail.errors import UsageError
from gittrail.git.history import shallow_boundaries
from gittrail.git.log.activity import files_in
from gittrail.git.log.numstat import CommitStat, latest_work, list_commits
from gittrail.ledger.engine.decide import Rules
from gittrail.ledger.engine.facts import RequestFacts, TraceFacts
from gittrail.ledger.engine.sizes import size_of, usual_among
from gittrail.ledger.facts.collect import nothing_known
from gittrail.ledger.facts.history import WINDOWS, file_counts, measure
from gittrail.ledger.facts.rulebook import primary_rules
from gittrail.ledger.facts.scope import words_of_tests
from gittrail.ledger.facts.touched import touched_entries
from gittrail.ledger.review.comparing import (
    NotReplayed,
    ReplayRow,
    compare,
    decide_again,
    not_replayable,
    reasons_for,
)
from gittrail.ledger.review.hindsight import MOST_FOLLOWED, Hindsight
from gittrail.trail.workspace import Workspace


def replay_commits(
    workspace: Workspace, revisions: str, rules: Rules, stage: str | None
) -> list[ReplayRow | NotReplayed]:
    """Newest first. Commits have no recorded decision, so the primary's settings stand for the old rules."""
    repo = workspace.repo
    oids = list_commits(repo, revisions)
    if oids is None:
        raise UsageError(
            f"'{revisions}' is not a commit or a range in this repository.",
            hint="Write it as git log takes it, such as HEAD~100..HEAD, or HEAD for all history.",
            code="unknown_revision",
        )
    if not oids:
        return []
    wanted, boundaries = set(oids), shallow_boundaries(repo)
    later = [oid for oid in list_commits(repo, "HEAD", f"^{oids[-1]}") or () if oid not in wanted]
    hindsight = Hindsight(repo, [*oids, *later[:MOST_FOLLOWED]])
    in_force = Rules(primary_rules(workspace, remember=False).get("settings", rules.settings), rules.consult)
    rows: list[ReplayRow | NotReplayed] = []
    for oid, facts in _facts(workspace, oids[0], [each for each in hindsight.commits if each.oid in wanted]):
        if oid in boundaries:
            rows.append(not_replayable(oid, "the clone is shallow, and lacks its parent"))
            continue
        old = decide_again(facts, in_force, "implementation")
        new = old if in_force.settings == rules.settings else decide_again(facts, rules, "implementation")
        rows.append(
            {
                "trace_id": oid,
                "request_text": workspace.mask(facts["request"]["text"]),
                **compare(old, new, hindsight.judgement(oid), stage),
                "reasons": list(map(workspace.privacy.name, reasons_for(new, facts, rules))),
            }
        )
    return rows[::-1]


def _facts(workspace: Workspace, first: str, commits: list[CommitStat]) -> Iterator[tuple[str, TraceFacts]]:
    """Each commit is judged by the history before it. History holds no plan, so there is no scope."""
    window = WINDOWS["commits"]
    earlier = measure(workspace, latest_work(workspace.repo, [f"{first}^@"], window)[::-1])
    sizes = [size for size in earlier.values() if size is not None]
    tests = [words_of_tests(files_in(workspace.repo, first))]
    for commit in commits:
        changes, subject = file_counts(commit.files), commit.message.partition("\n")[0]
        facts: TraceFacts = {
            **nothing_known(),
            "request": RequestFacts(
                text=subject, mode="task_execution", profile=None, action=None, spec=None, paths=[]
            ),
            "changes": changes[:MOST_FILES_LISTED],
            "file_count": len(changes),
            "usual": usual_among(sizes[-window:], "commits"),
            "touched": touched_entries(changes, lambda: " ".join(tests)),
        }
        yield commit.oid, facts
        sizes.append(size_of(changes))
        if new := words_of_tests(each["path"] for each in changes if each["status"] == "A"):
            tests.append(new)
