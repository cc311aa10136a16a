"""What the fold asks of git's objects. They never change, so the fold gives the same answer each time."""

from functools import cache

from gittrail.base.layout import OWN_DIRS
from gittrail.capture.folding.claims import MISSING, Lines
from gittrail.capture.observing.contents import followed_marks
from gittrail.changes.disk import MAX_HASHED_FILE_BYTES
from gittrail.git.log.filelog import read_commit
from gittrail.git.log.moves import paths_between
from gittrail.git.objects import read_blob
from gittrail.git.repo import Repo


class Versions:
    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.lines = cache(self._lines)
        self.changed_paths = cache(lambda old, new: paths_between(repo, old, new, OWN_DIRS))
        self.merged_into = cache(lambda commit: read_commit(repo, commit).parents[1:])

    def text(self, commit: str, path: str) -> bytes | None:
        blob = read_blob(self.repo, f"{commit}:{path}", MAX_HASHED_FILE_BYTES)
        return blob.content if blob else None

    def _lines(self, commit: str | None, path: str) -> Lines:
        if not commit or not (blob := read_blob(self.repo, f"{commit}:{path}", MAX_HASHED_FILE_BYTES)):
            return MISSING
        return Lines(blob.oid, followed_marks(path, blob.content))
