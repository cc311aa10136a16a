"""The recorded edits that may concern a file, under any of its names."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache, partial
from posixpath import basename

from gittrail.changes.prints import ANY_LENGTH, EDGE, HASH_DIGITS, WITHHELD, WORDLESS, Text
from gittrail.git.log.blame import Origin
from gittrail.insight.attribution.lookup import FORMAT_1, HAS_WORDS, LINKED, keys_of, samples
from gittrail.insight.attribution.sources import RecordedEdit, Sources

_MOST_LOOKALIKES = 20
_CONTEXT = 3
_MOST_FILES_KEPT = 8


class FileEdits:
    """Finds the edits that recorded a line. Only their Ops are read, however many changed the file."""

    def __init__(self, sources: Sources, paths: Collection[str]) -> None:
        self._sources, self._paths = sources, paths
        self._unread = [edit for path in paths for edit in sources.lookup.edits(path)]
        self.count = len(self._unread)
        self._counts = Counter(" ".join([keys for _, keys in self._unread]).split())
        self.has_words, self._has_format_1 = self.has(HAS_WORDS), self.has(FORMAT_1)
        self._edits: dict[str, list[RecordedEdit]] = defaultdict(list)

    @cached_property
    def lengths(self) -> set[int]:
        """In words, of the lines that may have been rewrapped. No other is worth hashing."""
        endings = {key[HASH_DIGITS:] for key in self._counts}
        return {length for length in ANY_LENGTH if f"{length:x}" in endings}

    def has(self, key: str) -> bool:
        return key in self._counts

    def was_seen_written(self, key: str) -> bool:
        """Whether an edit holds it that was not merely read from a linked commit."""
        return self.has(key) and not (
            self.has(LINKED) and all(edit.change.linked for edit in self._holders([key]))
        )

    def _holders(self, keys: Iterable[str]) -> set[RecordedEdit]:
        known = self._counts.keys() & keys
        if wanted := {key for key in known if len(self._edits[key]) < self._counts[key]}:
            ids = {op_id for op_id, held in self._unread if not wanted.isdisjoint(held.split())}
            self._unread = [each for each in self._unread if each[0] not in ids]
            for edit in self._sources.edits_by(ids, self._paths):
                for key in keys_of(edit):
                    self._edits[key].append(edit)
        return set().union(*map(self._edits.__getitem__, known))

    def holding(
        self, text: Text, numbers: set[int], most: int, more: Iterable[str] = ()
    ) -> set[RecordedEdit]:
        """Those that left this blob, or have one of these lines, if no more than `most` do."""
        # A blank or a brace says nothing of who wrote it, so the lines around it stand in.
        wordless = (at for at in numbers if text.print_of(at) == WORDLESS)
        near = {other for at in wordless for other in range(max(at - _CONTEXT, 1), at + _CONTEXT + 1)}
        numbers = numbers | {at for at in near if at <= len(text.lines)}
        keys = {WITHHELD, text.blob, text.blob[:HASH_DIGITS], *more, *map(text.print_of, numbers)}
        keys.update(text.exact.prints[at - 1] for at in numbers if self._has_format_1)
        return self._holders(key for key in keys if self._counts[key] <= most)

    def holding_stretch(self, text: Text, numbers: set[int], more: Iterable[str]) -> set[RecordedEdit]:
        """Those that may have a convincing match: one of these lines with the two that stand around it."""
        found = self._holders([text.blob, text.blob[:HASH_DIGITS], *more])
        for stream in (text.stream, text.exact) if self._has_format_1 else (text.stream,):
            wordy = [at for at, line in enumerate(stream.prints, 1) if line != WORDLESS]
            prints = [EDGE, *(stream.prints[at - 1] for at in wordy), EDGE]
            for place in {
                max(bisect_right(wordy, number) - back, 0) for number in numbers for back in range(3)
            }:
                stretch = tuple(prints[place : place + 3])
                rarest = min(
                    (line for line in stretch if line != EDGE), key=self._counts.__getitem__, default=EDGE
                )
                if self.has(rarest):
                    found.update(edit for edit in self._holders([rarest]) if stretch in edit.stretches)
        return found


class EditsByFile:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._by_names = lru_cache(_MOST_FILES_KEPT)(partial(FileEdits, sources))
        self._names = lru_cache(_MOST_FILES_KEPT)(partial(_with_older_names, sources))

    def of(self, origin: Origin) -> FileEdits:
        """Under the file's name, and those it had on its way into the commit."""
        earlier = [origin.previous_path] if origin.previous_path else _lost(self._sources, origin)
        return self._by_names(self._names(origin.path, *earlier))


def _with_older_names(sources: Sources, *paths: str) -> frozenset[str]:
    pending = list(paths)
    names = set()
    while pending:
        if (name := pending.pop()) not in names:
            names.add(name)
            renames = sources.edits_by(sources.lookup.find("renamed", name), [name])
            pending += filter(None, (edit.change.renamed_from for edit in renames))
    return frozenset(names)


def _lost(sources: Sources, origin: Origin) -> list[str]:
    """Files that an Op created and a person renamed to this one before git saw them."""
    if (
        not sources.lookup.has("created")
        or any(
            edit.change.status == "A"
            for edit in sources.edits_by(sources.lookup.find("added", origin.path), [origin.path])
        )
        or not (text := sources.text(origin.commit, origin.path))
    ):
        return []
    terms = (*samples(text.stream.prints, 8), *samples(text.exact.prints, 8))
    name = basename(origin.path)
    found = (sources.lookup.find("sample", term) for term in (*terms, name))
    ops = sources.ops({op_id for ids in found if len(ids) <= _MOST_LOOKALIKES for op_id in ids})
    # A file that was only moved to another folder is known by less of its first text.
    return [
        path
        for op in ops
        for path, (edit, *_) in sources.edits_of(op).items()
        if edit.change.status == "A"
        and (lines := [line in edit.stream_of(text).seeds for line in edit.prints if line != WORDLESS])
        and sum(lines) / len(lines) > (0.1 if basename(path) == name else 0.5)
        and sources.text(origin.commit, path) is None
    ]
