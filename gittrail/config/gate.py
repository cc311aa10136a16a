"""The `[gate]` settings."""

from dataclasses import dataclass, field
from typing import Literal

from gittrail.config.validation import Closed

FreezePoint = Literal["commit", "primary"]


@dataclass(frozen=True)
class Correction(Closed):
    """A deliberate change to a frozen file."""

    path: str
    blob: str
    reason: str


@dataclass(frozen=True)
class GateSettings(Closed):
    roots: dict[str, FreezePoint] = field(
        default_factory=lambda: {"kitty-ops": "commit", ".kittify/evidence": "commit"}
    )
    spines: tuple[str, ...] = ()
    since: str | None = None
    corrections: tuple[Correction, ...] = ()
