import shutil

import pytest

from gittrail.config.gate import GateSettings
from gittrail.setup.hooks import install_hooks
from gittrail.setup.merge_driver import attribute_lines, install_merge_driver
from tests.gate.scenes import SPINE, copy_of, create, on_main, rows, server_of


@pytest.fixture(scope="session")
def team_template(seeded_template, tmp_path_factory):
    repo = copy_of(seeded_template, tmp_path_factory.mktemp("team") / "shop")
    on_main(repo, {".gitattributes": "\n".join(attribute_lines(GateSettings())) + "\n", SPINE: rows(900)})
    create(server_of(repo).path, "--bare", "--template=")
    repo.git("remote", "add", "origin", "../origin.git")
    repo.git("push", "-q", "-u", "origin", "main")
    install_merge_driver(repo.workspace())
    return repo


@pytest.fixture
def team(team_template, tmp_path):
    """On `topic`, with the merge driver and no hooks. A bare origin's main has a record and a spine."""
    repo = copy_of(team_template, tmp_path / "shop")
    shutil.copytree(server_of(team_template).path, server_of(repo).path)
    return repo


@pytest.fixture
def hooked(team):
    install_hooks(team.workspace())
    return team
