import shutil

import pytest

from gittrail.setup import installation_checks
from gittrail.setup.doctor import diagnose
from tests.support import SEED_ID, completed, lines, op_id, started

SEED = f"kitty-ops/{SEED_ID}.jsonl"
SPINE = "kitty-ops/op-closures.jsonl"


@pytest.fixture
def project(repo):
    repo.git("switch", "-q", "main")
    repo.cli("init")
    repo.commit()
    repo.git("switch", "-q", "-C", "topic")
    return repo


def findings(checkout, *arguments):
    result = checkout.json("doctor", *arguments, status=None)
    return {finding["check"]: finding for finding in result["findings"]}


def row(number):
    return lines(completed(op_id(number), outcome="abandoned", closed_by="doctor_sweep"))


def lose_a_record(checkout):
    checkout.close(checkout.open())
    checkout.git("reset", "-q", "--hard", "HEAD~")


def conflict_the_spine(checkout):
    checkout.git("config", "merge.gittrail-spine.driver", "false # merge-driver")
    checkout.git("switch", "-q", "main")
    checkout.commit(files={SPINE: row(1)})
    checkout.git("switch", "-q", "topic")
    checkout.commit(files={SPINE: row(2)})
    checkout.git("merge", "main", status=1)


MISHAPS = {
    "hooks": ("hooks", lambda checkout: (checkout.path / ".git/hooks/pre-push").chmod(0o644)),
    "attributes": ("project_files", lambda checkout: checkout.write(".gitattributes", "")),
    "driver": (
        "merge_driver",
        lambda checkout: checkout.git("config", "--remove-section", "merge.gittrail-spine"),
    ),
    "staged deletion": ("frozen_files", lambda checkout: checkout.git("rm", "-q", "--cached", SEED)),
    "edit": ("frozen_files", lambda checkout: checkout.write(SEED, "{}\n")),
    "torn row": ("torn_spine", lambda checkout: checkout.write(SPINE, row(1) + row(2)[:40])),
    "dropped commit": ("lost_records", lose_a_record),
    "conflict": ("spine_conflict", conflict_the_spine),
    "empty file": ("empty_records", lambda checkout: checkout.write(f"kitty-ops/{op_id(1)}.jsonl", "")),
}


@pytest.mark.parametrize(("check", "mishap"), MISHAPS.values(), ids=MISHAPS)
def test_each_mishap_is_found_and_mended_without_a_commit(project, check, mishap):
    mishap(project)
    head, status = project.head(), project.status()
    assert findings(project)[check]["fixable"] and project.status() == status
    result = project.json("doctor", "--fix")
    assert check in [finding["check"] for finding in result["fixed"]]
    assert {finding["check"] for finding in result["findings"]} <= {"uncommitted_records"}
    assert project.head() == head and project.json("gate")["ok"]


def test_lines_appended_to_a_frozen_record_move_to_an_addendum(project):
    frozen = project.read(SEED)
    link = {"event": "artifact_link", "invocation_id": SEED_ID, "at": "2024-06-11T00:00:00Z", "ref": "vat.py"}
    project.append(SEED, lines(link))
    assert "frozen" in project.cli("doctor", status=1).stdout
    project.cli("doctor", "--fix")
    assert project.read(SEED) == frozen
    assert project.json("op", "show", SEED_ID)["artifact_links"] == ["vat.py"]


def test_ignored_uncommitted_damaged_and_open_records_are_named(project, tmp_path):
    hidden, waiting, torn = (f"kitty-ops/{op_id(number)}.jsonl" for number in (1, 2, 3))
    for number, path in ((1, hidden), (2, waiting)):
        project.write(path, lines(started(op_id(number)), completed(op_id(number))))
    project.write(torn, '{"event": "sta')
    project.write(".git/info/exclude", hidden)
    elsewhere = project.worktree(tmp_path / "linked", "other").open()
    found = findings(project, "--fix")
    assert found["ignored_records"]["items"] == [f"{hidden}: ignored by .git/info/exclude:1:{hidden}"]
    assert found["uncommitted_records"]["items"] == [waiting]
    assert found["damaged_records"]["items"] == [f"{torn}:1: not a whole JSON object"]
    assert found["open_ops"]["items"] == [f"{elsewhere} in {tmp_path / 'linked'}"]


def test_a_leftover_lock_is_named_and_never_removed(project):
    lock = project.write(".git/index.lock", "")
    assert findings(project, "--fix")["git_locks"]["items"] == [str(lock)] and lock.exists()


def test_invalid_settings_and_profiles_hide_no_other_finding(project):
    project.write(".gittrail.toml", "primry = 1")
    project.write(".kittify/profiles/bad.agent.yaml", "name: [")
    shutil.rmtree(project.path / ".git/hooks")
    assert set(findings(project)) == {"settings", "governance", "hooks"}


def test_a_repository_that_is_not_set_up_is_left_as_it_is(repo):
    assert "gittrail init" in repo.cli("doctor", "--fix").stdout
    assert repo.status() == [] and not (repo.path / ".git/hooks/pre-commit").exists()


def test_loose_objects_are_packed(project, monkeypatch):
    monkeypatch.setattr(installation_checks, "MOST_LOOSE_OBJECTS", 5)
    assert [finding.check for finding in diagnose(project.workspace(), fix=True).fixed] == ["loose_objects"]
    project.git("fsck")
