"""What the command prints, and how it takes bad input."""

import sys

import pytest
from junitparser import JUnitXml

from tests.gate.scenes import (
    EDITED,
    RECORD,
    SEED,
    SETTINGS,
    SPINE,
    on_main,
    path_of,
    record,
    rows,
    server_of,
    whole,
)
from tests.support import Checkout


def test_a_violation_in_text_and_in_json(repo):
    base, culprit = repo.head(), repo.commit(files={RECORD: EDITED})
    shown = repo.cli("gate", status=1).stdout.splitlines()
    assert shown[0] == f"violation: {RECORD} was edited (modified, in commit {culprit[:12]})"
    assert '"outcome": "done"' in shown[1] and '"outcome": "fail"' in shown[2] and "git restore" in shown[3]
    assert shown[4].startswith("gate failed: 1 violation in the index, every byte on disk, 1 commit")
    verdict = repo.json("gate", status=1)
    assert (verdict["ok"], verdict["notices"], verdict["base"], verdict["head"]) == (False, [], base, culprit)
    assert {"path": RECORD, "rule": "modified", "where": "commit", "commit": culprit}.items() <= verdict[
        "violations"
    ][0].items()


def test_a_diff_masks_credentials(repo):
    token = "ghp_" + "a1B2" * 9
    repo.write(RECORD, SEED.replace("VAT", token))
    diff = whole(repo).violations[0].diff
    assert "VAT" in diff and token[:12] not in diff


def test_stored_text_stays_text_in_every_report(repo, tmp_path):
    path = "kitty-ops/a,b\n::error::c\x1b[2J</pre>"
    on_main(repo, {path: "one\n"})
    repo.write(path, b"::stop-commands::x\n\x1b[31m]]></pre><script>\xff\n")
    summary = tmp_path / "summary.md"
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": summary}
    shown = repo.cli("gate", "--staged", "--junit", "out/gate.xml", env=env, status=1).stdout
    (command,) = [line for line in shown.splitlines() if line.lstrip().startswith("::")]
    assert command.startswith("::error file=kitty-ops/a%2Cb%0A") and "\x1b" not in shown
    assert "<script>" not in summary.read_text() and summary.read_text().count("</pre>") == 2
    assert JUnitXml.fromfile(str(repo.path / "out/gate.xml")).failures == 1
    assert repo.json("gate", "--staged", env=env, status=1)["violations"][0]["path"] == path


def test_many_violations_are_cut_short_and_one_fix_mends_all(repo):
    on_main(repo, {path: text for number in range(120) for path, text in record(number).items()})
    repo.commit(files={path_of(number): EDITED for number in range(120)})
    assert "70 more" in repo.cli("gate", status=1).stdout
    repo.cli("gate", "--fix")
    repo.commit()
    assert repo.git("diff", "main") == "" and whole(repo).ok


def test_fix_keeps_what_it_replaces_and_the_users_other_work(repo):
    repo.write("staged.py", "")
    repo.git("add", "-A")
    repo.write(RECORD, EDITED)
    repo.cli("gate", "--fix")
    (kept,) = (repo.path / ".git/gittrail/replaced").glob(f"*/{RECORD}")
    assert kept.read_text() == EDITED and repo.status() == ["A  staged.py"]


def test_require_ops_takes_its_exemptions_from_the_primary(repo):
    exemption = {SETTINGS: '[require_ops]\nexempt_paths = ["*"]\n'}
    repo.commit(files={"vat.py": "RATE = 0.2\n", **exemption})
    assert repo.json("gate")["ok"]
    violations = repo.json("gate", "--require-ops", status=1)["violations"]
    assert ("vat.py", "op_required") in [(violation["path"], violation["rule"]) for violation in violations]
    on_main(repo, exemption)
    repo.commit(files={"vat.py": "RATE = 0.2\n"})
    assert "the Ops behind" in repo.cli("gate", "--require-ops", "--base", "main").stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ("--staged", "--all"),
        ("--base", "main", "--all"),
        ("--head", "main"),
        ("--all", "--head", "main", "--fix"),
        ("--staged", "--require-ops"),
    ],
)
def test_options_that_do_not_go_together(repo, arguments):
    assert repo.error("gate", *arguments, status=2)["error"] == "usage"


@pytest.mark.parametrize(
    "revision", ["nowhere", "--output=made", "--all", "-h", "^main", "main..topic", "HEAD:README.md"]
)
def test_a_revision_that_names_no_commit_never_reaches_git_as_an_option(repo, revision):
    for arguments in ([f"--base={revision}"], ["--base=main", f"--head={revision}"]):
        assert repo.error("gate", *arguments, status=2)["error"] == "missing_base"
    assert repo.status() == []


def test_options_in_the_settings_or_a_hooks_input_never_reach_git(repo):
    update = f"HEAD {repo.head()} refs/heads/main --output=made\n"
    assert repo.error("hooks", "run", "pre-push", stdin=update, status=2)["error"] == "missing_base"
    on_main(repo, {SETTINGS: '[gate]\nsince = "--output=made"\n[gate.roots]\n"--output=made" = "commit"\n'})
    assert "gate.since" in repo.error("gate", "--all", status=2)["message"]
    repo.commit(files={SETTINGS: 'primary = "--output=made"\n'})
    violations = repo.json("gate", status=1)["violations"]
    assert [each["rule"] for each in violations] == ["primary_lacks_trail"] and repo.status() == []


def test_a_hook_given_other_input(repo):
    assert "4 fields" in repo.error("hooks", "run", "pre-push", stdin="what is this\n", status=2)["message"]


def test_places_where_the_gate_cannot_run(team, tmp_path):
    assert Checkout(tmp_path).error("gate", status=2)["error"] == "not_a_repository"
    assert server_of(team).error("gate", "--staged", status=2)["error"] == "no_work_tree"


def test_the_users_git_settings_change_no_verdict(repo):
    repo.git("mv", RECORD, path_of(1))
    repo.commit("Rename")
    for setting in (
        "diff.renames copies",
        "diff.external false",
        "diff.relative true",
        "color.ui always",
        "log.showSignature true",
        "diff.orderFile gone",
        "diff.ignoreSubmodules all",
    ):
        repo.git("config", *setting.split())
    verdict = repo.json("gate", cwd="kitty-ops", env={"GIT_LITERAL_PATHSPECS": "1"}, status=1)
    assert [violation["path"] for violation in verdict["violations"]] == [RECORD]


def test_an_honest_commit_loads_no_heavy_library(team):
    team.write(SPINE, rows(900, 1))
    team.git("add", "-A")
    imports = team.run(
        sys.executable, "-X", "importtime", "-m", "gittrail", "hooks", "run", "pre-commit"
    ).stderr
    loaded = {line.split("|")[-1].strip() for line in imports.splitlines()}
    assert "gittrail.gate.spines.rows" in loaded and loaded.isdisjoint({"pydantic", "rich", "yaml"})
