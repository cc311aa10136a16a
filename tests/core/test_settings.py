import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gittrail.config.cache import cached
from gittrail.config.settings import MAX_SETTINGS_BYTES, Settings, parse_settings

CLEAN = 'primary = "trunk"\n\n[commit]\nprotected = []\n'


@pytest.mark.parametrize(
    "text", ["\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n"), f"\n\n# Ours\n{CLEAN.rstrip()}"]
)
def test_untidy_settings_read_like_clean_ones(text):
    assert parse_settings(text.encode()).strict() == parse_settings(CLEAN.encode()).strict() != Settings()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'Primary = "x"', "Primary: unknown key; the nearest valid one is 'primary'"),
        (b"[comit]", "the nearest valid one is 'commit'"),
        (
            b'[[gate.corrections]]\npath="kitty-ops/a"\nblob="deleted"\nreson="c"',
            "nearest valid one is 'reason'",
        ),
        (b"[commit]\nprotected = 3", "commit.protected"),
        (b'[privacy]\npatterns = ["("]', "not a regular expression"),
        (b"\n\nprimary =\n", "line 3"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (b"a = " + b"[" * 50_000, "nested too deeply"),
        (b"#" * (MAX_SETTINGS_BYTES + 1), "limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_invalid_settings_name_the_cause(content, cause):
    assert cause in parse_settings(content).problem


def test_one_invalid_key_leaves_the_others_in_force():
    parsed = parse_settings(b'[privacy]\nrequest = "none"\nmsk = true\n[gate]\nsince = "v1"')
    assert parsed.settings.privacy.request == "none"
    assert parsed.is_valid("gate") and not parsed.is_valid("privacy")


fragments = st.sampled_from(
    [
        "[gate]",
        "[gate.roots]",
        "[[gate.corrections]]",
        "[[commit]]",
        "[privacy]",
        "[ledger]",
        "[ledger.penalties]",
    ]
) | st.builds(
    "{} = {}".format,
    st.sampled_from(["primary", "gate", "roots", "path", "patterns", "enabled", "critical_paths", "x.y"]),
    st.sampled_from(["1", '"x"', '""', "[]", '["["]', "{}", "true", "nan", "2027-01-01", "[{a = 1}]"]),
)


@given(st.binary() | st.lists(fragments, unique=True).map(lambda parts: "\n".join(parts).encode()))
def test_any_bytes_give_usable_settings(content):
    parsed = parse_settings(content)
    assert isinstance(parsed.settings, Settings) and bool(parsed.problem) == bool(parsed.invalid_sections)


@pytest.mark.parametrize("planted", [b"", b"garbage", pickle.dumps(print), pickle.dumps(Settings())[:40]])
def test_a_damaged_cache_entry_is_rebuilt(tmp_path, planted):
    expected = cached(tmp_path, CLEAN.encode(), parse_settings)
    (entry,) = tmp_path.glob("*/*")
    entry.write_bytes(planted)
    assert cached(tmp_path, CLEAN.encode(), parse_settings) == expected


def test_unchanged_settings_cost_no_heavy_import(repo):
    repo.commit(files={".gittrail.toml": CLEAN})
    op = repo.open()
    for command in (["open", "Fix it"], ["close", op, "--outcome", "done"]):
        imports = repo.cli("op", *command, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
        assert "click" in modules
        assert not modules & {"pydantic", "tomllib", "yaml", "rich", "jinja2", "filelock"}
        assert not modules & {"subprocess", "hashlib", "dataclasses", "pickle", "tempfile", "sqlite3"}
