"""A checkpoint's file: one list of the whole trail, with its signature in comment lines at the end."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple, TypedDict

from gittrail.base.files import MAX_FILE_BYTES
from gittrail.base.named_files import read_named_file, why_not_text
from gittrail.config.gate import Correction
from gittrail.errors import CannotCheckError
from gittrail.proof.listing import Listing, parse_listing, signer_of
from gittrail.proof.signers import CHECKPOINT, Signer, Signers

START = f"# {CHECKPOINT} ".encode()
_SIGNATURE = b"#sig "
_ASK_AGAIN = "Get the file again from its signer, exactly as `gittrail checkpoint` wrote it."


class Prefix(NamedTuple):
    """What a spine started with. It may grow."""

    length: int
    digest: str

    def starts(self, content: bytes) -> bool:
        start, rest = content[: self.length], content[self.length :]
        ends_a_row = not start or not rest or start.endswith(b"\n") or rest.startswith(b"\n")
        return ends_a_row and sha256(start).hexdigest() == self.digest


class Checkpoint(NamedTuple):
    signers: Signers
    corrections: Sequence[Correction]
    spines: dict[str, Prefix]
    digests: dict[str, str]
    """Of every other file."""

    def listing(self, signer: Signer, made: datetime, commit: str) -> Listing:
        headers = [
            ("made", made.isoformat()),
            ("commit", commit),
            *(("signer", line) for line in self.signers.lines),
        ]
        if signer.line not in self.signers.lines:
            headers.append(("outgoing", signer.line))
        for each in self.corrections:
            fields = {"path": each.path, "blob": each.blob, "reason": each.reason}
            headers.append(("correction", json.dumps(fields)))
        headers += [("spine", f"{length} {digest} {path}") for path, (length, digest) in self.spines.items()]
        return Listing(CHECKPOINT, self.signers.trail or "", signer.name, self.digests, headers)


class Described(TypedDict):
    file: str
    signer: str
    key: str
    made: str
    """By the signer's own clock."""
    files: int


class KeptFile:
    """A checkpoint that is whole, and signed by a key that it lists. Only an earlier one can say more."""

    def __init__(self, file: Path) -> None:
        self._content, self._signature = _split(file)
        listing = parse_listing(self._content, CHECKPOINT)
        if listing is None:
            raise _unusable(file, "is in a later format", "Upgrade gittrail.")
        self._listing = listing
        lines = listing.values("signer") + listing.values("outgoing")
        signer = self.signer_among(Signers(listing.trail, lines))
        if signer is None:
            raise _unusable(
                file, "was edited after it was signed, or is signed by no maintainer that it lists"
            )
        try:
            corrections = [Correction(**json.loads(fields)) for fields in listing.values("correction")]
            rows = (row.split(" ", 2) for row in listing.values("spine"))
            spines = {path: Prefix(int(length), digest) for length, digest, path in rows}
            (self.made,) = (datetime.fromisoformat(made).astimezone(UTC) for made in listing.values("made"))
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            raise _unusable(file, f"has a header that cannot be read ({error})") from None
        self.checkpoint = Checkpoint(
            Signers(listing.trail, listing.values("signer")), corrections, spines, listing.digests
        )
        self.described = described(file, self.checkpoint, signer, self.made)

    def signer_among(self, signers: Signers) -> Signer | None:
        return signer_of(self._listing, self._content, self._signature, signers)


def described(file: Path, checkpoint: Checkpoint, signer: Signer, made: datetime) -> Described:
    files = len(checkpoint.digests) + len(checkpoint.spines)
    return Described(
        file=str(file), signer=signer.name, key=signer.key.fingerprint, made=made.isoformat(), files=files
    )


def joined(content: bytes, signature: bytes) -> bytes:
    return content + b"".join(_SIGNATURE + line for line in signature.splitlines(keepends=True))


def other_trail_error(file: str | Path, found: str | None, expected: str | None) -> CannotCheckError:
    return CannotCheckError(
        f"{file} is a checkpoint of another repository: of the trail {found}, not {expected or 'this one'}.",
        hint="Use it where it was made. If that is here, the trail or its signers were replaced.",
        code="other_trail",
    )


def _split(file: Path) -> tuple[bytes, bytes]:
    try:
        # Mail and editors add these. A carriage return in a path is written as an escape.
        whole = read_named_file(file, MAX_FILE_BYTES).removeprefix(BOM_UTF8).replace(b"\r\n", b"\n").strip()
    except OSError as error:
        raise _unusable(file, f"cannot be read: {error.strerror}", "Check the path.") from None
    if not whole.startswith(START):
        raise _unusable(file, why_not_text(whole[:4], 4) or f"does not start with `{START.decode().strip()}`")
    content, _, rest = whole.partition(b"\n" + _SIGNATURE)
    signature = rest.replace(b"\n" + _SIGNATURE, b"\n") + b"\n"
    if not re.fullmatch(rb"-+BEGIN SSH SIGNATURE-+\n[\w+/=\n]+-+END SSH SIGNATURE-+\n", signature):
        raise _unusable(file, "does not end with its signature, so it was cut short or added to")
    return content + b"\n", signature


def _unusable(file: Path, cause: str, hint: str = _ASK_AGAIN) -> CannotCheckError:
    return CannotCheckError(f"The checkpoint {file} {cause}.", hint=hint, code="invalid_checkpoint")
