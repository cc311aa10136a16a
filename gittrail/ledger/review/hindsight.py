"""What became of commits: which were reverted or fixed later, and which stood."""

import re
from collections import defaultdict
from collections.abc import Sequence

from gittrail.base.layout import OWN_DIRS
from gittrail.base.progress import tracked
from gittrail.changes.presence import work_is_in
from gittrail.git.log.numstat import CommitStat, EditedLine, commit_stats, edited_lines, list_commits
from gittrail.git.repo import Repo
from gittrail.ledger.engine.paths import is_source
from gittrail.ledger.review.comparing import Judgement
from gittrail.trail.record.op import Op

MOST_FOLLOWED = 1000
"""How many commits are read for hindsight alone."""
_COMMITS_AT_ONCE = 50
_MOST_COMMITS_TRIED = 20
_COMMITS_TO_STAND = 50
"""How many commits must follow one before it counts as good; in a short history, a quarter of them."""
_FIX = re.compile(r"\b((bug|hot)?fix(e[sd])?|bug|regression|crash)\b", re.I)
_COSMETIC = re.compile(
    r"^(docs?|tests?|ci|style|chore)\b|\b(typos?|spelling|lint|formatting|warnings?)\b", re.I
)
_NAMED = re.compile(r"(this reverts commit|^fixes:) +([0-9a-f]{7,64})\b", re.I | re.M)
_TELLING = re.compile(rb"(?!#\s|//|/?\*)\W*\w")
"""A line that is neither a comment nor only punctuation."""


class Hindsight:
    """Reads commits, oldest first. A fix counts against the last commit that added a line it removes."""

    def __init__(self, repo: Repo, commits: Sequence[str]) -> None:
        self.commits: list[CommitStat] = []
        self._signs: dict[str, str] = {}
        """By commit: `revert`, `later_fix` or `stood`."""
        self._writers: dict[int, str] = {}
        """By the hash of a line, the commit that last added it."""
        by_prefix = {oid[:7]: oid for oid in commits}
        batches = [commits[at : at + _COMMITS_AT_ONCE] for at in range(0, len(commits), _COMMITS_AT_ONCE)]
        for batch in tracked(batches, "Reading history", len(batches)):
            stats = commit_stats(repo, batch, OWN_DIRS)
            with_source = [each.oid for each in stats if any(is_source(file.path) for file in each.files)]
            lines = edited_lines(repo, with_source)
            for commit in stats:
                self._follow(commit, lines.get(commit.oid, []))
                for phrase, named in _NAMED.findall(commit.message):
                    if (oid := by_prefix.get(named[:7].lower(), "")).startswith(named.lower()):
                        self._signs[oid] = "later_fix" if phrase.endswith(":") else "revert"
            self.commits += stats
        young = min(_COMMITS_TO_STAND, len(self.commits) // 4 or 1)
        for commit in self.commits[:-young]:
            self._signs.setdefault(commit.oid, "stood")

    def judgement(self, commit: str) -> Judgement | None:
        """None for a commit too young to tell."""
        sign = self._signs.get(commit)
        return {"lane": None, "answer": "y" if sign == "stood" else "n", "proxy": sign} if sign else None

    def _follow(self, commit: CommitStat, lines: list[EditedLine]) -> None:
        subject = commit.message.partition("\n")[0]
        fixes = _FIX.search(subject) and not _COSMETIC.search(subject)
        added, removed = set[int](), set[int]()
        for path, text, is_added in lines:
            if _TELLING.match(text := text.strip()) and is_source(path):
                # By the file's name alone, so that a line is followed when its folder moves.
                (added if is_added else removed).add(hash((path.rpartition("/")[2], text)))
        for line in removed - added:
            if (writer := self._writers.pop(line, None)) and fixes:
                self._signs.setdefault(writer, "later_fix")
        self._writers |= dict.fromkeys(added - removed, commit.oid)


def fates_of(repo: Repo, ops: Sequence[Op]) -> dict[str, Judgement]:
    """By Op, what became of the commit in HEAD's history that brought its work."""
    bases = {op.id: op.open_details.get("base") or "" for op in ops if op.own_files}
    if not bases:
        return {}
    oldest = bases[min(bases)]
    oids = list_commits(repo, "HEAD", *([f"^{oldest}"] if oldest else []), missing_ok=True) or []
    hindsight = Hindsight(repo, oids[-MOST_FOLLOWED:])
    places = {oid: place for place, oid in enumerate(oids)}
    touching = defaultdict(list)
    for commit in hindsight.commits:
        for file in commit.files:
            touching[file.path].append((places[commit.oid], commit.oid))
    fates = {}
    for op in (op for op in ops if op.id in bases):
        start, work = places.get(bases[op.id], -1), {op.id: op.own_files}
        later = sorted({each for file in op.own_files for each in touching[file.path] if each[0] > start})
        holding = (oid for _, oid in later[:_MOST_COMMITS_TRIED] if work_is_in(repo, f"{oid}^", oid, work))
        if judgement := hindsight.judgement(next(holding, "")):
            fates[op.id] = judgement
    return fates
