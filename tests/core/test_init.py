import tomllib

import pytest

from tests.support import SEED_ID, Checkout

SEED = f"kitty-ops/{SEED_ID}.jsonl"


def settings(checkout):
    return tomllib.loads(checkout.read(".gittrail.toml"))


def test_the_printed_commands_finish_the_setup_from_any_folder(empty):
    empty.write("src/vat.py", "")
    printed = empty.cli("init", cwd="src").stdout
    commands = [line for line in printed.splitlines() if line.startswith("  git ")]
    empty.run("sh", "-ec", "\n".join(commands), cwd="src")
    assert empty.status() == ["?? src/vat.py"]
    assert settings(empty) == {"primary": "main", "commit": {"protected": []}}
    assert empty.close(empty.open())["commit"]["status"] == "committed"
    assert empty.json("doctor") == {"ok": True, "findings": [], "fixed": []}


def test_a_second_run_changes_nothing(empty):
    empty.cli("init")
    status = empty.status()
    assert empty.json("init")["changed"] == [] and empty.status() == status


def test_a_clone_gets_the_hooks_and_nothing_to_commit(empty, tmp_path):
    empty.cli("init")
    empty.commit()
    clone = empty.clone(tmp_path / "clone")
    assert all(hook["fires"] for hook in clone.json("init")["hooks"])
    assert clone.status() == [] and clone.json("doctor")["findings"] == []


def test_with_a_remote_the_primary_stays_protected_until_trunk_is_asked_for(empty, tmp_path):
    empty.commit()
    clone = empty.clone(tmp_path / "clone")
    assert not clone.json("init")["trunk"]
    assert clone.json("init", "--trunk")["trunk"] and settings(clone)["commit"] == {"protected": []}


def test_existing_files_keep_their_text_and_line_endings(empty):
    saved = {
        ".gitignore": "dist\r\n/.ai-index",
        ".gitattributes": "* text=auto\n",
        ".gittrail.toml": "# Ours\r\n[privacy]\r\nmask = false # For now\r\n",
    }
    for path, text in saved.items():
        empty.write(path, text)
    empty.cli("init")
    for path, text in saved.items():
        assert set(text.splitlines()) < set(empty.read(path).splitlines())
        assert ("\r\n" in text) == (empty.read(path).count("\r\n") == empty.read(path).count("\n"))
    assert empty.read(".gitignore").count(".ai-index") == 1
    assert settings(empty) == {"primary": "main", "privacy": {"mask": False}}


def test_a_trail_checked_out_with_crlf_is_not_left_looking_changed(repo, tmp_path):
    clone = repo.clone(tmp_path / "clone", "-c", "core.autocrlf=true")
    assert "\r\n" in clone.read(SEED)
    clone.cli("init")
    assert "\r" not in clone.read(SEED) and not any(SEED in line for line in clone.status())
    assert clone.json("gate")["ok"]


def test_a_spec_kitty_project_freezes_at_the_primary_and_keeps_tracked_evidence(repo):
    repo.git("switch", "-q", "main")
    tip = repo.commit(files={".kittify/config.yaml": "", f".kittify/evidence/{SEED_ID}/evidence.md": "ok"})
    assert "Spec Kitty" in repo.cli("init").stderr
    roots = {"kitty-ops": "primary", ".kittify/evidence": "commit"}
    assert settings(repo)["gate"] == {"since": tip, "roots": roots}
    assert "evidence" not in repo.read(".gitignore")


def test_an_unconventional_primary_is_taken_only_when_there_is_no_doubt(tmp_path):
    checkout = Checkout.create(tmp_path / "shop")
    checkout.git("switch", "-q", "-c", "trunk")
    checkout.commit()
    checkout.git("branch", "other")
    assert checkout.error("init", status=2)["error"] == "primary_unresolved"
    checkout.error("init", "--primary", "missing", status=2)
    assert checkout.status() == []
    checkout.git("branch", "-q", "-D", "other")
    assert checkout.json("init")["primary"] == "trunk"


@pytest.mark.parametrize("content", ["primary = ", "primry = 'main'"])
def test_invalid_settings_stop_it_before_any_write(empty, content):
    empty.write(".gittrail.toml", content)
    assert empty.error("init", status=2)["error"] == "invalid_settings"
    assert empty.status() == ["?? .gittrail.toml"]


def test_an_ignored_trail_and_the_projects_formatters_are_named(empty):
    empty.write(".gitignore", "kitty-ops/\n")
    empty.write(".prettierignore", "dist\n")
    result = empty.json("init")
    assert ".gitignore:1:kitty-ops/" in result["notices"][0]
    assert result["exclusions"] == {".prettierignore": "kitty-ops/"}
