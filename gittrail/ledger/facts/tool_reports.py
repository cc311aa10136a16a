"""Reads callers' reports: JUnit, Cobertura, JaCoCo, LCOV and SARIF. Only totals are kept."""

import codecs
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gittrail.base.named_files import read_named_file
from gittrail.ledger.engine.facts import ReportSummary
from gittrail.ledger.facts.sarif import count_findings

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

MAX_REPORT_BYTES = 64 * 2**20
_MOST_FAILURES_NAMED = 10
_FAILED = ("fail", "failed", "error")
_NOT_RUN = ("notrun", "disabled", "skipped", "suppressed")


def read_reports(
    folder: Path, *, junit: Sequence[str] = (), coverage: Sequence[str] = (), sarif: Sequence[str] = ()
) -> dict[str, ReportSummary]:
    """The totals of each check: `tests`, `coverage`, `lint` and `types`. A bad file becomes its `problem`."""
    totals = _Totals()
    for check, kind, names, add in (
        ("tests", "JUnit", junit, totals.add_tests),
        ("coverage", "coverage", coverage, totals.add_coverage),
        ("lint", "SARIF", sarif, totals.add_findings),
    ):
        for name in dict.fromkeys(names):
            try:
                content = read_named_file(folder / name, MAX_REPORT_BYTES)
                if not content.strip():
                    raise ValueError("it is empty")
                add(content)
            except (OSError, ValueError) as error:
                cause = getattr(error, "strerror", None) or str(error)
                totals.add_problem(check, f"Cannot read the {kind} report {name}: {cause}.")
    if coverage and not totals.lines:
        problem = f"No line is in the coverage report {', '.join(coverage)}."
        totals.reports["coverage"].setdefault("problem", problem)
    return dict(totals.reports)


class _Totals:
    """Adds up several reports of each check."""

    def __init__(self) -> None:
        self.reports: defaultdict[str, ReportSummary] = defaultdict(ReportSummary)
        self.lines: dict[tuple[str, int], bool] = {}
        """Whether each line of each file was run."""

    def add_tests(self, content: bytes) -> None:
        counts, failures = _junit(content)
        self._add_counts("tests", counts)
        report = self.reports["tests"]
        report["failures"] = [*report.get("failures", []), *failures][:_MOST_FAILURES_NAMED]

    def add_coverage(self, content: bytes) -> None:
        for line, was_run in list(_coverage(content)):  # A file that fails halfway adds nothing.
            self.lines[line] = was_run or self.lines.get(line, False)
        self.reports["coverage"]["totals"] = {"lines": len(self.lines), "covered": sum(self.lines.values())}

    def add_findings(self, content: bytes) -> None:
        for check, counts in count_findings(content):
            self._add_counts(check, counts)

    def add_problem(self, check: str, problem: str) -> None:
        earlier = self.reports[check].get("problem")
        self.reports[check]["problem"] = f"{earlier} {problem}" if earlier else problem

    def _add_counts(self, check: str, counts: dict[str, int]) -> None:
        totals = self.reports[check].get("totals", {})
        self.reports[check]["totals"] = {key: totals.get(key, 0) + count for key, count in counts.items()}


def _xml(content: bytes, *roots: str) -> "Element":
    from xml.etree.ElementTree import ParseError, fromstring

    try:
        root = fromstring(content.removeprefix(codecs.BOM_UTF8).lstrip())
    except (ParseError, LookupError) as error:
        raise ValueError(f"it is not well-formed XML ({error})") from None
    for element in root.iter() if root.tag.startswith("{") else ():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag not in roots:
        raise ValueError(f"its top element is <{root.tag}>, not <{roots[0]}>")
    return root


def _junit(content: bytes) -> tuple[dict[str, int], list[str]]:
    from junitparser import TestCase

    root = _xml(content, "testsuites", "testsuite")
    counts, failures = {"passed": 0, "failed": 0, "skipped": 0}, []
    elements = list(root.iter("testcase"))
    for element, case in zip(elements, map(TestCase.fromelem, elements), strict=True):
        # GoogleTest and CTest say it in attributes alone.
        said = {element.get(key, "").lower() for key in ("status", "result")}
        failed = case.is_failure or case.is_error or not said.isdisjoint(_FAILED)
        skipped = case.is_skipped or not said.isdisjoint(_NOT_RUN)
        counts["failed" if failed else "skipped" if skipped else "passed"] += 1
        if failed:
            failures.append(".".join(filter(None, (case.classname, case.name)))[:200])
    # A suite that could not start has no case to carry its error.
    return counts | {"failed": counts["failed"] or _failures_declared(root)}, failures


def _failures_declared(root: "Element") -> int:
    def counted(suite: "Element") -> int:
        return sum(int(suite.get(key) or 0) for key in ("failures", "errors"))

    innermost = (suite for suite in root.iter("testsuite") if suite.find("testsuite") is None)
    listed = sum(each.tag in ("failure", "error") for each in root.iter())
    return max(sum(map(counted, innermost)), counted(root), listed)


def _coverage(content: bytes) -> Iterator[tuple[tuple[str, int], bool]]:
    if b"<" not in content[:200].partition(b":")[0]:
        yield from _lcov(content.decode("utf-8-sig", errors="replace"))
        return
    root = _xml(content, "coverage", "report")
    try:
        yield from _jacoco(root) if root.tag == "report" else _cobertura(root)
    except KeyError as error:
        raise ValueError(f"a file or a line in it has no {error}") from None


def _cobertura(root: "Element") -> Iterator[tuple[tuple[str, int], bool]]:
    if root.find("packages") is None:
        raise ValueError("it has no <packages>, so it is not Cobertura")
    for file in root.iter("class"):
        for line in file.iter("line"):  # Some tools list them only under each method.
            yield (file.attrib["filename"], int(line.attrib["number"])), float(line.attrib["hits"]) > 0


def _jacoco(root: "Element") -> Iterator[tuple[tuple[str, int], bool]]:
    for package in root.iter("package"):
        for file in package.iterfind("sourcefile"):
            path = f"{package.attrib['name']}/{file.attrib['name']}".lstrip("/")
            for line in file.iterfind("line"):
                yield (path, int(line.attrib["nr"])), int(line.get("ci", 0)) > 0


def _lcov(text: str) -> Iterator[tuple[tuple[str, int], bool]]:
    file, records = None, 0
    for number, line in enumerate(text.splitlines(), 1):
        key, _, value = line.strip().partition(":")
        if key == "SF":
            file = value
        elif key == "end_of_record":
            file, records = None, records + 1
        elif key == "DA":
            place, _, rest = value.partition(",")
            try:
                entry = int(place), float(rest.partition(",")[0])
            except ValueError:
                raise ValueError(f"line {number} is not DA:<line>,<hits>") from None
            if file is None:
                raise ValueError(f"line {number} has no SF: line before it")
            yield (file, entry[0]), entry[1] > 0
    if file is not None or not records:
        raise ValueError(
            "it is cut short" if file else "it is neither Cobertura or JaCoCo XML nor LCOV in UTF-8"
        )
