"""Committed histories: each commit against every parent, and the two ends."""

import pytest

from gittrail.gate.check import check_all
from tests.gate.scenes import (
    EDITED,
    RECORD,
    SEED,
    SETTINGS,
    SPINE,
    diverge,
    follow_hint,
    found,
    on_main,
    path_of,
    pushed,
    record,
    rows,
    server_of,
    since,
    staged,
    sweep,
    whole,
)


def test_an_honest_branch_passes_after_the_primary_moved_on(team):
    diverge(team, record(1), record(2))
    verdict = since(team)
    assert verdict.ok and verdict.commits == 1 and not verdict.notices


def test_add_then_edit(team):
    team.commit(files=record(1))
    culprit = team.commit(files=record(1, actor="someone else"))
    verdict = since(team)
    assert found(verdict) == [(path_of(1), "modified", "commit")] and verdict.violations[0].commit == culprit


def test_add_then_delete(team):
    team.commit(files=record(1))
    team.git("revert", "--no-edit", "HEAD")
    assert found(since(team)) == [(path_of(1), "deleted", "commit")]


@pytest.mark.parametrize("behind_a_merge", [False, True])
def test_modify_then_revert_is_a_notice(team, behind_a_merge):
    team.git("switch", "-qc", "side")
    culprit = team.commit(files={RECORD: EDITED})
    team.git("revert", "--no-edit", "HEAD")
    if behind_a_merge:
        team.git("switch", "-q", "topic")
        team.commit(files=record(1))
        team.git("merge", "--no-edit", "side")
    verdict = since(team)
    assert verdict.ok and verdict.notices == [f"{RECORD} was changed in {culprit[:12]}, and is mended"]


def test_an_edit_inside_a_merge_commit(team):
    diverge(team, record(1), record(2))
    team.git("merge", "--no-commit", "main")
    merge = team.commit("Merge", {RECORD: EDITED})
    (violation,) = since(team).violations
    assert (violation.path, violation.rule, violation.commit) == (RECORD, "modified", merge)


def test_a_merge_that_keeps_only_our_side_drops_the_primarys_record(team):
    diverge(team, record(1), record(2))
    team.git("merge", "--no-edit", "-s", "ours", "main")
    assert found(since(team)) == [(path_of(1), "deleted", "commit")]


def test_a_merge_that_keeps_only_our_side_drops_a_side_branchs_record(team):
    team.git("switch", "-qc", "side")
    team.commit(files=record(1))
    team.git("switch", "-q", "topic")
    team.git("merge", "--no-edit", "--no-ff", "-s", "ours", "side")
    assert found(since(team)) == [(path_of(1), "deleted", "commit")]


def test_an_edit_that_the_primary_accepted_may_be_merged_into_an_older_branch(team):
    diverge(team, {RECORD: EDITED}, record(1))
    team.git("push", "-q", "origin", "main")
    team.git("merge", "--no-commit", "main")
    assert staged(team).ok
    team.commit("Merge")
    assert since(team).ok


def test_an_octopus_merge(team):
    for number in (1, 2):
        team.git("switch", "-qc", f"side{number}", "main")
        team.commit(files=record(number))
    team.git("switch", "-q", "topic")
    team.git("merge", "--no-ff", "--no-commit", "side1", "side2")
    assert staged(team).ok
    team.git("rm", "-qf", path_of(2))
    assert found(staged(team)) == [(path_of(2), "deleted", "index")]
    team.commit("Merge")
    assert found(since(team)) == [(path_of(2), "deleted", "commit")]


def test_an_unrelated_history_cannot_bring_an_older_looking_record(team):
    team.git("switch", "-q", "--orphan", "forged")
    team.commit(files={RECORD: EDITED})
    team.git("switch", "-q", "topic")
    team.git("merge", "--no-edit", "--allow-unrelated-histories", "-X", "theirs", "forged")
    assert found(since(team)) == [(RECORD, "modified", "commit")]


@pytest.mark.parametrize("disguise", ["replace", "graft"])
def test_replace_refs_and_grafts_hide_nothing(team, disguise):
    team.commit(files=record(1))
    head = team.commit(files=record(1, actor="someone else"))
    if disguise == "replace":
        team.git("replace", "--graft", head, "main")
    else:
        team.write(".git/info/grafts", f"{head} {team.git('rev-parse', 'main')}\n")
    assert team.git("rev-list", "--count", "main..") == "1"
    assert found(since(team)) == [(path_of(1), "modified", "commit")]


def test_a_rebased_branch_may_be_pushed_by_force(team):
    diverge(team, record(1), record(2))
    old = team.head()
    team.git("push", "-q", "origin", "main", "topic")
    team.git("rebase", "main")
    assert pushed(team, "topic", old, team.head()).ok and since(team, old).ok


def test_a_rewound_primary_fails_with_an_empty_range(team):
    before = on_main(team, record(1))
    team.git("switch", "-q", "main")
    team.git("reset", "-q", "--hard", "HEAD~")
    verdict = since(team, before)
    assert verdict.commits == 0 and found(verdict) == [(path_of(1), "deleted", "range")]
    follow_hint(team, verdict)
    assert since(team, before).ok


def test_a_rewound_primary_that_drops_no_record_is_a_notice(team):
    before = on_main(team, {"a.py": ""})
    verdict = pushed(team, "main", before, team.git("rev-parse", "main~"))
    assert verdict.ok and "rewrites the primary's history" in verdict.notices[0]


def test_an_empty_range_is_never_a_plain_pass(team):
    assert "no commits" in whole(team).notices[0]


def test_a_reverted_squash_passes_after_the_hinted_repair(hooked):
    hooked.commit(files={"vat.py": "RATE = 0.2\n", **record(1), **record(2)})
    sweep(hooked, 3)
    hooked.git("switch", "-q", "main")
    hooked.git("merge", "--squash", "topic")
    hooked.git("commit", "-m", "Round VAT")
    hooked.git("push", "-q")
    hooked.git("switch", "-qc", "revert")
    hooked.git("revert", "--no-edit", "HEAD")
    hooked.write("staged.py", "")
    hooked.git("add", "staged.py")
    verdict = whole(hooked)
    assert found(verdict) == [(path_of(1), "deleted", "commit")]
    assert verdict.violations[0].others == (path_of(2), SPINE)
    follow_hint(hooked, verdict)
    assert hooked.status() == ["A  staged.py"]
    hooked.git("push", "-q", "origin", "revert", "revert:main")
    assert not (hooked.path / "vat.py").exists() and hooked.read(SPINE) == rows(900, 3)
    assert check_all(hooked.workspace()).ok


@pytest.mark.parametrize(
    "damage",
    [
        {RECORD: EDITED},
        {SPINE: rows(1)},
        {SPINE: rows(900) + "junk\n"},
        {SPINE: rows(900).replace("abandoned", "done")},
    ],
)
def test_damage_that_reached_the_primary_can_be_undone(hooked, damage):
    on_main(hooked, damage)
    hooked.git("push", "-q", "--no-verify", "origin", "main")
    assert whole(hooked).ok
    verdict = check_all(hooked.workspace())
    assert [violation.path for violation in verdict.violations] == list(damage)
    follow_hint(hooked, verdict)
    hooked.git("push", "-q", "origin", "topic", "topic:main")
    assert check_all(hooked.workspace()).ok and hooked.read(RECORD) == SEED
    assert hooked.read(SPINE).startswith(rows(900))


@pytest.mark.parametrize("on_a_branch", [False, True])
def test_damage_deep_in_a_long_history_can_be_undone_if_the_first_bytes_had_landed(repo, on_a_branch):
    repo.commit(files=record(1))
    if not on_a_branch:
        repo.git("branch", "-f", "main")
    repo.commit(files=record(1, actor="someone else"))
    repo.git("switch", "-q", "main")
    repo.git("merge", "--no-ff", "--no-edit", "topic")
    empty = "commit refs/heads/main\ncommitter Test <test@example.invalid> 1700000000 +0000\ndata 0\n"
    repo.git("fast-import", "--quiet", stdin=f"{empty}from {repo.head()}\n{empty * 600}")
    repo.git("switch", "-qC", "topic")
    repo.commit(files=record(1))
    assert since(repo).ok != on_a_branch
    repo.git("switch", "-qC", "topic", "main")
    repo.commit(files={RECORD: EDITED})
    assert found(since(repo)) == [(RECORD, "modified", "commit")]


def test_a_damaged_record_may_not_become_a_third_thing(team):
    on_main(team, {RECORD: EDITED})
    team.git("push", "-q", "origin", "main")
    team.commit(files={RECORD: EDITED + "{}\n"})
    assert found(since(team)) == [(RECORD, "modified", "commit")]


def test_all_starts_at_the_since_setting(repo):
    start = on_main(repo, {RECORD: EDITED})
    assert found(check_all(repo.workspace())) == [(RECORD, "modified", "commit")]
    on_main(repo, {SETTINGS: f'[gate]\nsince = "{start}"\n'})
    verdict = check_all(repo.workspace())
    assert verdict.ok and (verdict.base, verdict.commits) == (start, 1)
    repo.commit(files={RECORD: EDITED + "{}\n"})
    assert not check_all(repo.workspace()).ok


def test_a_trunk_with_no_remote_is_checked_whole(repo):
    repo.git("switch", "-q", "main")
    repo.commit(files={RECORD: EDITED})
    repo.commit(files={"a.py": ""})
    assert found(whole(repo)) == [(RECORD, "modified", "commit")]


def test_a_tag_named_like_the_primary_does_not_stand_in_for_it(repo):
    repo.commit(files={RECORD: EDITED})
    repo.git("tag", "main")
    assert found(whole(repo)) == [(RECORD, "modified", "commit")]


@pytest.mark.parametrize("depth", [1, 2])
def test_a_shallow_clone_fails_closed_and_the_hint_mends_it(team, tmp_path, depth):
    team.commit(files={RECORD: EDITED})
    team.commit(files=record(1))
    team.git("push", "-q", "origin", "topic")
    clone = server_of(team).clone(tmp_path / "shallow", f"--depth={depth}", "--branch=topic")
    for form in ((), ("--all",), ("--base", "origin/main")):
        error = clone.error("gate", *form, status=2)
        assert error["error"] == "shallow_history"
    assert staged(clone).ok
    clone.run("sh", "-c", error["hint"].split("`")[1])
    assert found(whole(clone)) == [(RECORD, "modified", "commit")]


def test_a_shallow_clone_that_holds_the_whole_range_is_checked(team, tmp_path):
    clone = server_of(team).clone(tmp_path / "shallow", "--depth=1")
    clone.commit(files={RECORD: EDITED})
    assert found(whole(clone)) == [(RECORD, "modified", "commit")]


def test_a_clone_without_the_primary_fails_closed_and_the_hint_mends_it(team, tmp_path):
    team.commit(files={RECORD: EDITED})
    team.git("push", "-q", "origin", "topic")
    clone = server_of(team).clone(tmp_path / "single", "--single-branch", "--branch=topic")
    error = clone.error("gate", status=2)
    assert error["error"] == "missing_base"
    clone.run("sh", "-c", error["hint"].split("`")[1])
    assert found(whole(clone)) == [(RECORD, "modified", "commit")]


@pytest.mark.parametrize("form", [("--base", "HEAD~"), ("--base", "origin/topic"), ("--all",)])
def test_no_form_passes_in_a_clone_without_the_primary(team, tmp_path, form):
    team.commit(files=record(1))
    team.git("push", "-q", "origin", "topic")
    clone = server_of(team).clone(tmp_path / "single", "--single-branch", "--branch=topic")
    clone.commit(files=record(2))
    assert clone.error("gate", *form, status=2)["error"] == "missing_base"
    clone.commit(files={RECORD: EDITED})
    assert clone.json("gate", *form, status=1)["violations"][0]["path"] == RECORD


def test_a_base_on_another_remote_stands_in_for_a_missing_primary(team, tmp_path):
    team.commit(files=record(1))
    team.git("push", "-q", "origin", "topic")
    clone = server_of(team).clone(tmp_path / "other", "--origin=upstream", "--branch=topic")
    assert clone.json("gate", "--base", "upstream/main")["ok"]


@pytest.mark.parametrize("path", [SPINE, SETTINGS, "kitty-ops"])
def test_a_missing_object_fails_closed(team, path):
    on_main(team, {SETTINGS: '[gate.roots]\n"kitty-ops" = "commit"\n', SPINE: rows(900, 1)})
    team.git("push", "-q", "origin", "main")
    team.commit(files={SPINE: rows(2), SETTINGS: ""})
    oid = team.git("rev-parse", f"main:{path}")
    (team.path / ".git/objects" / oid[:2] / oid[2:]).unlink()
    assert oid in team.cli("gate", "--base", "main", status=2).stderr


def test_a_range_needs_no_work_tree(team):
    team.commit(files={RECORD: EDITED})
    team.git("push", "-q", "origin", "topic")
    verdict = server_of(team).json("gate", "--base", "main", "--head", "topic", status=1)
    assert [violation["path"] for violation in verdict["violations"]] == [RECORD]


def test_a_real_trail_passes_until_it_is_edited(corpus):
    assert whole(corpus).ok
    victim = min((corpus.path / "kitty-ops").glob("01*.jsonl"))
    victim.write_bytes(victim.read_bytes().replace(b"started", b"Started"))
    assert found(whole(corpus)) == [(f"kitty-ops/{victim.name}", "modified", "disk")]
