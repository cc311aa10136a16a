"""Work that was thrown away before any commit, and which commit its record may join."""

import pytest

from gittrail import Trail
from tests.agents.hosts import Session, new_ops
from tests.habits.work import findings
from tests.insight.work import code

BASE, UNDO = code("base"), "git checkout -- a.py && rm cache.py"


@pytest.fixture
def session(shop):
    shop.commit("Base", {"a.py": BASE})
    session = Session(shop).prompt("Try a cache")
    session.edit("a.py", BASE + code("cached")).edit("cache.py", code("cache"))
    return session.stop(last_assistant_message="It was no faster.")


def commit(shop, *paths):
    """Returns the requests whose records still wait."""
    shop.git("add", *paths)
    shop.git("commit", "-m", "Work")
    return [op["request_text"] for op in new_ops(shop) if f"?? {op['record']}" in shop.status()]


@pytest.mark.parametrize("staged", ["-A", "*.py"])
@pytest.mark.parametrize("undone_by", ["the agent", "the agent's edits", "git clean", "a person"])
def test_an_attempt_reaches_a_clone_with_the_work_that_it_led_to(shop, session, tmp_path, undone_by, staged):
    blob = shop.git("hash-object", "a.py")
    assert blob in shop.read(record := new_ops(shop)[-1]["record"])
    if undone_by == "a person":
        shop.run("sh", "-c", UNDO)
        session.prompt("Use an index instead").edit("a.py", BASE + code("index")).stop()
    elif undone_by == "the agent's edits":
        session.prompt("No, use an index").edit("a.py", BASE + code("index")).shell("rm cache.py").stop()
    else:
        session.prompt("No, undo that")
        session.shell("git checkout . && git clean -fd" if undone_by == "git clean" else UNDO).stop()
        shop.write("b.py", code("person"))
    assert commit(shop, staged) == [] and not shop.status() and findings(shop) == {}
    clone = shop.clone(tmp_path / "clone")
    assert blob not in clone.read(record)
    for path in ("a.py", "cache.py"):
        (attempt,) = Trail(clone.path).why(path)["attempts"]
        assert (attempt["fate"], attempt["summary"]) == ("undone", "It was no faster.")
    assert "Try a cache" not in [op["request_text"] for op in Trail(clone.path).why("HEAD")["ops"]]


@pytest.mark.parametrize(
    ("name", "path", "branch"),
    [("s-2", "a.py", "topic"), ("s-1", "b.py", "topic"), ("s-1", "a.py", "other")],
    ids=["another session", "another file", "another branch"],
)
def test_an_attempt_that_a_person_threw_away_stays_out_of_other_work(shop, session, name, path, branch):
    shop.run("sh", "-c", UNDO)
    shop.git("switch", "-C", branch)
    later = session if name == session.session else Session(shop, session=name)
    later.prompt("Add an index").edit(path, BASE + code("index")).stop()
    assert commit(shop, "-A") == ["Try a cache"]


def test_deleting_a_draft_is_no_attempt_once_the_name_is_used_again(shop, session):
    session.prompt("Delete the cache").shell("rm cache.py").stop()
    shop.write("cache.py", code("person"))
    assert [each["request_text"] for each in Trail(shop.path).why("cache.py")["attempts"]] == ["Try a cache"]


def test_work_that_is_still_here_is_no_attempt(shop, session):
    shop.git("checkout", "a.py")
    session.prompt("Use an index too").edit("a.py", BASE + code("index")).stop()
    assert commit(shop, "a.py") == ["Try a cache"]


def test_an_edited_attempt_is_still_refused(shop, session):
    record = new_ops(shop)[-1]["record"]
    session.prompt("No, undo that").shell(UNDO).stop()
    shop.write(record, shop.read(record).replace("no faster", "faster"))
    assert "edited_record" in shop.run("git", "commit", "--allow-empty", "-m", "Work", status=1).stderr
