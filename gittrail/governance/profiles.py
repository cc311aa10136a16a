"""What a profile is, and the roles and profiles that are built in."""

from collections.abc import Sequence
from typing import NamedTuple

BUILT_IN_SOURCE = "built-in"
DEFAULT_PRIORITY = 50
GENERIC_ACTION = "generate"


class Role(NamedTuple):
    action: str
    purpose: str
    verbs: str
    keywords: str


ROLES = {
    "implementer": Role(
        "implement",
        "Changes code, tests, documentation and configuration.",
        "add address adjust allow amend apply avoid backfill bind build bump cache change clean code "
        "configure consolidate convert correct create debug delete deploy deprecate develop disable "
        "document drop edit enable ensure execute expose extend extract fix format generate guard handle "
        "harden implement improve install introduce limit log make migrate modify move optimise optimize "
        "output parse patch pin port prevent produce raise reduce refactor refine reject remediate remove "
        "rename repair replace resolve restore return revert rewrite round run set simplify sort speed "
        "split stop support switch test tidy translate tweak update upgrade use wire wrap write",
        "bug bugfix chore crash dependency docs documentation feat feature hotfix regression typo",
    ),
    "reviewer": Role(
        "review",
        "Judges work that exists, and changes none of it.",
        "accept assess audit check critique evaluate inspect proofread review",
        "feedback review vulnerability",
    ),
    "planner": Role(
        "plan",
        "Turns a goal into ordered, bounded tasks.",
        "break decompose estimate order outline plan prioritise prioritize rank schedule tasks triage",
        "backlog milestone roadmap",
    ),
    "architect": Role(
        "specify",
        "States what must be built, and within which constraints.",
        "architect define requirements scope spec specify",
        "adr architecture requirement specification",
    ),
    "designer": Role(
        "design",
        "Shapes interfaces before they are built.",
        "design mockup prototype redesign sketch wireframe",
        "accessibility usability ux",
    ),
    "researcher": Role(
        "analyze",
        "Finds out and explains.",
        "analyse analyze compare compile describe diagnose examine explain explore find investigate "
        "measure report research search study summarise summarize synthesize",
        "analysis how what where why",
    ),
    "curator": Role(
        "curate",
        "Keeps records, terms and data in order.",
        "catalog catalogue classify curate label organise organize tag validate verify",
        "glossary taxonomy terminology",
    ),
    "manager": Role(
        "coordinate",
        "Hands work out and brings it together.",
        "assign coordinate delegate manage merge monitor track",
        "handoff handover",
    ),
}


class Profile(NamedTuple):
    id: str
    name: str
    roles: Sequence[str] = ()
    purpose: str = ""
    focus: str = ""
    avoids: str = ""
    priority: int = DEFAULT_PRIORITY
    keywords: Sequence[str] = ()
    verbs: Sequence[str] = ()
    """Those it answers to besides its roles' own."""
    source: str = BUILT_IN_SOURCE
    """Or the path of its file."""

    @property
    def built_in(self) -> bool:
        return self.source == BUILT_IN_SOURCE

    @property
    def default_action(self) -> str:
        return next((ROLES[role].action for role in self.roles if role in ROLES), GENERIC_ACTION)

    @property
    def all_verbs(self) -> list[str]:
        of_roles = [verb for role in self.roles if role in ROLES for verb in ROLES[role].verbs.split()]
        return list(dict.fromkeys([*self.verbs, *of_roles]))


GENERIC = Profile("generic-agent", "Generic agent", purpose="Takes the requests that no other profile fits.")
BUILT_IN = (
    *(
        Profile(name, name.capitalize(), (name,), role.purpose, keywords=role.keywords.split())
        for name, role in ROLES.items()
    ),
    GENERIC,
)


def find_profile(profiles: Sequence[Profile], profile_id: str) -> Profile | None:
    wanted = profile_id.strip().casefold()
    return next((profile for profile in profiles if profile.id.casefold() == wanted), None)
