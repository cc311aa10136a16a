"""What one event leaves in the journal. It holds no unmasked text, and of files only hashes.

Times are microseconds since 1970. Hooks need these types only for checking, and never load this file.
"""

from typing import Literal, NotRequired, Required, TypedDict

Effect = Literal["reads", "tests", "brings", "writes", "mixed", "tangled"]
"""What a call can do to files. `brings` only restores text, as a checkout does. `mixed` may write as well,
and git tells the two apart. In a `tangled` call it cannot."""
Ending = Literal["done", "failed", "abandoned"]
Failing = dict[str, list[list[int]]]
"""By checkout, the test runs whose failure stands: the two hashes of each, and its time."""


class Seen(TypedDict):
    """A file as a look found it."""

    stamp: str
    """Its size and times. With its path, this names its marks in the journal."""
    changed: int
    """When its inode last changed, by our clock."""
    written: NotRequired[int]
    """When its text did, which is earlier for a file that was moved or unpacked."""


class HeadMove(TypedDict):
    """An entry of HEAD's reflog."""

    offset: int
    old: str
    new: str
    action: str


class Look(TypedDict):
    """A checkout between `began` and the time of its observation."""

    began: int
    top: str
    repository: str
    """Git's common directory."""
    head: str | None
    branch: str | None
    files: dict[str, Seen | None]
    """Those that are dirty, or were while a turn ran. None for one that is gone."""
    cut: bool
    moves: list[HeadMove]
    """The latest."""
    reflog_size: int
    moved: int | None
    """When the last of them was."""
    stash: str | None
    incoming: list[str]
    """The commits of a merge, a rebase or a cherry-pick that is under way."""
    born: int | None
    """When a linked worktree was made."""
    staged_only: NotRequired[bool]
    """A hook manager has taken the unstaged changes off the disk for a moment."""


class Content(TypedDict):
    digest: str
    marks: str | None
    """None for a file that was not read: it is too large, or named like a secret."""


class Edit(TypedDict):
    top: str
    repository: str
    path: str
    after: Content | None
    stamp: NotRequired[str]
    before: NotRequired[str]
    """Marks. Left out if the host did not tell."""
    exact: NotRequired[bool]
    """Otherwise `before` only bounds what the call can have written."""
    doubtful: NotRequired[bool]


class ShellStep(TypedDict):
    """One command of a shell line."""

    names: list[str]
    """The program, its subcommand and its flags; none if the settings keep none."""
    shows: Literal["always", "success", "never"]
    """When the line's exit status is this command's."""
    test: NotRequired[list[int]]
    """For a run of tests: hashes of the runner and of the whole command, each with the folder."""
    then_writes: NotRequired[bool]
    guards_commit: NotRequired[bool]
    """The line's first commit is reached only if these tests pass."""
    discards: NotRequired[bool]
    """It can throw uncommitted edits away."""
    uncovers: NotRequired[bool]
    """It can bring a file into git's sight without writing it."""
    adds_worktree: NotRequired[bool]
    notable: NotRequired[bool]
    """It leaves an Op though no file changed."""
    commits: NotRequired[bool]
    """It may run git's hooks."""


class Usage(TypedDict):
    input: int
    output: int
    cached: int


class Observation(TypedDict, total=False):
    at: Required[int]
    kind: Required[str]
    """One of the hosts' `EVENTS`, `edit`, or one of gittrail's own: `look`, `recorded`, `settled`, `memo`,
    `lost-prompt`."""
    host: str
    session: str | None
    turn: str | None
    """The host's id; in gittrail's own kinds, the turn's key."""
    agent: str | None
    """The subagent's id."""
    model: str | None
    scripted: bool
    """It comes from someone's own script, which may report no tools."""
    transcripts: dict[str, int]
    """Each with its size."""
    looks: list[Look]

    text: str
    """A prompt, or a closing message."""
    notice: list[str]
    """The prompt is the host's own, and tells that these tasks have ended."""
    inherited: bool
    """Release 0.1.0 began the turn, and kept nothing of its calls but the files that they named."""

    call: str
    """The host's id for a tool call, or `~` and a hash of its arguments."""
    within: str | None
    """The call that made this one."""
    effect: Effect
    steps: list[ShellStep]
    line: str
    status: int | None
    began: int | None
    background: bool
    edits: list[Edit]

    ending: Ending | None
    tasks: dict[str, str]
    """The background work that is still running, with its kind."""
    continued: bool
    usage: Usage

    part: "Part"
    pending: bool
    """The part's Op may not have been written."""
    turns: list["TurnMemo"]
    failing: "Failing"


class Part(TypedDict):
    """An Op that holds a turn's work in one checkout, up to one moment."""

    op: str | None
    """None where other Ops held all of it."""
    top: str
    recorded_in: str
    paths: list[str]
    at: int


class TurnMemo(TypedDict):
    """What is kept of a finished turn, for a later prompt that leans on it or work that continues it."""

    key: str
    began: int
    last: int
    text: str | None
    goal: str | None
    top: str | None
    names: list[str]
    scripted: bool
    parts: list[Part]
    failing: NotRequired[Failing]
    transcripts: dict[str, int]
