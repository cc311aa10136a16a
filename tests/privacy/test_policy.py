import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gittrail import Trail
from gittrail.capture.recording.hook_log import recent_hook_errors
from gittrail.capture.recording.recorder import NO_TEXT
from gittrail.privacy.commands import command_names, simple_commands
from gittrail.privacy.masking import MASK
from gittrail.privacy.policy import Privacy
from gittrail.privacy.secret_files import is_secret_file
from tests.agents.hosts import edit_fields, new_ops, payload
from tests.governance.invented import SECRETS
from tests.governance.project import holders

DEFAULT = Privacy()
TOKEN, SECRET = SECRETS["github"]
SLOW = "(a|aa)+$"
STALLING = f"The confidential plan {'a' * 80}!"


@pytest.mark.parametrize("words", [500, 100_000])
def test_a_long_prompt_keeps_its_head_and_its_tail(words):
    prompt = f"Fix this: {'filler ' * words}MIDDLE {'filler ' * words}and say why."
    kept = DEFAULT.prompt(prompt)
    assert kept.startswith("Fix this: filler") and kept.endswith("filler and say why.")
    assert 1900 < len(kept) < 2010 and "MIDDLE" not in kept and DEFAULT.prompt(kept) == kept
    assert Privacy(request="full").prompt(prompt) == DEFAULT.typed_request(prompt) == prompt
    assert Privacy(request="none").prompt(prompt) == Privacy(request="none").summary(prompt) == ""
    assert Privacy(request="first-line").prompt(f"Fix this\n{prompt}") == "Fix this"


@given(st.integers(0, 3000), st.sampled_from([0, 500, 570, 590, 600, 4590, 20_000]), st.sampled_from(" ,"))
def test_no_cut_leaves_part_of_a_secret(before, after, gap):
    text = f"{('x' + gap) * before}{TOKEN}{(gap + 'x') * (after // 2)}"
    for kept in (DEFAULT.prompt(text), DEFAULT.summary(text), Privacy(commands="full").command(text)):
        assert not any(SECRET[start : start + 5] in kept for start in range(len(SECRET) - 4))


def test_a_summary_says_that_it_was_cut():
    assert DEFAULT.summary(" Done.\n") == "Done."
    assert DEFAULT.summary("word " * 200) == f"{'word ' * 99}word…"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ask ada.l+shop@mail.example.org.", "ask #."),
        ("Ada <ada@example.org>, mailto:bo@example.org", "Ada <#>, mailto:#"),
        ("see /home/ada/shop/a.py and '/Users/ada.l'", "see ~/shop/a.py and '~'"),
        (r"open C:\Users\ada\shop and file:///home/ada/a", r"open ~\shop and file://~/a"),
        (f"look at logs/{TOKEN}.txt", "look at logs/#.txt"),
    ],
)
def test_personal_data_goes(text, expected):
    assert DEFAULT.mask(text) == expected.replace("#", MASK)


def test_the_users_own_home_counts_wherever_it_is(home):
    assert DEFAULT.mask(f"{home}/shop and {home}s") == f"~/shop and {home}s"


def test_names_stay_readable_unless_they_hold_a_known_token():
    for name in ("ses_Zq7vK2mXp9Lw4Rt8Yb3N", "claude/fix-011CUoZK8xQ7mNpT2vWbYcRd", "logo@dark.png"):
        assert DEFAULT.name(name) == name
    assert (DEFAULT.name(f"a/{TOKEN}/b"), DEFAULT.label(SECRET)) == (f"a/{MASK}/b", MASK)
    assert DEFAULT.label("ada@example.org") == "ada@example.org"


def test_the_lines_that_masking_would_touch():
    key = SECRETS["rsa key"][0]
    content = f"import os\r\nurl = '\xe9'\nPASSWORD = 'swordfish'\n\n{key}\nACME-1\n".encode("latin-1")
    assert DEFAULT.touched_lines(content) == {3, 5, 6, 7, 8}
    assert Privacy(patterns=[r"ACME-\d"]).touched_lines(content) == {3, 5, 6, 7, 8, 9}
    assert Privacy(problem="a typo").touched_lines(b"a\nb") == {1, 2}


def test_files_that_are_named_like_secrets():
    secret = (
        ".env api/.env.production prod.env certs/tls.key id_ed25519 .aws/config secrets.yaml a.tfvars .npmrc"
    )
    plain = (
        ".env.example auth/tokens.py docs/secrets.md id_rsa.pub environment.yml keyboard.json package.json"
    )
    assert [path for path in f"{secret} {plain}".split() if is_secret_file(path)] == secret.split()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            'git commit -m "$(cat <<\'EOF\'\nsay "hi\nhunter2\nEOF\n)" && git push -f up x',
            "git commit -m; git push -f",
        ),
        ("A=hunter2 uv run pytest -x tests 2>&1 | tail -5", "uv run pytest -x; tail"),
        ("bash -lc 'python -m pytest -q; echo hunter2'", "python -m pytest -q; echo"),
        ("mysql -phunter2 --user=bob >out.txt # hunter2", "mysql -p… --user"),
        ("sudo -u hunter2 nice -n 5 ls -l | xargs -I {} rm {}", "ls -l; rm"),
        ("sudo -p hunter2 ls; sudo -s echo hunter2", "-p; -s"),
        ("keys=(\n hunter2\n); ls -la $(cat a | b) hunter2", "ls -la"),
    ],
)
def test_a_command_keeps_its_names_and_no_value(line, expected):
    assert "; ".join(" ".join(command_names(words)) for words, _ in simple_commands(line)) == expected


def test_the_stricter_of_two_settings():
    both = Privacy(False, "first-line", "full").stricter(Privacy(True, "full", "none", ["x"]))
    assert vars(both) == vars(Privacy(True, "first-line", "none", ["x"]))


CLOSING = [
    '[privacy]\nrequest = "None"\n',
    '[privacy]\nreqest = "none"\n',
    '[privcy]\nrequest = "none"\n',
    'request = "none"\n',
    '[commit]\nrequest = "none"\n',
    "[privacy]\nrequest = none\n",
    f"[privacy]\npatterns = ['{SLOW}']\n",
]


@pytest.mark.parametrize("settings", CLOSING)
def test_wrong_settings_store_no_text_and_say_so(repo, settings):
    repo.commit(files={".gittrail.toml": settings})
    trail = Trail(repo.path)
    opened = trail.open(STALLING, actor="bob")
    repo.write("vat.py", "RATE = 0.2\n")
    closed = trail.close(opened.invocation_id, outcome="failed", reason=STALLING)
    for warnings in (opened.warnings, closed.warnings):
        assert any("No request, reason or other text is stored" in warning for warning in warnings)
    shown = trail.show(opened.invocation_id)
    assert (shown["request_text"], shown["actor"], shown["changed_files"][0]["path"]) == ("", "bob", "vat.py")
    assert holders(repo, "confidential") == []


def test_a_typo_in_another_section_withholds_nothing(repo):
    repo.write(".gittrail.toml", '[gate]\nsinse = "v1"\n')
    assert repo.events(repo.open("Round VAT"))[0]["request_text"] == "Round VAT"


def test_wrong_settings_lose_no_evidence_and_leave_no_run_open(repo):
    repo.write(".gittrail.toml", CLOSING[0])
    op = repo.open()
    refused = repo.error("op", "close", op, "--outcome", "done", "--evidence-text", "Passed")
    assert "privacy.request" in refused["message"] and Trail(repo.path).show(op)["status"] == "open"
    ran = json.loads(repo.cli("run", "--json", "--evidence", "--", "echo", "confidential").stdout)
    assert ran["outcome"] == "done" and holders(repo, "confidential") == []


@pytest.mark.parametrize("settings", [CLOSING[0], CLOSING[-1]])
def test_hooks_fail_closed_and_say_so(repo, settings):
    repo.commit(files={".gittrail.toml": settings})

    def send(event, **fields):
        return repo.cli("hook", "claude", event, stdin=payload("claude", event, repo.path, **fields)).stdout

    assert "stores no text" in json.loads(send("prompt", prompt=STALLING))["systemMessage"]
    repo.write("vat.py", "RATE = 0.2\n")
    send("after-tool", **edit_fields("claude", str(repo.path / "vat.py"), None, "RATE = 0.2\n"))
    send("stop", last_assistant_message=STALLING)
    assert new_ops(repo)[0]["request_text"] in ("", NO_TEXT) and holders(repo, "confidential") == []
    assert {"claude prompt", "claude stop"} <= {error.hook for error in recent_hook_errors(repo.workspace())}
