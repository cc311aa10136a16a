"""`doctor --fix` restores what git removed by accident, and nothing else."""

import json
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gittrail import Trail
from gittrail.ops.recovery.journal_lines import keyed
from gittrail.ops.recovery.journal_pruning import prune_journal
from gittrail.ops.recovery.losses import find_losses, restore_losses
from tests.durability.trail import SPINE, closed, events_by_op, kinds, opened, trail_bytes
from tests.support import Checkout, record_path

LEAK = "swordfish-tango-42"
LINKS = ["https://example.invalid/1", "https://example.invalid/2"]


def restored(checkout):
    paths = [loss.path for loss in restore_losses(checkout.workspace())]
    assert find_losses(checkout.workspace()) == []
    return paths


def uncommitted(checkout, **details):
    checkout.git("switch", "-q", "--detach")
    op = closed(checkout, **details)
    checkout.git("switch", "-q", "-")
    return op


def correct(checkout, path, blob="deleted"):
    checkout.append(
        ".gittrail.toml", f'\n[[gate.corrections]]\npath = "{path}"\nblob = "{blob}"\nreason = "Asked"\n'
    )


def land(checkout):
    checkout.git("switch", "-q", "main")
    checkout.git("merge", "-q", "--ff-only", "topic")


def clean(shop, start):
    shop.git("reset", "-q", start)
    shop.git("clean", "-xfdq")


def reset_hard(shop, start):
    shop.git("add", "-A")
    shop.git("reset", "-q", "--hard", start)


def drop_stash(shop, start):
    shop.git("reset", "-q", start)
    shop.git("stash", "-q", "--all")
    assert find_losses(shop.workspace()) == []
    shop.git("stash", "drop", "-q")


def drop_rebase_step(shop, start):
    shop.commit("Work", {"vat.py": "RATE = 0.2\n"})
    shop.git("rebase", "-q", "-i", start, env={"GIT_SEQUENCE_EDITOR": "sed -i.old /Work/!s/^pick/drop/"})


def delete_branch(shop, start):
    shop.commit()
    shop.git("switch", "-q", "-c", "other", start)
    assert find_losses(shop.workspace()) == []
    shop.git("branch", "-q", "-D", "topic")


@pytest.mark.parametrize("destroy", [clean, reset_hard, drop_stash, drop_rebase_step, delete_branch])
def test_what_git_removed_comes_back_byte_for_byte(shop, destroy):
    start, trail = shop.head(), Trail(shop.path)
    op = closed(shop, evidence_text="3 passed", artifacts=LINKS)
    trail.amend(op, reason="Late", outcome="failed")
    opened(shop)
    trail.sweep(threshold_hours=0)
    still_open, before = opened(shop), trail_bytes(shop)
    destroy(shop, start)
    assert record_path(op) not in trail_bytes(shop)

    assert "lost_records" in [finding["check"] for finding in shop.json("doctor", status=1)["findings"]]
    shop.cli("doctor", "--fix")
    assert trail_bytes(shop) == before
    closed(shop, still_open)
    assert trail.commit().commit.status == "committed"
    assert shop.json("gate")["ok"] and find_losses(shop.workspace()) == []


@pytest.mark.parametrize("by_git", [True, False])
def test_a_removed_worktrees_ops_come_back_here_but_for_those_on_its_branch(shop, tmp_path, by_git):
    side = shop.worktree(tmp_path / "side", "side")
    on_branch, waiting, still_open = closed(side), uncommitted(side), opened(side)
    assert restored(shop) == []
    shop.git("worktree", "remove", "--force", side.path) if by_git else shutil.rmtree(side.path)
    assert restored(shop) == [record_path(waiting), record_path(still_open)]
    assert on_branch not in events_by_op(shop)

    shop.git("switch", "-q", "--detach")
    closed(shop, still_open)
    shop.git("clean", "-fdq")
    restored(shop)
    assert kinds(shop.events(still_open)) == ["completed", "started"]


def test_a_close_restores_its_own_record_which_the_work_cleaned_away(shop):
    other = opened(shop)
    op = json.loads(shop.cli("run", "--json", "--", "git", "clean", "-xfdq").stdout)["invocation_id"]
    assert kinds(shop.events(op)) == ["completed", "started"] and other not in events_by_op(shop)
    assert shop.json("op", "close", "--outcome", "done")["invocation_id"] == other


def test_a_loss_goes_back_to_the_worktree_that_wrote_it(shop, tmp_path):
    side = shop.worktree(tmp_path / "side", "side")
    op = opened(side)
    side.git("clean", "-fdq")
    restored(shop)
    assert side.status() == [f"?? {record_path(op)}"] and shop.status() == []


def test_a_lost_close_of_a_frozen_record_becomes_an_addendum_on_any_branch(shop):
    op = opened(shop)
    shop.git("add", "-A")
    shop.git("commit", "-q", "-m", "Work")
    frozen = shop.read(record_path(op))
    shop.git("reset", "-q", "HEAD~")
    closed(shop, op)
    shop.git("reset", "-q", "--hard", "HEAD@{2}")
    shop.git("switch", "-q", "main")
    restored(shop)
    shop.git("switch", "-q", "topic")
    assert shop.read(record_path(op)) == frozen and kinds(events_by_op(shop)[op]) == ["completed", "started"]


def test_a_record_that_was_cut_short_is_made_whole(shop):
    op = uncommitted(shop, artifacts=LINKS)
    whole = shop.read(record_path(op))
    for length in (0, 30, whole.index("\n") + 30, len(whole) - 30):
        shop.write(record_path(op), whole[:length])
        assert restored(shop) == [record_path(op)] and shop.read(record_path(op)) == whole


def test_a_lost_sweep_row_is_not_added_to_an_op_that_was_closed_since(shop):
    op = opened(shop)
    Trail(shop.path).sweep(threshold_hours=0)
    shop.git("reset", "-q", "--hard", "HEAD~")
    closed(shop, op)
    assert restored(shop) == []


def test_what_a_remote_branch_or_a_squash_holds_is_not_lost(shop):
    closed(shop)
    shop.git("update-ref", "refs/remotes/origin/topic", "topic")
    shop.git("reset", "-q", "--hard", "main")
    assert restored(shop) == []
    shop.git("switch", "-q", "main")
    shop.git("merge", "-q", "--squash", "origin/topic")
    shop.commit("Squash")
    shop.git("update-ref", "-d", "refs/remotes/origin/topic")
    shop.git("switch", "-q", "topic")
    assert restored(shop) == []


@pytest.mark.parametrize("tidied", [False, True])
def test_a_purged_op_stays_purged_with_its_addenda_evidence_and_sweep_row(shop, tidied):
    purged, swept = closed(shop, evidence_text="3 passed"), opened(shop)
    shop.commit()
    land(shop)
    shop.git("branch", "-q", "-D", "topic")
    shop.git("switch", "-q", "--detach")
    Trail(shop.path).amend(purged, reason="Late")
    Trail(shop.path).sweep(threshold_hours=0)
    shop.git("switch", "-q", "main")
    settings, lost = shop.read(".gittrail.toml"), opened(shop)
    shop.git("clean", "-xfdq")
    for op in (purged, swept):
        correct(shop, record_path(op))
    shop.commit("Admit the purge")
    shop.git("rm", "-q", record_path(purged), record_path(swept))
    shop.commit("Purge")
    if tidied:
        shop.commit("Tidy", {".gittrail.toml": settings})
    assert [finding["items"] for finding in shop.json("doctor", "--fix")["fixed"]] == [[record_path(lost)]]


def test_a_correction_that_has_not_landed_drops_a_record_for_good(shop):
    op = opened(shop)
    (shop.path / record_path(op)).unlink()
    correct(shop, record_path(op))
    assert restored(shop) == []


def test_rows_that_a_correction_took_from_the_spine_stay_out_and_later_ones_are_restored(shop):
    trail = Trail(shop.path)
    opened(shop)
    trail.sweep(threshold_hours=0)
    shop.commit()
    land(shop)
    shop.git("branch", "-q", "-D", "topic")
    shop.write(SPINE, "")
    correct(shop, SPINE, shop.git("hash-object", SPINE))
    shop.commit("Take the row out")
    assert restored(shop) == []

    shop.run("sleep", "1")
    trail.sweep(threshold_hours=0)
    later = shop.read(SPINE)
    shop.git("reset", "-q", "--hard", "HEAD~")
    assert restored(shop) == [SPINE] and shop.read(SPINE) == later


@pytest.mark.parametrize("committed", [False, True])
def test_erased_text_never_comes_back(shop, committed):
    start = shop.head()
    op = opened(shop, f"Log in with {LEAK}")
    (closed if committed else uncommitted)(shop, op=op, evidence_text=f"Used {LEAK}")
    shop.cli("erase", op, "--reason", "Leaked", stdin=LEAK)
    shop.cli("doctor", "--fix", status=None)
    assert LEAK.encode() not in b"".join(trail_bytes(shop).values())
    shop.git("reset", "-q", "--hard", start)
    shop.git("clean", "-xfdq")
    shop.cli("doctor", "--fix")
    assert LEAK.encode() not in b"".join(trail_bytes(shop).values())
    shown = Trail(shop.path).show(op)
    assert (shown["outcome"], shown["evidence"]["status"], len(shown["erasures"])) == ("done", "matches", 1)


def test_text_erased_in_another_clone_does_not_come_back_from_this_journal(shop, tmp_path):
    op = closed(shop, opened(shop, f"Log in with {LEAK}"), evidence_text=f"Used {LEAK}")
    shop.git("add", "-f", ".kittify/evidence")
    shop.commit()
    other = shop.clone(tmp_path / "other")
    other.git("branch", "main", "origin/main")
    other.git("remote", "remove", "origin")
    other.cli("erase", op, "--reason", "Leaked", stdin=LEAK)
    other.git("reset", "-q", "main")
    other.commit("Rewritten, without the evidence")
    shop.git("fetch", "-q", other.path, "topic")
    shop.git("reset", "-q", "--hard", "FETCH_HEAD")
    shop.cli("doctor", "--fix")
    assert LEAK.encode() not in b"".join(trail_bytes(shop).values())


def copied(checkout):
    return sorted(copy.path for copy in checkout.workspace().journal.copies())


def test_copies_are_kept_until_origins_primary_has_them_or_for_ninety_days(shop):
    closed(shop, evidence_text="3 passed")
    land(shop)
    waiting, old = opened(shop), opened(shop)
    everything = copied(shop)
    prune_journal(shop.workspace())
    assert copied(shop) == everything

    shop.git("update-ref", "refs/remotes/origin/main", "main")
    os.utime(shop.path / ".git/gittrail/copies/main" / record_path(old), (0, 0))
    shop.write(".git/gittrail/prune.stamp", "")
    os.utime(shop.path / ".git/gittrail/prune.stamp", (0, 0))
    closed(shop, waiting)
    assert copied(shop) == [record_path(waiting)]


def test_a_journal_that_a_clone_brought_cannot_reach_outside_the_trail(shop, tmp_path):
    outside = Checkout(tmp_path / "outside")
    outside.write("main/.kittify/evidence/x/evidence.md", "private\n")
    shop.write(".ai-index/gittrail/copies/main/.git/hooks/post-commit", "#!/bin/sh\n")
    (shop.path / ".ai-index/gittrail/copies/main/.kittify").symlink_to(outside.path / "main/.kittify")
    closed(shop)
    assert restored(shop) == []
    assert outside.read("main/.kittify/evidence/x/evidence.md") == "private\n"


@given(
    st.lists(
        st.one_of(st.binary(max_size=20), st.sampled_from([b'{"event": "a"}', b'{"event": "a", "x": 1}']))
    )
)
def test_each_distinct_event_of_a_copy_has_a_key_of_its_own(rows):
    found = keyed(b"\n".join(rows))
    assert {row for row in rows if row.startswith(b'{"event"')} <= set(found.values())
