"""Secrets and personal data that the syntax around them gives away.

A pattern is compiled only for a text that holds one of its cues, in any letter case. Where it has a group
named `secret`, only that is masked, and only if it took part. To stay linear, a pattern must fail within a
bounded distance, or stop where its next match could start.
"""

import re
from collections.abc import Iterator

from gittrail.privacy.finders.looks import Span

_USER = r"""://[^\s/:@"'\[]*+:(?!\d++(?![\w@!$%^&*+=~-]))(?![<{%*]\D|\$[{(]|\$[A-Z_]+@|\$[a-z_]+@)"""
_VALUE = r"""["']?(?![<{-]|\$[{(]|\$\w+\b(?<![0-9]))(?P<secret>[^\s"']{4,}+)"""
_SAME_COMMAND = r"(?:[^\s|;&]{1,200}+(?: ++|(?<=\\)\r?\n *+)){0,12}?"

_RULES = [
    (
        ["private key"],
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?>(?s:.*?)-----)END [A-Z0-9 ]{0,50}-----"
        r"|(?:(?:\s|\\[nr]){1,40}[A-Za-z0-9+/=]{16,}+)+)",  # Pasted without its end.
    ),
    (
        ["$1$", "$2", "$5$", "$6$", "$y$", "$apr1$", "$argon2"],
        r"\$(?:[156y]|2[abxy]|apr1|argon2\w\w?)\$[\w./$=,+]{20,}",
    ),
    (["kind: secret"], r"(?m)^(?:stringData|data):\r?\n *(?P<secret>(?:[^\r\n]++(?:\r?\n(?= ))?+)++)"),
    (
        ["mnemonic", " phrase", "seed"],
        r"""(?i:mnemonic|phrase|seed)(?: is|["']? ?[:=])\s?["']?"""
        r"""(?P<secret>(?:[a-z]{3,8} ){11,23}[a-z]{3,8})""",
    ),
    (["pin=", "pin:", "pin is", "pin ="], r"(?i)(?<![a-z])pin(?: is| ?[:=]) ?(?P<secret>\d{4,8})\b"),
    (["passphrase:"], r"(?im)passphrase: (?P<secret>(?:[a-z]{3,12} ){3,9}[a-z]{3,12})\r?$"),
    # These scripts put no space between a name and its value.
    (
        ["密", "パスワード", "비밀번호"],
        r"(?:密[码碼钥]|パスワード|비밀번호)[^\n!-~]{0,8}[:= ]{0,3}(?P<secret>(?![A-Za-z_]+\b)[!-~]{6,})",
    ),
    ([":5432:"], r":5432:[\w*-]{1,60}:[\w*-]{1,60}:(?P<secret>\S+)"),
    (["cookie:"], r"""(?i:cookie): ?[\w.-]{1,80}=(?P<secret>[^\r\n"']{8,})"""),
    (
        ["hooks.slack.com", "/webhook"],
        r"(?:hooks\.slack\.com/[a-z]{1,20}|/api/webhooks|/webhookb2)/(?P<secret>[\w@/-]{20,})",
    ),
    # In addresses: `scheme://user:...@host`, a token as the user, and the forms of Go and Oracle.
    (["://"], rf"""{_USER}(?P<secret>[^\s/"]+|[^\s:@"]++)@"""),
    (["://"], r"://(?=[A-Za-z_-]{0,60}\d)(?P<secret>[\w-]{20,}+)[:@]"),
    (["@tcp(", "@unix(", "@("], r""":(?<=\w:)(?![$%{])(?P<secret>[^\s:"']{3,80})@(?:tcp|unix)?\("""),
    (
        ["oracle", "sqlplus", "expdp", "impdp"],
        r"""/(?<=\w/)(?![$%{])(?P<secret>[^\s/"']{4,80})@(?!\d+\.\d+\.\d+\b[^.])""",
    ),
    # On command lines.
    (
        [" -u", "--user", "--proxy-user", " -a ", "--auth"],
        r"""(?<=\s)(?:-[uUa] ?|--(?:proxy-)?user[ =]|--auth[ =])"""
        r"""["']?[\w.@\\$-]{0,80}+[:%](?![\d/]+\s|root\b)""" + _VALUE,
    ),
    (["mysql", "mariadb"], rf"(?:mysql|mariadb)\w{{0,5}} {_SAME_COMMAND}-p{_VALUE}"),
    (
        ["sshpass ", " login ", "mongo", "sqlcmd ", "mosquitto_", "ipmitool ", "7z ", "zip "],
        rf"(?:sshpass|\slogin|mongo\w{{0,7}}|sqlcmd|mosquitto_\w+|ipmitool|7z|zip) "
        rf"{_SAME_COMMAND}-[pP] ?(?!\d+\b){_VALUE}",
    ),
    (["redis-cli ", "ldap"], rf"(?:redis-cli {_SAME_COMMAND}-a|ldap[a-z]{{3,6}} {_SAME_COMMAND}-w) {_VALUE}"),
    (
        ["convertto-securestring"],
        rf"(?i:ConvertTo-SecureString(?: -AsPlainText| -Force| -String)*+) {_VALUE}",
    ),
    (["htpasswd -"], r"""htpasswd -\w{0,4}b\w{0,4} (?:\S{1,80} ){1,2}""" + _VALUE),
    (
        ["chpasswd", "-stdin", "sudo -s"],
        r"""(?:echo|printf) (?:-n )?["']?(?:\w{1,40}:)?(?![$])(?P<secret>[^\s"']{4,80})"""
        r"""["']? ?\|[^\n]{0,80}?(?:passw|sudo -S)""",
    ),
]
_IN_TEXT = [
    # E-mail addresses. A URL's user, `git@host` and `icon@2x.png` are none.
    (
        ["@"],
        r"://[^\s/]*+|(?<![\w.+%-])(?!git@)(?P<secret>\w[\w.+%-]{0,63}+@(?!\d+x?\.)(?:[\w-]{1,63}+\.){1,8}[A-Za-z]{2,24}+)"
        r"(?![\w(])(?<!\.service)",
    ),
    # A password made to a site's rules: both cases, a digit and a sign.
    (
        list("!#$%*@"),
        r"""(?<![^\s"'`:(=])(?=[A-Za-z])(?=\S{0,30}?[a-z])(?=\S{0,30}?[A-Z])(?=[^\W_]{0,30}[!#$%*@])(?=\S{9})"""
        r"""(?![A-Za-z]+[#@%*]\d+\b)(?P<secret>(?=[\w!#$%*@]{0,30}?\d\d)[A-Za-z\d!#$%*@]{9,40}+)(?![^\s"'`),;.])(?!\.\w)""",
    ),
]
# `logo@dark.png` has the shape of an address, so in a name only endings count that are no file's extension.
_ADDRESS_IN_NAME = (
    r"(?i)(?<![\w.+%-])(?!git@)[\w.+%-]{1,200}+@(?!v?\d+x?\.)(?:[\w-]{1,63}+\.){1,8}"
    r"(?:com|org|net|edu|gov|mil|info|biz|io|co|me|eu|us|uk|ca|au|nz|ie|de|at|ch|fr|be|nl|es|it|se|no|dk|fi"
    r"|cz|ru|ua|jp|cn|kr|br|mx|za)(?![^\W_])"
)


def addresses_in_name(name: str) -> Iterator[Span]:
    return (match.span() for match in re.finditer(_ADDRESS_IN_NAME, name))


def marked_by_syntax(text: str, lowered: str, *, by_look: bool) -> Iterator[Span]:
    for cues, pattern in _RULES + _IN_TEXT * by_look:
        if any(map(lowered.__contains__, cues)):
            compiled = re.compile(pattern)
            group = compiled.groupindex.get("secret", 0)
            yield from (match.span(group) for match in compiled.finditer(text) if match[group])
