import pytest

from tests.support import Checkout


@pytest.fixture(scope="session")
def initialised_template(isolated_session, tmp_path_factory):
    checkout = Checkout.create(tmp_path_factory.mktemp("initialised"), "--template=")
    checkout.commit("Start", {"README.md": "A shop\n"})
    checkout.cli("init")
    checkout.commit("Keep a trail")
    checkout.git("switch", "-q", "-c", "topic")
    return checkout


@pytest.fixture
def shop(initialised_template, tmp_path):
    """After `gittrail init`, with its hooks, on the branch `topic`."""
    return initialised_template.copy(tmp_path / "shop")
