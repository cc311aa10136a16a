"""Changes that are not committed yet, and the innocent states that look like them."""

import os

import pytest

from tests.gate.scenes import (
    EDITED,
    RECORD,
    SEED,
    SPINE,
    copy_of,
    create,
    follow_hint,
    found,
    on_main,
    path_of,
    record,
    rows,
    staged,
    whole,
)
from tests.support import KINDS

EDIT = f"sed s/done/fail/ {RECORD} > ../edited && cat ../edited > {RECORD}"
BACKDATE = f"touch -t 202001010000 {RECORD}"
CHECK_OUT_AGAIN = f"rm {RECORD} && git checkout -q -- {RECORD}"
# Each case: a script, the rule and place of the violation, and whether git's own change detection sees it.
TAMPERING = {
    "edit": (EDIT, "modified", "disk", True),
    "append": (f"echo '{{}}' >> {RECORD}", "modified", "disk", True),
    "truncate": (f": > {RECORD}", "modified", "disk", True),
    "delete": (f"rm {RECORD}", "deleted", "disk", True),
    "delete the root": ("rm -r kitty-ops", "deleted", "disk", True),
    "chmod": (f"chmod +x {RECORD}", "mode_changed", "disk", True),
    "assume-unchanged": (
        f"git update-index --assume-unchanged {RECORD} && {EDIT}",
        "modified",
        "disk",
        False,
    ),
    "skip-worktree": (f"git update-index --skip-worktree {RECORD} && {EDIT}", "modified", "disk", False),
    "ignoreStat": (
        f"git config core.ignoreStat true && {CHECK_OUT_AGAIN} && {EDIT}",
        "modified",
        "disk",
        False,
    ),
    "skip-worktree and delete": (
        f"git sparse-checkout disable && git update-index --skip-worktree {RECORD} && rm {RECORD}",
        "deleted",
        "disk",
        False,
    ),
    "same size and time": (
        f"git config core.trustctime false && {BACKDATE} && git update-index --refresh && "
        f"{EDIT} && {BACKDATE}",
        "modified",
        "disk",
        False,
    ),
    "staged edit": (f"{EDIT} && git add -u", "modified", "index", True),
    "staged edit, disk restored": (
        f"{EDIT} && git add -u && git show HEAD:{RECORD} > {RECORD}",
        "modified",
        "index",
        True,
    ),
    "staged chmod": (f"git update-index --chmod=+x {RECORD}", "mode_changed", "index", True),
    "git rm": (f"git rm -q {RECORD}", "deleted", "index", True),
    "rm --cached": (f"git rm -q --cached {RECORD}", "deleted", "index", True),
    "rm --cached and add -N": (
        f"git rm -q --cached {RECORD} && git add -N {RECORD}",
        "deleted",
        "index",
        True,
    ),
    "link to the same bytes": (f"mv {RECORD} copy && ln -s ../copy {RECORD}", "type_changed", "disk", True),
    "staged link": (
        f"mv {RECORD} copy && ln -s ../copy {RECORD} && git add -u",
        "type_changed",
        "index",
        True,
    ),
    "root is a link": ("mv kitty-ops copy && ln -s copy kitty-ops", "type_changed", "disk", True),
    "folder in its place": (f"rm {RECORD} && mkdir {RECORD}", "type_changed", "disk", True),
    "named pipe in its place": (f"rm {RECORD} && mkfifo {RECORD}", "type_changed", "disk", True),
    "rename": (f"git mv {RECORD} {path_of(1)}", "deleted", "index", True),
    "rename out of the root": (f"git mv {RECORD} moved.jsonl", "deleted", "index", True),
    "case-only rename": (f"git mv {RECORD} {RECORD.lower()}", "deleted", "index", True),
    "replace ref over HEAD": (
        f"{EDIT} && git add -u && git replace HEAD $(git commit-tree -m Forged $(git write-tree))",
        "modified",
        "index",
        True,
    ),
}
INNOCENT = {
    "nothing": ":",
    "other work": "echo more >> README.md && git add -u && echo more >> README.md",
    "touch": BACKDATE,
    "chmod with fileMode=false": f"git config core.fileMode false && chmod +x {RECORD}",
    "autocrlf": f"git config core.autocrlf true && {CHECK_OUT_AGAIN} && grep -q '\r' {RECORD}",
    "eol=crlf": f"echo '* text eol=crlf' > .gitattributes && {CHECK_OUT_AGAIN} && grep -q '\r' {RECORD}",
    "sparse checkout without the root": "git sparse-checkout set --no-cone /README.md && test ! -e kitty-ops",
    "sparse index": "git sparse-checkout set --cone --sparse-index src && test ! -e kitty-ops",
    "index version 4": "git update-index --index-version 4",
    "untracked file": f"echo new > {path_of(1)}",
    "intent to add": f"echo new > {path_of(1)} && git add -N {path_of(1)}",
    "new file edited after add": f"echo new > {path_of(1)} && git add -A && echo newer > {path_of(1)}",
    "new file deleted after add": f"echo new > {path_of(1)} && git add -A && rm {path_of(1)}",
}


@pytest.mark.parametrize("case", TAMPERING)
def test_tampering_is_refused_and_the_hint_mends_it(repo, case):
    script, rule, where, git_sees_it = TAMPERING[case]
    repo.run("sh", "-c", script)
    verdict = whole(repo)
    twins = [(RECORD.lower(), "name_clash", where)] if case == "case-only rename" else []
    assert found(verdict) == [(RECORD, rule, where), *twins]
    if git_sees_it:
        assert found(staged(repo)) == found(verdict)
    follow_hint(repo, verdict)
    assert whole(repo).ok and repo.read(RECORD) == SEED


@pytest.mark.parametrize("case", INNOCENT)
def test_innocent_states_pass(repo, case):
    repo.run("sh", "-c", INNOCENT[case])
    assert found(whole(repo)) == found(staged(repo)) == []


@pytest.mark.parametrize("kind", KINDS[1:])
def test_each_kind_of_repository(kind, tmp_path):
    template = create(tmp_path / "seed", "--template=", kind=kind).seed().as_kind(kind, tmp_path / "clone")
    on_main(template, {SPINE: rows(1)})
    assert whole(template).ok
    for number, case in enumerate(("edit", "staged edit, disk restored", "git rm", "assume-unchanged")):
        repo = copy_of(template, tmp_path / str(number))
        script, rule, where, _ = TAMPERING[case]
        repo.run("sh", "-c", script)
        assert found(whole(repo)) == [(RECORD, rule, where)]
    template.commit(files={RECORD: EDITED, SPINE: rows(2)})
    assert found(whole(template)) == [(RECORD, "modified", "commit"), (SPINE, "spine_rewritten", "commit")]
    template.cli("gate", "--fix")
    template.commit("Restore")
    assert whole(template).ok


def test_a_committed_crlf_file_passes_under_text_until_it_is_renormalized(repo):
    on_main(repo, {"kitty-ops/notes.md": "one\r\ntwo\r\n"})
    repo.write(".gitattributes", "* text\n")
    os.utime(repo.path / "kitty-ops/notes.md", (0, 0))
    assert whole(repo).ok and staged(repo).ok
    repo.git("add", "--renormalize", ".")
    verdict = staged(repo)
    assert found(verdict) == [("kitty-ops/notes.md", "modified", "index")]
    assert verdict.violations[0].diff == "Only the line endings differ."
    follow_hint(repo, verdict)
    assert whole(repo).ok


def test_a_crlf_checkout_from_before_the_attributes_passes_until_it_is_staged(repo):
    repo.run("sh", "-c", INNOCENT["autocrlf"])
    repo.write(".gitattributes", "kitty-ops/** -text\n")
    assert whole(repo).ok
    repo.git("add", "--renormalize", ".")
    verdict = staged(repo)
    assert found(verdict) == [(RECORD, "modified", "index")]
    follow_hint(repo, verdict)
    assert whole(repo).ok and repo.read(RECORD) == SEED


def test_other_line_ends_on_disk_are_an_edit_where_git_converts_none(repo):
    repo.write(RECORD, SEED.replace("\n", "\r\n"))
    assert found(whole(repo)) == [(RECORD, "modified", "disk")]


def test_a_link_checked_out_as_a_plain_file_passes(repo):
    (repo.path / "kitty-ops/latest").symlink_to("target")
    on_main(repo, {})
    repo.run("sh", "-c", "git config core.symlinks false && rm kitty-ops/latest && git checkout -q kitty-ops")
    assert repo.read("kitty-ops/latest") == "target" and whole(repo).ok
    repo.write("kitty-ops/latest", "elsewhere")
    assert found(whole(repo)) == [("kitty-ops/latest", "modified", "disk")]


def test_an_unborn_head_passes(empty):
    empty.write(RECORD, SEED)
    empty.git("add", "-A")
    assert staged(empty).ok and whole(empty).ok and empty.json("gate", "--all")["ok"]


def test_a_spine_grows_in_a_crlf_checkout(repo):
    on_main(repo, {SPINE: rows(1)})
    repo.run("sh", "-c", f"git config core.autocrlf true && rm {SPINE} && git checkout -q {SPINE}")
    repo.append(SPINE, rows(2))
    assert "\r\n" in repo.read(SPINE) and whole(repo).ok
    repo.git("add", "-A")
    assert staged(repo).ok


def test_local_files_are_not_guarded(repo):
    on_main(repo, {"kitty-ops/ops-index.jsonl": "{}\n", "kitty-ops/propagation-errors.jsonl": "{}\n"})
    repo.commit(files={"kitty-ops/ops-index.jsonl": "other\n"})
    repo.git("rm", "-q", "kitty-ops/propagation-errors.jsonl")
    assert whole(repo).ok


def test_a_sibling_of_the_root_is_not_guarded(repo):
    on_main(repo, {"kitty-ops-notes/a": "one\n", "src/kitty-ops/a": "one\n"})
    repo.git("rm", "-qr", "kitty-ops-notes", "src")
    assert whole(repo).ok


def test_a_record_freezes_at_its_first_commit(repo):
    repo.commit(files=record(1))
    repo.append(path_of(1), "{}\n")
    assert found(staged(repo)) == [(path_of(1), "modified", "disk")]


@pytest.mark.parametrize("name", ["a b", "é", "it's", 'a"b', "a\nb", "[a]*", "-a", "$(touch made)"])
def test_awkward_names_survive_the_hint_from_a_subfolder(repo, name):
    path = f"kitty-ops/{name}"
    on_main(repo, {path: "one\n", "src/a.py": ""})
    repo.write(path, "two\n")
    assert found(whole(repo)) == [(path, "modified", "disk")]
    repo.git("add", "-A")
    (violation,) = repo.json("gate", "--staged", cwd="src", status=1)["violations"]
    repo.run("sh", "-c", violation["fix"], cwd="src")
    assert repo.status() == []


def test_a_sparse_checkout_may_lack_a_record_but_not_hold_another(repo):
    repo.git("sparse-checkout", "set", "--no-cone", "/*", "!/kitty-ops/")
    assert not (repo.path / RECORD).exists() and whole(repo).ok and staged(repo).ok
    repo.write(RECORD, EDITED)
    assert found(whole(repo)) == [(RECORD, "modified", "disk")]
