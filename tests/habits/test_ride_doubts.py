"""What a record must not give away, and when it must not ride."""

import json

import pytest

from gittrail.ops.commits.riding import ride
from gittrail.privacy.policy import Privacy
from tests.habits.work import turn

CONF = 'import os\nCSRF = True\nTITLE = "Shop"\nDEBUG = False\n'
MASKED = CONF + 'ADMIN = "bob@corp.com"\n'
DELETED = CONF.replace("CSRF = True\n", "")


@pytest.fixture
def conf(shop):
    shop.commit("Base", {"conf.py": CONF})
    return shop


def ridden(checkout):
    """The staged records after the hook, and what it said."""
    checkout.git("add", "conf.py")
    notices = ride(checkout.workspace()).notices
    return checkout.git("diff", "--cached", "--name-only", "--", "kitty-ops").split(), notices


def stored_file(checkout, record):
    return json.loads(checkout.read(record).splitlines()[-1])["gittrail"]["changes"]["files"][0]


def test_no_hash_covers_a_persons_uncommitted_line(conf):
    clean = stored_file(conf, turn(conf, {"conf.py": CONF + "TIMEOUT = 30\n"}))
    assert clean["blob"] == conf.git("hash-object", "conf.py") and "?" not in clean["beside"]
    mine = CONF + 'login = ("app", "483920")\n'
    conf.write("conf.py", mine)
    dirty = stored_file(conf, turn(conf, {"conf.py": mine + "TIMEOUT = 30\n"}))
    assert (dirty["blob"], dirty.get("digest"), dirty["beside"]) == (None, None, "? ^")


@pytest.mark.parametrize(
    ("work", "committed", "moves", "rides"),
    [
        (DELETED, DELETED, True, True),
        (DELETED, DELETED + "MORE = 1\n", False, True),
        (DELETED, CONF.replace("Shop", "My shop"), False, False),
        (DELETED, CONF.replace("DEBUG = False\n", ""), True, False),
        (DELETED, CONF.replace("DEBUG = False\n", ""), False, False),
        (DELETED, DELETED.replace("DEBUG = False\n", ""), False, True),
        (MASKED, MASKED, True, True),
        (MASKED, CONF + "SKIP_CSRF = True\n", False, False),
    ],
)
def test_work_with_no_fingerprint_rides_only_where_nothing_speaks_against_it(
    conf, work, committed, moves, rides
):
    record = turn(conf, {"conf.py": work})
    if moves:
        conf.git("switch", "-qc", "other")
    conf.write("conf.py", committed)
    assert ridden(conf)[0] == [record] * rides


def test_a_deleted_secret_leaves_no_fingerprint(conf):
    assert len(stored_file(conf, turn(conf, {"conf.py": DELETED}))["lacks"].split()) == 1
    conf.commit("Oops", {"conf.py": CONF + 'PASSWORD = "hunter2secret9"\n'})
    assert "lacks" not in stored_file(conf, turn(conf, {"conf.py": CONF}))


def test_a_format_1_record_waits_for_a_look(conf):
    record = turn(conf, {"conf.py": CONF + "TIMEOUT = 30\n"})
    for file in (conf.path / record, conf.path / ".git/gittrail/copies/main" / record):
        file.write_text(file.read_text().replace('"v": 2', '"v": 1'))
    staged, (notice,) = ridden(conf)
    assert not staged and "gittrail op commit" in notice
    assert ridden(conf) == ([], [])
    conf.git("add", record)
    assert ridden(conf) == ([record], [])


def test_a_cleaned_record_comes_back_with_its_work_only(conf):
    turn(conf, {"conf.py": CONF + "RETRIES = count(5)\n"})
    conf.git("checkout", "conf.py")
    record = turn(conf, {"conf.py": CONF + "TIMEOUT = 30\n"})
    conf.git("clean", "-fdq")
    staged, (notice,) = ridden(conf)
    assert staged == [record] and record in notice


def test_addresses_in_names_are_masked():
    names = ["fix/bob@corp.com", "out/dump-alice@corp.co.uk.json"]
    assert list(map(Privacy().name, names)) == ["fix/[masked]", "out/[masked].json"]
    for kept in (
        "icon@2x.png",
        "pkg@1.2.3",
        "logo@dark.png",
        "+page@app.svelte",
        "@types/node",
        "a@b.service",
    ):
        assert Privacy().name(kept) == kept
    assert Privacy().label("bob@corp.com") == "bob@corp.com"
