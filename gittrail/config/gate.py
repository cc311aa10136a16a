"""The `[gate]` settings."""

import re
from typing import Literal

from gittrail.base.layout import EVIDENCE_DIR, SEALS_DIR, is_within, op_id_of
from gittrail.config.validation import Section

FreezePoint = Literal["commit", "primary"]
DELETED = "deleted"


class Correction(Section):
    """A deliberate change to a frozen file."""

    path: str
    blob: str
    reason: str

    def __hash__(self) -> int:
        return hash((self.path, self.blob))

    def check(self) -> None:
        self.path = _path_in_repository(self.path)
        self.blob = self.blob.strip().lower()
        if not re.fullmatch(f"{DELETED}|[0-9a-f]{{40}}|[0-9a-f]{{64}}", self.blob):
            raise ValueError(f'blob must be "{DELETED}" or the full id that `git hash-object FILE` prints')
        if self.blob != DELETED and "*" in self.path:
            raise ValueError(f'path may be a pattern only where blob is "{DELETED}"')
        if not self.reason.strip():
            raise ValueError("reason must say why the file changes")


class GateSettings(Section):
    """What the gate guards."""

    roots: dict[str, FreezePoint] = {"kitty-ops": "commit", ".kittify/evidence": "commit"}
    spines: tuple[str, ...] = ()
    since: str | None = None
    corrections: tuple[Correction, ...] = ()

    def check(self) -> None:
        roots = {_exact_path(root): point for root, point in self.roots.items()}
        if len(roots) < len(self.roots):
            raise ValueError("roots names one folder twice")
        self.roots = roots
        self.spines = tuple(map(_exact_path, self.spines))
        for spine in self.spines:
            if op_id_of(spine) or is_within(spine, SEALS_DIR) or is_within(spine, EVIDENCE_DIR):
                raise ValueError(
                    f"'{spine}' is a record, an addendum, a seal or evidence, and cannot be a spine"
                )
            if not any(f"{spine}/".startswith(f"{root}/") for root in roots):
                raise ValueError(
                    f"the spine '{spine}' is under no root; add it or its folder to [gate.roots]"
                )
        if self.since is not None and not self.since.strip():
            raise ValueError("since must name a commit")


def _path_in_repository(typed: str) -> str:
    """As git spells it. A path that could match nothing is refused, since it would guard nothing."""
    parts = [part for part in typed.strip().split("/") if part not in ("", ".")]
    if not parts or ".." in parts or "\\" in typed or not typed.isprintable():
        raise ValueError(f"{typed!r} must be a path from the top of the repository, with / between folders")
    return "/".join(parts)


def _exact_path(typed: str) -> str:
    if "*" in typed or "?" in typed:
        raise ValueError(f"{typed!r} is a pattern; name the folder or file itself")
    return _path_in_repository(typed)
