"""What `why` and `blame` give, in every front end."""

from typing import Literal, NotRequired, TypedDict

from gittrail.insight.attribution.attempts import Fate
from gittrail.insight.attribution.attributor import LineStatus
from gittrail.trail.record.details import Command
from gittrail.trail.record.row import OpRow

SHALLOW = "This clone is shallow, so the answer cannot see older commits. Run `git fetch --unshallow`."


class OpBehind(OpRow):
    """An Op behind some lines."""

    lane_reasons: list[str]
    commands: list[Command]
    basis: str
    lines: int
    sealed_by: list[str]
    reverted_by: str | None
    """Looked for only in the answer for a commit or a folder. For a file, see `attempts`."""


class Attempt(OpRow):
    fate: Fate
    reason: str | None
    reverted_by: str | None


class ShownCommit(TypedDict):
    sha: str
    author: str
    subject: str


class Why(TypedDict):
    target: str
    kind: Literal["line", "file", "folder", "commit"]
    status: LineStatus
    ops: list[OpBehind]
    line_counts: dict[LineStatus, int]
    declared: dict[str, int]
    """For each agent that commits name, its lines that have no Op."""
    shallow: bool
    """Whether a shallow clone hides history that the answer needs."""
    path: NotRequired[str]
    attempts: NotRequired[list[Attempt]]
    line: NotRequired[int]
    text: NotRequired[str]
    commit: NotRequired[ShownCommit | None]
    written_in: NotRequired[ShownCommit]
    """Where `commit` only reformatted the line."""


class LineOp(TypedDict):
    invocation_id: str
    basis: str


class ShownLine(TypedDict):
    line: int
    text: str
    commit: str | None
    author: str
    status: LineStatus
    ops: list[LineOp]
    declared: str | None


class Blame(TypedDict):
    path: str
    lines: list[ShownLine]
    ops: list[OpBehind]
    shallow: bool
