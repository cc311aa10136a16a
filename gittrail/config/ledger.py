"""The `[ledger]` settings."""

from dataclasses import dataclass

from gittrail.config.validation import Closed


@dataclass(frozen=True)
class LedgerSettings(Closed):
    critical_paths: tuple[str, ...] = ()
