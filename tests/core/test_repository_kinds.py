"""The main job in each kind of repository. GITTRAIL_TEST_REPOSITORY runs every other test in one of them."""

import pytest

from tests.support import KINDS, Checkout


@pytest.mark.parametrize("kind", KINDS)
def test_open_close_amend_sweep_and_gate(kind, tmp_path):
    if (
        kind == "reftable"
        and "ref-format" not in Checkout(tmp_path).run("git", "init", "-h", status=None).stdout
    ):
        pytest.skip("reftable needs git 2.45")
    checkout = Checkout.create(tmp_path / "shop", kind=kind).seed().as_kind(kind, tmp_path / "clone")
    checkout.cli("hooks", "install")
    op = checkout.open()
    checkout.commit(files={"vat.py": "RATE = 0.2\n"})
    closed = checkout.close(op, "--commit", "HEAD")
    assert closed["commit_link"] == checkout.git("rev-parse", "HEAD~") and "addenda" in closed["path"]
    assert checkout.json("op", "amend", op, "--reason", "Late")["commit"]["status"] == "committed"
    checkout.open()
    assert checkout.json("doctor", "ops", "--close-stale", "--threshold", "0")["swept"] == 1
    assert checkout.json("why", "vat.py:1")["ops"][0]["invocation_id"] == op
    assert checkout.json("gate")["ok"] and checkout.json("doctor")["ok"]
    checkout.write(f"kitty-ops/{op}.jsonl", "{}\n")
    checkout.git("commit", "-am", "Tamper", status=1)
    checkout.git("fsck")
