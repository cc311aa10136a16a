"""`json`'s own C parser and encoder. The package around them loads `re`, a quarter of an edit's hook."""

from _json import encode_basestring_ascii, make_encoder, make_scanner
from contextlib import suppress


class _Rules:
    strict = False
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def loads(text: str) -> object:
    """Control characters may stand in a string."""
    bare = text.strip(" \t\r\n")
    with suppress(StopIteration, ValueError, SystemError):  # The last, where `json` has not been loaded.
        value, end = make_scanner(_Rules)(bare, 0)  # type: ignore[arg-type]
        if end == len(bare):
            return value
    import json

    return json.loads(text, strict=False)  # It says what is wrong.


def dumps(value: object) -> str:
    encode = make_encoder(None, _refuse, encode_basestring_ascii, None, ":", ",", False, False, True)
    return "".join(encode(value, 0))


def _refuse(value: object) -> None:
    raise TypeError(f"A {type(value).__name__} is not JSON.")
