"""git's own diff over sequences of tokens, for many pairs in one process."""

import os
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
        evident = _evident_additions(old, new)
        added.append(evident or [])
        if evident is None:
            tangled[number] = (old, new)
    for name, start, count in _hunks(repo, tangled) if tangled else ():
        if name:
            positions = added[int(name)]
        else:
            positions.extend(range(int(start) - 1, int(start) - 1 + int(count or 1)))
    return added


def _evident_additions(old: Tokens, new: Tokens) -> list[int] | None:
    """Where the surviving lines kept their order, the rest are the additions and no diff is needed."""
    start = _common_length(old, new)
    end = _common_length(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    known, survivors = set(old), iter(old)
    if all(token in survivors for token in new if token in known):
        return [position for position, token in enumerate(new, start) if token not in known]
    return None


def _common_length(old: Tokens, new: Tokens) -> int:
    differences = (at for at, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differences, min(len(old), len(new)))


def _hunks(repo: Repo, pairs: dict[int, tuple[Tokens, Tokens]]) -> list[tuple[bytes, bytes, bytes]]:
    import tempfile

    with tempfile.TemporaryDirectory(prefix="gittrail-") as scratch:
        for side, name in enumerate(("old", "new")):
            Path(scratch, name).mkdir()
            for number, pair in pairs.items():
                Path(scratch, name, str(number)).write_text("".join(f"{token}\n" for token in pair[side]))
        options = ("-U0", "--inter-hunk-context=0", "--no-color", "--no-ext-diff", "--no-textconv", "--text")
        exact = ("--no-renames", "--diff-algorithm=myers", "--src-prefix=a/", "--dst-prefix=b/")
        no_order = f"-O{os.devnull}"  # A relative diff.orderFile is not found from the scratch folder.
        patch = repo.run(
            "-C", scratch, "diff", "--no-index", *options, *exact, no_order, "old", "new", ok=(0, 1)
        )
    return _HEADER.findall(patch)
