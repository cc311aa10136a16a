"""Holds gittrail to its speed budgets, and prints a Markdown table: `python -m tests.benchmark`."""

import argparse
import compileall
import os
import platform
import sysconfig
import tempfile
from itertools import chain
from pathlib import Path

import pytest

from tests.benchmark import features, growth
from tests.benchmark.budgets import COLUMNS, SMALL, Budgets
from tests.benchmark.repositories import trail
from tests.conftest import isolate
from tests.support import PROJECT, Checkout

TABLES = {
    "budgets": "each budget, with its baselines (the default)",
    "features": "every feature through the CLI, the hooks, the API and MCP",
    "sparse": "a sparse checkout, and one of ten times as many Ops",
    "parsers": "each parser at ten times the input",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    described = "; ".join(map(": ".join, TABLES.items()))
    parser.add_argument("table", nargs="?", choices=TABLES, default="budgets", help=described)
    parser.add_argument("--ops", type=int, default=100_000, help="the size of the large trail")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the generated trails for the next run")
    parser.add_argument(
        "--only", default="", metavar="PATTERN", help="in features and sparse: the rows to run"
    )
    asked = parser.parse_args()
    for folder in (PROJECT / "gittrail", sysconfig.get_path("purelib")):
        compileall.compile_dir(folder, quiet=2)
    with tempfile.TemporaryDirectory() as name, pytest.MonkeyPatch.context() as patch:
        scratch = Path(name).resolve()
        (scratch / "home").mkdir()
        isolate(patch, scratch / "home")
        git = Checkout(scratch).git("--version")
        print(f"{platform.system()}, {os.cpu_count()} cores, Python {platform.python_version()}, {git}\n")
        columns, rows = _table(asked.table, asked.ops, asked.only, (asked.keep or scratch).resolve(), scratch)
        for row in chain([columns, ["---"] * len(columns)], rows):
            print(f"| {' | '.join(row)} |", flush=True)


def _table(name, ops, only, kept, scratch):
    if name == "features":
        trails = [trail(kept / str(count), count) for count in (SMALL, ops)]
        return ["Feature", f"{SMALL} Ops", f"{ops:,} Ops"], features.rows(trails, only)
    if name == "sparse":
        return ["Work", f"{ops:,} Ops", f"{ops * 10:,} Ops", "Takes"], growth.sparse_rows(
            kept, (ops, ops * 10), only
        )
    if name == "parsers":
        return ["Ten times the input", "Takes"], growth.parser_rows()
    return COLUMNS, Budgets(kept, scratch, ops).rows()


if __name__ == "__main__":
    main()
