"""Finds the Ops that may concern a file or a commit without reading every record."""

from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import compress, pairwise
from posixpath import basename
from zlib import crc32

from gittrail.changes.locating import Recorded
from gittrail.changes.prints import EDGE, WITHHELD, WORDLESS
from gittrail.changes.record import parse_ranges
from gittrail.changes.relevance import is_installed
from gittrail.trail.queries.cache import OpCache, Table
from gittrail.trail.record.op import Op
from gittrail.trail.workspace import Workspace

SHORTEST_COMMIT_LINK = 7
_SAMPLE_SIZE = 4
_BLANK_IN_FORMAT_1 = "00000000"
HAS_WORDS, FORMAT_1, LINKED = "words", "format-1", "linked"
"""Keys that say what kind of change it is. No fingerprint looks like them."""


class Lookup:
    """An index of terms, each of a kind. `_rows` and `_terms` say what an Op gives."""

    def __init__(self, workspace: Workspace, ref: str | None, only: Iterable[Op] | None = None) -> None:
        self._cache = OpCache(workspace, Table("terms", ["term", "detail"], _rows, ["(term)"]), ref, only)

    def find(self, kind: str, value: str = "") -> set[str]:
        return {
            op_id
            for (op_id,) in self._cache.select("SELECT id FROM ops WHERE term = ?", [_term(kind, value)])
        }

    def edits(self, path: str) -> Iterable[tuple[str, str]]:
        """For each change to the file, its Op's id and its `keys_of`, with spaces between them."""
        return self._details("path", path)

    def written(self, among: Collection[str] | None) -> int:
        """How many lines agents' Ops recorded, without those in doubt."""
        return sum(int(count) for op_id, count in self._details("written") if among is None or op_id in among)

    def _details(self, kind: str, value: str = "") -> Iterable[tuple[str, str]]:
        return self._cache.select("SELECT id, detail FROM ops WHERE term = ?", [_term(kind, value)])

    def has(self, kind: str) -> bool:
        return any(self._cache.select("SELECT 1 FROM ops WHERE term = ? LIMIT 1", [_term(kind, "")]))


def samples(prints: list[str], size: int = _SAMPLE_SIZE) -> list[str]:
    """The lowest pairs of neighbouring fingerprints, which two similar files are likely to share."""
    telling = [line for line in prints if line not in (WORDLESS, WITHHELD, _BLANK_IN_FORMAT_1)]
    return sorted(set(map("".join, pairwise(telling))))[:size] or telling


def is_agents(op: Op) -> bool:
    """The default actor may be a person, or an agent that did not announce itself."""
    return bool(op.model_id) or op.opened("actor") not in (None, "operator", "gittrail")


def has_full_account(op: Op) -> bool:
    """Whether the record itself says all that the Op changed."""
    return op.changes is not None and op.changes.is_whole


def keys_of(edit: Recorded) -> set[str]:
    """The fingerprints of its lines and their neighbours, and the blob that it left."""
    change = edit.change
    left = change.blob or change.digest
    keys = {*edit.prints, *edit.neighbours, left if left.isalnum() else EDGE}
    keys.update(compress((HAS_WORDS, FORMAT_1, LINKED), (change.words, change.lines, change.linked)))
    keys -= {WORDLESS, EDGE}
    return keys if "".join(keys).isascii() else set(filter(str.isascii, keys))


def _rows(op: Op) -> Iterator[tuple[str, int, str]]:
    written = 0
    for file in op.changed_files:
        edit = Recorded(file)
        yield op.id, _term("path", file.path), " ".join(keys_of(edit))
        if not (file.linked or is_installed(file.path)):
            doubtful = sum(last - first + 1 for first, last in parse_ranges(file.doubtful))
            written += max(len(edit.prints) - doubtful, 0)
    if written and is_agents(op):
        yield op.id, _term("written", ""), str(written)
    yield from ((op.id, _term(*term), "") for term in set(_terms(op)))


def _terms(op: Op) -> Iterator[tuple[str, str]]:
    for file in op.changed_files:
        if file.status == "A":
            yield "added", file.path
        if file.renamed_from:
            yield "renamed", file.path
        elif file.status == "A":
            yield "created", ""
            yield from (("sample", each) for each in (*samples(Recorded(file).prints), basename(file.path)))
    yield from (("commit", sha[:SHORTEST_COMMIT_LINK].lower()) for sha in op.commits)
    if op.closures and not has_full_account(op):
        yield "unrecorded", ""


@lru_cache(maxsize=4096)
def _term(kind: str, value: str) -> int:
    """Two may be equal by chance, so callers read each Op that is found."""
    return crc32(f"{kind} {value}".encode(errors="backslashreplace"))
