"""A report as a pull request's summary: one screen, with the rest folded."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from gittrail.base.text import clean, counted, one_line
from gittrail.insight.attribution.shares import LineCounts
from gittrail.insight.reports.gate_findings import ShownGate, what_was_added
from gittrail.insight.reports.line_share import share, worded
from gittrail.insight.reports.listed_op import ListedOp
from gittrail.insight.reports.report import Report
from gittrail.insight.reports.review import Review
from gittrail.insight.reports.sessions import CHECKS_SAY, SessionSummary, sessions_of
from gittrail.insight.reports.stats import readable_duration
from gittrail.proof.sealed_by import sealed_words
from gittrail.trail.record.details import Checks

_IN_VIEW = 5
"""Items of each list that stand outside a fold."""
_MOST_ROWS = 50
_SESSION_START = 13
"""`--session` takes the start of an id. Where that is a time, this much tells sessions apart."""
_MAX_LENGTH = 60_000
"""GitHub refuses a comment of more than 65,536 characters."""
_VERDICTS = {True: "Gate passed", False: "Gate failed", None: "Gate not checked"}
_OP_COLUMNS = ("Op", "Request", "Actor", "Outcome", "Lane", "Changed", "Took")
_SESSION_COLUMNS = ("Goal", "Person", "Agent", "Checks", "Ops", "Session")
_MARKUP = re.compile(
    r"^[#+-]|[&<>\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|#(?=#)|(?<=www)\.", re.IGNORECASE
)
# A forge turns these into mentions, references and emoji after rendering, everywhere but in code.
_LIVE = re.compile(r"(\S*(?:@|[#!]\d|GH-\d|://|:\w+:)\S*)", re.IGNORECASE)


def report_markdown(report: Report) -> str:
    review, gate, totals = report["review"], report["gate"], report["stats"]
    requests = {op["invocation_id"]: op["goal"] or op["request_text"] for op in report["ops"]}
    amendments = [
        f"- `{added['invocation_id']}` {_text(requests.get(added['invocation_id']), 60)}: "
        f"**{_text(what_was_added(added), 200)}**"
        for added in sorted(gate["amendments"], key=lambda added: added["outcome"] == added["outcome_before"])
    ]
    sessions = review["sessions"] if review else sessions_of(report["ops"])[::-1]
    signers = {op["invocation_id"]: op["sealed_by"] for op in report["ops"]}
    failed_first = sorted(sessions, key=lambda session: session["checks"] != "failed")
    session_rows = [
        _session_row(session, [signers.get(op, []) for op in session["ops"]])
        for session in failed_first[:_MOST_ROWS]
    ]
    blocks = [
        f"### gittrail: {counted(totals['total'], 'Op')} ({_text(report['scope'])})",
        *(_verdict_on_change(review, report["lines"]) if review else ()),
        *_gate(gate),
        _line_shares(report),
        f"**{counted(len(amendments), 'change')} to Ops that have landed**" if amendments else "",
        "\n".join(amendments[:_IN_VIEW]),
        *(_read_first(review) if review else ()),
        "\n".join([*_head(_SESSION_COLUMNS), *session_rows[:_IN_VIEW]]) if sessions else "",
    ]
    text = "\n\n".join(filter(None, blocks)) + "\n"
    outcomes = [f"{figures['total']} {_text(name, 20)}" for name, figures in totals["by_outcome"].items()]
    for title, head, lines, total in (
        ("More changes to landed Ops", [], amendments[_IN_VIEW:], len(amendments) - _IN_VIEW),
        ("More sessions", _head(_SESSION_COLUMNS), session_rows[_IN_VIEW:], len(sessions) - _IN_VIEW),
    ):
        text += _folded(f"{title} ({total})", head, lines, total, text)
    title = f"{counted(totals['total'], 'Op')}: {', '.join(outcomes[:6])}"
    op_rows = list(map(_op_row, report["ops"][:_MOST_ROWS]))
    return text + _folded(title, _head(_OP_COLUMNS), op_rows, totals["total"], text)


def _verdict_on_change(review: Review, lines: LineCounts | None) -> Iterator[str]:
    size = f"{counted(review['files'], 'file')}, +{review['added']} -{review['removed']}"
    checks = _checks(review["checks"])
    if review["checks"] == "passed" and lines and (unseen := lines["unknown"] + lines["declared"]):
        checks += f", but perhaps without {counted(unseen, 'line')} that no agent's Op recorded"
    yield f"**Lane {review['lane']}: {review['asks']}** {size}; {checks}."
    yield _bullets([_text(reason, 160) for reason in review["reasons"]], len(review["reasons"]), "reason")


def _gate(gate: ShownGate) -> Iterator[str]:
    yield f"**{_VERDICTS[gate['ok']]}:** {_text(gate['summary'], 300)}"
    violations = [_text(found["headline"], 300) for found in gate["violations"]]
    notices = [f"Notice: {_text(notice, 300)}" for notice in gate["notices"]]
    yield _bullets(violations + notices, gate["total_violations"] + gate["total_notices"], "finding")


def _line_shares(report: Report) -> str:
    counts = {meaning: count for _, meaning, count in worded(report["lines"]) if count}
    total = sum(counts.values())
    shares = ", ".join(f"{_text(share(count, total))} {meaning}" for meaning, count in counts.items())
    which = _text(report["lines_of"]).removeprefix("lines")
    return shares and f"**Of {counted(total, 'line')}{which}:** {shares}."


def _read_first(review: Review) -> Iterator[str]:
    if review["look_first"]:
        yield "**Read first**"
        yield "\n".join(
            f"- {_code(file['path'], 160)} +{file['added']} -{file['removed']}: {_text(file['why'])}"
            for file in review["look_first"]
        )


def _bullets(items: Sequence[str], total: int, noun: str) -> str:
    rest = [f"And {counted(total - _IN_VIEW, f'more {noun}')}."] if total > _IN_VIEW else []
    return "\n".join(f"- {item}" for item in [*items[:_IN_VIEW], *rest])


def _folded(title: str, head: Sequence[str], lines: Sequence[str], total: int, before: str) -> str:
    """As many of the lines as fit after the text `before`."""
    kept, room = [], _MAX_LENGTH - len(before)
    for line in lines:
        room -= len(line) + 1
        if room >= 0:
            kept.append(line)
    rest = f"\n\nAnd {total - len(kept)} more: `gittrail report -o report.html` lists them."
    body = "\n".join([*head, *kept]) + (rest if len(kept) < total else "")
    return f"\n<details><summary>{title}</summary>\n\n{body}\n\n</details>\n" if lines else ""


def _head(columns: Sequence[str]) -> list[str]:
    return [_row(*columns), f"|{'---|' * len(columns)}"]


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _session_row(session: SessionSummary, signers: Sequence[Sequence[str]]) -> str:
    person = session["person"] or {}
    others = 0 if session["session"] else len(session["ops"]) - 1  # With no session they share no goal.
    sealed = all(signers) and sealed_words(list(dict.fromkeys(chain.from_iterable(signers))))
    return _row(
        _text(session["goal"], 120) + (f" (and {counted(others, 'other request')})" if others else ""),
        "; ".join(_text(part) for part in (person.get("name") or person.get("email"), sealed) if part),
        _agent(session["actor"], session["model_id"]),
        _checks(session["checks"]),
        str(len(session["ops"])),
        _code(session["session"] and session["session"][:_SESSION_START]),
    )


def _op_row(op: ListedOp) -> str:
    warnings = {
        "tampered": bool(op["violations"]),
        "amended": any(closure["kind"] == "amendment" for closure in op["closures"]),
        "reverted": bool(op["reverted_by"]),
        "undone": op["undone"],
        "checks failed": op["checks"] == "failed",
        "validation failed": op["validation"] == "fail" and op["checks"] != "failed",
    }
    lines = f"+{op['lines_added']} -{op['lines_removed']}"
    changed = _code(op["files"][0][1]) if op["files_changed"] == len(op["files"]) == 1 else ""
    return _row(
        f"`{op['invocation_id']}`",
        _text(op["request_text"], 160),
        "; ".join(filter(None, [_agent(op["actor"], op["model_id"]), _text(sealed_words(op["sealed_by"]))])),
        ", ".join([_text(op["state"]), *(f"**{name}**" for name, holds in warnings.items() if holds)]),
        _text(": ".join(filter(None, [op["lane"], "; ".join(op["lane_reasons"])]))),
        f"{changed or counted(op['files_changed'], 'file')}, {lines}" if op["files"] else "",
        readable_duration(op["duration_seconds"]),
    )


def _agent(actor: str | None, model: str | None) -> str:
    return _text(" / ".join(filter(None, [actor, model])))


def _checks(checks: Checks) -> str:
    return f"**{CHECKS_SAY[checks]}**" if checks == "failed" else CHECKS_SAY[checks]


def _text(stored: str | None, width: int = 80) -> str:
    pieces = _LIVE.split(clean(one_line(stored, width)))
    return "".join(
        f"<code>{piece}</code>" if place % 2 else piece for place, piece in enumerate(map(_escaped, pieces))
    )


def _code(stored: str | None, width: int = 80) -> str:
    return f"<code>{_escaped(clean(one_line(stored, width)))}</code>" if stored else ""


def _escaped(text: str) -> str:
    return _MARKUP.sub(lambda mark: f"&#{ord(mark[0])};", text)
