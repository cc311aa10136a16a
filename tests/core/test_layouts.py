"""Records lie flat or under their day, and every command reads both."""

import random
from datetime import UTC, datetime

import pytest
from ulid import ULID

from gittrail import Trail
from gittrail.base.layout import id_number, spelled_id
from tests.habits.work import findings
from tests.support import SEED_ID, completed, lines, op_id, started

DATED = '[trail]\nlayout = "dated"\n'


def day_of(op):
    return ULID.from_str(op).datetime.astimezone(UTC).strftime("%Y/%m/%d")


def fill(repo, records):
    for number in range(records - 1):
        repo.write(
            f"kitty-ops/{op_id(number)}.jsonl", lines(started(op_id(number)), completed(op_id(number)))
        )


def place_of_a_new_op(repo):
    trail = Trail(repo.path)
    op = trail.open("Round VAT").invocation_id
    return trail.show(op)["record"].replace(op, "ID").replace(day_of(op), "DAY")


def test_the_thousand_and_first_record_is_the_first_in_a_dated_folder(repo):
    fill(repo, 999)
    assert [place_of_a_new_op(repo) for _ in range(2)] == ["kitty-ops/ID.jsonl", "kitty-ops/DAY/ID.jsonl"]


@pytest.mark.parametrize(
    ("file", "text"), [(".gittrail.toml", '[trail]\nlayout = "flat"\n'), (".kittify/config.yaml", "")]
)
def test_a_full_folder_stays_flat_by_choice_or_beside_spec_kitty(repo, file, text):
    fill(repo, 1000)
    repo.write(file, text)
    assert place_of_a_new_op(repo) == "kitty-ops/ID.jsonl"


def test_a_dated_op_is_closed_amended_restored_and_read_from_a_commit(repo):
    repo.commit("Settings", {".gittrail.toml": DATED})
    trail = Trail(repo.path)
    op = trail.open("Round VAT").invocation_id
    record = f"kitty-ops/{day_of(op)}/{op}.jsonl"
    (repo.path / record).unlink()
    repo.write("vat.py", "VAT_RATE = 0.2\n")
    closed = trail.close(op, outcome="done")
    assert (closed.path, closed.commit.status) == (record, "committed")
    amended = trail.amend(op, reason="It broke invoices", outcome="failed")
    assert amended.path.startswith(f"kitty-ops/addenda/{day_of(op)}/{op}.")
    repo.commit()
    for ref in (None, "HEAD"):
        assert [(each.id, each.closed("outcome")) for each in trail.ops(ref=ref)] == [
            (op, "failed"),
            (SEED_ID, "done"),
        ]
    assert trail.why("vat.py:1")["ops"][0]["invocation_id"] == op
    assert trail.gate(whole=True).ok


def test_ops_are_listed_once_and_in_order_across_both_layouts(repo):
    ids = [str(ULID.from_datetime(datetime(2025, month, 1, tzinfo=UTC))) for month in range(1, 7)]
    for number, op in enumerate(ids):
        repo.write(f"kitty-ops/{day_of(op) if number % 2 else '.'}/{op}.jsonl", lines(started(op)))
    repo.write(f"kitty-ops/{day_of(ids[0])}/{ids[0]}.jsonl", lines(started(ids[0], actor="twin")))
    repo.write(f"kitty-ops/2020/01/01/{op_id(1)}.jsonl", lines(started(op_id(1))))
    listed = list(Trail(repo.path).ops())
    assert [op.id for op in listed] == [*reversed(ids), SEED_ID]
    assert {op.opened("actor") for op in listed} == {"claude"}


def test_doctor_says_how_a_cone_takes_new_records(repo):
    repo.git("sparse-checkout", "set", "--cone", "src")
    Trail(repo.path).open("Round VAT")
    assert findings(repo)["sparse_cone"] == "warning"
    repo.git("sparse-checkout", "add", "kitty-ops")
    repo.git("add", "-A")
    assert "sparse_cone" not in findings(repo)


def test_months_outside_a_sparse_checkout_are_still_read(repo):
    old = op_id(1)
    repo.commit("Old", {f"kitty-ops/{day_of(old)}/{old}.jsonl": lines(started(old), completed(old))})
    repo.git("sparse-checkout", "set", "--no-cone", "/*", "!/kitty-ops/2024/")
    assert not (repo.path / "kitty-ops/2024").exists()
    assert place_of_a_new_op(repo) == "kitty-ops/DAY/ID.jsonl"
    assert Trail(repo.path).show(old)["outcome"] == "done"
    assert len(list(Trail(repo.path).ops())) == 3


def test_ids_are_spelled_as_the_ulid_library_spells_them():
    chance = random.Random(1)
    for raw in (bytes(16), b"\xff" * 16, *(chance.randbytes(16) for _ in range(200))):
        assert spelled_id(int.from_bytes(raw[:6]), raw[6:]) == str(ULID(raw))
        assert id_number(str(ULID(raw))) == int.from_bytes(raw)
