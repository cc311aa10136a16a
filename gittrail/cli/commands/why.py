import click

from gittrail.base.text import counted, one_line
from gittrail.cli.declare import subcommand
from gittrail.cli.filters import session_option
from gittrail.cli.output import print_fields, print_json, print_table, say, warn
from gittrail.insight.attribution.answers import SHALLOW, Attempt, OpBehind, ShownCommit, Why
from gittrail.insight.attribution.attributor import BASES
from gittrail.insight.attribution.why import why
from gittrail.proof.sealed_by import sealed_words
from gittrail.trail.record.details import command_text, named
from gittrail.trail.workspace import Workspace

_MOST_IN_FULL = 3
_MOST_ATTEMPTS = _MOST_COMMANDS = 10


@subcommand("why", "gittrail why src/vat.py:42", "gittrail why src/billing/", "gittrail why HEAD~2 --json")
@click.argument("target", metavar="FILE[:LINE]|FOLDER|REV")
@click.option("--ref", metavar="REV", help="Read the file and the trail as this branch or commit has them.")
@session_option
def command(target: str, ref: str | None, session: str | None, as_json: bool) -> None:
    """Show the request behind a line, a file, a folder or a commit.

    The answer rests on content, so it survives a rebase, a squash and a formatter. LINE may be a range such
    as 10-20. For a file or a folder it also lists earlier attempts that failed, or were undone or reverted.
    """
    answer = why(Workspace.discover(allow_bare=True), target, ref, session)
    warn([SHALLOW] * answer["shallow"])
    if as_json:
        print_json(answer)
        return
    _print_subject(answer)
    ops = answer["ops"]
    for agent, lines in answer["declared"].items():
        say(
            f"no Op recorded {counted(lines, 'line')} whose commit names {agent}.",
            label="declared",
            colour="cyan",
        )
    if answer["status"] == "ambiguous":
        say("the records cannot settle who wrote some of this.", label="ambiguous", colour="yellow")
    elif not ops and not answer["declared"]:
        say(f"no Op{' of that session' * bool(session)} accounts for this.", label="unknown", colour="yellow")
    if len(ops) > _MOST_IN_FULL:
        say()
        print_table(
            ("op", "lines", "basis", "outcome", "checks", "actor", "person", "request"), map(_row, ops)
        )
    else:
        for op in ops:
            say()
            _print_op(op, with_count=answer["kind"] != "line")
    _print_attempts(answer.get("attempts", []))


def _print_subject(answer: Why) -> None:
    counts = ", ".join(f"{count} {status}" for status, count in answer["line_counts"].items() if count)
    is_line = answer["kind"] == "line"
    place = f"{answer['path']}:{answer['line']}" if is_line else answer.get("path")
    written, last = answer.get("written_in"), answer.get("commit")
    print_fields(
        {
            "folder" if answer["kind"] == "folder" else "file": place,
            "text": one_line(answer.get("text"), 200),
            "commit": _commit(written or last) or ("not committed yet" if is_line else None),
            "reformat": written and (_commit(last) or "not committed yet"),
            "lines": None if is_line else counts,
            "validation": None,  # Lines the values up with those of the Ops below.
        }
    )


def _commit(commit: ShownCommit | None) -> str | None:
    return f"{commit['sha'][:10]} {commit['subject']} ({commit['author']})" if commit else None


def _row(op: OpBehind) -> list[object]:
    outcome = "reverted" if op.get("reverted_by") else op["outcome"]
    person = (op["person"] or {}).get("name")
    return [
        op["invocation_id"],
        op["lines"] or None,
        op["basis"],
        outcome,
        op["checks"],
        op["actor"],
        person,
        op["goal"] or op["request_text"],
    ]


def _print_op(op: OpBehind, *, with_count: bool) -> None:
    print_fields(
        {
            "op": op["invocation_id"],
            "request": op["request_text"],
            "goal": op["goal"],
            "summary": op["summary"],
            "person": named(op["person"]),
            "actor": op["actor"],
            "model": op["model_id"],
            "session": op["session"],
            "profile": op["profile_id"],
            "started": op["started_at"],
            "outcome": op["outcome"] or op["status"],
            "reverted": (revert := op.get("reverted_by")) and f"by commit {revert[:10]}",
            "commands": list(map(command_text, op["commands"][-_MOST_COMMANDS:])),
            "checks": op["checks"],
            "validation": op["validation"],
            "lane": op["lane"],
            "because": op["lane_reasons"],
            "seal": sealed_words(op["sealed_by"]),
            "evidence": op["evidence_ref"],
            "links": op["artifact_links"],
            "lines": op["lines"] if with_count and op["lines"] else None,
            "basis": f"{op['basis']}: {BASES[op['basis']]}",
        }
    )


def _print_attempts(attempts: list[Attempt]) -> None:
    if attempts:
        say()
        say(
            f"{counted(len(attempts), 'earlier attempt')} failed, broke off or did not last, newest first.",
            label="tried",
            colour="yellow",
        )
    for attempt in attempts[:_MOST_ATTEMPTS]:
        revert = attempt["reverted_by"]
        say()
        print_fields(
            {
                attempt["fate"]: f"{attempt['invocation_id']} {(attempt['started_at'] or '')[:10]}",
                "request": one_line(attempt["request_text"], 200),
                "goal": one_line(attempt["goal"], 200),
                "summary": attempt["summary"],
                "reason": attempt["reason"],
                "checks": attempt["checks"],
                "revert": revert and revert[:10],
                "validation": None,
            }
        )
    if len(attempts) > _MOST_ATTEMPTS:
        say()
        say("--json lists them all.")
