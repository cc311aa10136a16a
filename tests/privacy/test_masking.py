import os
import random
import time
from urllib.parse import quote, unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gittrail.privacy.masking import MASK
from gittrail.privacy.policy import Privacy
from gittrail.trail.reading import TrailReader
from tests.governance.invented import SECRETS
from tests.governance.project import disk
from tests.privacy.cases import held_out, more, tuning
from tests.privacy.cases.making import fill

DEFAULT = Privacy()
HARMLESS = """\
Fix token: expired sessions are not refreshed
Rotate the API key and the password for staging
The password is required and the token is invalid
set max_tokens=4096 and token_count: 1200
token = get_token(user) or self.token
def login(password: str, token: AccessToken, secret: Optional[bytes]) -> None:
connect(password=password, token=token, api_key=settings.api_key)
export DB_PASSWORD=$DB_PASSWORD GH_TOKEN=${{ secrets.TOKEN }} API_KEY=<your-key>
password: ${DB_PASSWORD}
PWD=/srv/dev/shop2 OLDPWD=/tmp/x1
tests/test_token.py::test_password_reset2 PASSED
--- PASS: TestRounding2 (0.00s) pass=120 fail=0 bypass=true1
cache_key=user-1234 primary key: order_id2 key=value123
commit 8f14e45fceea167a5a36dedd4bea2543a1b2c3d4 in Op 01KZRG01ABCDEFGHJKMNPQRSTV
sha256:9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
uuid 123e4567-e89b-12d3-a456-426614174000
task-1234567890abcdefghijklmn and risk-assessment-of-the-2024-plan, sk-learn-compatible-estimators
git@example.invalid:shop/shop.git ssh://git@example.invalid:22/shop http://localhost:3000/@me
postgres://shop:${PASSWORD}@db/shop and https://example.invalid/pull/12?tab=files#diff-1
Use Bearer authentication; Authorization: Bearer <token>; authorization: missing for admins
npm_config_registry hf_hub_download github_pat_is_not_set_in_this_environment
Look for -----BEGIN RSA PRIVATE KEY----- in uploads
use --password-stdin, or --token to pass one, or --secret id=npm
Hash the password with argon2id; password sha256 is too weak
the token endpoint returns 401; secret scanning v2; token src/auth/oauth2client.py:12
"password": null, "token": "", "secret": false
printf("%20s %3d") at 50% off, https://h.invalid/a%20b?next=%2Fcart%3Fpage%3D2
İstanbul: corrige le mot de passe, 修复登录 🙂
"""


@pytest.mark.parametrize("kind", SECRETS)
@pytest.mark.parametrize("frame", ["{}", "İ use `{}` here.\r\nThen stop", "log\\n{}\\nnext", "\x1b[32m{} ok"])
def test_each_kind_is_masked_wherever_it_stands(kind, frame):
    text, secret = SECRETS[kind]
    if frame != "{}" and kind in ("mailchimp", "mailgun") and "`" not in frame:
        frame = "a {} b"
    masked = DEFAULT.mask(frame.format(text))
    assert secret[:8] not in masked and secret[-8:] not in masked
    assert DEFAULT.mask(masked) == masked


@pytest.mark.parametrize("kind", SECRETS)
@pytest.mark.parametrize("times", [1, 2])
def test_each_kind_is_masked_inside_a_url(kind, times):
    text, secret = SECRETS[kind]
    for _ in range(times):
        text = quote(text, safe="")
    masked = DEFAULT.mask(f"GET https://h.invalid/go?next={text}&page=2")
    read = unquote(unquote(masked))
    assert secret[:8] not in read and secret[-8:] not in read
    assert masked.startswith("GET https://h.invalid/go?next=") and DEFAULT.mask(masked) == masked


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("?q=%7B%22password%22%3A%22sword%20fish%22%7D", "?q=%7B%22password%22%3A%22#%22%7D"),
        ("?login=someone%40example.invalid&x=1", "?login=#&x=1"),
        ("deploy with token=sk-FAKE123 today", "deploy with token=# today"),
        ("set DB_PASSWORD=swordfish.", "set DB_PASSWORD=#."),
        ("password: hunter2", "password: #"),
        ("my password is hunter2, ok", "my password is #, ok"),
        ("db:\n  password: swordfish\n  port: 1", "db:\n  password: #\n  port: 1"),
        ("password = 'correct horse battery'", "password = '#'"),
        ('{"password": "a\\"b c", "n": 1}', '{"password": "#", "n": 1}'),
        ("PASSWORD=a&b;c!d then", "PASSWORD=# then"),
        ("password=Summer(2024)x go", "password=# go"),
        ("https://h.invalid/?token=abc123def&page=2", "https://h.invalid/?token=#&page=2"),
        ("https://me:p@ss@h.invalid/a@b", "https://me:#@h.invalid/a@b"),
        ("https://me:12345678@h.invalid", "https://me:#@h.invalid"),
        ("- value: walnuts\n  name: DB_PASSWORD", "- value: #\n  name: DB_PASSWORD"),
        ("  value: shop2024\n- name: DB_PASSWORD", "  value: shop2024\n- name: DB_PASSWORD"),
        ('{"value":"a b c d","name":"db.password"}', '{"value":"#","name":"db.password"}'),
        ('<add value="walnuts" key="DbPassword"/>', '<add value="#" key="DbPassword"/>'),
        ("<value>walnuts</value>\n<name>password</name>", "<value>#</value>\n<name>password</name>"),
        ("<key>Password</key>\n\t<string>walnuts</string>", "<key>Password</key>\n\t<string>#</string>"),
        *(
            (shape.replace("#", "walnuts"), shape)
            for shape in (
                '{"ParameterKey": "DBPassword", "ParameterValue": "#"}',
                "password:\n  #\nport: 1",
                '"password":\n  "#"',
                "ENV DB_PASSWORD #",
                "${DB_PASSWORD:-#}",
                "env.DB_PASSWORD ?? '#'",
                'setProperty("db.password", "#")',
                'password = """#"""',
                'password = SecretStr("#")',
                'ConvertTo-SecureString -AsPlainText "#"',
            )
        ),
    ],
)
def test_only_the_secret_goes(text, expected):
    assert DEFAULT.mask(text) == expected.replace("#", MASK)


@pytest.mark.parametrize(
    "home",
    [
        "/var/home/ann",
        "/c/Users/ann",
        "/mnt/d/Users/ann",
        "c:/users/ann",
        r"C:\Users\Ann Lee",
        r"\\wsl$\Debian\home\ann",
    ],
)
def test_a_home_folder_however_the_system_spells_it(home):
    assert DEFAULT.mask(f"Read {home}/notes, not /api/users/ann") == "Read ~/notes, not /api/users/ann"


@pytest.mark.parametrize("line", HARMLESS.splitlines())
def test_talk_about_credentials_stays(line):
    assert DEFAULT.mask(line) == line


def test_a_docstring_is_no_value():
    text = (
        'class Password:\n    """Hashed before it is stored."""\nclass Credentials:\n    """Credentials."""\n'
    )
    assert DEFAULT.mask(text) == text


def survives(case):
    """Whether any eight characters of the secret are left, other than by chance."""
    masked, around = DEFAULT.mask(case.text), case.text.replace(case.secret, "")
    stretches = (case.secret[start : start + 8] for start in range(max(1, len(case.secret) - 7)))
    return any(stretch in masked and stretch not in around for stretch in stretches)


@pytest.mark.parametrize("cases", [tuning, more])
def test_the_cases_that_the_rules_were_made_on(cases):
    assert [case.text for case in cases.CASES if survives(case)] == []
    # An invoice's id looks exactly like a key.
    assert [text for text in cases.HARMLESS if DEFAULT.mask(text) != text and "invoice" not in text] == []


def test_cases_that_the_rules_were_not_made_on():
    """Only counts are shown, so that the cases stay unseen by whoever changes the rules."""
    missed, total = sum(map(survives, held_out.CASES)), len(held_out.CASES)
    changed, harmless = sum(DEFAULT.mask(text) != text for text in held_out.HARMLESS), len(held_out.HARMLESS)
    print(f"{missed} of {total} secrets missed; {changed} of {harmless} harmless texts changed")
    assert missed <= 0.03 * total and changed <= 0.1 * harmless


def test_real_requests_pass_unchanged(corpus):
    ops = list(TrailReader(corpus.workspace()).ops())
    texts = [text for op in ops for text in (op.opened("request_text"), op.evidence_ref or "", *op.artifacts)]
    assert len(ops) > 10
    assert [text for text in texts if MASK in DEFAULT.mask(text)] == []


def test_no_secret_reaches_a_file_or_an_object(repo):
    repo.commit(files={".gittrail.toml": "[commit]\nevidence = true\n"})
    pasted = "\n\n".join(text for text, _ in SECRETS.values())
    urls = [f"https://example.invalid/{text}" for text, _ in SECRETS.values() if "\n" not in text]
    links = [part for url in urls for part in ("--artifact", url)]
    token = SECRETS["github"][0]
    labels = [
        part
        for name in ("profile", "action", "actor", "model", "mission", "wp")
        for part in (f"--{name}", token)
    ]
    op = repo.open("-", *labels, "--path", f"a/{token}", "--path", "b/x", "--path", "c/x", stdin=pasted)
    while_open = disk(repo)
    closed = repo.close(op, "--evidence", "-", "--reason", pasted, *links, outcome="failed", stdin=pasted)
    repo.cli("op", "amend", op, "--reason", pasted, *links)
    repo.cli("intake", "-", stdin=pasted)
    objects = repo.git("cat-file", "--batch-all-objects", "--batch")
    stored = b"".join([*while_open.values(), *disk(repo).values()]).decode(errors="replace") + objects
    assert closed["commit"]["status"] == "committed" and objects.count(MASK) > 4 * len(SECRETS)
    assert [kind for kind, (_, secret) in SECRETS.items() if secret.lower() in stored.lower()] == []


PIECES = [
    *(text for text, _ in SECRETS.values()),
    *HARMLESS.split(),
    MASK,
    *"\"'=:@/\n\\ [] ",
    "token",
    "password",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=5), max_size=30).map("".join))
def test_masking_twice_is_masking_once(text):
    privacy = Privacy(patterns=("ask", r"\d{9}", "x*"))
    for settings in (DEFAULT, privacy):
        masked = settings.mask(text)
        assert settings.mask(masked) == masked


def test_own_patterns():
    privacy = Privacy(patterns=(r"ACME-\d+", r"pin (?P<secret>\d{4})"))
    assert privacy.mask("ACME-12, pin 1234") == f"{MASK}, pin {MASK}"


def test_privacy_settings_choose_how_much_of_a_request_is_kept():
    text = "\nFix it with token=abc123xyz\nand more"
    assert Privacy(masks=False).typed_request(text) == text
    assert Privacy(request="first-line").typed_request(text) == f"Fix it with token={MASK}"
    assert Privacy(request="none").typed_request(text) == ""


@pytest.mark.parametrize("slip", ["<<<<<<< HEAD\n", '[privacy]\nrequest = "one-line"\npatterns = ["("]\n'])
def test_a_slip_in_the_settings_does_not_switch_privacy_off(repo, slip):
    repo.commit(files={".gittrail.toml": '[privacy]\nrequest = "first-line"\npatterns = ["ACME-1"]\n'})
    repo.write(".gittrail.toml", slip)
    assert repo.events(repo.open("Fix ACME-1\nfor Ada"))[0]["request_text"] == ""


AWKWARD = [
    *("a", " ", "eyJ", "eyJaaaaaaaaaa.", "sk-", "://a:", "://a:b/", "@", "-", "AKIA", "1:AA", "SG.", "7Q~"),
    *("token=", "token=$", 'token="', "token ", "password: a ", "password=abcd1;x", "key=a&b", "token=$A.b("),
    *("-----BEGIN PRIVATE KEY-----", "-----BEGIN PRIVATE KEY----- a", "Bearer ", "authorization:", "curl "),
    *("mysql ", "<password>", "cookie:a", "?sig=", "ghp_", "0123456789abcdef-us"),
]
AWKWARD += [
    "key ",
    "pw ",
    'pw="',
    "pw: a\n",
    "token is ",
    "zip ",
    " -u a:",
    "a@b.",
    "Aa!11",
    "/home/a ",
    "value: abcd name: pw ",
    "pw:\n ",
    "«b64:60»",
]
AWKWARD += ["«b62:16» ", "«b62:6»_token ", "pw=«b62:5» ", "pw\n«b36:6»\n", "//a/«b62:16»", "«hex:33» "]


@pytest.mark.skipif(not os.environ.get("GITTRAIL_SLOW"), reason="measures; set GITTRAIL_SLOW=1 and pass -s")
@pytest.mark.parametrize("unit", AWKWARD)
def test_awkward_text_at_full_size(unit):
    text, secret = SECRETS["github"]
    seconds, rng = [], random.Random(1)
    for size in (2**20, 2**22):
        awkward = fill(rng, unit * (size // len(fill(rng, unit))))
        began = time.process_time()
        assert secret not in DEFAULT.mask(f"{awkward} @ {text}")
        seconds.append(time.process_time() - began)
    os.write(1, f"\n{unit!r}: 1 MiB {seconds[0]:.2f} s, 4 MiB {seconds[1]:.2f} s".encode())
