"""How many of a commit's lines, or of those that a range added, agents wrote."""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import Literal, TypedDict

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

_MOST_BLAMES_AHEAD = 32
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


def line_shares(workspace: Workspace, revisions: str, *, only_new_ops: bool = False) -> Shares:
    """`revisions` is REV or A..B. With `only_new_ops`, a range does not read the rest of the trail."""
    base, head = _ends(workspace, revisions)
    brought = ops_brought(workspace.repo, base, head) if base else None
    sources = Sources(workspace, head, base, brought if only_new_ops else None)
    attributor = Attributor(sources) if base else Attributor(sources, _may_hide_an_agent(sources))
    counts: LineCounts = {"agent": 0, "declared": 0, "ambiguous": 0, "unknown": 0}
    actors, models, declared = Counter[str](), Counter[str](), Counter[str]()
    setup = 0
    for by, count in _authorships(attributor, head):
        kind, op = _kind(by), next(iter(by.ops), None)
        if op and all(each.opened("actor") == "gittrail" for each in by.ops):
            setup += count
            continue
        counts[kind] += count
        if op and by.status == "attributed":
            actors[op.opened("actor") or "none"] += count
            models.update({op.model_id or "unnamed": count} if kind == "agent" else {})
        elif kind == "declared":
            declared[by.declared or (op and op.opened("actor")) or "none"] += count
    written = sources.lookup.written(None if brought is None else set(brought))
    return {
        "base": base,
        "head": head,
        "total": counts["agent"] + counts["declared"] + counts["ambiguous"] + counts["unknown"],
        "lines": counts,
        "setup": setup,
        "by_actor": dict(actors.most_common()),
        "by_model": dict(models.most_common()),
        "declared_by": dict(declared.most_common()),
        # A formatter can make several lines of one.
        "standing": {
            "written": written,
            "stands": counts["agent"],
            "share": min(counts["agent"] / written, 1) if written else None,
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


def _kind(by: Authorship) -> Literal["agent", "declared", "ambiguous", "unknown"]:
    status, is_agent = by.status, any(map(is_agents, by.ops))
    if status == "declared" or (is_agent and status == "linked"):
        return "declared"
    return "unknown" if not is_agent else "agent" if status == "attributed" else "ambiguous"


def _authorships(attributor: Attributor, head: str) -> Iterator[tuple[Authorship, int]]:
    """git blames the next files while this one's lines are matched."""
    sources = attributor.sources
    files = [
        file
        for file in changed_files(sources.repo, sources.base, head, excluding=OWN_DIRS)
        if file.blob and file.blob != file.old_blob and not file.is_submodule
    ]
    removing = {
        each.commit for versions in sources.all_versions.values() for each in versions if each.is_deletion
    }
    pending: deque[tuple[Text, Future[list[BlamedLine]]]] = deque()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for file in tracked(files, "Counting lines", len(files)):
            text = sources.text(head, file.path)
            if text and text.lines and (origin := _only_origin(sources, file, removing)):
                yield from _counted(
                    attributor,
                    text,
                    [BlamedLine(at, line, origin, at) for at, line in enumerate(text.lines, 1)],
                )
            elif text and text.lines:
                pending.append((text, pool.submit(blame, sources.repo, file.path, head, base=sources.base)))
            while pending and (pending[0][1].done() or len(pending) > _MOST_BLAMES_AHEAD):
                text, blamed = pending.popleft()
                yield from _counted(attributor, text, blamed.result())
        for text, blamed in pending:
            yield from _counted(attributor, text, blamed.result())


def _only_origin(sources: Sources, file: ChangedFile, removing: set[str]) -> Origin | None:
    """Where one commit made the whole file, and not by renaming another, there is no need to blame."""
    versions = sources.versions(file.path)
    if file.old_blob or len(versions) != 1 or versions[0].blob != file.blob or versions[0].commit in removing:
        return None
    return Origin(versions[0].commit, file.path, None, None, "", "", "")


def _counted(
    attributor: Attributor, text: Text, blamed: list[BlamedLine]
) -> Iterator[tuple[Authorship, int]]:
    attributor.make_room()
    found = [by for _, by in attributor.lines(text, blamed)]
    counts = Counter(map(id, found))
    return ((by, counts[key]) for key, by in {id(by): by for by in found}.items())
