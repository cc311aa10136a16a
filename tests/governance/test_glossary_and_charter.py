import hashlib

import pytest

from gittrail import Trail
from gittrail.governance.formats import parse_glossaries
from gittrail.governance.glossary import Glossary, Term
from gittrail.governance.loading import load_terms
from tests.governance.project import CHARTER, GLOSSARY, TERMS, holders

PARSED = parse_glossaries({GLOSSARY: TERMS.encode()})[0]
RULES = "# Charter\nEvery price is kept in cents.\n"


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("LANES and one more lane", ["lane"]),
        ("Split the Work-Packages", ["work package"]),
        ("work\n  package", ["work package"]),
        ("It does not work. Package it", []),
        ("A plane on the LAN, this sprint", []),
        ("Use C++ for 工作包的", ["c++", "工作包"]),
        ("Use C", []),
        ("The fast lane", ["fast lane"]),
        ("CAFE\u0301", ["café"]),
    ],
)
def test_matching(text, found):
    more = [Term(surface, "x") for surface in ("c++", "工作包", "fast lane", "café")]
    assert [senses[0].surface for senses in Glossary([*PARSED, *more]).scan(text).matches] == found


def test_advice_and_a_repeated_definition_are_not_conflicts():
    scanned = Glossary([*PARSED, PARSED[2]._replace(scope="other")]).scan(
        "A ticket for the feature's work package"
    )
    assert not scanned.conflicts
    assert scanned.advice == [
        "the project says 'work package', not 'ticket'",
        "'feature' is deprecated: Say mission",
    ]


def test_check_reports_by_its_exit_status(repo):
    repo.write(GLOSSARY, TERMS)
    clean = repo.cli("glossary", "check", "-", stdin="One work package")
    assert "One slice of a mission" in clean.stdout and "Drafts left out: 1" in clean.stderr
    assert "A worktree of its own" in repo.cli("glossary", "check", "the lane", status=1).stdout
    repo.append(GLOSSARY, "  - surface: x\n")
    assert repo.json("glossary", "check", "fine", status=2)["problems"] == [
        f"{GLOSSARY}:17: terms.5.definition: Field required"
    ]


def test_a_bad_entry_costs_only_itself(repo):
    repo.write(GLOSSARY, TERMS.replace("deprecated", "old"))
    checked = repo.events(Trail(repo.path).open("Fix the lane").invocation_id)[1]
    assert checked["error_msg"].startswith(f"{GLOSSARY}:14:") and len(checked["all_conflicts"]) == 1


def test_the_charter_reaches_the_agent_and_no_file(repo):
    repo.write(CHARTER, RULES)
    done = repo.cli("op", "open", "Fix the prices in a.py", "--path", "a.py")
    assert "Every price is kept in cents." in done.stderr
    op = done.stdout.strip()
    assert holders(repo, "kept in cents") == [CHARTER]
    repo.commit(files={f"m{n}/a.py": "1\n" for n in range(4)})
    Trail(repo.path).close(op, outcome="done")
    assert holders(repo, "kept in cents") == [CHARTER]
    assert Trail(repo.path).show(op)["charter_unchanged"] is True
    repo.append(CHARTER, "More.\n")
    assert "the charter has changed since" in repo.cli("op", "show", op).stdout


def test_the_hash_is_of_the_text_returned(repo):
    repo.write(".kittify/charter/charter.yaml", "\ufeff" + RULES.replace("\n", "\r\n"))
    opened = Trail(repo.path).open("Fix it").to_json()
    assert opened["governance_context_text"] == RULES and opened["governance_context_available"]
    assert opened["governance_context_hash"] == hashlib.sha256(RULES.encode()).hexdigest()[:16]


def test_a_link_is_followed_inside_the_checkout_only(repo, tmp_path):
    link = repo.write(CHARTER, "")
    (tmp_path / "private").write_text("Private notes")
    for target, expected in (
        ("../../README.md", "A shop\n"),
        (tmp_path / "private", ""),
        ("../../.git/config", ""),
    ):
        link.unlink()
        link.symlink_to(target)
        opened = Trail(repo.path).open("Fix it")
        assert opened.to_json()["governance_context_text"] == expected
        assert any("leads out of the work tree" in warning for warning in opened.warnings) == (not expected)


def test_terms_can_be_read_from_a_commit(repo):
    commit = repo.commit(files={GLOSSARY: TERMS, ".kittify/glossaries/old/a.yaml": "["})
    repo.write(GLOSSARY, "terms: []")
    assert load_terms(repo.workspace(), commit) == (PARSED, [])
    assert load_terms(repo.workspace()) == ([], [])
