"""Which names speak of a secret. A name counts by its parts, so `DB_PASSWORD_PROD` and `apiKey` both do."""

import re
from functools import lru_cache

# From the kind whose values may look like anything to the kind that only hints at a secret nearby.
PASSWORD, TOKEN, KEY, ACCOUNT = "password", "token", "key", "account"

# These count at the end of a part too: `PGPASSWORD`.
_PASSWORDS = tuple(
    """
    password passwd passphrase passcode secret pwd pw passwort kennwort wachtwoord contraseña hasło пароль
    """.split()
)
_TOKENS = ("token", "credential", "apikey", "authkey", "accesskey", "secretkey")
_PARTS = {
    **dict.fromkeys(("pass", "passe", "psk", "senha", "identified", "masterauth"), PASSWORD),
    **dict.fromkeys(("auth", "authorization", "bearer", "cred", "pat", "jwt", "sessionid", "cookie"), TOKEN),
    **dict.fromkeys(("key", "salt", "pepper", "signature", "sig", "hmac", "webhook"), KEY),
    **dict.fromkeys(("login", "user", "username", "admin", "root", "connect", "connection"), ACCOUNT),
    **dict.fromkeys(("minioadmin", "wifi", "fi", "ssid", "community", "snmpwalk", "keygen"), ACCOUNT),
}
CUES = (
    *"""
    pass pw psk secret token key cred auth bearer identified _pat jwt sessionid cookie salt pepper signature
    sig= hmac webhook login user wifi ssid community snmpwalk admin root connect senha contraseña woord
    kennwort hasło пароль
    """.split(),
    *(" pat ", " -p ", " -u ", "log in", "sign in"),
)
"""One of these is in every name."""
_KINDS_OF_KEY = set(
    """
    api access secret private account signing encryption master license app client auth session subscription
    shared service role admin deploy licence
    """.split()
)
_NOT_PASS = ("bypass", "compass", "surpass", "trespass", "overpass", "multipass", "getpass", "askpass")
# After a name, these leave it a name of the secret itself, and these make it a fact about the secret.
_SAME = {"prod", "production", "dev", "staging", "stage", "test", "ci", "qa", "live", "local", "old", "new"}
_SAME |= {"value", "base", "data", "str", "string", "plain", "primary", "secondary", "backup", "admin"}
_FACTS = set(
    """
    id ids name file path dir url uri type ref arn length size count ttl hasher algorithm field endpoint
    version method error format prefix
    """.split()
)
CARRIERS = {"value", "parametervalue", "default", "string", "str", "secretstr", "bytes", "is", "by", "to"}
"""Words that stand between a name and its value."""


def kind_of_name(word: str, previous: str, following: str) -> tuple[str, bool] | None:
    """The kind of secret that a word names, and whether it names the secret itself."""
    if word.lower() in ("pass", "passes"):  # Most often the verb, or a test's result.
        is_noun = following.lstrip().startswith("=" if word == "PASS" else ("=", ":", '":', "':", "is"))
        return (PASSWORD, True) if is_noun else (ACCOUNT, False)
    if word in ("-p", "-P", "-u", "in"):
        is_hint = previous.lower() in ("log", "sign") if word == "in" else previous not in ("mkdir", "push")
        return (ACCOUNT, False) if is_hint else None
    return (TOKEN, True) if word == "key" and previous.lower() in _KINDS_OF_KEY else _kind(word)


@lru_cache(maxsize=2**16)
def _kind(word: str) -> tuple[str, bool] | None:
    name = word[-80:].rstrip(".").rpartition("/")[2]
    parts = [part.lower() for part in re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*", name)]
    is_whole, found = True, None
    while parts and (part := parts.pop()) not in _FACTS:
        kind = _kind_of_part(part, parts[-1] if parts else "", name.isupper())
        if kind and kind != ACCOUNT:
            return kind, is_whole
        found = found or (kind and (kind, False))
        is_whole = is_whole and part in _SAME
    return found or None


def _kind_of_part(part: str, before: str, is_upper: bool) -> str | None:
    if part == "key" and (before in _KINDS_OF_KEY or (before and is_upper)):
        return PASSWORD if before == "secret" else TOKEN
    if part.endswith("pass"):
        return None if part in _NOT_PASS else PASSWORD
    single = part.removesuffix("s")
    return (
        PASSWORD if single.endswith(_PASSWORDS) else TOKEN if single.endswith(_TOKENS) else _PARTS.get(single)
    )
