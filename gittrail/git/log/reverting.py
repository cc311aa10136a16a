"""What commits that call themselves reverts have changed. Every list of Ops asks, so this loads little."""

from gittrail.git.repo import PLAIN_LOG, Repo

SAYS_IT_REVERTS = r"This ([A-Za-z]+ ){0,2}reverts |^[^A-Za-z]*([Rr]evert(s|ed|ing)?|REVERT)[ (!:]"
"""A squash keeps the revert's own title as an item of a list, or the text of its pull request."""


def reverted_paths(repo: Repo, tip: str, since: int) -> set[str]:
    """`since` is in seconds. A branch with no commit yet has none."""
    selection = ("--ignore-missing", f"--max-age={since}", "--extended-regexp", f"--grep={SAYS_IT_REVERTS}")
    shown = ("--format=", "--name-only", "--no-renames")
    return set(repo.fields(*PLAIN_LOG, *shown, *selection, "--end-of-options", tip, "--"))
