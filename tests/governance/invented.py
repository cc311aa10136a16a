"""Invented credentials. They are put together at run time so that no scanner takes this file for a leak."""

import random
import string

_random = random.Random(4)
ALNUM = string.ascii_letters + string.digits
UPPER = string.ascii_uppercase + string.digits
HEX = "0123456789abcdef"


def noise(length, alphabet=ALNUM):
    return "".join(_random.choices(alphabet, k=length - 2)) + "7" + alphabet[-11]


def key_block(kind, body, end=True):
    return f"-----BEGIN {kind}-----\n{body}\n{noise(64)}\n" + (f"-----END {kind}-----" if end else "")


def _kinds():
    tokens = {
        "1password": ("ops_eyJ", 80),
        "age": ("AGE-SECRET-KEY-1", 58, UPPER),
        "airtable": (f"pat{noise(14)}.", 64, HEX),
        "anthropic": ("sk-ant-api03-", 93),
        "atlassian": ("ATATT3", 180),
        "aws id": ("AKIA", 16, UPPER),
        "azure client": ("abc8Q~", 34),
        "databricks": ("dapi", 32, HEX),
        "digitalocean": ("dop_v1_", 64, HEX),
        "docker": ("dckr_pat_", 27),
        "doppler": ("dp.pt.", 43),
        "github": ("ghp_", 36),
        "github fine-grained": (f"github_pat_{noise(22)}_", 59),
        "gitlab": ("glpat-", 20),
        "google key": ("AIza", 35),
        "google oauth": ("ya29.", 90),
        "grafana": ("glsa_", 41),
        "hugging face": ("hf_", 34),
        "jwt": (f"eyJ{noise(30)}.eyJ{noise(50)}.", 43),
        "linear": ("lin_api_", 40),
        "mailgun": ("key-", 32, HEX),
        "new relic": ("NRAK-", 27, UPPER),
        "notion": ("ntn_", 46),
        "npm": ("npm_", 36),
        "openai": ("sk-", 48),
        "openai project": ("sk-proj-", 120),
        "planetscale": ("pscale_tkn_", 43),
        "pypi": ("pypi-AgE", 150),
        "rubygems": ("rubygems_", 48, HEX),
        "sendgrid": (f"SG.{noise(22)}.", 43),
        "shopify": ("shpat_", 32, HEX),
        "slack": ("xoxb-1234567890-1234567890123-", 24),
        "square": ("sq0atp-", 22),
        "stripe": ("sk_live_", 24),
        "supabase": ("sb_secret_", 31),
        "tailscale": ("tskey-auth-", 40),
        "telegram": ("123456789:AA", 33),
        "terraform": (f"{noise(14)}.atlasv1.", 67),
        "twilio": ("SK", 32, HEX),
        "vault": ("hvs.", 90),
    }
    for kind, (prefix, *shape) in tokens.items():
        secret = noise(*shape)
        yield kind, (prefix + secret, secret)
    settings = {
        "aws secret": ("aws_secret_access_key = {}", 40),
        "aws secret after its id": (f"AKIA{noise(16, UPPER)},{{}}", 40),
        "azure storage": ("AccountName=shop;AccountKey={}==;EndpointSuffix=core", 86),
        "basic header": ("Authorization: Basic {}", 24),
        "bearer": ("send Bearer {} with it", 32),
        "connection string": ("Server=db;Uid=sa;Pwd={};Encrypt=yes", 12),
        "cookie": ("Cookie: sid={}; theme=dark", 32),
        "curl": ("curl -s -u admin:{} https://example.invalid", 12),
        "environment": ("export DB_PASSWORD={} first", 14),
        "escaped json": ('{{\\"client_secret\\": \\"{}\\"}}', 24),
        "header": ("X-Api-Key: {}", 24),
        "json": ('{{"apiKey": "{}"}}', 24),
        "mailchimp": ("{}-us12", 32, HEX),
        "mysql": ("mysql -u root -p{} shop", 12),
        "nested call": ('token = login(password="{}")', 12),
        "option": ("deploy --token {} now", 20),
        "prose": ("the password is {}, they said", 12),
        "query": ("https://example.invalid/a?page=2&access_token={}&x=1", 24),
        "signed url": ("https://example.invalid/f?sv=2024&sig={}", 44),
        "url password": ("postgres://shop:{}@db.example.invalid/shop", 14),
        "url password with @ and /": ("redis://:{}/x@cache.example.invalid", 14),
        "url user": ("https://{}@example.invalid/1", 32, HEX),
        "webhook": ("https://hooks.slack.com/services/T0000000/B0000000/{}", 24),
        "xml": ("<password>{}</password>", 12),
        "yaml": ("db:\n  password: {}\n", 12),
        "rsa key": (key_block("RSA PRIVATE KEY", "{}"), 64),
        "pgp key": (key_block("PGP PRIVATE KEY BLOCK", "Comment: a-b\n\n{}"), 64),
        "unfinished key": (key_block("OPENSSH PRIVATE KEY", "{}", end=False), 64),
    }
    for kind, (template, *shape) in settings.items():
        secret = noise(*shape)
        yield kind, (template.format(secret), secret)


SECRETS = dict(_kinds())
"""For each kind, the text as someone would paste it and the part that must not be stored."""
