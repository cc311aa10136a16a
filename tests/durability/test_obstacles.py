"""Whatever stops a write or a commit, the report is true and nothing is lost."""

import json
import os
import threading

import pytest

from gittrail import Trail
from gittrail.git import commit
from gittrail.ops.commits import committing
from tests.agents.hosts import payload
from tests.durability.mounts import mounted
from tests.durability.scale import FULL
from tests.durability.trail import SPINE, closed, events_by_op, kinds, opened
from tests.support import Checkout, record_path

WHOLE = ["completed", "started"]


@pytest.fixture
def small_disk(shop, tmp_path):
    with mounted(shop, tmp_path / "disk") as checkout:
        yield checkout


def is_committed(checkout, op):
    return '"completed"' in checkout.run("git", "show", f"HEAD:{record_path(op)}", status=None).stdout


def attempt(checkout, *arguments):
    """The result, or None after an error that names the full disk."""
    done = checkout.cli(*arguments, "--json", status=None)
    if done.stdout:
        return json.loads(done.stdout)
    assert done.returncode and "No space left" in json.loads(done.stderr.splitlines()[-1])["message"]
    return None


def test_a_disk_that_fills_during_an_open_leaves_the_whole_record_or_none(small_disk):
    results = []
    for free_pages in range(8) if FULL else (0, 1, 2, 3):
        before = events_by_op(small_disk).keys()
        with small_disk.nearly_full(free_pages):
            results.append(attempt(small_disk, "op", "open", "Round VAT " * 500))
        assert events_by_op(small_disk).keys() - before == {
            each["invocation_id"] for each in results[-1:] if each
        }
    assert results[0] is None and results[-1]


def test_a_disk_that_fills_during_a_close_leaves_the_op_open_or_closed_as_reported(small_disk):
    statuses = set()
    close = ["--outcome", "failed", "--reason", "Too long " * 500, "--evidence-text", "1 failed"]
    for free_pages in range(0, 100, 1 if FULL else 4):
        if "committed" in statuses:
            break
        op = small_disk.open()
        with small_disk.nearly_full(free_pages):
            result = attempt(small_disk, "op", "close", op, *close)
        statuses.add(result and result["commit"]["status"])
        assert kinds(events_by_op(small_disk)[op]) == (WHOLE if result else ["started"])
        assert is_committed(small_disk, op) == bool(result and result["commit"]["status"] == "committed")
        small_disk.cli(*(["op", "commit"] if result else ["op", "close", op, *close]))
        assert is_committed(small_disk, op) and small_disk.status() == []
    assert statuses == {None, "failed", "committed"}
    assert small_disk.json("doctor")["ok"]
    small_disk.git("fsck", "--strict")


def test_a_sweep_on_a_full_disk_closes_nothing_and_can_be_repeated(small_disk):
    op, sweep = small_disk.open(), ("doctor", "ops", "--close-stale", "--threshold", "0")
    with small_disk.nearly_full(0):
        assert attempt(small_disk, *sweep) is None
    assert kinds(events_by_op(small_disk)[op]) == ["started"]
    assert small_disk.json(*sweep)["swept"] == 1


def test_an_op_is_recorded_with_a_read_only_git_directory_and_survives_a_later_clean(small_disk):
    shop, head = small_disk, small_disk.head()
    shop.cli("hook", "codex", "prompt", stdin=payload("codex", "prompt", shop.inside))
    with shop.read_only(".git"):
        op = shop.open()
        shop.write("vat.py", "RATE = 0.2\n")
        result = shop.json("op", "close", "--outcome", "done", "--evidence-text", "3 passed")
    assert (result["invocation_id"], result["commit"]["status"], shop.head()) == (op, "failed", head)
    assert "Read-only" in result["commit"]["reason"]
    assert shop.status() == [f"?? {record_path(op)}", "?? vat.py"]
    shop.cli("hook", "codex", "stop", stdin=payload("codex", "stop", shop.inside))
    shop.git("clean", "-xfdq")
    shop.cli("doctor", "--fix")
    shown = shop.json("op", "show", op)
    assert (shown["changed_files"][0]["path"], shown["evidence"]["status"]) == ("vat.py", "matches")
    assert shop.json("op", "commit")["invocation_ids"] == [op]


def test_a_read_only_trail_refuses_and_changes_nothing(small_disk):
    op = small_disk.open()
    with small_disk.read_only("kitty-ops"):
        errors = [
            small_disk.error("op", "open", "More"),
            small_disk.error("op", "close", op, "--outcome", "done"),
        ]
    assert all("Read-only" in error["message"] for error in errors)
    assert small_disk.close(op)["commit"]["status"] == "committed"
    assert small_disk.json("doctor") == {"ok": True, "findings": [], "fixed": []}


def test_a_worktree_on_another_file_system_than_the_journal_is_recorded(small_disk, tmp_path):
    small_disk.git("worktree", "add", "-q", "-b", "side", tmp_path / "side")
    small_disk.run("sh", "-c", f"cd '{tmp_path}/side' && gittrail run -- true")
    assert [kinds(events) for events in events_by_op(Checkout(tmp_path / "side")).values()] == [WHOLE] * 2
    assert not any((small_disk.path / ".git/gittrail/drafts").iterdir())


def hold_index_lock(shop):
    lock = shop.write(".git/index.lock", "another git's")
    os.utime(lock, (0, 0))
    return "index.lock", lambda: lock.read_text() == "another git's" and lock.unlink()


def drop_identity(shop):
    shop.git("config", "--global", "--remove-section", "user")
    shop.git("config", "user.useConfigOnly", "true")

    def mend():
        shop.git("config", "user.name", "Test")
        shop.git("config", "user.email", "test@example.invalid")

    return "identity unknown", mend


def break_signer(shop):
    shop.git("config", "commit.gpgsign", "true")
    shop.git("config", "gpg.program", "false")
    return "gpg failed to sign", lambda: shop.git("config", "commit.gpgsign", "false")


@pytest.mark.parametrize("obstruct", [hold_index_lock, drop_identity, break_signer])
def test_a_commit_that_git_refuses_is_reported_and_can_be_made_later(shop, obstruct):
    op, forgotten, head = opened(shop), opened(shop), shop.head()
    shop.write("draft.txt", "staged\n")
    shop.git("add", "draft.txt")
    cause, mend = obstruct(shop)
    results = [
        shop.close(op)["commit"],
        Trail(shop.path).sweep(threshold_hours=0).open_ops[0].commit._asdict(),
    ]
    assert all(result["status"] == "failed" and cause in result["reason"] for result in results), results
    assert cause in shop.json("op", "commit", status=1)["commit"]["reason"]
    assert shop.head() == head
    assert shop.git("diff", "--cached", "--name-only") == "draft.txt"
    mend()
    shop.cli("op", "commit")
    assert is_committed(shop, op) and shop.status() == ["A  draft.txt"]
    assert forgotten in shop.git("show", f"HEAD:{SPINE}")


def test_doctor_names_a_dead_gits_lock_and_leaves_it(shop):
    hold_index_lock(shop)
    (finding,) = shop.json("doctor", "--fix", status=1)["findings"]
    assert finding["items"] == [str(shop.path / ".git/index.lock")]
    assert shop.read(".git/index.lock") == "another git's"


@pytest.mark.parametrize("lock", ["index.lock", "refs/heads/topic.lock"])
def test_a_lock_that_is_soon_released_is_waited_for(shop, lock):
    op = opened(shop)
    threading.Timer(0.5, shop.write(f".git/{lock}", "").unlink).start()
    assert is_committed(shop, closed(shop, op))


def test_a_held_branch_lock_leaves_nothing_staged(shop, monkeypatch):
    monkeypatch.setattr(commit, "LOCK_PATIENCE_SECONDS", 0.05)
    lock = shop.write(".git/refs/heads/topic.lock", "")
    op = closed(shop)
    assert lock.exists() and shop.status() == [f"?? {record_path(op)}"]


def interrupt_once(monkeypatch, step, user_action):
    """Lets the user act just before a step of the next Op commit."""
    real = getattr(committing, step)

    def after_the_user(*arguments):
        monkeypatch.setattr(committing, step, real)
        user_action()
        return real(*arguments)

    monkeypatch.setattr(committing, step, after_the_user)


def test_a_users_commit_that_takes_the_record_along_leaves_no_staged_deletion(shop, monkeypatch):
    interrupt_once(monkeypatch, "move_ref", lambda: shop.git("commit", "-q", "-m", "Work"))
    assert is_committed(shop, closed(shop))
    assert shop.status() == [] and shop.git("log", "-1", "--format=%s") == "Work"


@pytest.mark.parametrize("detached", [False, True])
def test_a_record_that_the_user_freezes_in_mid_close_gets_an_addendum(shop, monkeypatch, detached):
    op = opened(shop)
    shop.git("add", record_path(op))
    shop.git("switch", "-q", *(["--detach"] if detached else ["topic"]))
    interrupt_once(
        monkeypatch, "current_branch", lambda: shop.git("commit", "-q", "--no-verify", "-m", "Work")
    )
    closed(shop, op)
    assert kinds(shop.events(op)) == ["started"] and kinds(events_by_op(shop)[op]) == WHOLE
    assert len(shop.status()) == detached and shop.json("gate")["ok"]


def test_many_waiting_records_are_staged_in_one_go(shop):
    shop.write(".gittrail.toml", "[commit]\nenabled = false\n")
    ops = [closed(shop) for _ in range(7)]
    shop.git("restore", ".gittrail.toml")
    assert shop.json("op", "commit")["invocation_ids"] == sorted(ops)
    assert shop.status() == []
