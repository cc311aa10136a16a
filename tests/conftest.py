import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support import BIN, KIND, PROJECT, Checkout
from tests.systems import pytest_runtest_setup  # noqa: F401

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

CORPUS = (
    Path(os.environ.get("GITTRAIL_CORPUS") or PROJECT / "tests/released/spec-kitty").absolute() / "kitty-ops"
)
FOREIGN_VARIABLES = (
    *("CLAUDE", "CODEX", "GEMINI", "CURSOR", "COPILOT", "OPENCODE", "FACTORY_", "AI_AGENT"),
    *("GITHUB_", "GITLAB_", "CI", "PRE_COMMIT", "OTEL_", "XDG_", "NO_COLOR", "EMAIL", "GITHEAD_"),
)
KEPT_GIT_VARIABLES = ("GIT_SSL_CAINFO",)
GIT_CONFIG = """\
[user]
name = Test
email = test@example.invalid
[init]
defaultBranch = main
[gc]
auto = 0
[maintenance]
auto = false
[uploadpack]
allowFilter = true
"""


def move_home(patch, folder):
    (folder / ".gitconfig").write_text(GIT_CONFIG)
    patch.setenv("HOME", str(folder))
    if os.name == "nt":
        patch.setenv("USERPROFILE", str(folder))


def isolate(patch, home):
    for name in list(os.environ):
        if name.startswith((*FOREIGN_VARIABLES, "GIT_")) and name not in KEPT_GIT_VARIABLES:
            patch.delenv(name)
    move_home(patch, home)
    patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    patch.setenv("GIT_CEILING_DIRECTORIES", str(home.parent))
    patch.setenv("GIT_EDITOR", "true")
    patch.setenv("GITTRAIL_DEBUG", "1")
    patch.setenv("PATH", f"{BIN}{os.pathsep}{os.environ['PATH']}")
    # Hundreds of processes start, and compiling the source in each would double the suite's time.
    patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)


@pytest.fixture(scope="session", autouse=True)
def isolated_session(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        isolate(patch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def home(isolated_session, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("home")
    move_home(monkeypatch, folder)
    return folder


@pytest.fixture(scope="session")
def seeded_template(isolated_session, tmp_path_factory):
    seeded = Checkout.create(tmp_path_factory.mktemp("template"), "--template=").seed()
    return seeded.as_kind(KIND, tmp_path_factory.mktemp("template"))


@pytest.fixture
def empty(tmp_path):
    """A repository with no commit."""
    return Checkout.create(tmp_path / "shop")


@pytest.fixture
def repo(seeded_template, tmp_path):
    """On the branch `topic`; `main` tracks one closed Op. No settings and no hooks."""
    return seeded_template.copy(tmp_path / "shop")


@pytest.fixture
def corpus(empty):
    """A real trail, committed on main. GITTRAIL_CORPUS can name a folder that holds a larger `kitty-ops/`."""
    shutil.copytree(CORPUS, empty.path / "kitty-ops", copy_function=shutil.copyfile)
    empty.run("chmod", "-R", "u+w", "kitty-ops")
    empty.commit("Import the trail")
    return empty
