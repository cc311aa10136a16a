"""`.gittrail.toml`."""

import re
from typing import Any, Literal

from gittrail.config.gate import GateSettings
from gittrail.config.ledger import LedgerSettings
from gittrail.config.validation import InvalidDataError, Section, likely_slip, validate
from gittrail.errors import InvalidFileError

SETTINGS_FILE = ".gittrail.toml"
DEFAULT_SUBJECT = "op({profile}): {action} [{id}]"
MAX_SETTINGS_BYTES = 4 * 2**20
TOO_LARGE = f"larger than the limit of {MAX_SETTINGS_BYTES >> 20} MiB"
# tomllib takes quadratic time and memory over a key with many dots.
_DEEP_KEY = rb"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){20}"""


class CommitSettings(Section):
    """How records get into commits."""

    enabled: bool = True
    protected: tuple[str, ...] | None = None
    evidence: bool = False
    ride: bool = True
    subject: str = DEFAULT_SUBJECT

    def check(self) -> None:
        if not self.subject.strip() or not self.subject.isprintable():
            raise ValueError("subject must be one line of text")
        if unknown := set(re.findall(r"\{\w*\}", self.subject)) - {"{profile}", "{action}", "{id}"}:
            raise ValueError(f"subject has {min(unknown)}; it may use {{profile}}, {{action}} and {{id}}")


class PrivacySettings(Section):
    """What is kept out of the trail."""

    mask: bool = True
    request: Literal["excerpt", "full", "first-line", "none"] = "excerpt"
    commands: Literal["names", "full", "none"] = "names"
    patterns: tuple[str, ...] = ()

    def check(self) -> None:
        for pattern in self.patterns:
            try:
                re.compile(pattern)
            except (re.error, OverflowError, RecursionError) as error:
                raise ValueError(f"pattern {pattern!r} is not a regular expression: {error}") from None


class CaptureSettings(Section):
    """Commands that agents run. Each entry gives the words that such a command begins with."""

    test_commands: tuple[str, ...] = ()
    record_commands: tuple[str, ...] = ()


class RequireOpsSettings(Section):
    """What `gate --require-ops` passes over."""

    exempt_paths: tuple[str, ...] = ()
    exempt_authors: tuple[str, ...] = ()
    commits: Literal["all", "agents"] = "all"


class TrailSettings(Section):
    """Where new records go."""

    layout: Literal["auto", "flat", "dated"] = "auto"


class Settings(Section):
    """All of `.gittrail.toml`."""

    primary: str | None = None
    trail: TrailSettings = TrailSettings()
    commit: CommitSettings = CommitSettings()
    privacy: PrivacySettings = PrivacySettings()
    capture: CaptureSettings = CaptureSettings()
    gate: GateSettings = GateSettings()
    require_ops: RequireOpsSettings = RequireOpsSettings()
    ledger: LedgerSettings = LedgerSettings()


class ParsedSettings(Section):
    """Settings with every invalid key at its default, so a typo in one never switches off another."""

    settings: Settings = Settings()
    problem: str | None = None
    invalid_sections: frozenset[str] = frozenset()

    def is_valid(self, section: str) -> bool:
        return not self.invalid_sections & {section, "*"}

    def strict(self) -> Settings:
        if self.problem:
            raise InvalidFileError(self.problem, hint=f"Correct {SETTINGS_FILE}.", code="invalid_settings")
        return self.settings


def unreadable_settings(cause: object) -> ParsedSettings:
    return ParsedSettings(problem=f"{SETTINGS_FILE}: {cause}", invalid_sections=frozenset("*"))


def parse_settings(content: bytes) -> ParsedSettings:
    import tomllib

    if len(content) > MAX_SETTINGS_BYTES:
        return unreadable_settings(TOO_LARGE)
    if re.search(_DEEP_KEY, content):
        return unreadable_settings("a key is nested more than 20 levels deep")
    try:
        table = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        return unreadable_settings("not UTF-8 text; save it as UTF-8")
    except RecursionError:
        return unreadable_settings("nested too deeply")
    except ValueError as error:
        return unreadable_settings(f"{error}{likely_slip(content)}")
    return _validate_dropping_invalid_keys(table)


def _meant_for_privacy(section: str, keys: list[str | int], content: object) -> bool:
    """Whether the invalid entry is `[privcy]`, or one of the section's keys in the wrong place."""
    from difflib import get_close_matches

    names = keys or [section, *(content if isinstance(content, dict) else ())]
    ours = ["privacy", *vars(PrivacySettings())]
    return any(get_close_matches(str(name)[:100].lower(), ours, cutoff=0.8) for name in names)


def _validate_dropping_invalid_keys(table: dict[str, Any]) -> ParsedSettings:
    problem = None
    sections: set[str] = set()
    while True:
        try:
            return ParsedSettings(
                settings=validate(Settings, table, SETTINGS_FILE),
                problem=problem,
                invalid_sections=frozenset(sections),
            )
        except InvalidDataError as error:
            problem = problem or error.message
            for section, *rest in {item.location[:2] for item in error.problems}:
                sections.add(str(section))
                content = table.get(str(section))
                if _meant_for_privacy(str(section), rest, content):
                    sections.add("privacy")
                if rest and isinstance(content, dict) and rest[0] in content:
                    del content[rest[0]]
                else:
                    table.pop(str(section), None)
