"""What was taken out of the trail on purpose, and so must never be restored."""

import time
from collections.abc import Iterator
from operator import itemgetter

from gittrail.base.layout import evidence_path, record_paths
from gittrail.base.times import parse_timestamp
from gittrail.config.gate import DELETED, Correction
from gittrail.config.settings import SETTINGS_FILE
from gittrail.gate.corrections import covers
from gittrail.git.log.filelog import file_versions
from gittrail.git.objects import read_objects
from gittrail.ops.recovery.journal_lines import EventKey
from gittrail.trail.evidence import evidence_hash
from gittrail.trail.frozen import trusted_primary
from gittrail.trail.reading import TrailReader
from gittrail.trail.workspace import Workspace


class Removals:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._reader = TrailReader(workspace)
        self._purges: list[Correction] = []
        self._rewritten: dict[str, float] = {}
        seen = set()
        for moment, each in sorted(_corrections_ever_made(workspace), key=itemgetter(0)):
            if (each.path, each.blob) in seen:
                continue
            seen.add((each.path, each.blob))
            if each.blob == DELETED:
                self._purges.append(each)
            else:
                self._rewritten[each.path] = moment

    def include_line(self, path: str, key: EventKey) -> bool:
        """A correction that gives a file new bytes settles every line written before it."""
        written = parse_timestamp(key.moment)
        settled = path in self._rewritten and (not written or written.timestamp() <= self._rewritten[path])
        return settled or self._is_purged(path, key.op_id)

    def include_evidence(self, path: str, op_id: str, content: bytes) -> bool:
        """An erasure in another clone cannot scrub this journal, but its event says what it left."""
        op = self._reader.op(op_id)
        erased = [event for event in op.erasures if path in (event.get("paths") or ())]
        masked = bool(erased) and erased[-1].get("evidence_sha256") == evidence_hash(content)
        return self._is_purged(path, op_id) or (path == evidence_path(op_id) and bool(erased) and not masked)

    def _is_purged(self, path: str, op_id: str) -> bool:
        """Purging a record takes the Op's addenda, evidence and sweep row with it."""
        return any(covers(purge, each) for purge in self._purges for each in (path, *record_paths(op_id)))


def _corrections_ever_made(workspace: Workspace) -> Iterator[tuple[float, Correction]]:
    """Those of each version of the settings, with its time: teams tidy spent ones away."""
    yield from ((time.time(), each) for each in workspace.settings.gate.corrections)
    primary = trusted_primary(workspace)
    for tip in primary.tips if primary else ():
        versions = file_versions(workspace.repo, None, tip, [SETTINGS_FILE]).get(SETTINGS_FILE, [])
        contents = read_objects(workspace.repo, [version.blob for version in versions])
        for version, content in zip(versions, contents, strict=True):
            if content and b"corrections" in content:
                for each in workspace.parse_settings(content).settings.gate.corrections:
                    yield version.authored + 1, each  # git keeps whole seconds.
