"""What a change would do once it is merged or rebased, and history that the change itself supplies."""

import pytest

from gittrail.gate.check import check_all
from gittrail.gate.mend import mend
from gittrail.privacy.masking import MASK
from tests.gate.scenes import (
    EDITED,
    RECORD,
    SEED,
    SETTINGS,
    SPINE,
    create,
    diverge,
    follow_hint,
    found,
    on_main,
    path_of,
    pushed,
    record,
    rows,
    since,
    sweep,
    whole,
)
from tests.support import lines, op_id, started

NEW = record(1)[path_of(1)]
FORGED = NEW.replace("done", "fail")
LANDING = [(path_of(1), "landing", "range")]


def land(repo, *options):
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "--no-edit", *options, "topic")
    repo.git("switch", "-qC", "topic")


def merge_main(repo, files):
    """A merge commit that also writes `files`."""
    repo.git("merge", "--no-commit", "--no-ff", "main", status=None)
    repo.commit("Merge", files)


@pytest.mark.parametrize("way", ["--no-ff", "--ff-only"])
def test_a_second_first_version_never_replaces_the_primarys(repo, way):
    diverge(repo, record(1), {path_of(1): FORGED})
    merge_main(repo, record(1))
    assert since(repo).ok
    land(repo, way)
    verdict = check_all(repo.workspace())
    assert verdict.ok and "more than one first version" in verdict.notices[0]
    repo.commit(files={path_of(1): FORGED})
    assert found(since(repo)) == [(path_of(1), "modified", "commit")]
    land(repo, way)  # Past the gate. It is seen, and --fix does not choose.
    verdict = mend(repo.workspace(), check_all(repo.workspace()))
    assert "corrections" in verdict.violations[0].hint and repo.status() == []
    repo.commit(files=record(1))
    assert not since(repo).ok


def test_a_record_that_was_deleted_and_added_again_fails_all(repo):
    repo.git("switch", "-q", "main")
    repo.git("rm", "-q", RECORD)
    repo.commit()
    repo.commit(files={RECORD: EDITED})
    assert found(check_all(repo.workspace())) == [(RECORD, "modified", "commit")]


@pytest.mark.parametrize(
    ("settings", "landed"),
    [("", NEW.replace("VAT", MASK)), ('[gate.roots]\n"kitty-ops" = "primary"\n', FORGED)],
    ids=["unmasked", "draft"],
)
def test_what_a_file_was_before_it_landed_cannot_be_restored(repo, settings, landed):
    on_main(repo, {SETTINGS: settings})
    repo.commit(files=record(1))
    repo.commit(files={path_of(1): landed})
    assert since(repo).ok
    land(repo, "--ff-only")
    repo.commit(files=record(1))
    assert found(since(repo)) == [(path_of(1), "modified", "commit")]


@pytest.mark.parametrize("damage", ["edit", "deletion"])
def test_no_repair_brings_back_text_that_was_masked_before_it_landed(repo, damage):
    masked = NEW.replace("VAT", MASK)
    repo.commit(files=record(1))
    repo.commit(files={path_of(1): masked})
    repo.git("rm", "-q", path_of(1))
    repo.commit(files={path_of(1): masked.replace("done", "fail")} if damage == "edit" else {})
    land(repo, "--ff-only")
    verdict = check_all(repo.workspace())
    assert "corrections" in verdict.violations[0].hint and not verdict.repairs
    assert "VAT" not in verdict.violations[0].diff


def test_a_moved_since_tag_makes_no_version_the_first(repo):
    on_main(repo, {SETTINGS: '[gate]\nsince = "v1"\n'})
    repo.git("tag", "v1", repo.commit(files={RECORD: EDITED}))
    repo.commit(files={RECORD: SEED})
    land(repo, "--ff-only")
    repo.commit(files={RECORD: EDITED})
    assert not since(repo).ok


def test_a_merge_that_follows_a_rename_into_the_trail(repo):
    draft = NEW + "{}\n" * 5
    on_main(repo, {"draft": draft})
    repo.commit(files={"draft": draft.replace("done", "fail")})
    repo.git("switch", "-q", "main")
    repo.git("mv", "draft", path_of(1))
    repo.commit()
    objects = repo.git("count-objects")
    assert found(since(repo, head="topic")) == LANDING and repo.git("count-objects") == objects


def test_a_merge_that_carries_an_edit_into_a_new_record_invites_no_rewrite(repo):
    draft = NEW + "{}\n" * 5
    on_main(repo, {"draft": draft})
    repo.git("mv", "draft", path_of(1))
    repo.commit()
    diverge(repo, {"draft": draft.replace("done", "fail")}, {"a.py": ""})
    assert found(since(repo)) == LANDING
    land(repo)  # Past the gate. The primary never held the draft's first text there.
    assert "fail" in repo.read(path_of(1))
    assert "corrections" in check_all(repo.workspace()).violations[0].hint
    repo.commit(files={path_of(1): draft})
    assert found(since(repo)) == [(path_of(1), "modified", "commit")]


def test_a_restoration_is_listed_with_what_it_does_to_the_op(repo):
    on_main(repo, {RECORD: SEED.replace("done", "failed")})
    repo.commit(files={RECORD: SEED})
    verdict = since(repo)
    assert verdict.ok
    assert [each[1:5] for each in verdict.amendments] == [("restoration", RECORD, "failed", "done")]


@pytest.mark.parametrize("damaged", [rows(900, 1)[:-40], rows(900, 1).replace("abandoned", "done")])
def test_the_restoration_of_a_spine_lists_the_ops_that_it_touches(repo, damaged):
    on_main(repo, {path_of(1): lines(started(op_id(1))), SPINE: rows(900, 1)})
    on_main(repo, {SPINE: damaged})
    repo.commit(files={SPINE: rows(900, 1)})
    verdict = since(repo)
    assert verdict.ok
    assert (op_id(1), "restoration", "abandoned") in [
        (*each[:2], each.outcome) for each in verdict.amendments
    ]


def test_a_rebase_that_follows_a_rename_into_the_trail(repo):
    diverge(repo, record(1), {"a.py": ""})
    repo.write("draft", NEW)
    repo.git("add", "-A")
    merge = repo.git("commit-tree", "-p", "HEAD", "-p", "HEAD~", "-m", "Merge", repo.git("write-tree"))
    repo.git("reset", "-q", "--hard", merge)
    repo.commit(files={"draft": FORGED})
    assert found(since(repo)) == LANDING
    repo.git("rebase", "-q", "main")
    assert repo.read(path_of(1)) == FORGED


@pytest.mark.parametrize("kind", ["whole", "partial"])
def test_a_rebase_that_leaves_out_the_mending_commit(repo, kind, tmp_path):
    on_main(repo, record(1))
    for branch in ("main", "topic"):
        repo.git("switch", "-q", branch)
        repo.commit(files={path_of(1): FORGED, f"{branch}.py": ""})
        repo.commit(files=record(1))
    assert found(since(repo.as_kind(kind, tmp_path / "clone"))) == LANDING
    repo.git("rebase", "-q", "main")
    assert repo.read(path_of(1)) == FORGED


@pytest.mark.parametrize(
    ("path", "shown", "hidden"),
    [(SETTINGS, "", "[gate.roots]\n"), (".gitattributes", "", "* ident\n"), (path_of(1), NEW, FORGED)],
    ids=["rules", "attributes", "new record"],
)
def test_what_only_a_merge_commit_takes_back(repo, path, shown, hidden):
    diverge(repo, {"a.py": ""}, {path: shown})
    repo.commit(files={path: hidden})
    merge_main(repo, {path: shown})
    assert found(since(repo)) == [(path, "landing", "range")]


def test_a_fast_forward_cannot_give_a_record_another_origin(repo):
    diverge(repo, record(1), {path_of(1): FORGED})
    repo.commit(files=record(1))
    merge_main(repo, {})
    assert found(since(repo)) == LANDING
    land(repo, "--ff-only")
    assert not check_all(repo.workspace()).ok


NEW_ROOT = {SETTINGS: '[gate.roots]\n"kitty-ops" = "commit"\n"docs" = "commit"\n'}


def test_new_rules_may_come_on_a_branch_that_is_behind_or_has_merged(repo):
    diverge(repo, {"a.py": ""}, NEW_ROOT)
    assert since(repo).ok
    merge_main(repo, {})
    assert since(repo).ok


def test_new_rules_are_tried_on_the_history_that_a_rebase_makes(repo):
    text = "".join(f"line {number}\n" for number in range(20))
    on_main(repo, {"draft": text})
    repo.git("switch", "-qc", "side")
    repo.commit(files={"draft": text + "more\n"})
    repo.git("switch", "-q", "topic")
    repo.git("rm", "-q", "draft")
    repo.commit(files={"docs/page": text, **NEW_ROOT})
    repo.git("merge", "-q", "--no-edit", "-s", "ours", "side")
    assert found(since(repo)) == [(SETTINGS, "rules_needed", "range")]
    repo.git("rebase", "-qf", "main")
    assert "more" in repo.read("docs/page")


def test_every_merge_base_counts(repo):
    diverge(repo, record(1), record(2))
    main, topic = repo.git("rev-parse", "main"), repo.head()
    repo.git("merge", "--no-edit", main)
    repo.git("switch", "-q", "main")
    repo.git("merge", "--no-edit", topic)
    repo.git("switch", "-q", "topic")
    assert len(repo.git("merge-base", "--all", "main", "topic").split()) == 2 and since(repo).ok
    for number in (1, 2):
        repo.git("switch", "-qC", "edit", "topic")
        repo.git("rm", "-q", path_of(number))
        repo.commit()
        assert [violation.path for violation in since(repo).violations] == [path_of(number)]


def test_a_pull_request_is_judged_against_the_primary_whatever_its_target(repo):
    repo.git("branch", "stacked", repo.commit(files={RECORD: EDITED}))
    repo.commit(files={"a.py": ""})
    assert found(since(repo, "stacked")) == [(RECORD, "modified", "commit")]


def test_a_base_further_back_takes_in_the_primarys_own_commits(repo):
    on_main(repo, {RECORD: EDITED})
    repo.commit(files={"a.py": ""})
    assert since(repo).ok and found(since(repo, "main~")) == [(RECORD, "modified", "commit")]


def test_the_primary_may_be_merged_into_a_release_branch(team):
    diverge(team, {SPINE: rows(900, 1)}, {SPINE: rows(900, 2)})
    team.git("push", "-q", "origin", "main")
    team.git("branch", "release")
    team.git("merge", "--no-edit", "main")
    assert since(team, "release").ok


@pytest.mark.parametrize("options", [(), ("--squash",)])
def test_a_subtree_may_have_a_trail_of_its_own(team, tmp_path, options):
    if team.run("git", "subtree", "-h", status=None).returncode == 1:
        pytest.skip("git subtree is not installed")
    library = create(tmp_path / "library")
    library.commit(files={SPINE: rows(7), **record(1)})
    for command in ("add", "pull"):
        team.git("subtree", command, "-q", "--prefix=vendor", *options, "-m", "Vendor", library.path, "main")
        assert since(team).ok and check_all(team.workspace()).ok
        library.commit(files=record(2))
        sweep(library, 8)
    team.git("rm", "-q", RECORD)
    team.commit()
    assert found(since(team)) == [(RECORD, "deleted", "commit")]


def test_a_revert_of_many_records_is_a_few_lines(team):
    on_main(team, {path: text for number in range(30) for path, text in record(number).items()})
    team.git("push", "-q", "origin", "main")
    team.git("revert", "--no-edit", "HEAD")
    assert len(team.cli("gate", status=1).stdout.splitlines()) == 3
    follow_hint(team, whole(team))
    assert whole(team).ok and team.git("diff", "main") == ""


def test_a_rebase_that_joins_two_versions_by_union(repo):
    diverge(repo, record(1), {".gitattributes": "*.jsonl merge=union\n"})
    repo.commit(files={path_of(1): FORGED, ".gitattributes": ""})
    merge_main(repo, record(1))
    assert found(since(repo)) == LANDING
    repo.git("rebase", "-q", "main")
    assert "fail" in repo.read(path_of(1))


def test_a_forced_push_cannot_bring_another_first_version(repo):
    repo.git("switch", "-q", "--orphan", "forged")
    repo.commit(files={RECORD: EDITED})
    head = repo.commit(files={RECORD: SEED})
    assert found(pushed(repo, "main", repo.git("rev-parse", "main"), head)) == [
        (RECORD, "modified", "commit")
    ]


def test_a_restoration_excuses_only_the_first_version(repo):
    on_main(repo, {RECORD: EDITED})
    diverge(repo, {"a.py": ""}, {RECORD: EDITED + "{}\n"})
    merge_main(repo, {RECORD: SEED})
    assert not since(repo).ok


@pytest.mark.parametrize(("moved_to", "passes"), [("kitty-ops/run.log", False), ("logs/run.log", True)])
def test_an_edit_of_a_file_that_is_faintly_like_one_that_the_trail_gained(repo, moved_to, passes):
    def log(end):
        return "".join(f"{number}\r\n" for number in range(100, end))

    on_main(repo, {"run.log": log(200)})
    repo.commit(files={"run.log": log(200).replace("105", "EVIL")})
    repo.git("switch", "-q", "main")
    repo.git("rm", "-q", "run.log")
    repo.commit(files={moved_to: log(280), **record(1)})
    assert found(since(repo, head="topic")) == [(moved_to, "landing", "range")] * (not passes)


def test_an_attribute_cannot_hide_a_rename_on_the_primary(repo):
    log = "".join(f"{number}\n" for number in range(1000, 1200))
    on_main(repo, {".gitattributes": "run.log diff\n", "run.log": "\0\n" + log.replace("\n", "\r\n")})
    (repo.path / "run.log").chmod(0o755)
    repo.git("update-index", "--chmod=+x", "run.log")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.git("rm", "-q", "run.log")
    repo.commit(files={"kitty-ops/run.log": log})
    assert found(since(repo, head="topic")) == [("kitty-ops/run.log", "landing", "range")]
    repo.git("merge", "-q", "--no-edit", "topic")
    assert repo.git("ls-files", "-s", "kitty-ops/run.log").startswith("100755")


@pytest.mark.parametrize("in_a_merge", [False, True])
def test_an_attribute_cannot_hide_a_rename_on_the_branch(repo, in_a_merge):
    old = rows(*range(10, 30))
    on_main(repo, {".gitattributes": "decoy -diff\n", "draft": old})
    repo.git("rm", "-q", "draft")
    repo.commit(files={"decoy": old.replace("\n", "\r\n", 16), SPINE: rows(*range(13, 30))})
    if in_a_merge:
        parents = ("-p", "main", "-p", "main~")
        repo.git("reset", "-q", "--hard", repo.git("commit-tree", *parents, "-m", "Merge", "HEAD^{tree}"))
    repo.git("switch", "-q", "main")
    repo.commit(files={"draft": old + rows(99)})
    assert found(since(repo, head="topic")) == [(SPINE, "landing", "range")]
    repo.git("merge", "-q", "--no-edit", "topic")
    assert rows(99) in repo.read(SPINE)


def test_an_attribute_cannot_hide_a_rename_into_the_attributes(repo):
    notes = "".join(f"#{number}\n" for number in range(100, 200))
    on_main(repo, {".gitattributes": "notes -diff\n", "notes": notes})
    repo.git("rm", "-q", "notes")
    repo.commit(files={"decoy": notes.replace("\n", "\r\n"), ".kittify/.gitattributes": notes[50:]})
    repo.git("switch", "-q", "main")
    repo.commit(files={"notes": notes + "* ident\n", ".gitattributes": "decoy -diff\n"})
    assert found(since(repo, head="topic")) == [(".kittify/.gitattributes", "landing", "range")]
    repo.git("merge", "-q", "--no-edit", "topic")
    assert "ident" in repo.read(".kittify/.gitattributes")


def test_renames_of_source_files_pass_on_either_side(repo):
    one, two = ("".join(f"{name}{number} = 0\n" for number in range(50)) for name in "ab")
    on_main(repo, {"a.py": one, "b.py": two})
    for branch, number, moved, edited in (("main", 1, "a.py", "b.py"), ("topic", 2, "b.py", "a.py")):
        repo.git("switch", "-q", branch)
        repo.git("mv", moved, f"new_{moved}")
        repo.append(edited, "more = 1\n")
        repo.commit(files=record(number))
    assert since(repo).ok


def test_an_attribute_cannot_make_a_mending_commit_look_repeated(repo):
    log = "kitty-ops/run.log"
    on_main(repo, {log: "\0 passed\n", ".gitattributes": "*.log diff\n"})
    for branch, forged in (("main", "\0  failed\n"), ("topic", "\0 failed\n")):
        repo.git("switch", "-q", branch)
        repo.commit(files={log: forged, f"{branch}.py": ""})
        repo.commit(files={log: "\0 passed\n"})
    assert found(since(repo)) == [(log, "landing", "range")]
    repo.git("rebase", "-q", "main")
    assert "failed" in repo.read(log)


def test_an_attribute_cannot_choose_which_commit_a_rebase_leaves_out(repo):
    text = NEW + "{}\n" * 9
    forged = text.replace("VAT", "tax")
    on_main(repo, {path_of(1): text})
    repo.git("switch", "-q", "main")
    for version in (text + "tail\n", forged + "tail\n", forged, text):
        repo.commit(files={path_of(1): version})
    repo.git("switch", "-q", "topic")
    for files in ({".gitattributes": "*.jsonl -diff\n"}, {path_of(1): forged}, {path_of(1): text}):
        repo.commit(files=files)
    assert found(since(repo)) == LANDING
    repo.git("rebase", "-q", "main")
    assert repo.read(path_of(1)) == forged
