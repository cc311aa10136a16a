"""How many of a commit's lines, or of those that a range added, agents wrote."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Literal, NamedTuple, TypedDict

from gittrail.base.forking import forked_map
from gittrail.base.layout import OWN_DIRS
from gittrail.base.progress import tracked
from gittrail.changes.prints import Text
from gittrail.errors import UsageError
from gittrail.git.log.blame import BlamedLine, Origin, blame
from gittrail.git.log.filelog import ChangedFile, changed_files
from gittrail.git.refs import merge_base, resolve_commit
from gittrail.insight.attribution.attributor import Attributor, Authorship
from gittrail.insight.attribution.commit_links import ops_brought
from gittrail.insight.attribution.lookup import is_agents
from gittrail.insight.attribution.sources import Sources
from gittrail.trail.workspace import Workspace

_FILES_A_PART = 4
_LEAST_SWEPT = 10


class LineCounts(TypedDict):
    agent: int
    """An agent's Op recorded them."""
    declared: int
    """Their commit names an agent, or an agent's Op links it."""
    ambiguous: int
    unknown: int


class Standing(TypedDict):
    """Of the lines that agents' Ops recorded, how many the commit still has."""

    written: int
    stands: int
    share: float | None


class Shares(TypedDict):
    base: str | None
    head: str
    total: int
    lines: LineCounts
    setup: int
    """The lines that gittrail wrote to set itself up. They are in no other figure."""
    by_actor: dict[str, int]
    """Of the lines that one Op recorded, an operator's too."""
    by_model: dict[str, int]
    """Of agents' lines."""
    declared_by: dict[str, int]
    standing: Standing
    shallow: bool


class _Credit(NamedTuple):
    """Where a line counts."""

    kind: Literal["agent", "declared", "ambiguous", "unknown", "setup"]
    actor: str | None = None
    model: str | None = None
    declared_by: str | None = None


def line_shares(workspace: Workspace, revisions: str, *, only_new_ops: bool = False) -> Shares:
    """`revisions` is REV or A..B. With `only_new_ops`, a range does not read the rest of the trail."""
    base, head = _ends(workspace, revisions)
    brought = ops_brought(workspace.repo, base, head) if base else None
    sources = Sources(workspace, head, base, brought if only_new_ops else None)
    attributor = Attributor(sources) if base else Attributor(sources, _may_hide_an_agent(sources))
    # This comes first, so that the workers that count find the lookup built.
    written = sources.lookup.written(None if brought is None else set(brought))
    credits = _credits(attributor, head)

    def by(field: str) -> dict[str, int]:
        counts = Counter[str]()
        for credit, count in credits.items():
            counts[getattr(credit, field)] += count
        return {name: count for name, count in counts.most_common() if name}

    kinds = Counter(by("kind"))
    return {
        "base": base,
        "head": head,
        "total": kinds.total() - kinds["setup"],
        "lines": {
            "agent": kinds["agent"],
            "declared": kinds["declared"],
            "ambiguous": kinds["ambiguous"],
            "unknown": kinds["unknown"],
        },
        "setup": kinds["setup"],
        "by_actor": by("actor"),
        "by_model": by("model"),
        "declared_by": by("declared_by"),
        # A formatter can make several lines of one.
        "standing": {
            "written": written,
            "stands": kinds["agent"],
            "share": min(kinds["agent"] / written, 1) if written else None,
        },
        "shallow": any(
            version.commit in sources.cut_off for each in sources.all_versions.values() for version in each
        ),
    }


def _ends(workspace: Workspace, revisions: str) -> tuple[str | None, str]:
    start, dots, end = revisions.replace("...", "..").rpartition("..")
    head = resolve_commit(workspace.repo, end or "HEAD")
    if not dots:
        return None, head
    if base := merge_base(workspace.repo, resolve_commit(workspace.repo, start or "HEAD"), head):
        return base, head
    raise UsageError(
        f"The two ends of '{revisions}' share no history here.",
        hint="In a shallow clone, run `git fetch --unshallow`. Or give one revision, for all of its lines.",
    )


def _may_hide_an_agent(sources: Sources) -> Callable[[Origin], bool]:
    """Looking through every commit takes several times as long as `git blame`, so only sweeps are tried."""
    history, links = sources.all_versions, Attributor(sources).links
    sizes = Counter(each.commit for versions in history.values() for each in versions)
    is_declared = cache(lambda path: any(links(each.commit).agent for each in history.get(path, ())))
    least = min(_LEAST_SWEPT, len(history) / 2)
    return lambda origin: sizes[origin.commit or ""] >= least and is_declared(origin.path)


def _credit(by: Authorship) -> _Credit:
    op, status, is_agent = next(iter(by.ops), None), by.status, any(map(is_agents, by.ops))
    actor = (op and op.opened("actor")) or "none"
    if op and all(each.opened("actor") == "gittrail" for each in by.ops):
        return _Credit("setup")
    if status == "declared" or (is_agent and status == "linked"):
        return _Credit("declared", declared_by=by.declared or actor)
    if op and status == "attributed":
        return _Credit("agent", actor, op.model_id or "unnamed") if is_agent else _Credit("unknown", actor)
    return _Credit("ambiguous" if is_agent else "unknown")


def _credits(attributor: Attributor, head: str) -> Counter[_Credit]:
    sources = attributor.sources
    files = [
        file
        for file in changed_files(sources.repo, sources.base, head, excluding=OWN_DIRS)
        if file.blob and file.blob != file.old_blob and not file.is_submodule
    ]
    removing = {
        each.commit for versions in sources.all_versions.values() for each in versions if each.is_deletion
    }

    def counted(part: list[ChangedFile]) -> Counter[_Credit]:
        credits = Counter[_Credit]()
        for text, blamed in _blamed(sources, head, part, removing):
            attributor.make_room()
            found = [by for _, by in attributor.lines(text, blamed)]
            counts = Counter(map(id, found))
            for key, by in {id(by): by for by in found}.items():
                credits[_credit(by)] += counts[key]
        return credits

    parts = [files[start : start + _FILES_A_PART] for start in range(0, len(files), _FILES_A_PART)]
    return sum(tracked(forked_map(counted, parts), "Counting lines", len(parts)), Counter())


def _blamed(
    sources: Sources, head: str, files: list[ChangedFile], removing: set[str]
) -> Iterator[tuple[Text, list[BlamedLine]]]:
    """git blames the next files while this one's lines are matched."""
    texts = {file: text for file in files if (text := sources.text(head, file.path)) and text.lines}
    origins = {file: _only_origin(sources, file, removing) for file in texts}

    def lines(file: ChangedFile) -> list[BlamedLine]:
        if origin := origins[file]:
            return [BlamedLine(at, line, origin, at) for at, line in enumerate(texts[file].lines, 1)]
        return blame(sources.repo, file.path, head, base=sources.base)

    with ThreadPoolExecutor(_FILES_A_PART) as pool:
        yield from zip(texts.values(), pool.map(lines, texts), strict=True)


def _only_origin(sources: Sources, file: ChangedFile, removing: set[str]) -> Origin | None:
    """Where one commit made the whole file, and not by renaming another, there is no need to blame."""
    versions = sources.versions(file.path)
    if file.old_blob or len(versions) != 1 or versions[0].blob != file.blob or versions[0].commit in removing:
        return None
    return Origin(versions[0].commit, file.path, None, None, "", "", "")
