"""What the gate answers."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from gittrail.base.text import counted
from gittrail.git.objects import Entry

AdditionKind = Literal[
    "amendment", "close", "sweep", "link", "erasure", "evidence", "correction", "restoration", "other"
]


class Violation(NamedTuple):
    path: str
    rule: str
    where: str
    """`index`, `disk`, `commit`, or `range` for the two ends of one."""
    commit: str | None
    hint: str
    message: str = ""
    fix: str | None = None
    """The shell command that the hint names."""
    diff: str = ""
    """What changed, with credentials masked."""
    others: tuple[str, ...] = ()
    """More files that the same commit took from the trail, as a revert does."""


class Repair(NamedTuple):
    """What a file must hold for a violation to go away."""

    path: str
    entry: Entry | None
    """None where it must go."""
    content: bytes | None = None
    """Given where the bytes are not a blob yet."""


class Addition(NamedTuple):
    """Something that a change adds to an Op which has landed already."""

    invocation_id: str
    kind: AdditionKind
    path: str
    outcome_before: str | None
    """With `outcome`, what the Op reads as before the change and after all of it. None while it is open."""
    outcome: str | None
    reason: str | None = None
    """For a link, what it points to."""
    actor: str | None = None


class Checked(NamedTuple):
    """Commits that were checked."""

    base: str | None
    """None reaches back to the first commit."""
    head: str
    judged_by: str | None
    """The commit whose settings count."""
    commits: int
    is_routine: bool = False
    """A scheduled or manual run in CI, which looks again at what has landed."""


class Verdict(NamedTuple):
    violations: Sequence[Violation] = ()
    notices: Sequence[str] = ()
    covered: Sequence[str] = ()
    """What was checked, in words."""
    ranges: Sequence[Checked] = ()
    amendments: Sequence[Addition] = ()
    repairs: Sequence[Repair] = ()

    @property
    def base(self) -> str | None:
        return self.ranges[-1].base if self.ranges else None

    @property
    def head(self) -> str | None:
        return self.ranges[-1].head if self.ranges else None

    @property
    def commits(self) -> int:
        return sum(checked.commits for checked in self.ranges)

    @property
    def ok(self) -> bool:
        return not self.violations

    def joined(self, other: "Verdict") -> "Verdict":
        known = {found[:4] for found in self.violations}
        return Verdict(
            [*self.violations, *(found for found in other.violations if found[:4] not in known)],
            list(dict.fromkeys([*self.notices, *other.notices])),
            [*self.covered, *other.covered],
            [*self.ranges, *other.ranges],
            list(dict.fromkeys([*self.amendments, *other.amendments])),
            [*self.repairs, *other.repairs],
        )

    def summary(self) -> str:
        found = counted(len(self.violations), "violation") if self.violations else "no violations"
        return f"{found} in {', '.join(self.covered) or 'an update that brings no commits'}"

    def to_json(self) -> dict[str, object]:
        return {
            "ok": self.ok,
            "violations": [violation._asdict() for violation in self.violations],
            "notices": list(self.notices),
            "amendments": [addition._asdict() for addition in self.amendments],
            "covered": list(self.covered),
            "base": self.base,
            "head": self.head,
            "commits": self.commits,
        }


def short(commit: str) -> str:
    return commit[:12]
