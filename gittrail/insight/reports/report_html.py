"""A report as one HTML page that loads nothing."""

import base64
import hashlib
from collections import Counter
from importlib.resources import files

from jinja2 import Environment

from gittrail import __version__
from gittrail.base.text import clean, counted, json_text
from gittrail.insight.reports.gate_findings import what_was_added
from gittrail.insight.reports.line_share import share, worded
from gittrail.insight.reports.report import Report
from gittrail.insight.reports.sessions import CHECKS_SAY, sessions_of
from gittrail.ledger.engine.lanes import LANE_ASKS

_SCRIPTS = ("basics.js", "charts.js", "detail.js", "list.js", "address.js", "main.js")
_UNSHOWN = frozenset(("changed_paths", "record", "status", "legacy"))


def report_html(report: Report) -> str:
    style = _asset("report.css")
    script = "".join(map(_asset, _SCRIPTS))
    ops = report["ops"]
    sessions = sessions_of(op for op in ops if op["session"])
    words = {"lane_asks": LANE_ASKS, "checks_say": CHECKS_SAY}
    data = json_text(_visible({**words, "ops": ops, "sessions": sessions}))
    outcomes = Counter({name: figures["total"] for name, figures in report["stats"]["by_outcome"].items()})
    environment = Environment(autoescape=True, trim_blocks=True, finalize=_visible)
    return environment.from_string(_asset("report.html")).render(
        report,
        **words,
        listed_ids={op["invocation_id"] for op in ops},
        left_out=outcomes - Counter(op["state"] for op in ops),
        counted=counted,
        shares=worded(report["lines"]),
        share=share,
        what_was_added=what_was_added,
        version=__version__,
        # With no "<", nothing in the data can end its element.
        data=data.replace("<", "\\u003c"),
        style=style,
        script=script,
        policy=f"default-src 'none'; img-src data:; style-src {_pin(style)}; script-src {_pin(script)}",
    )


def _asset(name: str) -> str:
    return files("gittrail.insight.reports").joinpath("page", name).read_text(encoding="utf-8")


def _pin(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _visible(value: object) -> object:
    """Text with its control characters spelled out, and tables without what is empty or never shown."""
    if type(value) is str:
        return clean(value.replace("\r\n", "\n"))
    if isinstance(value, dict):
        return {key: _visible(item) for key, item in value.items() if _is_shown(key, item)}
    return list(map(_visible, value)) if isinstance(value, list | tuple) else value


def _is_shown(key: str, value: object) -> bool:
    return key not in _UNSHOWN and (bool(value) or type(value) is float)
