"""The profile, action and governance context that an Op opens under."""

import time
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from gittrail.config.validation import nearest
from gittrail.governance.glossary import Glossary, Scan, StoredScan
from gittrail.governance.loading import load_charter, load_profiles, load_terms
from gittrail.governance.profiles import BUILT_IN, GENERIC, GENERIC_ACTION, Profile, find_profile
from gittrail.governance.router import Route, Router
from gittrail.trail.requests import OpenRequest
from gittrail.trail.warnings import warn_on_failure
from gittrail.trail.workspace import Workspace


class GlossaryCheck(StoredScan):
    """The fields of a `glossary_checked` event after its id."""

    duration_ms: float
    error_msg: str | None


class GlossaryObservations(GlossaryCheck):
    advice: list[str]


class Guidance(TypedDict):
    """What `op open --json` tells the agent, beyond the record. It holds the charter: never store it."""

    profile_friendly_name: str
    profile_guidance: dict[str, str]
    match_reason: str
    routing_error: str | None
    alternatives: list[dict[str, object]]
    governance_context_text: str
    governance_context_source: str | None
    glossary_observations: GlossaryObservations


class Governed(NamedTuple):
    profile_id: str
    action: str
    router_confidence: str | None = None
    context_hash: str = ""
    glossary_check: GlossaryCheck | None = None
    """None unless an event is due."""
    report: Guidance | None = None
    warnings: Sequence[str] = ()
    route: Route | None = None
    """None if governance could not be consulted."""
    scan: Scan | None = None
    """None if the project has no terms."""


def ungoverned(request: OpenRequest) -> Governed:
    """What is recorded when governance cannot be consulted at all."""
    return Governed(request.profile or GENERIC.id, request.action or GENERIC_ACTION)


def govern(workspace: Workspace, request: OpenRequest) -> Governed:
    warnings: list[str] = []
    profiles: Sequence[Profile] = BUILT_IN
    with warn_on_failure("Reading the profiles", warnings):
        profiles, problems = load_profiles(workspace)
        warnings += problems
    routed = Router(profiles).route(request.text, profile=request.profile, action=request.action)
    # A project with no profiles of its own loses nothing by the generic one.
    if routed.problem and (request.profile or any(profile not in BUILT_IN for profile in profiles)):
        warnings.append(_not_routed(routed, request, profiles))
    charter = None
    with warn_on_failure("Reading the charter", warnings):
        charter = load_charter(workspace)
    scanned, observed = _check_glossary(workspace, request, warnings)
    profile = find_profile(profiles, routed.profile_id) or GENERIC
    report: Guidance = {
        "profile_friendly_name": profile.name,
        "profile_guidance": {"purpose": profile.purpose, "focus": profile.focus, "avoids": profile.avoids},
        "match_reason": routed.reason,
        "routing_error": routed.problem,
        "alternatives": [candidate._asdict() for candidate in routed.alternatives],
        "governance_context_text": charter.text if charter else "",
        "governance_context_source": charter.path if charter else None,
        "glossary_observations": {**observed, "advice": scanned.advice if scanned else []},
    }
    return Governed(
        routed.profile_id,
        routed.action,
        router_confidence=None if routed.confidence == "exact" else routed.confidence,
        context_hash=charter.hash if charter else "",
        glossary_check=observed if observed["all_conflicts"] or observed["error_msg"] else None,
        report=report,
        warnings=warnings,
        route=routed,
        scan=scanned,
    )


def _not_routed(routed: Route, request: OpenRequest, profiles: Sequence[Profile]) -> str:
    if request.profile:
        step = f"The nearest is '{nearest(request.profile, [profile.id for profile in profiles])}'"
    else:
        step = "Choose one with --profile"
    return (
        f"Not routed, so the profile is {GENERIC.id}: {routed.reason}. {step}; see `gittrail profiles list`."
    )


def _check_glossary(
    workspace: Workspace, request: OpenRequest, warnings: list[str]
) -> tuple[Scan | None, GlossaryCheck]:
    began = time.perf_counter()
    scanned = None
    errors: list[str] = []
    with warn_on_failure("The glossary scan", errors):
        terms, problems = load_terms(workspace)
        errors += problems
        scanned = Glossary(terms).scan(request.text) if terms else None
    warnings += errors
    observed: GlossaryCheck = {
        **(scanned or Scan([], [], 0)).to_json(critical=request.mode == "mission_step"),
        "duration_ms": round((time.perf_counter() - began) * 1000, 1),
        "error_msg": "; ".join(errors) or None,
    }
    return scanned, workspace.privacy.values(observed) if scanned or errors else observed
