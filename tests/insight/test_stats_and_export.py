import csv
import io
import json
import uuid

import duckdb
import jsonschema
import pytest
from google.protobuf.json_format import Parse
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from gittrail import Trail
from gittrail.insight.reports.export import FORMATS, export
from gittrail.insight.reports.report import build_report
from gittrail.insight.reports.report_html import report_html
from gittrail.insight.reports.report_markdown import report_markdown
from gittrail.insight.reports.request import ReportRequest
from gittrail.trail.queries.query import Query
from tests.insight.work import code, do, record
from tests.released.real_trail import real_outcomes
from tests.support import Checkout, op_id


def shape(required, **properties):
    return {"type": "object", "required": required, "properties": properties, "additionalProperties": False}


TEXT, LINE = {"type": "string"}, {"type": "integer", "minimum": 1}
CONTRIBUTOR = shape(
    ["type"], type={"enum": ["human", "ai", "mixed", "unknown"]}, model_id={**TEXT, "maxLength": 250}
)
RANGE = shape(["start_line", "end_line"], start_line=LINE, end_line=LINE)
CONVERSATION = shape(["ranges"], ranges={"type": "array", "items": RANGE}, contributor=CONTRIBUTOR)
FILE = shape(["path", "conversations"], path=TEXT, conversations={"type": "array", "items": CONVERSATION})
AGENT_TRACE = shape(
    ["version", "id", "timestamp", "files"],
    version={**TEXT, "pattern": r"^\d+\.\d+\.\d+$"},
    id={**TEXT, "pattern": "^[0-9a-f]{8}-[0-9a-f]{4}-[1-8][0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$"},
    timestamp={**TEXT, "pattern": r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$"},
    files={"type": "array", "items": FILE},
    vcs=shape(["type", "revision"], type={"enum": ["git"]}, revision=TEXT),
    tool=shape(["name", "version"], name=TEXT, version=TEXT),
    metadata={"type": "object"},
)


def exported(repo, form):
    return "".join(export(repo.workspace(), Query(), form))


def at(day, time="09:00:00"):
    return f"2026-{day}T{time}+00:00"


@pytest.fixture
def week(empty):
    record(
        empty, 1, {"completed_at": at("03-01", "09:01:00"), "gittrail": {"lane": "A"}}, started_at=at("03-01")
    )
    record(empty, 2, {"completed_at": at("03-02", "09:03:00"), "outcome": "failed"}, started_at=at("03-02"))
    swept = {"completed_at": at("03-09"), "outcome": "abandoned", "closed_by": "doctor_sweep"}
    record(empty, 3, swept, started_at=at("03-03"), actor="codex")
    record(empty, 4, started_at="2026-03-03T23:30:00-02:00", actor="codex", request_text="Cache the CART")
    return empty


def test_stats_count_rate_and_time(week):
    found = week.json("stats", "--by", "week")
    assert (found["total"], found["open_rate"], found["abandoned_rate"]) == (4, 0.25, 0.25)
    assert found["duration_seconds"] == {"count": 2, "median": 120, "p90": 168, "max": 180, "sum": 240}
    assert {name: each["total"] for name, each in found["by_lane"].items()} == {"none": 3, "A": 1}
    assert found["by_actor"]["codex"]["open_rate"] == 0.5 and found["last_day"] == "2026-03-04"
    assert [(each["period"], each["by_actor"]) for each in found["over_time"]] == [
        ("2026-02-23", {"claude": 1}),
        ("2026-03-02", {"codex": 2, "claude": 1}),
    ]
    assert "codex\t2\t0\t0\t1\t1" in week.cli("stats").stdout


def test_stats_and_exports_carry_sessions_people_checks_and_tokens(empty):
    for number, (session, checks) in enumerate([("one", "failed"), ("one", "passed"), ("two", "passed")]):
        opened = {"v": 2, "session": session, "goal": "Round VAT", "person": {"name": f"Tester {session}"}}
        closed = {"v": 2, "checks": checks, "tokens": {"total": 10**number}, "summary": "Rounded"}
        record(empty, number, {"gittrail": closed}, gittrail=opened)
    found = Trail(empty.path).stats()
    assert (found["sessions"], found["tokens"]) == (2, 111)
    assert {name: each["tokens"] for name, each in found["by_person"].items()} == {
        "Tester one": 11,
        "Tester two": 100,
    }
    assert found["over_time"][0]["by_checks"] == {"passed": 2, "failed": 1}
    assert "Tester one\t2\t2" in empty.cli("stats").stdout
    row = next(csv.DictReader(io.StringIO(exported(empty, "csv"))))
    columns = ("session", "person", "goal", "summary", "checks", "tokens")
    assert [row[name] for name in columns] == ["two", "Tester two", "Round VAT", "Rounded", "passed", "100"]


@pytest.mark.parametrize(
    ("options", "numbers"),
    [
        (["--actor", "CODEX"], [4, 3]),
        (["--grep", "cart", "--status", "open"], [4]),
        (["--since", "2026-03-02", "--until", "2026-03-03"], [3, 2]),
        (["--lane", "a", "--outcome", "done"], [1]),
    ],
)
def test_filters_select_the_same_ops_everywhere(week, options, numbers):
    rows = map(json.loads, week.cli("export", *options).stdout.splitlines())
    for listed in (rows, week.json("op", "list", *options)):
        assert [op["invocation_id"] for op in listed] == list(map(op_id, numbers))


def test_an_empty_trail_gives_empty_results(empty):
    assert empty.json("stats")["open_rate"] is None and not empty.cli("stats").stdout
    assert exported(empty, "jsonl") == exported(empty, "agent-trace") == ""
    assert exported(empty, "csv").count("\n") == 1
    Parse(exported(empty, "otlp"), ExportTraceServiceRequest())
    assert "0 Ops" in empty.cli("report", "--format", "markdown").stdout


def test_the_corpus_in_every_form(corpus):
    found = Trail(corpus.path).stats()
    outcomes = {name: each["total"] for name, each in found["by_outcome"].items()}
    assert outcomes == real_outcomes(corpus)
    total = found["total"]
    assert len(list(csv.DictReader(io.StringIO(exported(corpus, "csv"))))) == total
    request = Parse(exported(corpus, "otlp"), ExportTraceServiceRequest())
    assert len({span.trace_id for span in request.resource_spans[0].scope_spans[0].spans}) == total
    records = list(map(json.loads, exported(corpus, "agent-trace").splitlines()))
    jsonschema.validate(records, {"items": AGENT_TRACE})
    assert len({uuid.UUID(each["id"]) for each in records}) == total


def test_otlp_comes_in_requests_that_each_parse(empty):
    for number in range(501):
        record(empty, number, {})
    requests = [Parse(line, ExportTraceServiceRequest()) for line in exported(empty, "otlp").splitlines()]
    assert [len(each.resource_spans[0].scope_spans[0].spans) for each in requests] == [500, 1]


def test_agent_trace_names_a_revision_only_where_its_ranges_hold(repo):
    start = repo.commit("Start", {"vat.py": code("old", 3)})
    op = do(repo, {"vat.py": code("old", 3) + code("new", 3)}, actor="claude", model="claude-x")
    work, trail = repo.head(), Trail(repo.path)
    for link, vcs in ((start, None), (work, {"type": "git", "revision": work})):
        trail.amend(op, reason="Link", commit=link)
        found = json.loads(exported(repo, "agent-trace").splitlines()[0])
        jsonschema.validate(found, AGENT_TRACE)
        assert found.get("vcs") == vcs
    contributor = {"type": "ai", "model_id": "anthropic/claude-x"}
    conversation = {"contributor": contributor, "ranges": [{"start_line": 4, "end_line": 6}]}
    assert found["files"] == [{"path": "vat.py", "conversations": [conversation]}]


def test_duckdb_reads_two_repositories_in_one_query(week, tmp_path):
    other = Checkout.create(tmp_path / "checkout")
    other.git("remote", "add", "origin", "git@example.invalid:team/billing.git")
    do(other, {"a.py": code("a")}, 'Two lines,\n"quoted"')
    week.cli("export", "-o", tmp_path / "shop.csv")
    other.cli("export", "-o", tmp_path / "billing.jsonl")
    query = f"""
        SELECT repository, count(*), sum(lines_added), min(year(started_at::TIMESTAMP)) > 2000
        FROM (FROM '{tmp_path}/shop.csv' UNION ALL BY NAME FROM '{tmp_path}/billing.jsonl')
        GROUP BY ALL ORDER BY ALL"""
    assert duckdb.sql(query).fetchall() == [("billing", 1, 4, True), ("shop", 4, 0, True)]


def test_a_failed_export_leaves_the_old_file_and_the_trail_alone(week):
    week.write("ops.csv", "earlier")
    assert week.error("export", "-o", "ops.csv", "--ref", "nowhere", status=2)["error"] == "unknown_revision"
    record = f"kitty-ops/{op_id(1)}.jsonl"
    assert "inside the trail" in week.error("export", "-o", record, status=2)["message"]
    assert "inside the trail" in week.error("gate", "--junit", record, status=2)["message"]
    assert week.error("export", "-o", "ops.csv/deeper.csv")["error"] == "write_failed"
    assert week.read("ops.csv") == "earlier"


def test_no_value_in_a_record_breaks_a_reader(empty):
    text = st.text(st.characters(), max_size=6) | st.sampled_from(
        ["0001-01-01", "9999-12-31T23:59", "1-2", "\ud800"]
    )
    value = (
        st.none()
        | st.integers()
        | text
        | st.lists(text, max_size=2)
        | st.dictionaries(text, text, max_size=1)
    )

    def table(*keys, **nested):
        return st.fixed_dictionaries({}, optional={**dict.fromkeys(keys, value), **nested})

    files = st.lists(table("status", "blob", "added", "at", "lines", path=text), max_size=2)
    ours = table("lane", "validation", "override", "trace_hash", "reason", changes=table(files=files) | value)
    opening = table("actor", "started_at", "request_text", "model_id", gittrail=table("branch") | value)
    workspace = empty.workspace()

    @given(opening, table("outcome", "completed_at", "evidence_ref", gittrail=ours))
    def check(opened, closed):
        record(empty, 1, closed, **opened)
        forms = {form: "".join(export(workspace, Query(), form)) for form in FORMATS}
        Parse(forms["otlp"], ExportTraceServiceRequest())
        jsonschema.validate(json.loads(forms["agent-trace"]), AGENT_TRACE)
        header, row = csv.reader(io.StringIO(forms["csv"]))
        assert len(header) == len(row) and header == list(json.loads(forms["jsonl"]))
        report = build_report(workspace, ReportRequest())
        assert op_id(1) in report_markdown(report) and op_id(1) in report_html(report)

    check()


@pytest.mark.parametrize(
    "url",
    ["git@example.invalid:till.git", "https://example.invalid/a/till.git/", "/a/till/.git", "/a/till/."],
)
def test_a_repository_goes_by_origins_name(repo, url):
    repo.git("config", "remote.origin.url", url)
    assert json.loads(repo.cli("export").stdout)["repository"] == "till"
