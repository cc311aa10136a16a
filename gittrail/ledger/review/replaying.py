"""Replays traces or commits under today's rules, or those of another settings file."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import TypedDict

from gittrail.base.arguments import check_choice
from gittrail.base.named_files import read_named_file
from gittrail.base.progress import tracked
from gittrail.base.times import parse_timestamp
from gittrail.config.settings import MAX_SETTINGS_BYTES, SETTINGS_FILE
from gittrail.errors import InvalidFileError, UsageError
from gittrail.governance.glossary import Glossary
from gittrail.governance.loading import load_profiles, load_terms
from gittrail.governance.router import Router
from gittrail.ledger.engine.decide import Rules
from gittrail.ledger.engine.facts import RequestFacts, Routing
from gittrail.ledger.engine.rules import RuleSet
from gittrail.ledger.engine.stages import LANES, STAGES
from gittrail.ledger.facts.rulebook import conflicting_terms, routing_answer, settings_as_rules
from gittrail.ledger.review.calibration import Calibration, propose_weights
from gittrail.ledger.review.commits import replay_commits
from gittrail.ledger.review.comparing import NotReplayed, ReplayRow, not_replayable, replay_trace, strongest
from gittrail.ledger.review.hindsight import fates_of
from gittrail.ledger.review.reading import all_files, all_labels, load_each, locate
from gittrail.ledger.traces.chain import Trace
from gittrail.ledger.traces.labels import Label
from gittrail.trail.reading import TrailReader
from gittrail.trail.workspace import Workspace


class Replay(TypedDict):
    improved: int
    degraded: int
    same: int
    changed: int
    not_replayable: int
    engine_drift: int
    labels: int
    proxy_labels: int
    lanes: dict[str, dict[str, int]]
    states: dict[str, dict[str, int]]
    went_wrong: dict[str, dict[str, int]]
    """By lane, how many carry the label `n`."""
    warnings: list[str]
    traces: list[ReplayRow | NotReplayed]


def replay(
    workspace: Workspace,
    *,
    trace: str | None = None,
    stage: str | None = None,
    since: datetime | None = None,
    commits: str | None = None,
    rules: str | None = None,
) -> Replay:
    """One trace, a range of commits, or else every trace since a time. `rules` is a settings file."""
    if stage is not None:
        check_choice("stage", stage, STAGES)
    if sum(choice is not None for choice in (trace, since, commits)) > 1:
        raise UsageError("Replay takes a trace, a period or commits, and only one.", hint="Leave one out.")
    return replay_under(workspace, rules_from(workspace, rules), trace, stage, since, commits)


def replay_under(
    workspace: Workspace,
    settings: RuleSet,
    trace: str | None = None,
    stage: str | None = None,
    since: datetime | None = None,
    commits: str | None = None,
) -> Replay:
    labels, warnings = all_labels(workspace)
    rules = Rules(settings, _consultant(workspace, warnings))
    if commits is not None:
        return _totals(replay_commits(workspace, commits, rules, stage), warnings)
    traces: dict[str, Trace | str] = {}
    if trace is not None and not (located := locate(workspace, trace)).file:
        traces[located.id] = located.load()
    else:
        files = [located.file] if trace is not None and located.file else all_files(workspace, since)
        for file, each in load_each(tracked(files, "Reading traces", len(files))):
            if isinstance(each, str) or not since or each.started_at >= since:
                traces[file.id] = each
    return _totals(list(_replay_traces(workspace, traces, rules, labels, stage)), warnings)


def calibrate(
    workspace: Workspace, *, rules: str | None = None, since: datetime | None = None
) -> Calibration:
    settings = rules_from(workspace, rules)
    labels, warnings = all_labels(workspace)
    active = {name: each["deduction"] for name, each in settings["new_penalties"].items() if each["active"]}
    recent = [
        label for label in labels.values() if not since or (parse_timestamp(label["at"]) or since) >= since
    ]
    return {**propose_weights(recent, settings["penalties"] | active), "warnings": warnings}


def rules_from(workspace: Workspace, file: str | None) -> RuleSet:
    """The rules as written, not tightened by the primary's: replay asks what they would do once they land."""
    if file is None:
        return settings_as_rules(workspace, workspace.parsed_settings.strict().ledger)
    try:
        parsed = workspace.parse_settings(read_named_file(workspace.cwd / file, MAX_SETTINGS_BYTES))
    except OSError as error:
        raise InvalidFileError(
            f"Cannot read {file}: {error.strerror}.", hint="Name a settings file."
        ) from None
    if parsed.problem:
        message = parsed.problem.replace(SETTINGS_FILE, file, 1)
        raise InvalidFileError(message, hint=f"Correct {file}.", code="invalid_settings")
    return settings_as_rules(workspace, parsed.settings.ledger)


def _consultant(workspace: Workspace, warnings: list[str]) -> Callable[[RequestFacts], Routing]:
    (profiles, bad_profiles), (terms, bad_terms) = load_profiles(workspace), load_terms(workspace)
    warnings += [*bad_profiles, *bad_terms]
    router, glossary = Router(profiles), Glossary(terms)

    def consult(request: RequestFacts) -> Routing:
        route = router.route(request["text"], profile=request["profile"], action=request["action"])
        return routing_answer(route, conflicting_terms(glossary.scan(request["text"]) if terms else None))

    return consult


def _replay_traces(
    workspace: Workspace,
    traces: dict[str, Trace | str],
    rules: Rules,
    labels: dict[str, Label],
    stage: str | None,
) -> Iterator[ReplayRow | NotReplayed]:
    unlabelled = TrailReader(workspace).existing(each for each in traces if each not in labels)
    fates = fates_of(workspace.repo, list(unlabelled))
    for trace_id, trace in tracked(traces.items(), "Replaying", len(traces)):
        if isinstance(trace, str):
            yield not_replayable(trace_id, trace)
        else:
            judgement = strongest(labels.get(trace_id), trace, fates.get(trace_id))
            yield replay_trace(trace, rules, judgement, stage)


def _totals(rows: list[ReplayRow | NotReplayed], warnings: list[str]) -> Replay:
    results = Counter(row["result"] for row in rows)
    replayed = [row for row in rows if "after" in row]
    labels = [row["label"] for row in replayed if row["label"]]

    def spread(
        field: str, values: Sequence[str], among: list[ReplayRow] = replayed
    ) -> dict[str, dict[str, int]]:
        sides = {"before": [row["before"] for row in among], "after": [row["after"] for row in among]}
        counts = {name: Counter(side.get(field) for side in each) for name, each in sides.items()}
        return {name: {value: counted[value] for value in values} for name, counted in counts.items()}

    return {
        "improved": results["improved"],
        "degraded": results["degraded"],
        "same": results["same"],
        "changed": results["changed"],
        "not_replayable": results["not_replayable"],
        "engine_drift": sum(row["engine_drift"] for row in replayed),
        "labels": sum(not label["proxy"] for label in labels),
        "proxy_labels": sum(bool(label["proxy"]) for label in labels),
        "lanes": spread("lane", LANES),
        "states": spread("state", ("ok", "unknown", "insufficient_evidence")),
        "went_wrong": spread(
            "lane", LANES, [row for row in replayed if row["label"] and row["label"]["answer"] == "n"]
        ),
        "warnings": warnings,
        "traces": rows,
    }
