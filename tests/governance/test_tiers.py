import json

import pytest

from gittrail import Trail
from gittrail.errors import CloseRefusedError, UnsupportedEvidenceError
from gittrail.trail.evidence import MAX_EVIDENCE_BYTES
from tests.governance.project import disk, foreign_op

SPEC = "kitty-specs/vat/spec.md"


def step(repo, **details):
    asked = {"mode": "mission_step", "action": "specify", "mission": "vat", **details}
    return Trail(repo.path).open("Write the spec", **asked).invocation_id


def refused(repo, op, error=CloseRefusedError, **close):
    before = disk(repo)
    with pytest.raises(error) as caught:
        Trail(repo.path).close(op, outcome="done", **close)
    assert disk(repo) == before
    return caught.value.message


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda file: None, "No such file"),
        (lambda file: file.mkdir(), "folder"),
        (lambda file: file.symlink_to(file), "symbolic link"),
        (lambda file: file.write_bytes(b"PK\0\1"), "binary"),
        (lambda file: file.write_text("ok", "utf-16"), "is UTF-16"),
        (lambda file: file.write_text("ok", "utf-16-le"), "UTF-16"),
        (lambda file: file.write_bytes(b"a\ncaf\xe9"), "not UTF-8 text (line 2)"),
        (lambda file: file.write_bytes(b"a" * (MAX_EVIDENCE_BYTES + 1)), "limit of 16 MiB"),
    ],
)
def test_unusable_evidence_is_refused_with_its_cause(repo, make, cause):
    make(repo.path / "out")
    assert cause in refused(repo, foreign_op(repo), UnsupportedEvidenceError, evidence="out")


def test_show_says_whether_the_evidence_still_matches(repo):
    trail, op = Trail(repo.path), foreign_op(repo)
    trail.close(op, outcome="done", evidence_text="3 passed")
    assert (trail.show(op)["tiers"], trail.show(op)["evidence"]["status"]) == ([1, 2], "matches")
    file = repo.write(f".kittify/evidence/{op}/evidence.md", "4 passed")
    assert "does not match its hash" in repo.cli("op", "show", op).stdout
    file.unlink()
    assert trail.show(op, ref="HEAD")["evidence"]["status"] == "missing"


def test_promote_copies_masks_and_links(repo):
    op = step(repo)
    repo.write("drafts/spec.md", "Use password=hunter22\r\n")
    assert repo.close(op, "--promote", "spec.md", cwd="drafts")["artifact_links"] == [SPEC]
    assert repo.read(SPEC) == "Use password=[masked]\r\n"
    assert Trail(repo.path).show(op)["tiers"] == [1, 3]


def test_a_mission_id_finds_the_folder_that_declares_it(repo):
    repo.commit(files={"kitty-specs/vat/meta.json": json.dumps({"mission_id": "01ABC"}), "spec.md": "a"})
    assert Trail(repo.path).close(
        step(repo, mission="01ABC"), outcome="done", promote=["spec.md"]
    ).artifact_links == [SPEC]


@pytest.mark.parametrize(
    ("details", "cause"),
    [
        ({"mode": "task_execution"}, "Only a mission_step"),
        ({"mode": "query"}, "Only a mission_step"),
        ({"action": "implement"}, "Only a mission_step"),
        ({"mission": None}, "without --mission"),
        ({"mission": "../../out"}, "cannot be the name"),
        ({"mission": ".."}, "cannot be the name"),
    ],
)
def test_other_ops_cannot_promote(repo, details, cause):
    assert cause in refused(repo, step(repo, **details), promote=["README.md"])


def test_promote_overwrites_only_what_git_keeps_and_is_not_frozen(repo):
    repo.write("spec.md", "new")
    repo.write(SPEC, "old")
    op = step(repo)
    assert "uncommitted" in refused(repo, op, promote=["spec.md"])
    repo.commit()
    Trail(repo.path).close(op, outcome="done", promote=["spec.md"])
    assert repo.read(SPEC) == "new"
    repo.git("switch", "-q", "-C", "main")
    repo.commit(files={".gittrail.toml": '[gate.roots]\n"kitty-specs" = "commit"\n', "spec.md": "newer"})
    assert "frozen" in refused(repo, step(repo), promote=["spec.md"])


def test_promote_refuses_a_clash_a_missing_file_and_a_linked_folder(repo, tmp_path):
    op = step(repo)
    repo.write("a/README.md", "other")
    assert "both become" in refused(repo, op, promote=["README.md", "a/README.md"])
    assert "No such file" in refused(repo, op, promote=["README.md", "typo.md"])
    (repo.path / "kitty-specs").symlink_to(tmp_path)
    assert "symbolic link" in refused(repo, op, promote=["README.md"])
