import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gittrail.errors import GittrailError
from gittrail.integrations.hosts import json_edit
from gittrail.integrations.hosts.host_config import HostConfig
from gittrail.integrations.hosts.setups import SETUPS
from gittrail.integrations.hosts.wiring import host_statuses, install_hosts, uninstall_hosts
from tests.agents.hosts import CONFIGS, NAMES

THEIRS = {"hooks": [{"type": "command", "command": "make lint"}]}
SETTINGS = {"theme": "dünn // not a comment", "hooks": {"AfterAgent": [THEIRS], "BeforeTool": [THEIRS]}}
SAVED_AS = {
    "two spaces": json.dumps(SETTINGS, indent=2, ensure_ascii=False) + "\n",
    "tabs, BOM, CRLF": "\ufeff" + json.dumps(SETTINGS, indent="\t").replace("\n", "\r\n"),
    "one line": json.dumps(SETTINGS),
    "comments": '// Ours\n{\n  /* a, b */ "theme": "x" // last, "really"\n}\n',
    "only a comment": "{\n  // Nothing yet\n}\n",
    "comment in a list": '{"hooks": {"AfterAgent": [{"hooks": []} // why\n]}}',
}


def states(repo):
    return {status.host: status.state for status in host_statuses(repo.workspace())}


def test_install_status_and_uninstall(repo):
    repo.commit("Use two hosts", {"CLAUDE.md": "", ".codex/config.toml": ""})
    said = repo.cli("agents", "install", cwd=".codex").stdout
    assert "/hooks" in said and "prompt" in said and said.count("Privacy") == 3
    assert repo.status() == [
        "?? .agents/skills/gittrail/SKILL.md",
        "?? .claude/settings.json",
        "?? .claude/skills/gittrail/SKILL.md",
        "?? .codex/hooks.json",
    ]
    assert repo.json("agents", "install")["changed"] == []
    wired = [host["host"] for host in repo.json("agents", "status")["hosts"] if host["state"] == "installed"]
    assert wired == ["claude", "codex"]
    repo.cli("agents", "uninstall")
    assert repo.status() == []
    assert not (repo.path / ".claude").exists()


def test_with_no_sign_of_a_host_install_asks_for_one(repo):
    assert repo.error("agents", "install", status=2)["error"] == "no_host_found"


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_the_users_config_comes_back_byte_for_byte(repo, text):
    file = repo.write(CONFIGS["gemini"], text)
    file.chmod(0o600)
    install_hosts(repo.workspace(), ["gemini"])
    installed = repo.read(CONFIGS["gemini"])
    characters = iter(installed)
    assert all(character in characters for character in text)
    assert ("\r\n" in text) == (installed.count("\n") == installed.count("\r\n"))
    assert states(repo)["gemini"] == "installed"
    uninstall_hosts(repo.workspace())
    assert (repo.read(CONFIGS["gemini"]), file.stat().st_mode & 0o777) == (text, 0o600)


def test_an_older_entry_is_replaced_and_its_neighbours_stay(repo):
    own = {"command": "make lint && gittrail hook claude stop"}
    group = {"hooks": [{"type": "command", "command": "gittrail hook claude stop"}, own]}
    repo.write(CONFIGS["claude"], json.dumps({"hooks": {"Stop": [group]}}))
    assert states(repo)["claude"] == "outdated"
    install_hosts(repo.workspace(), ["claude"])
    assert states(repo)["claude"] == "installed"
    uninstall_hosts(repo.workspace())
    assert json.loads(repo.read(CONFIGS["claude"])) == {"hooks": {"Stop": [{"hooks": [own]}]}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n"a": 1,\n}', "line [23]"),
        ("[]", "JSON object"),
        ('{"hooks": []}', "'hooks'"),
        ('{"hooks": {"AfterAgent": {}}}', "'hooks.AfterAgent'"),
        ("{}".encode("utf-16"), "UTF-8"),
        ("[" * 100_000, "nested"),
        (" " * 5 * 2**20, "limit of 4 MiB"),
    ],
    ids=range(7),
)
def test_a_bad_config_is_named_and_nothing_is_written(repo, content, cause):
    repo.write(CONFIGS["gemini"], content)
    with pytest.raises(GittrailError, match=cause):
        install_hosts(repo.workspace(), NAMES)
    assert repo.status() == [f"?? {CONFIGS['gemini']}"]
    assert states(repo)["gemini"] == "unreadable"


def test_a_shared_skill_stays_while_a_host_needs_it(repo):
    (repo.path / ".claude").mkdir()
    (repo.path / ".claude/skills").symlink_to("../.agents/skills")
    skill = repo.path / ".agents/skills/gittrail/SKILL.md"
    install_hosts(repo.workspace(), ["claude", "cursor"])
    uninstall_hosts(repo.workspace(), ["cursor"])
    assert "gittrail why" in skill.read_text()
    uninstall_hosts(repo.workspace(), ["claude"])
    assert not skill.exists()


def test_a_skill_of_the_users_own_is_left_alone(repo):
    skill = repo.write(".agents/skills/gittrail/SKILL.md", "Ours\n")
    install_hosts(repo.workspace(), ["codex"])
    uninstall_hosts(repo.workspace())
    assert skill.read_text() == "Ours\n"


def test_a_link_out_of_the_work_tree_is_refused(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (repo.path / ".cursor").symlink_to(tmp_path / "outside")
    assert "symbolic link" in repo.error("agents", "install", "cursor")["message"]
    assert not list((tmp_path / "outside").iterdir())


def test_install_warns_of_what_defeats_it(repo):
    repo.write(".gitignore", ".claude/\n")
    repo.write(CONFIGS["claude"], '{"disableAllHooks": true}')
    warnings = "\n".join(install_hosts(repo.workspace(), ["claude"]).warnings)
    assert "switches all hooks off" in warnings and "ignored by .gitignore:1" in warnings


VALUES = st.recursive(
    st.none() | st.text('/*"\\,:]} a\n'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text("a/"), inner),
    max_leaves=8,
)


@given(
    st.sampled_from(NAMES), st.dictionaries(st.text("ab/"), VALUES, min_size=1), st.sampled_from([None, 1, 4])
)
def test_hooks_come_and_go_around_any_settings(name, settings, indent):
    host = SETUPS[name]
    text = json.dumps({**settings, **host.preamble}, indent=indent)
    installed = HostConfig(host, host.config, text).with_hooks()
    assert json.loads(installed).items() > json_edit.parse(text).items()
    assert HostConfig(host, host.config, installed).with_hooks() == installed
    assert HostConfig(host, host.config, installed).without_hooks() == text
