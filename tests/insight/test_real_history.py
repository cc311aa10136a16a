"""A real history is redone, one Op for each commit, and `git blame` of that is the truth.

By default it is the start of this project's own. GITTRAIL_HISTORY names a repository to redo in full.
"""

import os
import re
from collections import Counter
from functools import cache

import pytest

from gittrail import Trail
from gittrail.insight.attribution.require_ops import check_coverage
from gittrail.insight.attribution.why import blame_file
from tests.insight.work import squash
from tests.support import PROJECT, Checkout

SOURCE = os.environ.get("GITTRAIL_HISTORY")
COMMITS = None if SOURCE else 24
BY_HAND = 6
"""Every sixth commit is a person's, made outside any Op."""


@pytest.fixture(scope="module")
def redone(tmp_path_factory):
    """The checkout, the truth about it, and its text files."""
    source = Checkout(SOURCE or PROJECT)
    trusting = ("-c", "safe.directory=*")
    commits = source.git(*trusting, "rev-list", "--first-parent", "--reverse", "HEAD", status=None).split()
    if len(commits) < 12:
        pytest.skip("there is no history to redo")
    repo = Checkout.create(tmp_path_factory.mktemp("redone")).seed()
    trail, truth = Trail(repo.path), {}
    previous = None
    for number, commit in enumerate(commits[:COMMITS], 1):
        ends = [previous, commit] if previous else ["--root", "--no-commit-id", commit]
        patch = tmp_path_factory.getbasetemp() / "step.patch"
        ours = (":!README.md", ":!kitty-ops", ":!.gittrail.toml", ":!.gitattributes", ":!.gitignore")
        source.git(*trusting, "diff-tree", "-p", "--binary", f"--output={patch}", *ends, "--", *ours)
        op = trail.open(f"Redo {commit}").invocation_id if number % BY_HAND else None
        repo.git("apply", "--allow-empty", "--whitespace=nowarn", patch)
        if op:
            trail.close(op, outcome="done")
        truth[repo.commit(f"Step {number}")] = op
        previous = commit
    paths = repo.git("grep", "-Ilz", "", "--", ":!kitty-ops", ":!README.md").split("\0")[:-1]
    return repo, Truth(repo, truth), paths


class Truth:
    """What git says. It shares no code with gittrail."""

    def __init__(self, repo, op_of_commit):
        self.git, self.op_of = cache(repo.git), op_of_commit.get

    def blamed(self, path, commit="HEAD"):
        """Each line's commit, its path and number there, and its letters and digits."""
        rows = re.findall(
            r"^(\w+) (.*?) +(\d+) +\d+\) ?(.*)$",
            self.git("blame", "-lsfn", "--root", commit, "--", path),
            re.M,
        )
        return [(sha, name, int(number), letters(text)) for sha, name, number, text in rows]

    def writers(self, commit, path, number, words):
        """A hunk that had these words before only reformatted them, so their earlier writers count."""
        found = {self.op_of(commit)}
        patch = self.git("show", "-M30%", "--format=", commit).partition(f"\n+++ b/{path}\n")
        old_path = patch[0].rpartition("\n--- a/")[2]
        for hunk in re.split(r"^@@ ", patch[2].partition("\ndiff --git")[0], flags=re.M)[1:]:
            old, olds, new, news = (
                int(each or 1) for each in re.match(r"-(\d+),?(\d*) \+(\d+),?(\d*)", hunk).groups()
            )
            if old and new <= number < new + news:
                before = self.blamed(old_path, f"{commit}^")[old - 1 : old - 1 + olds]
                line_at = [line for line in before for _ in line[3]]
                for match in re.finditer(words, "".join(line[3] for line in before)):
                    found.update(*(self.writers(*line) for line in set(line_at[match.start() : match.end()])))
        return found


def letters(text):
    return re.sub(r"\W", "", text)


def rebased(repo):
    repo.git("switch", "-q", "main")
    repo.commit("Meanwhile", {"elsewhere.txt": "Another change\n"})
    repo.git("rebase", "-q", "main", "topic")


@pytest.mark.parametrize("rewrite", [rebased, squash])
def test_why_names_the_right_op_in_a_fresh_clone(redone, rewrite, tmp_path):
    original, truth, paths = redone
    repo = original.copy(tmp_path / "copy")
    repo.git("update-index", "-q", "--refresh")
    rewrite(repo)
    clone = repo.clone(tmp_path / "clone", "--single-branch")
    ops, person = Counter(), Counter()
    for path in paths:
        for line, found in zip(truth.blamed(path), blame_file(clone.workspace(), path)["lines"], strict=True):
            if len(line[3]) >= 4:
                tally = ops if truth.op_of(line[0]) else person
                tally[_verdict(truth, line, found)] += 1
    print(f"\n{rewrite.__name__}: {ops.total()} by Ops {dict(ops)}, {person.total()} by hand {dict(person)}")
    assert ops.total() > 1000 and person.total() > 100
    assert ops["right"] + ops["doubted"] >= 0.95 * ops.total() and ops["right"] >= 0.85 * ops.total()
    assert ops["wrong"] <= 0.01 * ops.total()
    assert person["wrong"] <= 0.01 * person.total()


def _verdict(truth, line, found):
    """`doubted` is the right Op, listed first in an ambiguous answer."""
    named = found["ops"][0]["invocation_id"] if found["ops"] else None
    is_right = named == truth.op_of(line[0]) or named in truth.writers(*line)
    if found["status"] == "ambiguous":
        return "doubted" if is_right else "ambiguous"
    return "right" if is_right else "wrong" if named else "missed"


def test_require_ops_flags_the_files_that_a_person_wrote_in(redone):
    repo, truth, paths = redone
    verdict = check_coverage(repo.workspace(), repo.git("rev-parse", "main"), repo.head(), None)
    flagged = {violation.path for violation in verdict.violations}
    with_their_lines = {
        path
        for path in paths
        if any(
            len(line[3]) >= 4 and not truth.op_of(line[0]) and truth.writers(*line) == {None}
            for line in truth.blamed(path)
        )
    }
    steps = [f"--grep=^Step {number}$" for number in range(BY_HAND, 5000, BY_HAND)]
    touched = set(repo.git("log", "--format=", "--name-only", "-z", *steps).split("\0"))
    assert with_their_lines and with_their_lines <= flagged
    assert flagged <= touched | with_their_lines
