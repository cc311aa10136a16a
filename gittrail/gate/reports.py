"""A verdict in the forms that CI systems show."""

import html
from collections.abc import Callable

from gittrail.base.text import one_line
from gittrail.gate.verdict import Addition, Verdict, Violation, short

MOST_SHOWN = 50
_WIDTH = 200
_PLACES = {"index": "in the index", "disk": "on disk", "range": "between the ends of the range"}
Clean = Callable[[str], str]
"""Makes control characters visible."""


def headline(violation: Violation) -> str:
    place = f"in commit {short(violation.commit)}" if violation.commit else _PLACES.get(violation.where)
    return f"{violation.path} {violation.message} ({violation.rule}{f', {place}' if place else ''})"


def amendment_lines(verdict: Verdict) -> list[str]:
    """Those that change an outcome come first, so that no flood of others can hide one."""
    ordered = sorted(
        verdict.amendments, key=lambda each: (each.outcome == each.outcome_before, each.kind == "sweep")
    )
    shown = max(MOST_SHOWN, sum(each.kind != "sweep" for each in ordered))
    more = [f"{len(ordered) - shown} more: --json lists all"] if len(ordered) > shown else []
    return [*map(_amendment_line, ordered[:shown]), *more]


def _amendment_line(addition: Addition) -> str:
    before, after = (
        one_line(outcome, _WIDTH) or "open" for outcome in (addition.outcome_before, addition.outcome)
    )
    effect = f"stays {after}" if before == after else f"goes from {before} to {after}"
    by = f" by {one_line(addition.actor, _WIDTH)}" if addition.actor else ""
    why = f": {one_line(addition.reason, _WIDTH)}" if addition.reason else ""
    return f"Op {addition.invocation_id} {effect} ({addition.kind}{by}{why})"


def github_annotations(verdict: Verdict, clean: Clean) -> str:
    def data(text: str) -> str:
        return clean(text).replace("%", "%25").replace("\n", "%0A")

    def field(text: str) -> str:
        return data(text).replace(":", "%3A").replace(",", "%2C")

    errors = (
        f"::error file={field(found.path)},title={field(f'gittrail {found.rule}')}::{data(_details(found))}\n"
        for found in verdict.violations[:MOST_SHOWN]
    )
    said = [*amendment_lines(verdict), *verdict.notices][:MOST_SHOWN]
    notices = (f"::notice title=gittrail::{data(line)}\n" for line in said)
    return "".join([*errors, *notices])


def markdown_summary(verdict: Verdict, clean: Clean) -> str:
    def block(text: str) -> str:
        # Inside <pre>, nothing that a record holds is read as Markdown.
        return f"<pre>{html.escape(clean(text), quote=False)}</pre>"

    parts = [f"### gittrail gate {'passed' if verdict.ok else 'failed'}", block(verdict.summary())]
    parts += [block(_details(found)) for found in verdict.violations[:MOST_SHOWN]]
    if len(verdict.violations) > MOST_SHOWN:
        parts.append(f"{len(verdict.violations) - MOST_SHOWN} more violations are not shown.")
    if verdict.amendments:
        parts += ["Added to Ops that have landed:", block("\n".join(amendment_lines(verdict)))]
    if verdict.notices:
        parts += ["Notices:", block("\n".join(verdict.notices[:MOST_SHOWN]))]
    return "\n\n".join(parts) + "\n"


def junit_xml(verdict: Verdict, clean: Clean) -> str:
    """One failed case for each violation, or one passed case that says what was covered."""
    from junitparser import Failure, JUnitXml, TestCase, TestSuite

    def text(raw: str) -> str:
        return clean(raw).encode(errors="backslashreplace").decode().translate({0xFFFE: "?", 0xFFFF: "?"})

    suite = TestSuite("gittrail gate")
    cases = [] if verdict.violations else [TestCase(text(verdict.summary()), "gittrail.gate")]
    for found in verdict.violations:
        failure = Failure(text(headline(found)), found.rule)
        failure.text = text(_details(found))
        cases.append(TestCase(text(f"{found.path} ({found.where})"), f"gittrail.gate.{found.rule}"))
        cases[-1].result = [failure]
    if said := [*amendment_lines(verdict), *verdict.notices]:
        cases[0].system_out = text("\n".join(said))
    suite.add_testcases(cases)
    report = JUnitXml()
    report.add_testsuite(suite)
    report.update_statistics()  # type: ignore[no-untyped-call]
    xml: bytes = report.tostring()  # type: ignore[no-untyped-call]
    return xml.decode()


def _details(violation: Violation) -> str:
    return "\n".join(filter(None, [headline(violation), violation.diff, violation.hint]))
