"""Which settings judge a change, and the corrections that admit one."""

import pytest

from gittrail.base.layout import record_paths
from gittrail.config.settings import parse_settings
from gittrail.gate.check import check_all
from gittrail.privacy.masking import MASK
from tests.gate.scenes import (
    EDITED,
    RECORD,
    SEED,
    SETTINGS,
    SPINE,
    follow_hint,
    found,
    on_main,
    path_of,
    pushed,
    record,
    rows,
    since,
    staged,
    sweep,
    whole,
)
from tests.support import SEED_ID, op_id

SPECS = '[gate.roots]\n"kitty-ops" = "primary"\n"kitty-specs" = "primary"\n'


def correction(path, blob):
    return f'[[gate.corrections]]\npath = "{path}"\nblob = "{blob}"\nreason = "A leak"\n'


def blob_of(repo, content):
    return repo.git("hash-object", "--stdin", stdin=content)


@pytest.mark.parametrize(
    "excuse",
    [
        "[gate.roots]\n",
        '[gate.roots]\n"other" = "commit"\n',
        'primary = "topic"\n',
        '[gate]\nsince = "HEAD"\n',
        correction(RECORD, "deleted"),
    ],
)
def test_a_change_cannot_excuse_itself(team, excuse):
    team.write(SETTINGS, excuse)
    team.git("rm", "-q", RECORD)
    team.git("add", "-A")
    assert found(staged(team)) == [(RECORD, "deleted", "index")]
    head = team.commit()
    old = team.git("rev-parse", "main")
    verdicts = (
        whole(team),
        since(team),
        check_all(team.workspace()),
        pushed(team, "topic", None, head),
        pushed(team, "main", old, head),
    )
    also = [(SETTINGS, "since_not_landed", "range")] * ("since" in excuse)
    assert [found(verdict) for verdict in verdicts] == [[*also, (RECORD, "deleted", "commit")]] * 5


def test_unpushed_settings_on_the_local_primary_do_not_count(team):
    on_main(team, {SETTINGS: correction(RECORD, "deleted")})
    team.git("rm", "-q", RECORD)
    assert found(staged(team)) == [(RECORD, "deleted", "index")]


def test_a_change_to_the_rules_is_pointed_out(team):
    team.commit(files={SETTINGS: "[privacy]\nmask = false\n"})
    assert not since(team).notices
    team.commit(files={SETTINGS: "[gate.roots]\n"})
    verdict = since(team)
    assert verdict.ok and "own rules" in verdict.notices[0]


@pytest.mark.parametrize("had_settings", [False, True])
@pytest.mark.parametrize("committed", [False, True])
def test_a_change_that_breaks_the_gates_settings_is_refused(hooked, had_settings, committed):
    on_main(hooked, {SETTINGS: 'primary = "main"\n'} if had_settings else {})
    hooked.git("push", "-q", "origin", "main")
    hooked.write(SETTINGS, "[gate]\nrots = []\n")
    hooked.commit() if committed else hooked.git("add", "-A")
    verdict = whole(hooked)
    assert found(verdict) == [(SETTINGS, "invalid_settings", "range" if committed else "index")]
    assert "'roots'" in verdict.violations[0].message
    follow_hint(hooked, verdict)
    assert whole(hooked).ok


def test_other_sections_are_not_the_gates_business(repo):
    repo.commit(files={SETTINGS: "[privacy]\nmsak = true\n"})
    assert whole(repo).ok


def test_invalid_settings_on_the_primary_mean_the_defaults(repo):
    on_main(repo, {SETTINGS: "[gate\n"})
    repo.commit(files={RECORD: EDITED})
    verdict = whole(repo)
    assert found(verdict) == [(RECORD, "modified", "commit")] and "defaults apply" in verdict.notices[0]


def test_settings_as_windows_saves_them(repo):
    on_main(repo, {SETTINGS: "\ufeff[gate.roots]\r\n'./audit/' = 'commit'\r\n", "audit/a": "one\n"})
    repo.commit(files={"audit/a": "two\n"})
    assert found(whole(repo)) == [("audit/a", "modified", "commit")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[gate.roots]\n"kitty-*" = "commit"', "is a pattern"),
        ('[gate.roots]\n"../x" = "commit"', "from the top"),
        ("[gate.roots]\n'a\\b' = 'commit'", "from the top"),
        ('[gate.roots]\na = "never"', "'commit' or 'primary'"),
        ('[gate.roots]\na = "commit"\n"a/" = "primary"', "twice"),
        ('[gate]\nspines = ["log.jsonl"]', "under no root"),
        (f'[gate]\nspines = ["{RECORD}"]', "cannot be a spine"),
        (f'[gate]\nspines = ["kitty-ops/addenda/{op_id(1)}.{op_id(2)}.jsonl"]', "cannot be a spine"),
        ('[gate]\nspines = ["kitty-ops/seals/a.txt"]', "cannot be a spine"),
        ('[gate]\nspines = [".kittify/evidence/a/record.json"]', "cannot be a spine"),
        (correction(RECORD, "abc123"), "full id"),
        (correction("kitty-ops/*", "a" * 40), "pattern only"),
        (correction(RECORD, "deleted").replace("A leak", " "), "reason"),
    ],
)
def test_settings_that_would_guard_less_than_they_say_are_invalid(text, cause):
    parsed = parse_settings(text.encode())
    assert not parsed.is_valid("gate") and cause in parsed.problem


def test_a_primary_root_freezes_only_once_it_lands(repo):
    on_main(repo, {SETTINGS: SPECS, "kitty-specs/landed.md": "one\n"})
    repo.commit(files={"kitty-specs/draft.md": "one\n", **record(1)})
    repo.commit(files={"kitty-specs/draft.md": "two\n"})
    repo.append(path_of(1), "{}\n")
    assert whole(repo).ok
    repo.commit(files={"kitty-specs/landed.md": "two\n"})
    assert found(whole(repo)) == [("kitty-specs/landed.md", "modified", "commit")]


def test_all_judges_a_primary_root_from_where_each_file_landed(repo):
    on_main(repo, {SETTINGS: SPECS})
    repo.commit(files={"kitty-specs/a.md": "one\n"})
    repo.commit(files={"kitty-specs/a.md": "two\n"})
    repo.git("switch", "-q", "main")
    repo.git("merge", "--no-ff", "--no-edit", "topic")
    assert check_all(repo.workspace()).ok
    repo.commit(files={"kitty-specs/a.md": "three\n"})
    assert found(check_all(repo.workspace())) == [("kitty-specs/a.md", "modified", "commit")]


def test_a_spine_named_in_the_settings_takes_any_json_object(repo):
    on_main(repo, {SETTINGS: '[gate]\nspines = ["kitty-ops/log.jsonl"]\n', "kitty-ops/log.jsonl": "{}\n"})
    repo.append("kitty-ops/log.jsonl", '{"a": 1}\n')
    assert whole(repo).ok
    repo.append("kitty-ops/log.jsonl", "[]\n")
    assert found(whole(repo)) == [("kitty-ops/log.jsonl", "spine_invalid_row", "disk")]


def test_a_correction_admits_exactly_its_blob(repo):
    on_main(repo, {SETTINGS: correction(RECORD, blob_of(repo, EDITED))})
    repo.write(RECORD, EDITED + "\n")
    assert not whole(repo).ok
    repo.write(RECORD, EDITED).chmod(0o755)
    assert not whole(repo).ok
    (repo.path / RECORD).chmod(0o644)
    repo.commit()
    verdict = whole(repo)
    assert verdict.ok and verdict.notices == [f"{RECORD} is changed by a correction: A leak"]


def test_what_a_correction_removed_cannot_be_restored(repo):
    on_main(repo, {SETTINGS: correction(RECORD, blob_of(repo, EDITED))})
    on_main(repo, {RECORD: EDITED})
    assert check_all(repo.workspace()).ok
    repo.commit(files={RECORD: SEED})
    assert found(whole(repo)) == [(RECORD, "modified", "commit")]


def test_a_purge_by_pattern(repo):
    on_main(repo, {SETTINGS: correction("kitty-ops/01J1*", "deleted"), **record(1), **record(2)})
    repo.git("rm", "-q", path_of(1), path_of(2))
    repo.commit("Purge")
    assert whole(repo).ok and check_all(repo.workspace()).ok
    repo.git("rm", "-q", RECORD)
    assert found(staged(repo)) == [(RECORD, "deleted", "index")]


def test_a_purge_admits_no_edit(repo):
    on_main(repo, {SETTINGS: correction("kitty-ops", "deleted")})
    repo.commit(files={RECORD: EDITED})
    assert found(whole(repo)) == [(RECORD, "modified", "commit")]


def test_a_corrected_spine_grows_again_but_is_not_cut_back(repo):
    on_main(repo, {SPINE: rows(1, 2), SETTINGS: correction(SPINE, blob_of(repo, rows(2)))})
    repo.commit(files={SPINE: rows(2)})
    sweep(repo, 3)
    assert whole(repo).ok and check_all(repo.workspace()).ok
    repo.git("branch", "-f", "main")
    repo.commit(files={SPINE: rows(2)})
    assert found(whole(repo)) == [(SPINE, "spine_rewritten", "commit")]


def test_a_spine_that_was_corrected_and_has_grown_may_be_squashed(repo):
    on_main(repo, {SPINE: rows(1, 2), SETTINGS: correction(SPINE, blob_of(repo, rows(2)))})
    repo.commit(files={SPINE: rows(2, 3) + "no row\n"})
    assert not since(repo).ok
    on_main(repo, {SPINE: rows(2, 3, 4)})
    assert check_all(repo.workspace()).ok
    for cut_back in (rows(1, 2, 3, 4), rows(2, 4)):
        repo.git("reset", "-q", "--hard", "main")
        repo.commit(files={SPINE: cut_back})
        assert not since(repo).ok


def test_a_correction_lists_the_ops_that_it_changes(repo):
    entries = correction(RECORD, blob_of(repo, EDITED)) + correction(SPINE, blob_of(repo, rows(2)))
    on_main(repo, {SETTINGS: entries, SPINE: rows(1, 2)})
    on_main(repo, {SPINE: rows(1, 2, 3), path_of(3): record(3)[path_of(3)].splitlines(keepends=True)[0]})
    repo.commit(files={RECORD: EDITED, SPINE: rows(2)})
    verdict = since(repo)
    assert verdict.ok and {each.kind for each in verdict.amendments} == {"correction"}
    outcomes = {each.invocation_id: (each.outcome_before, each.outcome) for each in verdict.amendments}
    assert outcomes[SEED_ID] == ("done", "fail") and outcomes[op_id(3)] == ("abandoned", None)
    assert op_id(2) not in outcomes


def test_a_correction_that_only_a_rebase_would_use_is_listed(repo):
    on_main(repo, {SETTINGS: correction(RECORD, blob_of(repo, EDITED))})
    repo.commit(files={RECORD: EDITED})
    repo.git("switch", "-q", "main")
    repo.commit(files={"app.py": ""})
    repo.git("switch", "-q", "topic")
    repo.git("merge", "-q", "--no-commit", "main")
    repo.commit("Merge", {RECORD: SEED})
    verdict = since(repo)
    assert verdict.ok and [(each.kind, each.outcome) for each in verdict.amendments] == [
        ("correction", "fail")
    ]


def test_a_deletion_lists_the_ops_that_stay(repo):
    close = f"kitty-ops/addenda/{op_id(3)}.{op_id(4)}.jsonl"
    opened, closed = record(3)[path_of(3)].splitlines(keepends=True)
    entries = correction(close, "deleted") + correction(RECORD, "deleted")
    on_main(repo, {SETTINGS: entries, path_of(3): opened, close: closed})
    repo.git("rm", "-q", close, RECORD)
    repo.commit()
    verdict = since(repo)
    listed = [(each.invocation_id, each.outcome_before, each.outcome) for each in verdict.amendments]
    assert verdict.ok and listed == [(op_id(3), "done", None)]


@pytest.mark.parametrize("grown", [(), (3,)])
def test_a_spine_under_a_primary_root_is_corrected_by_a_merge(repo, grown):
    settings = '[gate.roots]\n"kitty-ops" = "primary"\n' + correction(SPINE, blob_of(repo, rows(2)))
    on_main(repo, {SETTINGS: settings, SPINE: rows(1, 2)})
    repo.commit(files={SPINE: rows(2, *grown)})
    assert since(repo).ok
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "--no-edit", "topic")
    assert check_all(repo.workspace()).ok


@pytest.mark.parametrize("path", [RECORD, SPINE])
@pytest.mark.parametrize("past", ["corrected", "mended"])
def test_a_correction_that_is_not_used_yet_leaves_history_sound(repo, path, past):
    first, other = (SEED, EDITED) if path == RECORD else (rows(1, 2), rows(2))
    entries = correction(path, blob_of(repo, other))
    on_main(repo, {SPINE: rows(1, 2)})
    on_main(repo, {path: other})
    if past == "mended":
        on_main(repo, {path: first})
    else:
        entries += correction(path, blob_of(repo, first))
    on_main(repo, {SETTINGS: entries})
    assert check_all(repo.workspace()).ok


def test_new_rules_are_tried_on_the_history_that_a_squash_keeps(repo):
    on_main(repo, {SETTINGS: correction(RECORD, blob_of(repo, EDITED))})
    repo.commit(files={RECORD: EDITED, SETTINGS: ""})
    root = repo.git("commit-tree", "-m", "Root", "HEAD^{tree}")
    merge = repo.git("commit-tree", "-m", "Merge", "-p", root, "-p", "main", "HEAD^{tree}")
    assert found(since(repo, head=merge)) == [(SETTINGS, "rules_needed", "range")]


@pytest.mark.parametrize("place", record_paths(SEED_ID), ids=["flat", "dated"])
def test_a_record_that_a_correction_deleted_comes_back_only_by_another(repo, place):
    purge = correction("kitty-ops/01J*", "deleted")
    on_main(repo, {SETTINGS: purge})
    repo.git("rm", "-q", RECORD)
    repo.commit(files=record(1))
    assert since(repo).ok
    repo.git("branch", "-f", "main")
    repo.commit(files={place: EDITED})
    verdict = since(repo)
    assert found(verdict) == [(place, "returned", "range")]
    follow_hint(repo, verdict)
    assert since(repo).ok
    on_main(repo, {SETTINGS: purge + correction(place, blob_of(repo, SEED))})
    repo.commit(files={place: SEED})
    assert since(repo).ok


def test_a_second_erasure_cannot_be_undone_by_the_first_correction(repo):
    once = SEED.replace("VAT", MASK)
    versions, entries = (once, once.replace("cents", MASK)), ""
    for version in versions:
        entries += correction(RECORD, blob_of(repo, version))
        on_main(repo, {SETTINGS: entries})
        assert check_all(repo.workspace()).ok
        repo.commit(files={RECORD: version})
        assert since(repo).ok
        repo.git("branch", "-f", "main")
    repo.commit(files={RECORD: once})
    assert found(since(repo)) == [(RECORD, "modified", "commit")]


def test_a_record_may_be_masked_only_before_it_lands(repo):
    repo.commit(files=record(1))
    repo.commit(files=record(1, request_text=f"Round {MASK} to cents"))
    assert whole(repo).ok
    repo.commit(files={RECORD: SEED.replace("VAT", MASK)})
    (violation,) = whole(repo).violations
    assert violation.path == RECORD and "VAT" not in violation.diff


@pytest.mark.parametrize("needed", ["correction", "since", "root"])
def test_new_rules_may_not_turn_the_past_into_damage(repo, needed):
    settings = {
        "correction": correction(RECORD, blob_of(repo, EDITED)),
        "since": f'[gate]\nsince = "{on_main(repo, {RECORD: EDITED})}"\n',
        "root": '[gate.roots]\n"other" = "commit"\n',
    }
    on_main(repo, {SETTINGS: settings[needed]})
    assert check_all(repo.workspace()).ok
    repo.git("rm", "-q", SETTINGS)
    assert found(staged(repo)) == [(SETTINGS, "rules_needed", "index")]
    repo.commit()
    assert found(since(repo)) == [(SETTINGS, "rules_needed", "range")]


def test_a_correction_that_was_never_used_may_go(repo):
    on_main(repo, {SETTINGS: correction(RECORD, "deleted")})
    repo.commit(files={SETTINGS: ""})
    assert since(repo).ok


def test_an_erasure_on_a_branch_may_land_by_fast_forward(repo):
    repo.commit(files=record(1))
    repo.cli("erase", op_id(1), "--reason", "A leak", stdin="VAT to")
    repo.git("branch", "-f", "main", repo.commit())
    assert check_all(repo.workspace()).ok
    repo.commit(files=record(1))
    assert not since(repo).ok
    on_main(repo, {RECORD: SEED.replace("VAT", MASK)})
    assert found(check_all(repo.workspace())) == [(RECORD, "modified", "commit")]


def test_a_change_of_signers_is_pointed_out(repo):
    on_main(repo, {".gittrail-signers": "# None yet\n"})
    repo.git("rm", "-q", ".gittrail-signers")
    repo.commit()
    assert "whose seals count" in since(repo).notices[0]


def test_roots_that_leave_part_of_the_trail_out_are_pointed_out(repo):
    on_main(repo, {SETTINGS: '[gate.roots]\n"kitty-ops/2024" = "commit"\n'})
    assert "Ops are not guarded" in since(repo).notices[0]


@pytest.mark.parametrize("by_a_merge", [False, True])
def test_a_draft_cannot_come_back_by_tightening_its_root(repo, by_a_merge):
    on_main(repo, {SETTINGS: SPECS})
    repo.commit(files=record(1))
    if by_a_merge:  # One branch takes in another, and then lands by fast-forward.
        merge = repo.git("commit-tree", "-p", "main", "-p", "HEAD", "-m", "Merge", "HEAD^{tree}")
        repo.git("reset", "-q", merge)
    repo.git("branch", "-f", "main", repo.commit(files=record(1, actor="reviewed")))
    assert check_all(repo.workspace()).ok != by_a_merge
    repo.commit(files={SETTINGS: SPECS.replace("primary", "commit")})
    assert found(since(repo)) == [(SETTINGS, "rules_needed", "range")]


def test_since_must_name_a_commit_that_has_landed(repo):
    own = repo.commit(files=record(1))
    repo.commit(files={SETTINGS: f'[gate]\nsince = "{own}"\n'})
    assert found(since(repo)) == [(SETTINGS, "since_not_landed", "range")]
    repo.git("branch", "-f", "main", own)
    assert since(repo).ok


@pytest.mark.parametrize(
    ("rules", "passes"), [(correction("other", "deleted"), True), (SPECS.replace("primary", "commit"), False)]
)
def test_damage_is_undone_only_under_the_rules_that_it_was_done_under(repo, rules, passes):
    on_main(repo, {RECORD: EDITED})
    on_main(repo, {SETTINGS: rules})
    repo.commit(files={RECORD: SEED})
    assert since(repo).ok == passes


@pytest.mark.parametrize("is_deleted", [False, True])
def test_damage_after_a_correction_is_undone_to_the_corrected_bytes(repo, is_deleted):
    masked = SEED.replace("VAT", MASK)
    on_main(repo, {SETTINGS: correction(RECORD, blob_of(repo, masked))})
    on_main(repo, {RECORD: masked})
    (repo.path / RECORD).unlink() if is_deleted else repo.write(RECORD, EDITED.replace("VAT", "tax"))
    repo.git("branch", "-f", "main", repo.commit())
    if not is_deleted:
        repo.commit(files={RECORD: SEED})
        assert not since(repo).ok
        repo.git("reset", "-q", "--hard", "main")
    verdict = check_all(repo.workspace())
    assert "VAT" not in verdict.violations[0].diff
    follow_hint(repo, verdict)
    assert repo.read(RECORD) == masked and since(repo).ok and check_all(repo.workspace()).ok
