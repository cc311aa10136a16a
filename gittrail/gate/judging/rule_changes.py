"""What a change may do to the gate's own settings."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from gittrail.base.layout import SIGNERS_FILE
from gittrail.config.gate import GateSettings
from gittrail.config.settings import SETTINGS_FILE, ParsedSettings
from gittrail.gate.judging.case import Case, Excuse, Finding, Ruling
from gittrail.gate.judging.landings import LandedTip, squashed
from gittrail.gate.judging.past import damage_at
from gittrail.gate.judging.trial import begun_trial
from gittrail.gate.spans import Span
from gittrail.gate.spines.growth import extends
from gittrail.git.history import Graph, commits_between, steps_by_path
from gittrail.git.objects import Entry
from gittrail.git.refs import Branches, find_commit, is_ancestor
from gittrail.git.scratch import scratch
from gittrail.trail.frozen import is_spine, usable_gate_settings


def judge_rules(case: Case, span: Span, graph: Graph, landings: Sequence[LandedTip]) -> Iterator[Ruling]:
    tip = span.tip
    if case.entry(tip, SIGNERS_FILE) not in (None, case.entry(landings[0].commit, SIGNERS_FILE)):
        yield Excuse(SIGNERS_FILE, "changes, and with it whose seals count")
    before = case.entry(tip, SETTINGS_FILE)
    entries = [
        before if SETTINGS_FILE in each.conflicted else case.entry(each.commit, SETTINGS_FILE)
        for each in landings
    ]
    if set(entries) == {before}:
        return
    old, new, *rebased = (_parsed(case, entry) for entry in (before, *entries))
    # An owner reviews the settings as the merge shows them, so a rebase must not land others.
    if any(_rules(each) not in (_rules(old), _rules(new)) for each in rebased):
        yield landings[-1].blamed(Finding(SETTINGS_FILE, "landing"))
    elif not new.is_valid("gate") and old.is_valid("gate"):  # What was invalid already is not its doing.
        problem = (new.problem or "").removeprefix(f"{SETTINGS_FILE}: ")
        yield Finding(SETTINGS_FILE, "invalid_settings", problem, before, entries[0], source=before and tip)
    elif (
        tip
        and (since := _rules(new)[0].since) not in (None, _rules(old)[0].since)
        and not _holds(case, tip, since)
    ):
        yield Finding(SETTINGS_FILE, "since_not_landed", f"{since}")
    elif trouble := _trouble_with_history(
        case, usable_gate_settings(old), usable_gate_settings(new), span, graph
    ):
        yield trouble
    elif _rules(old)[0] != _rules(new)[0] or (before and _rules(old) != _rules(new)):
        yield Excuse(SETTINGS_FILE, "changes the gate's own rules; they count once they are on the primary")


def judge_succession(case: Case, tip: str | None, head: str) -> Iterator[Finding]:
    """A branch that takes over as the primary must hold the guarded files of the present one."""
    before, after = (case.file(commit, SETTINGS_FILE) for commit in (tip, head))
    if not tip or before == after:
        return
    old, new = (_parsed(case, entry).settings.primary for entry in (before, after))
    branches = Branches(case.repo, old, new)
    leaving, coming = branches.named(old), branches.named(new) if new else branches.usual()
    if old == new or not (new or coming):
        return
    if not coming:
        yield Finding(SETTINGS_FILE, "primary_lacks_trail", "is not in this clone")
        return
    successor = head if coming.tips[0] == tip else coming.tips[0]
    # The change may be to the default branch, whose own rules are not the primary's.
    present = leaving.tips[0] if leaving else tip
    case = Case(case.workspace, usable_gate_settings(case.workspace.settings_at(present)))
    for path, held, found, _ in case.changes(present, successor).values():
        has_grown = is_spine(case.gate, path) and extends(case.read(found), case.read(held))
        if held and not has_grown and isinstance(case.compare(path, held, found, tip), Finding):
            yield Finding(SETTINGS_FILE, "primary_lacks_trail", f"does not hold {path} as it is")
            return


def _trouble_with_history(
    case: Case, old: GateSettings, new: GateSettings, span: Span, graph: Graph
) -> Finding | None:
    """However they land, new rules must find no damage in history, which a later change could undo."""
    if _only_adds_corrections(old, new):
        return None
    with ExitStack() as stack:
        finished = stack.enter_context(begun_trial(Case(case.workspace, new), span, graph))
        trial = finished()
        lab = stack.enter_context(scratch(trial.case.repo))

        def damaged(gate: GateSettings, commit: str) -> set[tuple[str, bool]]:
            found = damage_at(Case(case.workspace, gate).within(lab), commit)
            return {(path, each.needs_correction) for path, each in found.items()}

        commits = [each.commit for each in trial.landings]
        if span.tip and span.kind != "update":
            commits.append(squashed(lab, span.tip, trial.landings[0]))
        for commit in commits:
            if (found := damaged(new, commit)) and (newly := found - damaged(old, commit)):
                return Finding(SETTINGS_FILE, "rules_needed", min(newly)[0])
        return next(iter(trial.doubts), None)


def rules_changed_after(case: Case, start: str | None, tip: str) -> bool:
    """Whether any commit since `start` did more to the rules than add corrections."""
    steps = steps_by_path(case.repo, commits_between(case.repo, start, [tip]), [SETTINGS_FILE])
    return not all(
        _only_adds_corrections(
            *(usable_gate_settings(_parsed(case, entry)) for entry in (before, step.after))
        )
        for step in steps.get(SETTINGS_FILE, ())
        for before in step.before
    )


def _only_adds_corrections(old: GateSettings, new: GateSettings) -> bool:
    is_same = (old.roots, old.spines, old.since) == (new.roots, new.spines, new.since)
    return is_same and set(old.corrections) <= set(new.corrections)


def _holds(case: Case, tip: str, revision: str | None) -> bool:
    commit = revision and find_commit(case.repo, revision)
    return bool(commit and is_ancestor(case.repo, commit, tip))


def _parsed(case: Case, entry: Entry | None) -> ParsedSettings:
    return case.workspace.parse_settings(case.read(entry))


def _rules(parsed: ParsedSettings) -> tuple[GateSettings, str | None]:
    return usable_gate_settings(parsed), parsed.settings.primary
