"""Seals in the summary and on the page."""

from gittrail import Trail
from gittrail.insight.reports.report_html import report_html
from tests.gate.scenes import record
from tests.proof.people import DEV, proof


def test_reports_say_whose_key_sealed_an_op(signed):
    trail = Trail(signed.path)
    signed.commit(files=record(2))
    summary = signed.cli("report", "--base", "main", "--require-seals", "--format", "markdown").stdout
    assert "Gate failed" in summary and "sealed with" not in summary and "tampered" not in summary
    proof(signed).seal()
    signed.commit()
    summary = trail.review_summary("main", require_seals=True)
    assert "Gate passed" in summary and summary.count(f"sealed with the key of <code>{DEV}</code>") == 2
    assert f'"sealed_by": ["{DEV}"]' in report_html(trail.report())


def test_a_seal_does_not_vouch_for_a_sweep(signed):
    trail = Trail(signed.path)
    op = trail.open("Round VAT").invocation_id
    trail.sweep(threshold_hours=0)
    signed.commit()
    proof(signed).seal()
    shown = trail.show(op)
    assert [seal["signer"] for seal in shown["seals"]] == [DEV, None] and shown["sealed_by"] == []
