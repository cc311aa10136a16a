"""The base and the rules come from nothing that whoever pushes can name."""

import pytest

from gittrail.errors import CannotCheckError
from gittrail.gate.pushes import check_push, check_receive
from gittrail.trail.workspace import Workspace
from tests.gate.scenes import (
    EDITED,
    RECORD,
    SETTINGS,
    found,
    on_main,
    path_of,
    record,
    server_of,
    since,
    whole,
)

LAX = "[gate.roots]\n"
EDIT = [(RECORD, "modified", "commit")]


def refuses_to_judge(check, *arguments):
    with pytest.raises(CannotCheckError) as raised:
        check(*arguments)
    return raised.value


@pytest.mark.parametrize(
    ("ref", "base"),
    [
        ("refs/tags/origin/main", "origin/main"),
        ("refs/heads/origin/main", "origin/main~0"),
        ("refs/tags/main", "main"),
    ],
)
def test_a_ref_that_shadows_the_base(team, ref, base):
    team.git("update-ref", ref, team.commit(files={RECORD: EDITED, SETTINGS: LAX}))
    assert refuses_to_judge(since, team, base).code == "ambiguous_name"
    assert found(since(team, "refs/remotes/origin/main")) == found(whole(team)) == EDIT


def test_a_tag_does_not_stand_in_for_a_branch_that_only_origin_has(team):
    team.git("branch", "-D", "main")
    team.git("tag", "main", team.commit())
    assert refuses_to_judge(since, team, "main").code == "ambiguous_name"


@pytest.mark.parametrize("name", ["master", "trunk"])
@pytest.mark.parametrize("settings", ["", 'primary = "NAME"\n'])
def test_a_pushed_main_supplies_no_rules(team, name, settings):
    on_main(team, {SETTINGS: settings.replace("NAME", name)})
    team.git("branch", "-m", "main", name)
    team.commit(files={RECORD: EDITED, SETTINGS: LAX})
    team.git("push", "-q", "origin", name, "topic:main")
    error = refuses_to_judge(since, team, f"origin/{name}")
    assert error.code == "ambiguous_name" and "set-head" in error.hint
    team.git("remote", "set-head", "origin", name)
    assert found(since(team, f"origin/{name}")) == found(whole(team)) == EDIT


def test_a_branch_becomes_the_primary_only_if_it_holds_the_trail(team):
    team.git("push", "-q", "origin", "main:old")
    on_main(team, record(1))
    team.git("push", "-q", "origin", "main")
    team.git("remote", "set-head", "origin", "main")
    team.commit(files={SETTINGS: 'primary = "old"\n'})
    assert found(since(team, "origin/main")) == [(SETTINGS, "primary_lacks_trail", "range")]
    team.git("push", "-q", "origin", "main:old")
    assert since(team, "origin/main").ok
    team.git("branch", "-rd", "origin/old")
    assert "is not in this clone" in since(team, "origin/main").violations[0].message


def test_the_present_primary_says_what_its_successor_must_hold(team):
    team.git("push", "-q", "origin", "main:old")
    team.commit(files=record(1))
    team.git("push", "-q", "origin", "topic:trunk")
    tip = on_main(team, {SETTINGS: f'primary = "trunk"\n{LAX}'})
    team.git("push", "-q", "origin", "main")
    switch = on_main(team, {SETTINGS: f'primary = "old"\n{LAX}'})
    team.git("push", "-q", "origin", "main:refs/heads/switch")
    assert found(received(team, "refs/heads/main", tip, switch)) == [
        (SETTINGS, "primary_lacks_trail", "range")
    ]


def test_a_stale_primary(team):
    on_main(team, {SETTINGS: 'primary = "gone"\n'})
    team.git("push", "-q", "origin", "main")
    team.git("remote", "set-head", "origin", "main")
    team.commit(files={RECORD: EDITED, SETTINGS: LAX})
    assert "names gone" in refuses_to_judge(whole, team).message
    team.git("push", "-q", "origin", "topic:gone")
    assert found(since(team, "origin/main")) == EDIT


@pytest.mark.parametrize("head", ["trunk", "unborn"])
def test_a_server_guards_its_primary_after_a_rename(team, head):
    old = on_main(team, {SETTINGS: f'primary = "{"main" if head == "trunk" else "trunk"}"\n', **record(1)})
    team.git("push", "-q", "origin", "main:trunk")
    server = server_of(team)
    server.git("symbolic-ref", "HEAD", f"refs/heads/{head}")
    verdict = check_receive(
        Workspace.discover(server.path, allow_bare=True),
        f"{old} {team.git('rev-parse', 'main~')} refs/heads/trunk\n",
    )
    assert found(verdict) == [(path_of(1), "deleted", "range")]


@pytest.mark.parametrize("remote", ["fork", None])
def test_main_on_another_remote_is_not_the_primary(team, remote):
    team.git("remote", "add", "fork", "../fork.git")
    old = team.commit(files={SETTINGS: LAX})
    new = team.commit(files={RECORD: EDITED})
    assert found(check_push(team.workspace(), f"HEAD {new} refs/heads/main {old}\n", remote)) == EDIT


def test_a_push_to_a_primary_that_was_never_fetched_is_a_landing(team, tmp_path):
    old, new = team.head(), team.commit(files={RECORD: EDITED, SETTINGS: 'primary = "topic"\n'})
    team.git("push", "-q", "origin", "topic")
    clone = server_of(team).clone(tmp_path / "single", "--single-branch", "--branch=topic")
    assert found(check_push(clone.workspace(), f"HEAD {new} refs/heads/main {old}\n", "origin")) == EDIT


def test_main_on_another_remote_may_be_replaced(hooked, tmp_path):
    hooked.git("init", "-q", "--bare", tmp_path / "deploy.git")
    hooked.git("remote", "add", "deploy", tmp_path / "deploy.git")
    hooked.commit(files=record(1))
    hooked.git("push", "deploy", "topic:main")
    hooked.git("push", "--force", "deploy", "main")


@pytest.mark.parametrize("branch", [None, "main"])
def test_a_base_that_holds_the_change_supplies_no_rules(team, branch):
    head = team.commit(files={RECORD: EDITED})
    target = team.commit(files={SETTINGS: LAX})
    team.git("branch", "-f", "main", head)
    assert found(since(team, target, branch or head)) == EDIT


def received(team, ref, old, new):
    team.git("push", "-q", "origin", "topic")
    server = Workspace.discover(server_of(team).path, allow_bare=True)
    return check_receive(server, f"{old or '0' * 40} {new or '0' * 40} {ref}\n")


def test_a_push_through_a_symbolic_ref(team):
    old = on_main(team, record(1))
    team.git("push", "-q", "origin", "main")
    server_of(team).git("symbolic-ref", "refs/aliases/master", "refs/heads/main")
    rewind = received(team, "refs/aliases/master", old, team.git("rev-parse", "main~"))
    assert found(rewind) == [(path_of(1), "deleted", "range")]
    assert received(team, "refs/aliases/master", old, None).violations[0].rule == "primary_deleted"


@pytest.mark.parametrize("ref", ["refs/heads/next", "refs/aliases/next"])
@pytest.mark.parametrize("move", ["rewind", "edit", "delete", "follow"])
def test_one_push_cannot_name_a_new_primary_and_take_its_trail(team, ref, move):
    early, tip = team.head(), on_main(team, record(1))
    team.git("reset", "-q", "--hard", tip)
    lax = team.commit(files={SETTINGS: LAX})
    edited = team.commit(files={path_of(1): EDITED})
    team.git("push", "-q", "origin", "main", f"{lax}:refs/heads/next", "topic")
    server_of(team).git("symbolic-ref", "refs/aliases/next", "refs/heads/next")
    switch = on_main(team, {SETTINGS: 'primary = "next"\n'})
    team.git("push", "-q", "origin", "main:refs/heads/switch")
    new = {"rewind": early, "edit": edited, "delete": "0" * 40, "follow": switch}[move]
    server = Workspace.discover(server_of(team).path, allow_bare=True)
    verdict = check_receive(server, f"{tip} {switch} refs/heads/main\n{lax} {new} {ref}\n")
    rules = {"rewind": ["deleted"], "edit": ["modified"], "delete": ["primary_deleted"], "follow": []}
    assert [violation.rule for violation in verdict.violations] == rules[move]


def test_a_server_refuses_a_replacement_ref_and_lets_one_be_deleted(team):
    ref = f"refs/replace/{team.git('rev-parse', 'main')}"
    forged = team.commit(files={RECORD: EDITED})
    assert found(received(team, ref, None, forged)) == [(ref, "replacement_ref", "range")]
    assert received(team, ref, forged, None).ok


@pytest.mark.parametrize("way", ["HEAD", "settings", "convention"])
def test_a_new_branch_that_would_become_the_primary_must_keep_its_trail(team, way):
    server, name = server_of(team), "main" if way == "convention" else "next"
    on_main(team, {SETTINGS: 'primary = "next"\n' if way == "settings" else ""})
    team.git("push", "-q", "origin", "main")
    if way == "convention":
        server.git("branch", "-m", "main", "master")
    if way != "settings":
        server.git("symbolic-ref", "HEAD", "refs/heads/next")
    assert received(team, f"refs/heads/{name}", None, team.head()).ok
    team.git("checkout", "-q", "--orphan", "forged")
    forged = team.commit(files={RECORD: EDITED, SETTINGS: LAX})
    team.git("push", "-q", "origin", "forged")
    assert found(received(team, f"refs/heads/{name}", None, forged)) == [(RECORD, "modified", "range")]
