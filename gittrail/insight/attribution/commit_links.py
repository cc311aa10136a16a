"""Ops that are tied to a commit by something other than content."""

import re
from functools import cached_property

from gittrail.base.layout import ID, TRAIL_DIR, is_within, op_id_of
from gittrail.git.log.filelog import Commit, paths_written, read_stored_commit
from gittrail.git.repo import Repo
from gittrail.insight.attribution.declarations import declared_agent
from gittrail.insight.attribution.lookup import SHORTEST_COMMIT_LINK
from gittrail.insight.attribution.sources import Sources
from gittrail.trail.record.op import Op

_MOST_ARRIVALS = 20
"""A commit that brings more Ops of unknown content is an import, and says nothing about its code."""


def ops_brought(repo: Repo, base: str | None, head: str) -> list[str]:
    """The Ops whose record or addendum `head` has and `base` lacks, newest first."""
    return sorted(set(filter(None, map(op_id_of, paths_written(repo, base, head, TRAIL_DIR)))), reverse=True)


def links_path(op: Op, path: str) -> bool:
    return any(is_within(path, ref.replace("\\", "/").rstrip("/")) for ref in op.artifacts)


class CommitLinks:
    def __init__(self, sources: Sources, commit: str) -> None:
        self._sources = sources
        self._oid = commit

    @cached_property
    def commit(self) -> Commit:
        commit = read_stored_commit(self._sources.repo, self._oid)
        return commit._replace(parents=[]) if self._oid in self._sources.cut_off else commit

    @cached_property
    def agent(self) -> str | None:
        """The one that the commit names as its author or helper."""
        return declared_agent(f"{self.commit.author} <{self.commit.email}>", self.commit.message)

    @cached_property
    def named(self) -> dict[Op, str]:
        """Ops that name the commit, or that its message names."""
        sources = self._sources
        # A squash indents the trailers of the commits that it joins.
        named = re.findall(rf"^\s*Op-Id: *({ID})\s*$", self.commit.message, re.MULTILINE)
        linking = map(sources.op, sorted(sources.lookup.find("commit", self._oid[:SHORTEST_COMMIT_LINK])))
        declared = {op: "commit_link" for op in linking if any(map(self._is_named_by, op.commits))}
        # An Op commit's trailer only says whose record it holds.
        for op_id in set(named).difference(self.brought if named else ()):
            if sources.reader.has(op_id):
                declared.setdefault(sources.op(op_id), "trailer")
        return declared

    @cached_property
    def brought(self) -> list[str]:
        return ops_brought(self._sources.repo, self.commit.first_parent, self._oid)

    def for_file(self, path: str) -> dict[Op, str]:
        """The linked Ops whose record does not describe the file. One that does has claimed its lines."""
        sources = self._sources
        if declared := {
            op: basis for op, basis in self.named.items() if _is_silent(op, path) or _took(op, path)
        }:
            return declared
        unrecorded = sources.lookup.find("unrecorded")
        ids = [op_id for op_id in self.brought if op_id in unrecorded] if unrecorded else []
        arrivals = map(sources.op, ids if len(ids) <= _MOST_ARRIVALS else [])
        ops = [op for op in arrivals if _is_silent(op, path) and op.opened("mode_of_work") != "query"]
        by_artifact = {op: "artifact_link" for op in ops if links_path(op, path)}
        return by_artifact or {op: "record" for op in ops if op.closed("outcome") == "done"}

    def _is_named_by(self, link: str) -> bool:
        return len(link) >= SHORTEST_COMMIT_LINK and self._oid.startswith(link.lower())


def _took(op: Op, path: str) -> bool:
    """Whether the close read the file from the commit that the Op links."""
    return any(file.path == path and file.linked for file in op.changed_files)


def _is_silent(op: Op, path: str) -> bool:
    """Whether the record cannot say what the Op did to the file."""
    return not (op.changes and op.own_files) or op.changes.leaves_out(path)
