"""Hashes without `hashlib`, whose OpenSSL takes longer to load than a command takes to hash all it has."""

import sys
from _blake2 import blake2b
from functools import cache
from importlib import import_module

__all__ = ["blake2b", "digest", "sha256_hex"]
_OWN_MODULES = {"sha1": "_sha1", "sha256": "_sha2" if sys.version_info >= (3, 12) else "_sha256"}
_WORTH_OPENSSL_BYTES = 2**19
_hashed_bytes = 0


def digest(algorithm: str, content: bytes) -> bytes:
    """`sha1` or `sha256`. OpenSSL is faster, so it takes over once there is much to hash."""
    global _hashed_bytes
    _hashed_bytes += len(content)
    module = _module(algorithm, _hashed_bytes < _WORTH_OPENSSL_BYTES)
    return bytes(getattr(module, algorithm)(content, usedforsecurity=False).digest())


@cache
def _module(algorithm: str, is_little: bool) -> object:
    try:
        return import_module(_OWN_MODULES[algorithm] if is_little else "hashlib")
    except ImportError:  # Some systems build Python with OpenSSL's hashes alone.
        return import_module("hashlib")


def sha256_hex(content: bytes) -> str:
    return digest("sha256", content).hex()
