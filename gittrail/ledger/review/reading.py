"""Finds, lists, shows and prunes traces, in every checkout of the repository."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import NamedTuple, TypedDict

from gittrail.base.arguments import check_choice, check_count
from gittrail.base.layout import abbreviates
from gittrail.changes.presence import work_is_in
from gittrail.errors import AmbiguousOpError, GittrailError, OpNotFoundError, WriteFailedError
from gittrail.git.log.activity import landings_on
from gittrail.ledger.engine.stages import LANES
from gittrail.ledger.live.deciding import open_trace
from gittrail.ledger.live.ending import ENDINGS, add_completion
from gittrail.ledger.traces import store
from gittrail.ledger.traces.chain import SampledDecision, Trace
from gittrail.ledger.traces.labels import Label, is_sampled, read_labels
from gittrail.ledger.traces.schema import Stage
from gittrail.ledger.traces.store import DamagedTraceError, TraceFile
from gittrail.trail.lock import locked
from gittrail.trail.open_notes import find_note
from gittrail.trail.reading import TrailReader, find_op
from gittrail.trail.record.op import Op
from gittrail.trail.workspace import Workspace

_MOST_LANDINGS_TRIED = 50


class TraceNotFoundError(GittrailError):
    code = "trace_not_found"


class TraceSummary(SampledDecision):
    request_text: str
    started_at: str
    path: str | None
    archived: bool
    damage: None


class DamagedRow(TypedDict):
    trace_id: str
    path: str
    damage: str


class ShownTrace(TraceSummary):
    label: Label | None
    head: str
    stages: list[Stage]


class Located(NamedTuple):
    id: str
    home: Workspace
    op: Op | None
    """None if only the trace is here, as when the record is on another branch."""
    file: TraceFile | None

    def load(self) -> Trace:
        if self.file:
            return self.file.load()
        note = find_note(self.home, self.id).note
        if self.op and note.get("ledger"):
            return open_trace(self.home, self.op, note, [])
        if self.op and self.op.lane == "A" and "trace_hash" not in self.op.decided:
            cause = "it stayed in Lane A, which leaves none"
        elif self.op and self.op.lane:
            cause = f"traces stay on the machine that made them, for {store.KEPT_DAYS} days"
        else:
            cause = "the ledger did not decide it"
        raise TraceNotFoundError(
            f"Op {self.id} has no trace here: {cause}.", hint=f"See its record: gittrail op show {self.id}"
        )


def all_files(workspace: Workspace, since: datetime | None = None) -> list[TraceFile]:
    """Newest first."""
    tops = reversed(store.all_roots(workspace))
    found = {file.id: file for top in tops for file in store.trace_files(top, since and since.date())}
    return [found[trace_id] for trace_id in sorted(found, reverse=True)]


def all_labels(workspace: Workspace) -> tuple[dict[str, Label], list[str]]:
    return read_labels(store.all_roots(workspace))


def locate(workspace: Workspace, fragment: str) -> Located:
    try:
        home, op = find_op(workspace, fragment)
    except OpNotFoundError:
        files = [file for file in all_files(workspace) if fragment.strip() and abbreviates(fragment, file.id)]
        if len(files) > 1:
            raise AmbiguousOpError(
                f"'{fragment}' matches {len(files)} traces.", hint="Give more of the id."
            ) from None
        if not files:
            raise
        return Located(files[0].id, workspace, None, files[0])
    file = store.find_file(store.all_roots(home), op.id)
    return Located(op.id, home, op, file)


def show_trace(workspace: Workspace, fragment: str, *, read_only: bool = False) -> ShownTrace:
    """With the stages from first to last. A completion that git now shows is saved, unless `read_only`."""
    located = locate(workspace, fragment)
    trace = located.load()
    if located.file:
        _complete_landed(workspace, [(located.file, trace)], save=not read_only)
    label = all_labels(workspace)[0].get(trace.id)
    return {**summarise(trace, located.file), "label": label, "head": trace.head, "stages": trace.stages}


def list_traces(
    workspace: Workspace, *, limit: int | None = 20, lane: str | None = None, since: datetime | None = None
) -> list[TraceSummary | DamagedRow]:
    """Newest first. A damaged trace is listed with its `damage`, and hides no other."""
    check_count("limit", limit)
    if lane is not None:
        check_choice("lane", lane := lane.upper(), LANES)

    def wanted(trace: Trace) -> bool:
        return (not since or trace.started_at >= since) and (not lane or trace.decision()["lane"] == lane)

    loaded = load_each(all_files(workspace, since))
    page = list(islice((each for each in loaded if isinstance(each[1], str) or wanted(each[1])), limit))
    _complete_landed(
        workspace, [(file, trace) for file, trace in page if isinstance(trace, Trace)], save=True
    )
    return [
        summarise(trace, file)
        if isinstance(trace, Trace)
        else {"trace_id": file.id, "path": file.path, "damage": trace}
        for file, trace in page
    ]


def review_queue(workspace: Workspace) -> list[TraceSummary]:
    """The sampled traces of closed Ops that nobody has labelled, oldest first."""
    labels, _ = all_labels(workspace)
    unlabelled = [
        file for file in reversed(all_files(workspace)) if file.id not in labels and _may_be_sampled(file)
    ]
    rows = (summarise(trace, file) for file, trace in load_each(unlabelled) if isinstance(trace, Trace))
    return [row for row in rows if row["sampled"] and row["validation"]]


def load_each(files: Iterable[TraceFile]) -> Iterator[tuple[TraceFile, Trace | str]]:
    """Each file with its trace, or with what is wrong with it."""
    for file in files:
        try:
            yield file, file.load()
        except DamagedTraceError as error:
            yield file, error.problem


def summarise(trace: Trace, file: TraceFile | None) -> TraceSummary:
    decided, facts = trace.decision(), trace.facts
    return {
        **decided,
        "request_text": facts["request"]["text"],
        "started_at": facts["started_at"],
        "sampled": is_sampled(trace.id, decided["lane"], trace.settings["sample_rate"]),
        "path": file and file.path,
        "archived": bool(file and file.archived),
        "damage": None,
    }


def prune_traces(workspace: Workspace, *, dry_run: bool = False) -> dict[str, list[str]]:
    """What every close does for its own checkout, for all of them."""
    with locked(workspace.repo):
        done = [store.rotate(top, dry_run=dry_run) for top in store.all_roots(workspace)]
    return {key: [trace_id for each in done for trace_id in each[key]] for key in ("archived", "deleted")}


def _may_be_sampled(file: TraceFile) -> bool:
    """A quick look at the raw file, so that only the few sampled traces need to be verified."""
    try:
        rules = file.document()["stages"][0]["inputs"]["observed"]["rules"]
        return is_sampled(file.id, "B", rules["sample_rate"])
    except (DamagedTraceError, LookupError, TypeError):
        return False


def _complete_landed(workspace: Workspace, traces: Sequence[tuple[TraceFile, Trace]], *, save: bool) -> None:
    """Adds a completion to each trace whose closed record, and whose work if done, is on the primary."""
    waiting = {
        trace.id: (file, trace)
        for file, trace in traces
        if "validation" in trace.results and "completion" not in trace.results
    }
    primary = workspace.primary if waiting else None
    for tip in primary.tips if primary else ():
        for op in TrailReader(workspace, tip).existing(list(waiting)):
            outcome = op.closed("outcome")
            if not op.closure or outcome not in ENDINGS:
                continue
            if outcome == "done" and not _has_landed(workspace, op, tip):
                continue
            file, trace = waiting.pop(op.id)
            head, reason = trace.head, op.closure.reason
            add_completion(trace, ENDINGS[outcome], reason and workspace.mask(reason), seen=True)
            if save:
                with suppress(WriteFailedError, DamagedTraceError), locked(workspace.repo):
                    if file.document().get("head") == head:  # Else someone has added to it meanwhile.
                        file.write(trace.to_json())


def _has_landed(workspace: Workspace, op: Op, tip: str) -> bool:
    """Whether some commit on the primary brought the Op's work, even if later work has rewritten it."""
    if not op.own_files:
        return True
    landings = landings_on(
        workspace.repo, tip, op.open_details.get("base"), [file.path for file in op.own_files]
    )
    work = {op.id: op.own_files}
    return any(work_is_in(workspace.repo, f"{each}^", each, work) for each in landings[:_MOST_LANDINGS_TRIED])
