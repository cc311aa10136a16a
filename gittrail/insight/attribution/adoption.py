"""What a project has when it adopts gittrail: a history, and wiring files that no hook could record."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import TypedDict

from gittrail.config.settings import SETTINGS_FILE
from gittrail.git.log.filelog import latest_commits
from gittrail.git.objects import object_ids, read_blob
from gittrail.git.refs import find_commit
from gittrail.git.repo import Repo
from gittrail.insight.attribution.declarations import declared_agent
from gittrail.trail.reading import TrailReader
from gittrail.trail.workspace import Workspace

_TOOL_CONFIG = re.compile(r"\..*|(lefthook|prek|biome|dprint)[\w.-]*|(docs/)?CODEOWNERS")
_MENTION = re.compile(rb"gittrail|kitty-ops")
_MOST_BYTES = 2**20
_RECENT_COMMITS = 200


class RecentHistory(TypedDict):
    commits: int
    declared_by: dict[str, int]
    """How many of them name each agent, most first."""


def recent_history(repo: Repo) -> RecentHistory:
    head = find_commit(repo, "HEAD")
    commits = latest_commits(repo, head, _RECENT_COMMITS) if head else []
    agents = (declared_agent(f"{each.author} <{each.email}>", each.message) for each in commits)
    return {"commits": len(commits), "declared_by": dict(Counter(filter(None, agents)).most_common())}


def is_adoption(workspace: Workspace, base: str | None, head: str, brought: Iterable[str]) -> bool:
    """Whether the commits bring the Op of `gittrail init` to a project that has no settings yet."""
    if base is None or object_ids(workspace.repo, [f"{base}:{SETTINGS_FILE}"])[0]:
        return False
    return any(op.opened("actor") == "gittrail" for op in TrailReader(workspace, head).ops(brought))


def is_wiring(repo: Repo, path: str, blob: str | None) -> bool:
    """Whether it is the configuration of a tool, such as a host, a hook manager or CI, and names ours."""
    found = read_blob(repo, blob, _MOST_BYTES) if blob and _TOOL_CONFIG.fullmatch(path) else None
    return bool(found and _MENTION.search(path.encode(errors="replace") + (found.content or b"")))
