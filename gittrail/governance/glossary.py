"""Finds the glossary's terms in a text. Pure: the same text and terms always give the same scan."""

from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from gittrail.base.digests import sha256_hex
from gittrail.governance.words import BREAK, Phrases, words_of


class Term(NamedTuple):
    """One sense of a term."""

    surface: str
    definition: str
    scope: str = "team_domain"
    confidence: float = 1.0
    status: str = "active"
    synonyms_to_avoid: Sequence[str] = ()


class CandidateSense(TypedDict):
    surface: str
    scope: str
    definition: str
    confidence: float


class Conflict(TypedDict):
    term: dict[str, str]
    conflict_type: str
    severity: str
    confidence: float
    candidate_senses: list[CandidateSense]
    context: str


class StoredScan(TypedDict):
    """As in a `glossary_checked` event."""

    matched_urns: list[str]
    high_severity: list[Conflict]
    all_conflicts: list[Conflict]
    tokens_checked: int


class Scan(NamedTuple):
    matches: list[list[Term]]
    """The active senses of each term found, in the order of the text."""
    advice: list[str]
    """On deprecated terms and synonyms to avoid. These are not conflicts."""
    tokens_checked: int

    @property
    def conflicts(self) -> list[list[Term]]:
        return [senses for senses in self.matches if len(senses) > 1]

    def to_json(self, *, critical: bool = False) -> StoredScan:
        conflicts = [_conflict(senses, "high" if critical else "medium") for senses in self.conflicts]
        return {
            "matched_urns": [urn(senses[0].surface) for senses in self.matches],
            "high_severity": conflicts if critical else [],
            "all_conflicts": conflicts,
            "tokens_checked": self.tokens_checked,
        }


class Glossary:
    def __init__(self, terms: Sequence[Term]) -> None:
        self._phrases = Phrases(
            (phrase, (phrase, term))
            for term in terms
            if term.status != "draft"
            for phrase in (term.surface, *term.synonyms_to_avoid)
        )

    def scan(self, text: str) -> Scan:
        words = words_of(text)
        matches, advice = [], []
        for found in {id(found): found for found in self._phrases.find(words)}.values():
            active = [term for phrase, term in found if phrase == term.surface and term.status == "active"]
            if active:  # The same definition in two scopes is one sense.
                matches.append(
                    list({tuple(term.definition.casefold().split()): term for term in active}.values())
                )
            else:
                advice += [_advice(phrase, term) for phrase, term in found]
        return Scan(matches, list(dict.fromkeys(advice)), len(set(words) - {BREAK}))


def urn(surface: str) -> str:
    return f"glossary:{sha256_hex(surface.encode())[:8]}"


def _advice(phrase: str, term: Term) -> str:
    if phrase == term.surface:
        return f"'{phrase}' is deprecated: {term.definition}"
    return f"the project says '{term.surface}', not '{phrase}'"


def _conflict(senses: list[Term], severity: str) -> Conflict:
    return {
        "term": {"surface_text": senses[0].surface},
        "conflict_type": "ambiguous",
        "severity": severity,
        "confidence": max(sense.confidence for sense in senses),
        "candidate_senses": [
            CandidateSense(
                surface=sense.surface,
                scope=sense.scope,
                definition=sense.definition,
                confidence=sense.confidence,
            )
            for sense in senses
        ],
        "context": "request_text",
    }
