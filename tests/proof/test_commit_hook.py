"""Sealing in the commit hook, through real commits."""

import os
import subprocess

import pytest

from gittrail import Trail
from gittrail.setup.hooks import install_hooks
from tests.gate.scenes import path_of, record
from tests.habits.work import turn
from tests.proof.people import DEV, act_as, lacking_seals, land, proof


@pytest.fixture
def hooked(signed):
    """A turn's record waits for its work to be committed."""
    install_hooks(signed.workspace())
    signed.append(".git/config", "[commit]\ngpgsign = true\n")
    signed.write(".gittrail.toml", "[commit]\nenabled = false\n")
    trail = Trail(signed.path)
    signed.op = trail.open("Describe the shop").invocation_id
    signed.write("README.md", "A shop for hats\n")
    trail.close(signed.op, outcome="done")
    (signed.path / ".gittrail.toml").unlink()
    return signed


def seals_in(repo):
    return repo.git("show", "--format=", "--name-only", "--", "kitty-ops/seals").split()


@pytest.mark.parametrize("form", ["-a", "README.md"])
def test_the_commit_takes_the_record_and_its_seal(hooked, form):
    hooked.git("commit", "-qm", "Hats", form)
    assert len(seals_in(hooked)) == 2 and hooked.status() == [] and lacking_seals(hooked) == []
    assert Trail(hooked.path).show(hooked.op)["sealed_by"] == [DEV]


def test_a_sealed_record_keeps_its_bytes_though_its_work_was_replaced(hooked):
    hooked.append(".git/config", "[commit]\ngpgsign = false\n")
    turn(hooked, {"README.md": "A shop for caps\n"})
    hooked.git("add", "-A")
    proof(hooked).seal()
    hooked.git("commit", "-qm", "Caps")
    assert hooked.status() == [] and Trail(hooked.path).show(hooked.op)["sealed_by"] == [DEV]


def test_a_record_from_someone_else_is_left_unsealed(hooked):
    hooked.write(path_of(2), record(2)[path_of(2)])
    hooked.git("add", "-A")
    hooked.git("commit", "-qm", "Hats")
    assert lacking_seals(hooked) == [path_of(2)]


def test_a_commit_that_was_given_up_leaves_no_stray_seal(hooked):
    hooked.git("commit", "-qam", "", status=1)
    hooked.git("commit", "-qam", "Hats")
    assert len(seals_in(hooked)) == 2 and hooked.status() == []


@pytest.mark.parametrize("who", ["unsigned commits", "unlisted"])
def test_others_commit_as_before(hooked, keys, who):
    act_as(hooked, keys.stranger, DEV) if who == "unlisted" else hooked.git(
        "config", "commit.gpgsign", "false"
    )
    done = hooked.run("git", "commit", "-qam", "Hats")
    assert seals_in(hooked) == [] and "seal" not in done.stdout + done.stderr


def test_a_locked_key_is_never_asked_for_at_a_terminal_or_in_a_dialog(hooked, keys):
    proof(hooked).setup(key=keys.locked)
    land(hooked)
    hooked.git("add", "-A")
    dialog = hooked.write("../dialog", '#!/bin/sh\ntouch "$0.shown"\n')
    dialog.chmod(0o755)
    ours, theirs = os.openpty()
    done = subprocess.run(
        ["sh", "-c", f"exec <>{os.ttyname(theirs)}; exec .git/hooks/pre-commit"],  # Takes it as its terminal.
        cwd=hooked.path,
        env={**os.environ, "SSH_ASKPASS": str(dialog), "SSH_ASKPASS_REQUIRE": "force", "DISPLAY": "none"},
        start_new_session=True,
        capture_output=True,
        text=True,
    )
    os.close(ours)
    os.close(theirs)
    assert done.returncode == 0 and "incorrect passphrase" in done.stderr and "ssh-add" in done.stderr
    assert not dialog.with_suffix(".shown").exists()
