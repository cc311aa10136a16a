"""Everything that is printed goes through here, so stored text never reaches a terminal raw."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TextIO

import click

from gittrail.base.text import clean, json_text, one_line

_COLOURS = {"done": "green", "open": "cyan", "failed": "red", "damaged": "red", "abandoned": "yellow"}


def say(text: str = "", *, label: str | None = None, colour: str | None = None) -> None:
    """A result, on stdout. The colour goes to the label if there is one."""
    _write(sys.stdout, text, label, colour)


def note(text: str, *, label: str | None = None, colour: str | None = None) -> None:
    """Anything that is not a result, on stderr."""
    sys.stdout.flush()
    _write(sys.stderr, text, label, colour)
    sys.stderr.flush()


def hint(text: str) -> None:
    note(text, label="hint", colour="cyan")


def note_cut(shown: int) -> None:
    note(f"The list stops at the newest {shown:,}. Add --all to see the rest.", label="note")


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        note(warning, label="warning", colour="yellow")


def print_json(value: object) -> None:
    """Indented for a person, one line for a program: indenting is several times slower."""
    sys.stdout.write(json_text(value, 2 if sys.stdout.isatty() else None) + "\n")


def print_json_array(values: Iterable[object]) -> None:
    """Streams, so that memory does not grow with the trail."""
    indent = 2 if sys.stdout.isatty() else None
    opening = "["
    for value in values:
        sys.stdout.write(f"{opening}\n{json_text(value, indent)}")
        opening = ","
    sys.stdout.write("[]\n" if opening == "[" else "\n]\n")


def print_fields(fields: Mapping[str, object]) -> None:
    """Names and values in two columns, without the empty ones. A list takes a line per item."""
    width = max(map(len, fields)) + 2
    for name, value in fields.items():
        items = value if isinstance(value, list) else [] if value in (None, "") else [value]
        lines = [line for item in items for line in str(item).split("\n")]
        for number, line in enumerate(lines):
            label = _styled(sys.stdout, ("" if number else name).ljust(width), "cyan")
            sys.stdout.write(f"{label}{clean(line)}\n")


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned on a terminal, where the last column gives way; tab-separated with no header in a pipe."""
    cells = ([clean(one_line(cell)) for cell in row] for row in rows)
    if not sys.stdout.isatty():
        sys.stdout.writelines("\t".join(row) + "\n" for row in cells)
        return
    from shutil import get_terminal_size

    from rich.cells import cell_len, set_cell_size

    table = [[column.upper() for column in columns], *cells]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)][:-1]
    room = max(get_terminal_size().columns - sum(widths) - 2 * len(widths), 24)
    for number, (*leading, last) in enumerate(table):
        fitted = f"{set_cell_size(last, room - 1)}…" if cell_len(last) > room else last
        padded = [*map(set_cell_size, leading, widths), fitted]
        styled = (_styled(sys.stdout, cell, _COLOURS.get(cell.rstrip()), bold=not number) for cell in padded)
        sys.stdout.write("  ".join(styled) + "\n")


def _write(stream: TextIO, text: str, label: str | None, colour: str | None) -> None:
    if label:
        stream.write(f"{_styled(stream, f'{clean(label)}:', colour, bold=True)} {clean(text)}\n")
    else:
        stream.write(f"{_styled(stream, clean(text), colour)}\n")


def _styled(stream: TextIO, text: str, colour: str | None, *, bold: bool = False) -> str:
    wanted = (
        (colour or bold)
        and stream.isatty()
        and not os.environ.get("NO_COLOR")
        and os.environ.get("TERM") != "dumb"
    )
    return click.style(text, fg=colour, bold=bold or None) if wanted else text
