"""Reads the trail's files without the product's reader, and writes Ops without starting a process."""

import json
from collections import defaultdict

from gittrail import Trail

SPINE = "kitty-ops/op-closures.jsonl"


def events_by_op(checkout):
    """Fails on a torn line, an empty record or a stray file."""
    found = defaultdict(list)
    for file in sorted(path for path in (checkout.path / "kitty-ops").rglob("*") if path.is_file()):
        rows = file.read_bytes().splitlines(keepends=True)
        assert file.suffix == ".jsonl" and (rows or file == checkout.path / SPINE), file
        for row in rows:
            assert row.endswith(b"\n"), file
            event = json.loads(row)
            found[event["invocation_id"]].append(event)
    return found


def kinds(events):
    return sorted(event["event"] for event in events)


def trail_bytes(checkout):
    files = (file for name in ("kitty-ops", ".kittify") for file in (checkout.path / name).rglob("*"))
    return {str(file.relative_to(checkout.path)): file.read_bytes() for file in files if file.is_file()}


def opened(checkout, request="Round VAT to cents"):
    return Trail(checkout.path).open(request).invocation_id


def closed(checkout, op=None, **details):
    op = op or opened(checkout)
    Trail(checkout.path).close(op, outcome="done", **details)
    return op
