"""`init` wires the hosts and the CI check, and commits nothing that is private to one machine."""

import json
import os
import re
import shutil
import subprocess

import pytest
import yaml

from gittrail import __version__
from gittrail.errors import GittrailError
from gittrail.setup.ci_checks import filled_template
from gittrail.setup.initialising import Wiring, initialise, offer
from gittrail.setup.program_source import installed_source, named_source
from tests.support import BIN, Checkout

COMMIT = "a1" * 20
SOURCE = f"https://github.com/acme/gittrail@{COMMIT}"
WORKFLOW, JOB = ".github/workflows/gittrail.yml", ".gitlab/gittrail.yml"


@pytest.fixture
def shop(empty):
    empty.commit("Start", {"CLAUDE.md": "Be brief\n", ".github/workflows/test.yaml": "on: push\n"})
    return empty


@pytest.fixture
def installed_from(tmp_path, monkeypatch):
    def install(**note):
        folder = tmp_path / "site/gittrail_cli-1.dist-info"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "direct_url.json").write_text(json.dumps(note))
        monkeypatch.syspath_prepend(folder.parent)
        return (source := installed_source()) and source.requirement

    return install


def add_check(checkout, name, source=SOURCE):
    return initialise(checkout.workspace(), wiring=Wiring(ci=[name]), source=named_source(source))


def test_a_script_with_no_flag_wires_nothing_and_is_told_the_next_steps(shop):
    printed = shop.cli("init", "--source", SOURCE, stdin="y\ny\n").stdout
    assert "`gittrail agents install claude`" in printed and "`gittrail init --ci github`" in printed
    assert not any(".claude" in line or ".github" in line for line in shop.status())


@pytest.mark.parametrize(
    ("name", "filled"),
    [
        ("sweep", f"uses: acme/gittrail/hooks/action@{COMMIT}\n"),
        ("copilot", f"uses: acme/gittrail/hooks/action@{COMMIT}\n"),
        ("pre-commit", f'repo: https://github.com/acme/gittrail.git\n    rev: "{COMMIT}"\n'),
        ("sandbox", f"pip install git+https://github.com/acme/gittrail.git@{COMMIT}\n"),
    ],
)
def test_a_template_is_printed_with_no_placeholder_and_nothing_is_set_up(shop, name, filled):
    text = shop.cli("init", "--print", name, "--source", SOURCE).stdout
    assert filled in text and not re.search("OWNER|HOST|COMMIT", text) and not shop.status()
    assert name == "sandbox" or yaml.safe_load(text)
    with pytest.raises(GittrailError) as refused:
        filled_template(shop.workspace(), name, None)
    assert f"init --print {name} --source" in refused.value.hint


def test_yes_wires_what_shows_and_the_result_passes_its_own_gate(shop):
    shop.git("switch", "-q", "-c", "adopt")
    result = shop.json("init", "--yes", "--source", SOURCE)
    assert {".claude/settings.json", WORKFLOW} < set(result["changed"])
    assert {line[3:] for line in shop.status()} == set(result["changed"])
    steps = yaml.safe_load(shop.read(WORKFLOW))["jobs"]["gittrail"]["steps"]
    assert steps[1]["uses"] == f"acme/gittrail/hooks/action@{COMMIT}" and "OWNER" not in shop.read(WORKFLOW)
    if actionlint := shutil.which("actionlint"):
        shop.run(actionlint, WORKFLOW)
    shop.commit()
    assert shop.json("gate", "--base", "main", "--require-ops")["ok"]
    assert offer(shop.workspace(), named_source(SOURCE)) == Wiring([], [])


def test_a_person_is_asked_about_each_but_a_teammates_clone_is_not(shop):
    def at_a_terminal(answers):
        ours, theirs = os.openpty()
        os.write(ours, answers)
        command = [BIN / "gittrail", "init", "--source", SOURCE]
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        subprocess.run(command, cwd=shop.path, **streams, start_new_session=True, check=True, timeout=120)
        printed = os.read(ours, 2**16).decode()
        os.close(ours), os.close(theirs)
        return printed

    assert "Claude Code?" in at_a_terminal(b"n\n\n")
    assert (shop.path / WORKFLOW).exists() and not (shop.path / ".claude").exists()
    shop.commit()
    assert "?" not in at_a_terminal(b"y\n") and shop.status() == []


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/acme/gittrail",
        "https://me:hunter2@GitHub.com/acme/gittrail.git/",
        "https://me:hun@ter2@github.com/acme/gittrail.git?token=hunter2#hunter2",
        "ssh://git@github.com:22/acme/gittrail.git",
        "git@github.com:acme/gittrail.git",
    ],
)
def test_the_source_loses_its_credentials(installed_from, url):
    found = installed_from(url=url, vcs_info={"commit_id": COMMIT})
    assert found == f"git+https://github.com/acme/gittrail.git@{COMMIT}"


@pytest.mark.parametrize(
    "url",
    [
        *("/srv/git/gittrail", "../gittrail", "C:/src/gittrail", "file:///srv/gittrail", "gittrail-cli"),
        *("https://localhost/a/b", "https://127.0.0.1:3000/a/b", "git@github.com-work:a/b", "work:a/b"),
        *("http://example.com/a/b", "https://example.com/a/b c", "https://me:hun/ter2@example.com/a"),
    ],
)
def test_a_place_that_ci_cannot_reach_is_no_source(installed_from, url):
    assert installed_from(url=url, vcs_info={"commit_id": COMMIT}) is None
    with pytest.raises(GittrailError) as refusal:
        named_source(f"{url}@{COMMIT}")
    assert "ter2" not in refusal.value.message


def test_a_clone_stands_for_its_origin_once_origin_has_the_commit(installed_from, tmp_path):
    clone = Checkout.create(tmp_path / "a clone")
    head = clone.commit(files={"gittrail/__init__.py": f'__version__ = "{__version__}"\n'})
    clone.git("remote", "add", "origin", "https://me:hunter2@example.com/tools/gittrail")
    assert installed_from(url=clone.path.as_uri(), dir_info={}) is None
    clone.git("update-ref", "refs/remotes/origin/main", head)
    assert installed_from(url=clone.path.as_uri()) == f"git+https://example.com/tools/gittrail.git@{head}"
    clone.git("update-ref", "refs/remotes/origin/main", clone.commit(files={"gittrail/__init__.py": ""}))
    assert installed_from(url=clone.path.as_uri()) is None
    assert installed_from() is None


@pytest.mark.parametrize("source", [None, named_source(f"https://example.com/acme/gittrail@{COMMIT}")])
def test_with_no_usable_source_no_workflow_is_written(shop, source):
    assert offer(shop.workspace(), source).ci == []
    with pytest.raises(GittrailError, match="cannot run an Action from" if source else "not known where"):
        initialise(shop.workspace(), wiring=Wiring(["claude"], ["github"]), source=source)
    assert shop.status() == []
    assert "--source" in initialise(shop.workspace(), source=source).next_steps[-1]
    shop.commit()
    assert initialise(shop.workspace(), source=source).next_steps == []
    assert "--source" in initialise(shop.workspace(), wiring=Wiring(), source=source).next_steps[-1]


def test_a_broken_host_config_stops_it_before_any_write(shop):
    shop.commit(files={".claude/settings.json": "{"})
    with pytest.raises(GittrailError):
        initialise(shop.workspace(), wiring=Wiring(["claude"], ["github"]), source=named_source(SOURCE))
    assert shop.status() == []


@pytest.mark.parametrize(
    "pipeline",
    [
        "test:\n  script: [make]",
        "\ufeff# Ours\r\ninclude:\r\n- template: a.yml\r\ntest:\r\n  script: [make]\r\n",
        "spec: {}\n---\ntest: {}\ninclude: # Shared\n    # First\n    - project: a/b\n      file: é.yml\n",
    ],
)
def test_a_gitlab_pipeline_gains_one_include_and_keeps_the_rest(empty, pipeline):
    empty.commit(files={".gitlab-ci.yml": pipeline})
    assert offer(empty.workspace(), named_source(SOURCE)).ci == ["gitlab"]
    add_check(empty, "gitlab")
    text = empty.read(".gitlab-ci.yml")
    (*_, before), (*_, after) = map(yaml.safe_load_all, (pipeline, text))
    assert after == {**before, "include": [{"local": JOB}, *before.get("include", [])]}
    assert set(pipeline.split("\n")) < set(text.split("\n"))
    assert text.count("\r") in (0, text.count("\n"))
    variables = yaml.safe_load(empty.read(JOB))["gittrail"]["variables"]
    assert variables["GITTRAIL_SOURCE"] == f"git+https://github.com/acme/gittrail.git@{COMMIT}"
    assert add_check(empty, "gitlab").changed == []


@pytest.mark.parametrize("pipeline", ["include: a.yml\n", "include: [a.yml]\n", "a: [\n", b"a: \xe9\n"])
def test_a_pipeline_that_cannot_just_gain_lines_is_left_to_the_user(empty, pipeline):
    empty.commit(files={".gitlab-ci.yml": pipeline})
    result = add_check(empty, "gitlab")
    assert ".gitlab-ci.yml" not in result.changed and JOB in result.next_steps[0]


def test_on_gitlab_with_no_pipeline_the_job_gets_a_stage_that_makes_one(empty):
    empty.git("remote", "add", "origin", "git@gitlab.example.com:acme/shop.git")
    empty.commit()
    assert offer(empty.workspace(), named_source(SOURCE)).ci == ["gitlab"]
    add_check(empty, "gitlab")
    assert yaml.safe_load(empty.read(".gitlab-ci.yml"))["gittrail"] == {"stage": "test"}


def test_it_ends_with_how_many_recent_commits_name_an_agent(empty):
    empty.commit("By hand")
    empty.commit("Fix\n\nCo-authored-by: Claude Dupont <claude@example.invalid>")
    empty.commit("Fix\n\nCo-Authored-By: Claude <noreply@anthropic.com>")
    ending = empty.cli("init").stdout.splitlines()[-2]
    assert "last 3 commits" in ending and "1 named an agent" in ending and "(claude 1)" in ending
