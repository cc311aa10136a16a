"""Checkpoints, and their audit after the primary's history was replaced."""

import shutil

import pytest

from gittrail import Trail
from gittrail.ops.erase.erasing import apply_erasures, erase
from gittrail.proof.audit import audit
from tests.gate.scenes import RECORD, SETTINGS, SPINE, path_of, record, rows
from tests.proof.people import (
    DEV,
    MAINTAINER,
    SIGNERS,
    correction,
    lacking_seals,
    land,
    line_of,
    proof,
    refusal,
    replace_history,
    sealed_by,
)
from tests.support import Checkout, op_id

EVIDENCE = f".kittify/evidence/{'1' * 26}/evidence.md"


def breaches(repo, *checkpoints):
    """The same for the files on disk and for the commit."""
    replace_history(repo)
    on_disk, committed = (proof(repo).audit(*checkpoints, ref=ref) for ref in (None, "main"))
    assert on_disk[:3] == committed[:3]
    return [(breach.path, breach.rule) for breach in on_disk.violations]


def later(repo, kept, **options):
    replace_history(repo)
    proof(repo).checkpoint(kept.with_name("later.txt"), **options)
    return kept.with_name("later.txt")


def test_the_same_trail_passes_and_may_grow(maintained, kept):
    assert breaches(maintained, kept) == []
    maintained.append(SPINE, rows(901))
    maintained.commit(files=record(2))
    Trail(maintained.path).amend(op_id(1), reason="It broke", outcome="failed")
    assert breaches(maintained, kept) == []
    done = maintained.cli("audit", kept)
    assert f"added to Op {op_id(1)}" in done.stdout and "2 newer files" in done.stdout
    assert breaches(maintained, kept, later(maintained, kept)) == []


@pytest.mark.parametrize(
    ("path", "old", "rule"),
    [
        (path_of(1), "done", "modified"),
        (EVIDENCE, "Passed", "modified"),
        (SPINE, "abandoned", "spine_rewritten"),
    ],
)
def test_an_edit_fails_though_the_gate_passes(maintained, kept, path, old, rule):
    maintained.write(path, maintained.read(path).replace(old, "failed"))
    assert breaches(maintained, kept) == [(path, rule)] and Trail(maintained.path).gate(whole=True).ok
    assert f"violation: {path} " in maintained.cli("audit", kept, status=1).stdout
    error = refusal(later, maintained, kept, accept_changes=True)
    assert error.code == "audit_failed" and path in error.message and not kept.with_name("later.txt").exists()


def test_a_record_dropped_with_its_seal_fails(maintained, kept):
    gone = [path_of(1), *maintained.git("ls-files", "kitty-ops/seals").split()]
    maintained.git("rm", "-q", *gone)
    assert breaches(maintained, kept) == [(path, "deleted") for path in gone]


def test_a_link_to_the_same_bytes_fails(maintained, kept):
    (maintained.path / RECORD).rename(maintained.path / "copy")
    (maintained.path / RECORD).symlink_to("../copy")
    assert breaches(maintained, kept) == [(RECORD, "deleted")]


@pytest.mark.parametrize("inside", ["", "/file"])
def test_a_second_record_in_the_other_layout_fails(maintained, tmp_path, inside):
    maintained.write(f"kitty-ops/2024/06/22/{op_id(2)}.jsonl", record(2)[path_of(2)])
    kept = later(maintained, tmp_path / "kept.txt")
    maintained.write(path_of(2) + inside, "{}\n")
    assert breaches(maintained, kept) == [(path_of(2) + inside, "second_record")]


def test_a_purge_passes_only_once_a_maintainer_has_vouched_for_it(maintained, kept):
    maintained.write(SETTINGS, correction("kitty-ops/01J0*"))
    maintained.git("rm", "-q", RECORD)
    assert breaches(maintained, kept) == [(RECORD, "deleted")]
    error = refusal(later, maintained, kept)
    assert error.code == "changes_not_accepted" and "Past the retention period" in error.message
    signed = later(maintained, kept, accept_changes=True)
    assert breaches(maintained, kept, signed) == []
    assert f"{RECORD} was removed: Past the retention period" in maintained.cli("audit", kept, signed).stdout
    maintained.write(SETTINGS, "")
    assert breaches(maintained, kept, later(maintained, kept)) == []


def test_a_checkpoint_by_a_key_that_the_forge_added_fails(maintained, kept, keys):
    maintained.append(SIGNERS, line_of(keys.stranger, MAINTAINER, "gittrail-*"))
    maintained.write(SETTINGS, correction(RECORD))
    maintained.git("rm", "-q", RECORD)
    assert refusal(later, maintained, kept, key=keys.stranger, accept_changes=True).code == "key_unlisted"
    forged = later(maintained, kept, key=keys.stranger, restart=True)
    expected = [(str(forged), "signer_unlisted"), (RECORD, "deleted"), (SIGNERS, "signers_changed")]
    assert breaches(maintained, kept, forged) == expected


def test_an_old_checkpoint_handed_over_again_brings_back_no_key(maintained, kept):
    signers = maintained.read(SIGNERS)
    proof(maintained).revoke(DEV)
    signed = later(maintained, kept, accept_changes=True)
    maintained.write(SIGNERS, signers)
    assert refusal(proof(maintained).audit, signed, kept).code == "checkpoint_order"


def test_a_contributor_cannot_make_one(signed, tmp_path):
    assert "--maintainer" in refusal(proof(signed).checkpoint, tmp_path / "kept.txt").hint


def test_an_erasure_and_a_rotation_pass_with_the_reason_and_a_further_edit_fails(maintained, kept, keys):
    erase(maintained.workspace(), op_id(1), "Round VAT", "It named a customer")
    maintained.commit()
    land(maintained)
    apply_erasures(maintained.workspace())
    maintained.commit()
    assert path_of(1) in lacking_seals(maintained) and sealed_by(maintained, 1) == []
    proof(maintained).seal()
    proof(maintained).rotate(keys.new)
    assert "--key" in refusal(later, maintained, kept, accept_changes=True).hint
    handover = later(maintained, kept, key=keys.maintainer, accept_changes=True)
    proof(maintained).checkpoint(third := kept.with_name("third.txt"))
    result = proof(maintained).audit(kept, handover, third)
    assert result.ok and result.corrected == [(path_of(1), "modified", "It named a customer")]
    assert sealed_by(maintained, 1) == [MAINTAINER] and proof(maintained).audit(handover).ok
    assert breaches(maintained, kept, third)[0] == (str(third), "signer_unlisted")

    maintained.write(path_of(1), maintained.read(path_of(1)).replace("done", "failed"))
    assert breaches(maintained, kept, handover, third) == [(path_of(1), "modified")]
    assert refusal(later, maintained, kept, accept_changes=True).code == "audit_failed"
    proof(maintained).checkpoint(third, restart=True)
    assert breaches(maintained, kept, handover, third) == [(path_of(1), "modified")]


@pytest.mark.parametrize("forgotten", ["clone", "home"])
def test_the_signers_last_checkpoint_is_found_again(maintained, kept, home, forgotten):
    (maintained.path / ".git/gittrail/checkpoint.txt").unlink() if forgotten == "clone" else shutil.rmtree(
        home / ".local"
    )
    maintained.git("rm", "-q", RECORD)
    assert refusal(later, maintained, kept).code == "audit_failed"


def test_a_changed_trail_id_does_not_start_afresh(maintained, kept):
    maintained.write(SIGNERS, maintained.read(SIGNERS).replace("# trail 0", "# trail 1"))
    assert breaches(maintained, kept) == [(SIGNERS, "signers_changed")]
    assert refusal(later, maintained, kept, accept_changes=True).code == "other_trail"


def test_a_checkpoint_lists_only_what_has_landed(maintained, tmp_path):
    maintained.commit(files=record(2))
    made = maintained.json("checkpoint", "-o", tmp_path / "kept.txt")
    assert made["commit"] == maintained.git("rev-parse", "main") and made["signer"] == MAINTAINER
    assert op_id(2) not in (tmp_path / "kept.txt").read_text()
    for output in ("kitty-ops/kept.txt", "-", tmp_path):
        assert refusal(proof(maintained).checkpoint, output).code == "usage"


def test_a_checkpoint_replaces_an_earlier_one_but_no_other_file(maintained, kept, tmp_path):
    key = tmp_path / "id_ed25519"
    key.write_text("the only copy")
    assert "is no checkpoint" in refusal(proof(maintained).checkpoint, key).message
    assert key.read_text() == "the only copy"
    first = kept.read_bytes()
    proof(maintained).checkpoint(kept)
    assert kept.read_bytes() != first and proof(maintained).audit(kept).ok


def test_any_file_name_is_listed_as_sha256sum_reads_it(maintained, kept):
    names = ["a\\nb", "a\nb", "a\rb ", "\udcff é", "#sig x"]
    for name in names:
        maintained.write(f".kittify/evidence/{name}", name.encode(errors="replace") * 70_000)
    signed = later(maintained, kept)
    assert breaches(maintained, kept, signed) == []
    assert maintained.run("sha256sum", "--check", "--strict", signed).stdout.count("OK") == 5 + len(names)


def test_the_files_alone_a_sparse_checkout_and_a_bare_clone_will_do(maintained, kept, tmp_path):
    shutil.copytree(maintained.path, tmp_path / "files", ignore=shutil.ignore_patterns(".git"))
    assert audit(tmp_path / "files", [kept]).ok
    Checkout(tmp_path / "files").append(RECORD, "\n")
    assert not audit(tmp_path / "files", [kept]).ok
    assert proof(maintained.clone(tmp_path / "bare", "--bare")).audit(kept).ok
    maintained.git("sparse-checkout", "set", "--no-cone", "/*", "!/kitty-ops/")
    assert proof(maintained).audit(kept).ok and sealed_by(maintained, 1) == [DEV]


def test_a_checkpoint_as_mail_delivers_it(maintained, kept):
    kept.write_bytes(b"\xef\xbb\xbf" + kept.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert proof(maintained).audit(kept).ok


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: text[:-20], "cut short"),
        (lambda text: text + b"0" * 64 + b"  x\n", "added to"),
        (lambda text: b"\n".join(line for line in text.split(b"\n") if b"01J0" not in line), "was edited"),
        (lambda text: text.replace(b" v1", b" v2"), "later format"),
        (lambda text: text.decode().encode("utf-16"), "UTF-16"),
        (lambda text: b"", "does not start with"),
    ],
)
def test_a_spoilt_checkpoint_cannot_be_judged(maintained, kept, spoil, words):
    kept.write_bytes(spoil(kept.read_bytes()))
    error = refusal(proof(maintained).audit, kept)
    assert (error.code, error.exit_code) == ("invalid_checkpoint", 2) and words in error.message


def test_a_checkpoint_of_another_repository_cannot_be_judged(kept, tmp_path):
    other = Checkout.create(tmp_path / "other")
    other.commit(files=record(5))
    assert other.error("audit", kept, status=2)["error"] == "other_trail"
