"""The demo, from the installed command and from each way to install it."""

import os
import sys

import pytest

from tests.support import BIN, PROJECT, Checkout


def run_demo(folder, program):
    shown = Checkout(folder).run("sh", PROJECT / "docs/demo.sh", program)
    assert "Op-Id:" in shown.stdout and "gate passed" in shown.stdout
    assert "was edited" in shown.stderr


def test_the_demo(tmp_path):
    run_demo(tmp_path, BIN / "gittrail")


@pytest.mark.skipif(not os.environ.get("GITTRAIL_TEST_INSTALL"), reason="GITTRAIL_TEST_INSTALL is not set")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_outside_the_checkout(tmp_path, source):
    here = Checkout(tmp_path)
    here.run(sys.executable, "-m", "venv", "venv")
    requirement = f"git+{PROJECT.as_uri()}"
    if source == "wheel":
        here.run("venv/bin/pip", "wheel", "-q", "--no-deps", PROJECT)
        requirement = next(tmp_path.glob("*.whl"))
    here.run("venv/bin/pip", "install", "-q", requirement)
    run_demo(tmp_path, tmp_path / "venv/bin/gittrail")
