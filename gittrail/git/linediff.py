"""git's own diff over sequences of tokens, for many pairs in one process."""

import re
from collections.abc import Sequence
from pathlib import Path

from gittrail.git.repo import Repo

_HEADER = re.compile(rb"^(?:\+\+\+ \S*/(\d+)|@@ -\S+ \+(\d+)(?:,(\d+))? @@)", re.MULTILINE)
Tokens = Sequence[str]


def added_positions(repo: Repo, pairs: Sequence[tuple[Tokens, Tokens]]) -> list[list[int]]:
    """For each (old, new) pair, the positions in `new` that a diff shows as added."""
    added: list[list[int]] = []
    tangled: dict[int, tuple[Tokens, Tokens]] = {}
    for number, (old, new) in enumerate(pairs):
        known = set(old)
        # Where the surviving lines kept their order, the rest are the additions and no diff is needed.
        survivors = iter(old)
        if all(token in survivors for token in new if token in known):
            added.append([position for position, token in enumerate(new) if token not in known])
        else:
            added.append([])
            tangled[number] = (old, new)
    for name, start, count in _hunks(repo, tangled) if tangled else ():
        if name:
            positions = added[int(name)]
        else:
            positions.extend(range(int(start) - 1, int(start) - 1 + int(count or 1)))
    return added


def _hunks(repo: Repo, pairs: dict[int, tuple[Tokens, Tokens]]) -> list[tuple[bytes, bytes, bytes]]:
    import tempfile

    with tempfile.TemporaryDirectory(prefix="gittrail-") as scratch:
        for side, name in enumerate(("old", "new")):
            Path(scratch, name).mkdir()
            for number, pair in pairs.items():
                Path(scratch, name, str(number)).write_text("".join(f"{token}\n" for token in pair[side]))
        options = ("-U0", "--inter-hunk-context=0", "--no-color", "--no-ext-diff", "--no-textconv", "--text")
        exact = ("--no-renames", "--diff-algorithm=myers", "--src-prefix=a/", "--dst-prefix=b/")
        patch = repo.run("-C", scratch, "diff", "--no-index", *options, *exact, "old", "new", ok=(0, 1))
    return _HEADER.findall(patch)
