"""Records join the commit that holds their work, and no other."""

import os
import shutil

import pytest

from gittrail import Trail
from gittrail.setup.hooks import hooks_status, install_hooks, uninstall_hooks
from tests.agents.hosts import Session
from tests.habits.work import findings, in_commit, said, turn

VAT = "def vat(net):\n    return round(net * RATE, 2)\n"
SLUG = "def slug(title):\n    return title.lower().strip()\n"
FORMS = {
    "staged": [("add", "vat.py"), ("commit", "-m", "VAT")],
    "all": [("commit", "-a", "-m", "VAT")],
    "path": [("commit", "-m", "VAT", "vat.py")],
    "include": [("commit", "-m", "VAT", "-i", "vat.py")],
    "amend": [("add", "vat.py"), ("commit", "--amend", "--no-edit")],
}


def rides_in(checkout, form):
    """Beside a person's own staged and unstaged work, where the form leaves that out."""
    checkout.commit("Base", {"vat.py": f"RATE = '{form}'\n", "notes.txt": "one\n"})
    record = turn(checkout, {"vat.py": checkout.read("vat.py") + VAT})
    left = []
    if form != "all":
        checkout.write("notes.txt", "staged\n")
        if form == "path":
            checkout.git("add", "notes.txt")
        checkout.append("notes.txt", "not staged\n")
        left = ["MM notes.txt" if form == "path" else " M notes.txt"]
    checkout.write("scratch.txt", "mine\n")
    for command in FORMS[form]:
        checkout.git(*command)
    assert in_commit(checkout) - {"notes.txt"} >= {"vat.py", record}
    assert form == "amend" or in_commit(checkout) == {"vat.py", record}
    assert checkout.status() == [*left, "?? scratch.txt"]
    assert not left or checkout.read("notes.txt") == "staged\nnot staged\n"
    assert form != "path" or checkout.git("show", ":notes.txt") == "staged"
    (checkout.path / "scratch.txt").unlink()


@pytest.mark.parametrize("form", FORMS)
def test_a_record_joins_each_form_of_commit(shop, form):
    rides_in(shop, form)


@pytest.mark.parametrize("removed", [False, True])
def test_work_that_is_applied_from_a_worktree_brings_its_records_and_no_rivals(shop, tmp_path, removed):
    chosen, rival = (shop.worktree(tmp_path / name, name) for name in ("chosen", "rival"))
    session = Session(chosen).prompt().edit("vat.py", VAT).stop()
    session.prompt().edit("vat.py", VAT + SLUG).stop()
    records = set(chosen.git("ls-files", "--others", "kitty-ops").splitlines())
    turn(rival, {"vat.py": f"{VAT}{SLUG}RATE = 0.2\n"})
    if removed:
        shop.git("worktree", "remove", "--force", chosen.path)
    shop.write("vat.py", VAT + SLUG)
    shop.git("add", "vat.py")
    shop.git("commit", "-m", "Apply")
    assert len(records) == 2 and in_commit(shop) == {"vat.py", *records}
    assert shop.git("status", "--porcelain") == "" and "problem" not in findings(shop).values()


def test_one_line_that_another_worktree_also_wrote_brings_no_record(shop, tmp_path):
    shop.commit(files={"limits.py": "retries = 1\n"})
    other = shop.worktree(tmp_path / "other", "other")
    other.append("limits.py", "unsent = True\n")
    Session(other).prompt().edit("limits.py", "retries = 2\nunsent = True\n").stop()
    assert other.git("ls-files", "--others", "kitty-ops")
    shop.write("limits.py", "retries = 2\n")
    shop.git("commit", "-am", "Retry")
    assert in_commit(shop) == {"limits.py"}


def test_in_a_linked_worktree_and_a_dated_trail(shop, tmp_path):
    shop.append(".gittrail.toml", '[trail]\nlayout = "dated"\n')
    shop.commit()
    rides_in(shop.worktree(tmp_path / "w", "other"), "path")


@pytest.mark.parametrize("manager", ["pre-commit", "prek", "husky", "lefthook"])
def test_under_a_hook_manager_with_the_lines_that_init_prints(shop, origin, manager):
    if not shutil.which(manager):
        pytest.skip(f"{manager} is not on PATH")
    uninstall_hooks(shop.workspace())
    config = {"husky": ".husky/pre-commit", "lefthook": "lefthook.yml"}.get(
        manager, ".pre-commit-config.yaml"
    )
    install = {"husky": (), "lefthook": ("install",)}.get(
        manager, ("install", "-t", "pre-commit", "-t", "pre-push")
    )
    shop.write(config, "repos: []\n" if config.endswith(".yaml") else "")
    shop.run(manager, *install)
    advice = {state.hook: state.advice for state in hooks_status(shop.workspace())}
    if manager == "husky":
        files = {f".husky/{hook}": text.splitlines()[1] for hook, text in advice.items()}
    elif manager == "lefthook":
        files = {config: "\n".join(text.partition("\n")[2] for text in advice.values())}
    elif not advice["pre-commit"].startswith("Add"):
        pytest.skip("with this git, prek registers in the configuration and owns no hook file")
    else:
        files = {config: "repos:\n" + advice["pre-commit"].partition("\n")[2] + "\n"}
    shop.commit("Hooks", files)
    shop.run(manager, *install)
    for form in FORMS if os.environ.get("GITTRAIL_FULL_STRESS") else ("staged", "path"):
        rides_in(shop, form)

    turn(shop, {"slug.py": SLUG})
    shop.git("add", "slug.py")
    shop.git("commit", "--no-verify", "-m", "Slug")
    assert "leaves 1 closed Op behind" in said(shop.run("git", "push", "origin", "topic"))

    programs = [shutil.which(name) for name in ("git", "node") if shutil.which(name)]
    bare_path = os.pathsep.join([*map(os.path.dirname, programs), "/usr/bin", "/bin"])
    shop.write("plain.txt", "A teammate with no gittrail\n")
    shop.git("add", "plain.txt")
    shop.git("commit", "-m", "Plain", env={"PATH": bare_path})
    assert in_commit(shop) == {"plain.txt"}


@pytest.mark.parametrize("form", ["staged", "all", "path"])
def test_an_aborted_commit_loses_and_doubles_nothing(shop, form):
    shop.commit("Base", {"vat.py": "RATE = 2\n"})
    record = turn(shop, {"vat.py": VAT})
    refuse = shop.write(".git/hooks/commit-msg", "#!/bin/sh\nexit 1\n")
    refuse.chmod(0o755)
    shop.git("add", "vat.py")
    shop.git(*FORMS[form][-1], status=1)
    refuse.unlink()
    shop.git("restore", "--staged", "vat.py")
    shop.write("other.txt", "Unrelated\n")
    shop.git("add", "other.txt")
    shop.git("commit", "-m", "Unrelated")
    assert in_commit(shop) == {"other.txt"}
    shop.git("commit", "-am", "VAT")
    assert in_commit(shop) == {"vat.py", record} and not shop.status()


def test_each_commit_takes_only_the_records_of_its_own_work(shop):
    vat, slug = turn(shop, {"vat.py": VAT}), turn(shop, {"slug.py": SLUG})
    gone = turn(shop, {"README.md": None})
    for path, record in (("slug.py", slug), ("README.md", gone), ("vat.py", vat)):
        shop.git("add", path)
        shop.git("commit", "-m", path)
        assert in_commit(shop) == {path, record}


def test_a_resolved_merge_takes_the_record_and_a_clean_one_leaves_the_index_alone(shop):
    shop.git("switch", "-q", "main")
    shop.commit("Theirs", {"vat.py": "RATE = 1\n"})
    shop.git("switch", "-q", "topic")
    shop.commit("Ours", {"vat.py": "RATE = 2\n"})
    shop.git("merge", "main", status=1)
    record = turn(shop, {"vat.py": VAT})
    shop.git("commit", "-a", "--no-edit")
    assert record in in_commit(shop) and shop.git("rev-parse", "HEAD^2") and not shop.status()

    waiting = turn(shop, {"slug.py": SLUG})
    shop.git("add", "slug.py")
    shop.git("commit", "--no-verify", "-m", "Slug")
    shop.git("switch", "-q", "main")
    shop.git("merge", "--no-ff", "--no-edit", "topic")
    assert shop.status() == [f"?? {waiting}"]


def test_a_turn_whose_lines_the_next_one_replaced_rides_with_it(shop):
    first = turn(shop, {"vat.py": "RATE = find_rate(country)\n"})
    second = turn(shop, {"vat.py": VAT})
    shop.git("add", "vat.py")
    shop.git("commit", "-m", "VAT")
    assert in_commit(shop) == {"vat.py", first, second}


def test_work_that_passed_no_hook_is_named_at_the_push_and_joins_the_next_commit(shop, origin):
    record = turn(shop, {"vat.py": VAT})
    shop.git("add", "vat.py")
    shop.git("commit", "--no-verify", "-m", "VAT")
    assert "leaves 1 closed Op behind" in said(shop.run("git", "push", "origin", "topic"))
    shop.git("commit", "--amend", "--no-edit")
    assert in_commit(shop) == {"vat.py", record}


def test_work_split_over_two_branches_has_its_record_on_both(shop):
    record = turn(shop, {"vat.py": VAT, "slug.py": SLUG})
    shop.git("add", "vat.py")
    shop.git("commit", "-m", "VAT")
    shop.git("switch", "-q", "-c", "slugs", "main")
    shop.git("add", "slug.py")
    shop.git("commit", "-m", "Slug")
    assert in_commit(shop) == {"slug.py", record} and not shop.status()
    shop.git("merge", "--no-edit", "topic")


@pytest.mark.parametrize("how", ["by name", "add -A", "another turn"])
def test_the_record_of_work_that_was_thrown_away_joins_no_commit(shop, origin, how):
    record = turn(shop, {"vat.py": VAT})
    (shop.path / "vat.py").unlink()
    expected = {"vat.py", turn(shop, {"vat.py": SLUG})} if how == "another turn" else {"vat.py"}
    shop.write("vat.py", SLUG)
    shop.git("add", "vat.py" if how == "by name" else "-A")
    done = shop.run("git", "commit", "-m", "Something else")
    assert in_commit(shop) == expected and shop.status() == [f"?? {record}"]
    assert ("left out 1 record" in said(done)) == (how != "by name")
    shop.append("README.md", "More\n")
    shop.git("add", "-A")
    assert ("left out" in said(shop.run("git", "commit", "-m", "More"))) == (how == "by name")
    assert in_commit(shop) == {"README.md"}
    assert "behind" not in said(shop.run("git", "push", "origin", "topic"))
    assert findings(shop) == {"stray_records": "warning"}
    assert len(Trail(shop.path).commit().left_out) == 1 and shop.status() == [f"?? {record}"]
    shop.cli("op", "commit", "--all")
    assert in_commit(shop) == {record}


def test_boilerplate_that_other_work_shares_does_not_bring_a_record_along(shop):
    function = "def {0}(order):\n    if not order:\n        return None\n    return work_out_{0}(order)\n"
    record = turn(shop, {"rules.py": function.format("discount")})
    shop.write("rules.py", function.format("shipping"))
    shop.git("add", "-A")
    shop.git("commit", "-m", "Shipping")
    assert shop.status() == [f"?? {record}"]


def test_a_record_follows_a_file_that_a_person_moves_before_the_commit(shop):
    record = turn(shop, {"vat.py": VAT})
    (shop.path / "vat.py").rename(shop.path / "tax.py")
    shop.git("add", "tax.py")
    shop.git("commit", "-m", "VAT")
    assert in_commit(shop) == {"tax.py", record}


def test_one_hunk_of_a_turn_brings_its_record_along(shop):
    middle = "".join(f"STEP_{number} = {number}\n" for number in range(9))
    shop.commit("Base", {"vat.py": middle})
    record = turn(shop, {"vat.py": f"RATE = 2\n{middle}{VAT}{SLUG}"})
    shop.git("add", "-p", "vat.py", stdin="y\nn\n")
    shop.git("commit", "-m", "The rate")
    assert in_commit(shop) == {"vat.py", record} and shop.status() == [" M vat.py"]


def test_doctor_passes_once_work_and_record_are_cleaned_away_but_not_for_the_record_alone(shop):
    record = turn(shop, {"vat.py": VAT})
    (shop.path / record).unlink()
    assert findings(shop) == {"lost_records": "problem"}
    shop.git("clean", "-fdq")
    assert findings(shop) == {"discarded_records": "warning"}


def test_a_record_whose_work_has_landed_stays_out_of_the_next_pull_request(shop):
    record = turn(shop, {"vat.py": VAT})
    shop.git("switch", "-q", "main")
    shop.git("add", "vat.py")
    shop.git("commit", "--no-verify", "-m", "VAT")
    shop.git("switch", "-q", "-c", "docs")
    shop.append("README.md", "More\n")
    shop.git("add", "-A")
    shop.git("commit", "-m", "Docs")
    assert in_commit(shop) == {"README.md"} and shop.status() == [f"?? {record}"]


@pytest.mark.parametrize("squash", [("reset", "--soft", "main"), ("merge", "--squash", "topic")])
def test_a_squash_keeps_a_record_whose_lines_a_person_has_replaced(shop, squash):
    record = turn(shop, {"vat.py": VAT})
    shop.commit("VAT")
    shop.commit("By hand", {"vat.py": SLUG})
    if "--squash" in squash:
        shop.git("switch", "-q", "main")
    shop.git(*squash)
    shop.git("commit", "-m", "Squashed")
    assert in_commit(shop) == {"vat.py", record}


def test_a_commit_of_records_alone_is_left_as_it_is(shop):
    record = turn(shop, {"vat.py": VAT})
    shop.git("add", "kitty-ops")
    shop.git("commit", "-m", "Records")
    assert in_commit(shop) == {record}


@pytest.mark.parametrize("switch", ["setting", "ignore rule"])
def test_nothing_is_added_where_the_project_says_so(shop, switch):
    if switch == "setting":
        shop.commit("Off", {".gittrail.toml": 'primary = "main"\n[commit]\nride = false\n'})
    else:
        shop.write(".git/info/exclude", "kitty-ops/\n")
    turn(shop, {"vat.py": VAT})
    shop.git("add", "vat.py")
    shop.git("commit", "-m", "VAT")
    assert in_commit(shop) == {"vat.py"}


def test_nothing_but_records_is_added(shop):
    record = turn(shop, {"vat.py": VAT})
    shop.write("kitty-ops/notes.txt", "Mine\n")
    still_open = shop.open()
    shop.git("add", "vat.py")
    shop.git("commit", "-m", "VAT")
    assert in_commit(shop) == {"vat.py", record}
    assert shop.status() == [f"?? kitty-ops/{still_open}.jsonl", "?? kitty-ops/notes.txt"]


def test_an_index_that_a_racing_commit_wrote_back_is_mended_and_not_refused(shop):
    """The hook that runs before ours stands in for the race: an Op commit, then the older index."""
    op = shop.open()
    close = f"rm .git/gittrail-committing; gittrail op close {op} --outcome done"
    race = f"cp .git/index .git/old; {close}; cp .git/old .git/index"
    uninstall_hooks(shop.workspace())
    hook = shop.write(".git/hooks/pre-commit", f"#!/bin/sh\nsleep 0.02; {race}\n")
    hook.chmod(0o755)
    install_hooks(shop.workspace())
    done = shop.run("git", "commit", "--allow-empty", "-m", "Mine", status=None)
    assert "cannot lock ref" in done.stderr and "gate failed" not in said(done)
    assert in_commit(shop) == {f"kitty-ops/{op}.jsonl"} and not shop.status()
