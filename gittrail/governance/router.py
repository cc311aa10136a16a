"""Chooses a request's profile and action. Pure: the same text and profiles always give the same route."""

from collections import defaultdict
from collections.abc import Container, Sequence
from typing import NamedTuple

from gittrail.governance.profiles import GENERIC, GENERIC_ACTION, ROLES, Profile, find_profile
from gittrail.governance.words import BREAK, Phrases, base_forms, words_of

MOST_ALTERNATIVES = 5
_ROLE_OF_VERB = {verb: name for name, role in ROLES.items() for verb in role.verbs.split()}
_OWN_ACTIONS = ("tasks", "merge", "accept")
"""Mission steps that are recorded under their own name, not their role's."""
_BEFORE_A_VERB = {BREAK, "and", "then", "also", "now", "just", "first", "please", "you", "to", "lets", "s"}
_BEFORE_A_VERB |= {"we", "should", "must", "me", "us", "re"}  # "s" ends "let's"; "re" starts "re-review".
_NEGATIONS = ("not", "never", "t")


class Candidate(NamedTuple):
    profile_id: str
    action: str
    confidence: str
    match_reason: str


class Route(NamedTuple):
    profile_id: str
    action: str
    confidence: str
    """`exact`, `canonical_verb`, `domain_keyword` or `generic_fallback`."""
    reason: str
    alternatives: Sequence[Candidate] = ()
    problem: str | None = None
    """Why it fell back: `ROUTER_NO_MATCH`, `ROUTER_AMBIGUOUS` or `PROFILE_NOT_FOUND`."""


class Router:
    def __init__(self, profiles: Sequence[Profile]) -> None:
        self._profiles = profiles
        self._keywords = Phrases(
            (keyword, (each.id, keyword)) for each in profiles for keyword in each.keywords
        )
        self._verbs = {*_ROLE_OF_VERB, *(verb for each in profiles for verb in each.verbs)}

    def route(self, text: str, *, profile: str | None = None, action: str | None = None) -> Route:
        """`profile` and `action` are the caller's own choices."""
        words = words_of(text)
        verbs = _verbs_in(words, self._verbs)
        if action and action.lower() in self._verbs:
            verbs = list(dict.fromkeys([action.lower(), *verbs]))
        action = action or (_action_of(verbs[0]) if verbs else None)

        def fall_back(problem: str, reason: str, alternatives: Sequence[Candidate] = ()) -> Route:
            return Route(
                GENERIC.id, action or GENERIC_ACTION, "generic_fallback", reason, alternatives, problem
            )

        if profile and (named := find_profile(self._profiles, profile)):
            return Route(named.id, action or named.default_action, "exact", "the caller named the profile")
        ranked = _ranked(self._profiles, verbs, self._keywords_in(words))
        candidates = [candidate for _, candidate in ranked]
        if profile:
            return fall_back("PROFILE_NOT_FOUND", f"there is no profile '{profile}'", candidates)
        if not ranked:
            return fall_back("ROUTER_NO_MATCH", "the request has no known verb or keyword")
        tied = [candidate.profile_id for rank, candidate in ranked if rank == ranked[0][0]]
        if len(tied) > 1:
            return fall_back("ROUTER_AMBIGUOUS", f"{' and '.join(tied)} fit equally well", candidates)
        best, *others = candidates
        return Route(best.profile_id, action or best.action, best.confidence, best.match_reason, others)

    def _keywords_in(self, words: Sequence[str]) -> dict[str, list[str]]:
        found = defaultdict(list)
        for profile_id, keyword in dict.fromkeys(hit for hits in self._keywords.find(words) for hit in hits):
            found[profile_id].append(keyword)
        return found


def _verbs_in(words: Sequence[str], known: Container[str]) -> list[str]:
    """Those that start a clause, in order: "the report" and "do not merge" ask for neither."""
    found = []
    before = earlier = BREAK
    for word in words:
        starts_clause = before in _BEFORE_A_VERB or (before.endswith("ly") and earlier == BREAK)
        if starts_clause and earlier not in _NEGATIONS:
            # After "and" or "to", "tests" and "planned" are no commands.
            forms = base_forms(word) if before == BREAK else (word,)
            found += [form for form in forms if form in known][:1]
        earlier, before = before, word if word[0].isalpha() else BREAK  # A number labels a step.
    return list(dict.fromkeys(found))


def _ranked(
    profiles: Sequence[Profile], verbs: Sequence[str], keywords: dict[str, list[str]]
) -> Sequence[tuple[tuple[int, ...], Candidate]]:
    """The best few, best first."""
    ranked = []
    for profile in profiles:
        answered = (
            verb for verb in verbs if verb in profile.verbs or _ROLE_OF_VERB.get(verb) in profile.roles
        )
        verb = next(answered, None)
        hits = keywords[profile.id]
        if not verb and not hits:
            continue
        rank = (  # Lower is better, and an earlier item outweighs all later ones.
            verbs.index(verb) if verb else len(verbs),
            0 if profile.built_in else -len(hits),
            -profile.priority,
            # A specialist whose subject is absent yields to a generalist.
            bool(profile.keywords and not hits and not profile.built_in),
            profile.built_in,
            -len(hits),
        )
        reasons = [*([f"the verb '{verb}'"] if verb else []), *(f"the keyword '{hit}'" for hit in hits[:3])]
        candidate = Candidate(
            profile.id,
            (verb and _action_of(verb)) or profile.default_action,
            "canonical_verb" if verb else "domain_keyword",
            " and ".join(reasons),
        )
        ranked.append((rank, candidate))
    return sorted(ranked)[: MOST_ALTERNATIVES + 1]


def _action_of(verb: str) -> str:
    return verb if verb in _OWN_ACTIONS or verb not in _ROLE_OF_VERB else ROLES[_ROLE_OF_VERB[verb]].action
