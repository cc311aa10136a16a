"""Ids, names and revisions that are shaped like paths or options."""

import shlex
from itertools import takewhile

import pytest

from tests.governance.project import foreign_op
from tests.support import SEED_ID
from tests.untidy.driving import contents, gittrail

SHAPES = [
    "--output={}/made",
    "-O{}/made",
    "../outside/made",
    "{}/made",
    ":(glob)../*",
    "HEAD\n--output={}/made",
]
CLOSE = ("op", "close", "--outcome", "done")
AS_ID = [
    ("op", "show"),
    CLOSE,
    ("op", "amend", "--reason", "r"),
    ("op", "verify", "--wp", "1"),
    ("erase", "--apply"),
    ("trace", "show"),
    ("trace", "verify"),
    ("trace", "override", "--lane", "C", "--why", "w"),
]
AS_TARGET = [("why",), ("blame",), ("profiles", "show")]
AS_OPTION = [
    *((*command, "--ref") for command in (("op", "list"), ("op", "show", SEED_ID), ("stats",), ("export",))),
    *((command, "README.md", "--ref") for command in ("why", "blame")),
    ("op", "amend", SEED_ID, "--reason", "r", "--commit"),
    ("gate", "--base"),
    ("gate", "--base", "main", "--head"),
    ("report", "--base"),
    ("report", "--base", "main", "--head"),
    ("replay", "--commits"),
    ("replay", "--trace"),
    ("init", "--primary"),
]


@pytest.fixture(params=SHAPES)
def shape(request, repo, tmp_path, monkeypatch):
    """Afterwards, nothing was written outside, and git saw the shape only where it takes no options."""
    outside, log = tmp_path / "outside", tmp_path / "git-calls"
    outside.mkdir()
    monkeypatch.setenv("GIT_TRACE", str(log))
    yield (text := request.param.format(outside))
    assert not contents(outside) and {file.name for file in tmp_path.iterdir()} == {
        "shop",
        "outside",
        "git-calls",
    }
    calls = [line.partition("built-in: ")[2] for line in log.read_text().replace("\n--", " --").splitlines()]
    assert any(calls)
    for call in calls:
        options = takewhile(lambda word: word not in ("--", "--end-of-options"), shlex.split(call))
        assert not [word for word in options if word.startswith("-") and text in word], call


def test_as_an_argument_it_is_refused(repo, shape):
    for command in (*AS_ID, *AS_TARGET):
        assert gittrail(repo, *command, "--", shape).status, command
    for command in AS_OPTION:
        assert gittrail(repo, *command, shape).status, command
    assert gittrail(repo, "replay", "--commits", f"main..{shape}").status


def test_as_a_label_it_is_stored_as_text_and_names_no_folder(repo, shape):
    labels = [f"--{name}={shape}" for name in ("mission", "wp", "profile", "actor", "model", "path", "spec")]
    opened = gittrail(repo, "op", "open", "--mode=mission_step", "--action=plan", *labels, "--", shape)
    if "\n" in shape:
        assert "one line" in opened.said
    else:
        assert repo.events(opened.out.strip())[0]["mission_id"] == shape
    op = foreign_op(repo, mode_of_work="mission_step", action="plan", mission_id=shape, profile_id=shape)
    assert "cannot be the name" in gittrail(repo, *CLOSE, op, "--promote", "README.md").said
    assert gittrail(repo, *CLOSE, op, "--json").json()["commit"]["status"] == "committed"
