"""The profile and glossary file formats, which are Spec Kitty's. Loaded only when a file has changed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal
from unicodedata import normalize

from pydantic import AfterValidator, BeforeValidator, Field

from gittrail.governance.glossary import Term
from gittrail.governance.profiles import DEFAULT_PRIORITY, Profile
from gittrail.governance.words import words_of
from gittrail.governance.yaml_file import MOST_PROBLEMS, YamlFile

# Valid for Spec Kitty, and without effect here.
_OTHER_PROFILE_KEYS = (
    *("applies_to_languages", "avatar_image", "capabilities", "description", "directive_references"),
    *("effort", "excluding", "initialization_declaration", "max_concurrent_tasks", "mode_defaults", "model"),
    *("schema_version", "self_review_protocol", "sentinel", "styleguide_references", "tactic_references"),
    "toolguide_references",
)
_OTHER_TERM_KEYS = ("introduced_in_mission", "see_also")


def _phrase(text: str) -> str:
    if not words_of(text):
        raise ValueError("must hold a letter or a digit")
    return " ".join(normalize("NFKC", text).lower().rstrip(".").split())


def _listed(value: object) -> object:
    return [item for item in value.split(",") if item.strip()] if isinstance(value, str) else value


Phrase = Annotated[str, Field(max_length=200), AfterValidator(_phrase)]
PhraseList = Annotated[tuple[Phrase, ...], BeforeValidator(_listed)]


@dataclass(frozen=True)
class Specialization:
    primary_focus: str = ""
    avoidance_boundary: str = ""


@dataclass(frozen=True)
class SpecializationContext:
    domain_keywords: PhraseList = ()


@dataclass(frozen=True)
class Collaboration:
    canonical_verbs: PhraseList = ()


@dataclass(frozen=True)
class ProfileFile:
    profile_id: Annotated[str, Field(pattern=r"^\w[\w.-]*$", max_length=100)]
    name: str
    roles: PhraseList
    purpose: str = ""
    routing_priority: Annotated[int, Field(ge=0, le=100)] = DEFAULT_PRIORITY
    specialization: Specialization = field(default_factory=Specialization)
    specialization_context: SpecializationContext = field(default_factory=SpecializationContext)
    collaboration: Collaboration = field(default_factory=Collaboration)


@dataclass(frozen=True)
class GlossaryFile:
    terms: tuple[Any, ...] = ()


@dataclass(frozen=True)
class GlossaryEntry:
    surface: Phrase
    definition: Annotated[str, Field(min_length=1)]
    confidence: Annotated[float, Field(ge=0, le=1)] = 1.0
    status: Annotated[Literal["active", "draft", "deprecated"], BeforeValidator(lambda v: str(v).lower())] = (
        "draft"
    )
    synonyms_to_avoid: PhraseList = ()


def parse_profiles(contents: Mapping[str, bytes]) -> tuple[list[Profile], list[str]]:
    profiles: dict[str, Profile] = {}
    problems = []
    for path, content in contents.items():
        file = YamlFile(path, content)
        if profile := _profile(file):
            first = profiles.setdefault(profile.id.casefold(), profile)
            if first is not profile:
                file.report(("profile_id",), f"'{profile.id}' is already defined in {first.source}")
        problems += file.problems[:MOST_PROBLEMS]
    return list(profiles.values()), problems


def parse_glossaries(contents: Mapping[str, bytes]) -> tuple[list[Term], list[str]]:
    terms: list[Term] = []
    problems = []
    for path, content in contents.items():
        file = YamlFile(path, content)
        terms += _terms(file)
        problems += file.problems[:MOST_PROBLEMS]
    return terms, problems


def _profile(file: YamlFile) -> Profile | None:
    if file.data is None:
        return None
    table = {"roles" if key == "role" else key: value for key, value in file.data.items()}
    file.report_unknown_keys(table, [*_names(ProfileFile), *_OTHER_PROFILE_KEYS])
    read = file.validated(ProfileFile, table)
    if read is None:
        return None
    return Profile(
        id=read.profile_id,
        name=read.name,
        roles=read.roles,
        purpose=read.purpose,
        focus=read.specialization.primary_focus,
        avoids=read.specialization.avoidance_boundary,
        priority=read.routing_priority,
        keywords=read.specialization_context.domain_keywords,
        verbs=read.collaboration.canonical_verbs,
        source=file.path,
    )


def _terms(file: YamlFile) -> Iterator[Term]:
    """One bad entry costs only itself."""
    file.report_unknown_keys(file.data or {}, _names(GlossaryFile))
    glossary = file.validated(GlossaryFile, file.data or {})
    scope = PurePosixPath(file.path).stem
    known = [*_names(GlossaryEntry), *_OTHER_TERM_KEYS]
    for index, entry in enumerate(glossary.terms if glossary else ()):
        if not isinstance(entry, dict):
            file.report(("terms", index), "must have a surface and a definition")
            continue
        file.report_unknown_keys(entry, known, ("terms", index))
        if read := file.validated(GlossaryEntry, entry, ("terms", index)):
            yield Term(
                read.surface, read.definition, scope, read.confidence, read.status, read.synonyms_to_avoid
            )


def _names(shape: type) -> list[str]:
    return [each.name for each in fields(shape)]
