"""Where the trail's files are, as paths from the top of a checkout."""

import re
from collections.abc import Iterable
from functools import lru_cache

TRAIL_DIR = "kitty-ops"
ADDENDA_DIR = "kitty-ops/addenda"
SEALS_DIR = "kitty-ops/seals"
ATTRIBUTES_FILE = ".gitattributes"
SIGNERS_FILE = ".gittrail-signers"
CLOSURES_SPINE = "kitty-ops/op-closures.jsonl"
LIFECYCLE_SPINE = "kitty-ops/lifecycle.jsonl"
OPS_INDEX = "kitty-ops/ops-index.jsonl"
PROPAGATION_ERRORS = "kitty-ops/propagation-errors.jsonl"
EVIDENCE_DIR = ".kittify/evidence"
SPECS_DIR = "kitty-specs"
WORKING_DATA_DIR = ".ai-index"

SPINES = (CLOSURES_SPINE, LIFECYCLE_SPINE)
LOCAL_FILES = (OPS_INDEX, PROPAGATION_ERRORS)
OWN_DIRS = (TRAIL_DIR, EVIDENCE_DIR, WORKING_DATA_DIR)
"""What gittrail writes there is never part of an Op's work."""

SPEC_KITTY_FILES = (".kittify/config.yaml", ".kittify/metadata.yaml")

ID = "[0-9A-HJKMNP-TV-Z]{26}"
_OP_FILE = re.compile(
    rf"{TRAIL_DIR}(?:(/\d{{4}}/\d\d/\d\d)?/({ID})|/addenda(/\d{{4}}/\d\d/\d\d)?/({ID})\.{ID})\.jsonl"
)
_DIGITS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_CROCKFORD = str.maketrans(_DIGITS, "0123456789abcdefghijklmnopqrstuv")
_LAST_DAY = 2_932_896
"""9999-12-31, in days since 1970."""


def id_number(ulid: str) -> int:
    return int(ulid.translate(_CROCKFORD), 32)


def id_time(ulid: str) -> int:
    """When the id was made, in milliseconds since 1970."""
    return id_number(ulid[:10])


def spelled_id(milliseconds: int, ten_bytes: bytes) -> str:
    number = milliseconds << 80 | int.from_bytes(ten_bytes)
    return "".join(_DIGITS[number >> shift & 31] for shift in range(125, -1, -5))


def dated_folder(base: str, ulid: str) -> str:
    """`base/YYYY/MM/DD`, by the id's time in UTC."""
    return base + _day_path(id_time(ulid) // 86_400_000)


@lru_cache(maxsize=64)
def _day_path(day: int) -> str:
    from datetime import date

    return date.fromordinal(date(1970, 1, 1).toordinal() + min(day, _LAST_DAY)).strftime("/%Y/%m/%d")


def is_date_part(name: str) -> bool:
    return len(name) in (2, 4) and name.isdigit()


def record_paths(op_id: str) -> tuple[str, str]:
    """The two places where an Op's record may be: flat, and dated."""
    return f"{TRAIL_DIR}/{op_id}.jsonl", f"{dated_folder(TRAIL_DIR, op_id)}/{op_id}.jsonl"


def evidence_path(op_id: str) -> str:
    return f"{EVIDENCE_DIR}/{op_id}/evidence.md"


def evidence_record_path(op_id: str) -> str:
    return f"{EVIDENCE_DIR}/{op_id}/record.json"


def op_id_of(path: str) -> str | None:
    """The Op that a record or addendum belongs to; None for any other path, or in another day's folder."""
    match = _OP_FILE.fullmatch(path)
    if not match:
        return None
    day, op_id = match[1] or match[3], match[2] or match[4]
    return None if day and day != dated_folder("", op_id) else op_id


def evidence_owner(path: str) -> str | None:
    """The Op whose evidence this is; None for any other file."""
    folder = path.removeprefix(f"{EVIDENCE_DIR}/").partition("/")[0]
    return folder if is_within(path, EVIDENCE_DIR) and is_op_id(folder) else None


def owner_of(path: str) -> str | None:
    """The Op of a record, an addendum or an evidence file."""
    return op_id_of(path) or evidence_owner(path)


def is_record(path: str) -> bool:
    return not path.startswith(ADDENDA_DIR) and op_id_of(path) is not None


def is_op_id(text: str) -> bool:
    return op_id_of(f"{TRAIL_DIR}/{text}.jsonl") == text


def abbreviates(typed: str, op_id: str) -> bool:
    """Whether `typed` is the start or the end of the id, in either case."""
    fragment = typed.strip().upper()
    return op_id.startswith(fragment) or op_id.endswith(fragment)


def is_own(path: str) -> bool:
    """Whether it is in a folder that gittrail writes, and so is no part of anyone's work."""
    return any(is_within(path, folder) for folder in OWN_DIRS)


def folders_above(path: str) -> list[str]:
    return [path[:end] for end, character in enumerate(path) if character == "/"]


def attribute_files(paths: Iterable[str]) -> list[str]:
    """Those that could speak of these paths."""
    parents = {path[: path.rfind("/") + 1] for path in paths}
    folders = sorted({folder for parent in parents for folder in folders_above(parent)})
    return [ATTRIBUTES_FILE, *(f"{folder}/{ATTRIBUTES_FILE}" for folder in folders)]


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(f"{folder}/")
