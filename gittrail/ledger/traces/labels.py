"""What people said of decisions. Labels are kept apart from the traces, so that they outlive them."""

from collections.abc import Iterable
from pathlib import Path
from typing import NotRequired, TypedDict

from gittrail.base import files
from gittrail.base.digests import digest
from gittrail.base.jsonl import encode, parse_line, split_lines
from gittrail.base.layout import WORKING_DATA_DIR
from gittrail.base.shapes import fitting
from gittrail.ledger.engine.stages import Lane

LABELS_FILE = f"{WORKING_DATA_DIR}/labels.jsonl"
ANSWERS = {"y": 1.0, "partial": 0.5, "n": 0.0}
"""The confidence, as a share, that would have been right."""


class Label(TypedDict):
    """Holds enough of the decision to calibrate on once the trace has been deleted."""

    trace_id: str
    answer: str
    lane: Lane | None
    note: NotRequired[str | None]
    who: NotRequired[str]
    at: str
    decided_lane: NotRequired[Lane]
    confidence: NotRequired[int]
    penalties: list[str]


def is_sampled(trace_id: str, lane: str, rate: float) -> bool:
    """By hash, so that everyone agrees on the sample and nobody can choose it."""
    return lane != "A" and int.from_bytes(digest("sha256", trace_id.encode())[:8]) < rate * 2**64


def add_label(top: Path, label: Label) -> None:
    files.ignore_working_data(top)
    files.append(top, LABELS_FILE, encode([label]))


def read_labels(tops: Iterable[Path]) -> tuple[dict[str, Label], list[str]]:
    """The latest label of each trace, and a warning for each line that is not one."""
    labels, warnings = [], []
    for top in tops:
        for number, line in enumerate(split_lines(files.read_if_present(top, LABELS_FILE) or b""), 1):
            if (label := fitting(Label, parse_line(line))) and label["answer"] in ANSWERS:
                labels.append(label)
            elif line.strip():
                warnings.append(f"{top / LABELS_FILE}, line {number}, is not a label and was passed over.")
    return {label["trace_id"]: label for label in sorted(labels, key=lambda label: label["at"])}, warnings
