"""Prints the gate's verdict."""

import os
import sys
from pathlib import Path

from gittrail.base.text import clean
from gittrail.cli.output import note, print_json, say
from gittrail.gate.verdict import Verdict
from gittrail.trail.workspace import Workspace

_DIFF_COLOURS = {"+": "green", "-": "red"}


def print_verdict(verdict: Verdict, as_json: bool) -> None:
    if as_json:
        print_json(verdict.to_json())
        return
    if verdict.violations:
        _print_violations(verdict)
    if verdict.amendments:
        from gittrail.gate.reports import amendment_lines

        for line in amendment_lines(verdict):
            say(line, label="amended", colour="yellow")
    print_notices(verdict)
    label, colour = ("gate passed", "green") if verdict.ok else ("gate failed", "red")
    say(verdict.summary(), label=label, colour=colour)


def print_notices(verdict: Verdict) -> None:
    for notice in verdict.notices:
        note(notice, label="notice", colour="yellow")


def write_junit(workspace: Workspace, verdict: Verdict, output: Path) -> None:
    from gittrail.cli.destination import deliver
    from gittrail.gate.reports import junit_xml

    deliver(workspace, [junit_xml(verdict, clean)], output)


def publish_to_github(verdict: Verdict, as_json: bool) -> None:
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return
    from gittrail.gate.reports import github_annotations, markdown_summary

    # Written raw, since `say` disarms workflow commands. The runner reads both streams.
    (sys.stderr if as_json else sys.stdout).write(github_annotations(verdict, clean))
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8", errors="backslashreplace") as stream:
            stream.write(markdown_summary(verdict, clean))


def _print_violations(verdict: Verdict) -> None:
    from gittrail.gate.reports import MOST_SHOWN, headline

    for violation in verdict.violations[:MOST_SHOWN]:
        say(headline(violation).replace("\n", "\\n"), label="violation", colour="red")
        for line in violation.diff.split("\n") if violation.diff else ():
            say(f"    {line}", colour=_DIFF_COLOURS.get(line[:1]))
        say(violation.hint, label="  hint", colour="cyan")
    if len(verdict.violations) > MOST_SHOWN:
        say(f"{len(verdict.violations) - MOST_SHOWN} more: --json lists all, and --fix restores all.")
