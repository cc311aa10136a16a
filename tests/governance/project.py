"""Governance files and legacy records for tests."""

from tests.support import lines, op_id, started

GLOSSARY = ".kittify/glossaries/team_domain.yaml"
CHARTER = ".kittify/charter/charter.md"
TERMS = """\
terms:
  - surface: Lane
    definition: A column of the board
    status: active
  - surface: lane
    definition: A worktree of its own
    status: active
  - surface: work package
    definition: One slice of a mission
    status: active
    synonyms_to_avoid: [ticket]
  - surface: feature
    definition: Say mission
    status: deprecated
  - surface: sprint
    definition: Not agreed yet
"""


def profile(name, role="implementer", keywords=(), verbs=(), priority=50):
    return (
        f"profile-id: {name}\nname: The {name}\nroles: [{role}]\npurpose: Serves {name}\n"
        f"routing-priority: {priority}\nspecialization:\n  primary-focus: All about {name}\n"
        f"specialization-context:\n  domain-keywords: [{', '.join(keywords)}]\n"
        f"collaboration:\n  canonical-verbs: [{', '.join(verbs)}]\n"
    )


def add_profile(repo, name, **details):
    repo.write(f".kittify/profiles/{name}.agent.yaml", profile(name, **details))


def foreign_op(repo, number=1, **fields):
    """An open Op as Spec Kitty writes it. A field given as None is left out."""
    event = started(op_id(number), **fields)
    repo.write(f"kitty-ops/{op_id(number)}.jsonl", lines({k: v for k, v in event.items() if v is not None}))
    return op_id(number)


def disk(repo):
    """Every file of the checkout and its git directory, but for what reading alone may write."""
    found = (file for file in repo.path.rglob("*") if file.is_file() and "cache" not in file.parts)
    return {file.relative_to(repo.path).as_posix(): file.read_bytes() for file in found}


def holders(repo, text):
    return sorted(path for path, content in disk(repo).items() if text.encode() in content)
