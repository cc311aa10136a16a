"""Faults that users of similar tools have reported, where no other test plays the same scene."""

import json

from gittrail import Trail
from gittrail.base.layout import CLOSURES_SPINE, OPS_INDEX
from gittrail.trail.reading import TrailReader
from tests.governance.invented import SECRETS
from tests.governance.project import foreign_op
from tests.insight.work import squash
from tests.support import SEED_ID, Checkout, completed, lines, op_id
from tests.untidy.driving import gittrail


def set_up(repo):
    repo.git("switch", "-q", "main")
    gittrail(repo, "init")
    repo.commit()
    repo.git("switch", "-q", "-C", "topic")
    return Trail(repo.path)


def test_a_leftover_open_op_blocks_nothing_and_one_command_settles_it(repo):
    trail = set_up(repo)
    trail.open("Never finished")
    repo.git("commit", "-q", "--allow-empty", "-m", "Other work")
    repo.git("rebase", "-q", "-f", "main")
    assert [gittrail(repo, *command).status for command in (["gate"], ["doctor"])] == [0, 0]
    trail.sweep(threshold_hours=0)
    trail.commit()
    assert repo.status() == []


def test_no_cache_dirties_the_tree_and_a_committed_index_is_no_record(repo):
    trail = set_up(repo)
    repo.write(OPS_INDEX, "")
    op = trail.open("Fix it", paths=["a/x", "b/x", "c/x"]).invocation_id
    gittrail(repo, "why", "README.md")
    repo.git("add", "-A")
    assert repo.status() == [f"A  kitty-ops/{op}.jsonl"]
    repo.git("add", "-f", OPS_INDEX)
    repo.commit()
    trail.open("Fix more")
    assert gittrail(repo, "gate").status == 0 and len(list(trail.ops())) == 4


def test_conflict_markers_in_the_spine_are_reported_and_both_sides_are_read(repo):
    ours, theirs = (lines(completed(foreign_op(repo, number), outcome="abandoned")) for number in (1, 2))
    repo.commit(files={CLOSURES_SPINE: f"<<<<<<< HEAD\n{ours}=======\n{theirs}{ours}>>>>>>> other\n"})
    assert f"{CLOSURES_SPINE}:3: a merge conflict marker" in gittrail(repo, "doctor").out
    reader = TrailReader(repo.workspace())
    assert [len(op.closures) for op in reader.ops()] == [1, 1, 1]
    assert [damage[1:] for damage in reader.spine_damage()] == [
        (n, "a merge conflict marker") for n in (1, 3, 6)
    ]


def test_an_old_record_is_shown_as_legacy_beside_an_index_row_with_no_file(repo):
    old = foreign_op(repo, mode_of_work=None)
    repo.write(OPS_INDEX, lines({"invocation_id": op_id(2), "profile_id": "gone"}))
    listed = gittrail(repo, "op", "list", "--json").json()
    assert [(op["invocation_id"], op["legacy"]) for op in listed] == [(old, True), (SEED_ID, False)]


def test_a_commits_op_is_found_after_a_squash_in_a_clone_without_the_branch(repo, tmp_path):
    trail = Trail(repo.path)
    op = trail.open("Add VAT").invocation_id
    repo.write("vat.py", "RATE = 0.2\n")
    repo.git("add", "vat.py")
    repo.git("commit", "-q", "-m", "Add VAT")
    linked = trail.close(op, outcome="done", commit="HEAD").commit_link
    squash(repo)
    clone = repo.clone(tmp_path / "clone")
    assert [found["invocation_id"] for found in gittrail(clone, "why", "HEAD", "--json").json()["ops"]] == [
        op
    ]
    assert trail.show(op)["unresolved_commits"] == []
    assert f"{linked} (not in this repository)" in gittrail(clone, "op", "show", op).out


def test_another_tools_model_id_is_not_presented_as_fact(repo):
    shown = gittrail(repo, "op", "show", foreign_op(repo, model_id="acme/demo-model")).out
    assert "recommended model  acme/demo-model" in shown and "\nmodel " not in shown


def test_a_key_inside_json_lines_never_reaches_the_remote_and_prompts_can_stay_out(repo, tmp_path):
    pasted, secret = SECRETS["github"]
    transcript = lines({"text": f"use\n{pasted}\n", "inner": json.dumps({"password": "hunter22"})})
    repo.commit(files={".gittrail.toml": "[commit]\nevidence = true\n"})
    trail = Trail(repo.path)
    trail.close(trail.open(transcript).invocation_id, outcome="done", evidence_text=transcript, commit="HEAD")
    repo.commit(files={".gittrail.toml": '[privacy]\nrequest = "none"\n'})
    trail.close(trail.open("Call Ada about the rash").invocation_id, outcome="done")
    remote = Checkout.create(tmp_path / "remote", "--bare")
    repo.git("push", "-q", remote.path, "topic")
    pushed = remote.git("cat-file", "--batch-all-objects", "--batch")
    assert "[masked]" in pushed and not any(text in pushed for text in (secret, "hunter22", "rash"))


def test_one_repositorys_consent_is_not_its_neighbours(repo, tmp_path):
    repo.git("config", "gittrail.propagate", "absent")
    clone = repo.clone(tmp_path / "clone")
    for checkout in (repo, clone):
        Trail(checkout.path).open("Fix it")
    tried = [(each.path / "kitty-ops/propagation-errors.jsonl").exists() for each in (repo, clone)]
    assert tried == [True, False]
