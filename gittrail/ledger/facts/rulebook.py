"""Finds the rules in force: the checkout's, held to those of the primary branch."""

from collections import Counter
from contextlib import suppress
from typing import TypedDict, cast

from gittrail import __version__
from gittrail.base.layout import is_op_id
from gittrail.config.ledger import LedgerSettings
from gittrail.config.settings import SETTINGS_FILE
from gittrail.errors import WriteFailedError
from gittrail.git.log.activity import refs_stamp
from gittrail.git.objects import list_files
from gittrail.git.refs import CONVENTIONAL_PRIMARIES, find_primary
from gittrail.governance.glossary import Glossary, Scan
from gittrail.governance.loading import GLOSSARIES_DIR, load_terms
from gittrail.governance.router import Route
from gittrail.governance.words import Phrases, words_of
from gittrail.ledger.engine.facts import Routing
from gittrail.ledger.engine.rules import RuleSet, stored_settings
from gittrail.trail.workspace import Workspace

_NOTE = ("ledger", "rules")


class PrimaryRules(TypedDict, total=False):
    """The primary's tip, its settings and its ambiguous terms, and what they were read from."""

    tip: str
    settings: RuleSet
    ambiguous: list[str]
    blob: str
    glossaries: list[str]
    version: str
    name: str
    stamp: str


def review_action(penalty: str) -> str:
    """The action of the Op that records a new penalty's trace review."""
    return f"activate {penalty}"


def settings_as_rules(workspace: Workspace, settings: LedgerSettings, commit: str | None = None) -> RuleSet:
    """A new penalty is active only if its review Op is on record: on disk, or in `commit`."""
    named = {
        name: each.review for name, each in settings.new_penalties.items() if is_op_id(each.review or "")
    }
    if not named:
        return stored_settings(settings)
    from gittrail.trail.reading import TrailReader

    reviews = TrailReader(workspace, commit).ops(map(str, named.values()))
    reviewed = [
        name
        for name, op in zip(named, reviews, strict=True)
        if op.opened("action") == review_action(name) and op.closed("outcome") == "done"
    ]
    return stored_settings(settings, reviewed)


def primary_rules(workspace: Workspace, *, remember: bool = True) -> PrimaryRules:
    """The rules as the primary branch has them, kept in the journal until it moves. Empty with no primary."""
    repo, named = workspace.repo, workspace.settings.primary
    known = cast(PrimaryRules, workspace.journal.note(*_NOTE) or {})
    known = known if known.get("version") == __version__ else {}
    stamp = refs_stamp(repo, sorted({*CONVENTIONAL_PRIMARIES, named or known.get("name") or "main"}))
    if known.get("stamp") == stamp and named in (None, known["name"]):
        return known
    primary = find_primary(repo, None)
    if named not in (None, primary and primary.name):
        from gittrail.trail.frozen import trusted_primary

        primary, stamp = trusted_primary(workspace), ""
    if primary is None:
        return {}
    tip = primary.tips[0]
    rules = known if known.get("tip") == tip else _rules_at(workspace, tip, known)
    found: PrimaryRules = {**rules, "version": __version__, "name": primary.name, "stamp": stamp}
    if remember and found != known:
        with suppress(WriteFailedError):
            workspace.journal.put_note(*_NOTE, found)
    return found


def _rules_at(workspace: Workspace, tip: str, earlier: PrimaryRules) -> PrimaryRules:
    entries = list_files(workspace.repo, tip, [SETTINGS_FILE, GLOSSARIES_DIR])
    file = entries.pop(SETTINGS_FILE, None)
    listing = [entry.oid for entry in entries.values()]
    if earlier.get("glossaries") == listing:
        ambiguous = earlier["ambiguous"]
    else:
        senses = Counter(
            term.surface.casefold() for term in (load_terms(workspace, tip)[0] if listing else ())
        )
        ambiguous = [surface for surface, count in senses.items() if count > 1]
    blob = file.oid if file else ""
    if earlier.get("blob") == blob and not earlier["settings"]["new_penalties"]:  # A review may have landed.
        settings = earlier["settings"]
    else:
        settings = settings_as_rules(
            workspace, workspace.settings_at(tip if file else None).settings.ledger, tip
        )
    return {"tip": tip, "blob": blob, "settings": settings, "glossaries": listing, "ambiguous": ambiguous}


def conflicts_on_primary(
    workspace: Workspace, primary: PrimaryRules, text: str, known: list[str]
) -> list[str]:
    """The conflicts, beyond those `known`, that the primary's glossary finds."""
    seen = {surface.casefold() for surface in known}
    suspects = [(surface, surface) for surface in primary.get("ambiguous", ()) if surface not in seen]
    if not suspects or not any(Phrases(suspects).find(words_of(text))):
        return []
    scan = Glossary(load_terms(workspace, primary["tip"])[0]).scan(text)
    return [surface for surface in conflicting_terms(scan) if surface.casefold() not in seen]


def conflicting_terms(scan: Scan | None) -> list[str]:
    return [senses[0].surface for senses in scan.conflicts] if scan else []


def routing_answer(route: Route, conflicts: list[str]) -> Routing:
    return {
        "profile_id": route.profile_id,
        "action": route.action,
        "matched_by": route.confidence,
        "reason": route.reason,
        "problem": route.problem,
        "conflicts": conflicts,
    }
