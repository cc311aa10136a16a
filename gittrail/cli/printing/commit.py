"""Says what became of an Op commit."""

from gittrail.cli.output import hint, say
from gittrail.ops.commits.policy import CommitResult


def print_commit(commit: CommitResult) -> None:
    say(describe_commit(commit), colour=None if commit.status == "committed" else "yellow")
    if commit.hint:
        hint(commit.hint)


def describe_commit(commit: CommitResult) -> str:
    if commit.status == "committed":
        return f"Committed {(commit.sha or '')[:10]} on {commit.branch}; HEAD moved."
    if commit.status == "failed":
        return f"Not committed yet. The record is safe on disk. {commit.reason}"
    return f"Not committed yet ({(commit.reason or '').replace('_', ' ')}). The record is safe on disk."
