"""The file and the lines that a question names."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gittrail.changes.alignment import counterparts
from gittrail.changes.prints import Text
from gittrail.changes.record import LineRange
from gittrail.changes.snapshot import content_on_disk
from gittrail.errors import GitError, UsageError
from gittrail.git.log.blame import BlamedLine, Origin, blame
from gittrail.git.objects import list_files
from gittrail.insight.attribution.attributor import Attributed, Attributor, Authorship
from gittrail.insight.attribution.matching.lookalikes import anchors_of
from gittrail.insight.attribution.sources import MAX_TEXT_BYTES, Sources


class FileTarget(NamedTuple):
    stored: Text
    shown: Text
    """As the user sees it, which a clean filter makes differ from what git stores."""
    span: LineRange | None


def find_file(sources: Sources, target: str) -> FileTarget | None:
    """`target` is FILE, FILE:LINE or FILE:FIRST-LAST."""
    readings: list[tuple[str, LineRange | None]] = [] if "\0" in target else [(target, None)]
    if readings and (numbered := re.fullmatch(r"(.+):(\d{1,9})(?:[-,](\d{1,9}))?", target, re.DOTALL)):
        readings.append((numbered[1], (int(numbered[2]), int(numbered[3] or numbered[2]))))
    for typed, span in readings:
        path = sources.workspace.stored_path(typed)
        if not os.path.isabs(path) and (stored := sources.text(sources.commit, path)):
            shown = stored if sources.commit else _on_disk(sources, stored)
            length = len(shown.lines)
            if span and not 1 <= span[0] <= min(span[1], length):
                raise UsageError(
                    f"'{target}' names no line: {path} has {length} lines of text.",
                    hint="Write FILE:LINE or FILE:FIRST-LAST, counting from 1.",
                    code="no_such_line",
                )
            return FileTarget(stored, shown, span and (span[0], min(span[1], length)))
    return None


def no_such_file(target: str, otherwise: str) -> UsageError:
    return UsageError(
        f"'{target}' is not a file of this repository (of up to {MAX_TEXT_BYTES >> 20} MiB){otherwise}.",
        hint="Give a path from here.",
        code="unknown_target",
    )


def shown_lines(attributor: Attributor, file: FileTarget) -> list[Attributed]:
    """Numbered as the user sees them. A line of which git stores no trace belongs to nobody."""
    if file.shown is file.stored:
        return stored_lines(attributor, file.stored, file.span)
    stored, sources = stored_lines(attributor, file.stored), counterparts(file.stored.marks, file.shown.marks)
    nobodys = _uncommitted(file.stored.path)
    first, last = file.span or (1, len(file.shown.lines))
    found = []
    for number in range(first, last + 1):
        text, source = file.shown.lines[number - 1], sources[number - 1]
        was = stored[source[0]] if len(source) == 1 else None
        line = BlamedLine(number, text, was.line.origin if was else nobodys, number)
        found.append(Attributed(line, was.by if was else Authorship(nobodys, {})))
    return found


def stored_lines(attributor: Attributor, text: Text, span: LineRange | None = None) -> list[Attributed]:
    sources = attributor.sources
    if not text.lines:
        return []
    first, last = span or (1, len(text.lines))
    anchors = (
        {at for number in range(first, last + 1) for at in anchors_of(text, number) or ()} if span else set()
    )
    spans = [*((at, at) for at in sorted(anchors) if at < first), (first, last)]
    commit = sources.tip if sources.is_committed(text.path, text.blob) else sources.commit
    try:
        blamed = blame(sources.repo, text.path, commit, spans if span else [])
    except GitError:
        if sources.tip and list_files(sources.repo, sources.tip, [text.path]):
            raise
        origin = _uncommitted(text.path)
        blamed = [
            BlamedLine(at, text.lines[at - 1], origin, at)
            for start, end in spans
            for at in range(start, end + 1)
        ]
    return [each for each in attributor.lines(text, blamed) if each.line.number >= first]


def _uncommitted(path: str) -> Origin:
    return Origin(None, path, None, None, "Not Committed Yet", "", "")


def _on_disk(sources: Sources, stored: Text) -> Text:
    top = sources.workspace.top
    for folder in Path(stored.path).parents[:-1]:
        if (top / folder / ".git").exists():
            raise UsageError(
                f"{stored.path} belongs to the repository in {folder}, which keeps its own trail.",
                hint=f"Ask again from inside {top / folder}.",
                code="unknown_target",
            )
    with suppress(OSError):
        content = content_on_disk(sources.repo, stored.path, MAX_TEXT_BYTES)
        return stored if stored.has_lines_of(content) else Text(stored.path, "", content)
    return stored
