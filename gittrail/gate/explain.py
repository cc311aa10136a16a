"""Turns findings into what a person needs: what changed, and the command that mends it."""

import shlex
from collections import defaultdict
from collections.abc import Sequence

from gittrail.base.layout import op_id_of
from gittrail.base.text import counted
from gittrail.gate.corrections import only_masks
from gittrail.gate.judging.case import Case, Excuse, Finding, Ruling
from gittrail.gate.rules import NEEDS_A_CORRECTION, RULES
from gittrail.gate.verdict import Repair, Verdict, Violation, short
from gittrail.git.objects import read_blob
from gittrail.trail.record.damage import MAX_SPINE_BYTES
from gittrail.trail.workspace import Workspace

MOST_DIFFS = 20
_MOST_DIFF_BYTES = 4 * 2**20
_MOST_DIFF_LINES = 12
_LINE_WIDTH = 160
_MOST_NAMED = 5
_TAKEN_BY_A_REVERT = ("deleted", "spine_rewritten")


def explain(
    workspace: Workspace,
    case: Case,
    rulings: Sequence[Ruling],
    where: str,
    options: str,
    tip: str | None = None,
) -> Verdict:
    """`where` is `index`, `disk` or `range`, and `options` make `gate --fix` see the same."""
    findings = sorted((each for each in rulings if isinstance(each, Finding)), key=lambda each: each.path)
    fixer = f"gittrail gate{options} --fix" + " --commit" * (where == "range")
    violations = []
    for number, (finding, *others) in enumerate(_by_cause(findings)):
        message = RULES[finding.rule].message.format(finding.detail)
        # Where history cannot say what is owed, the earlier text may be one that was masked.
        is_shown = number < MOST_DIFFS and not others and not finding.needs_correction
        before, after = _versions(case, finding) if is_shown else (b"", b"")
        diff = _diff(workspace, finding, before, after)
        # Plain git does for one file, unless that would lose what was appended to a record.
        by_git = len(findings) == 1 and not (op_id_of(finding.path) and after.startswith(before))
        fix, hint = _advice(workspace, finding, where, fixer, tip, by_git=by_git)
        if others:
            message += f", and {counted(len(others), 'more file')} of the trail with it"
            hint = (
                f"Records stay when their work is reverted. Run `{fix}`, which keeps the rest of the change."
            )
        commit = finding.commit if where == "range" else None
        paths = tuple(other.path for other in others)
        place = "commit" if commit else where
        violations.append(
            Violation(finding.path, finding.rule, place, commit, hint, message, fix, diff, paths)
        )
    repairs = [
        Repair(finding.path, finding.owed if remedy == "restore" else None, finding.repaired)
        for finding in findings
        if (remedy := RULES[finding.rule].remedy)
        and not finding.needs_correction
        and not _is_open_spine(finding)
    ]
    return Verdict(
        violations, _notices([each for each in rulings if isinstance(each, Excuse)]), repairs=repairs
    )


def _by_cause(findings: Sequence[Finding]) -> list[list[Finding]]:
    """What one commit took from the trail is one violation."""
    deleting = {finding.commit for finding in findings if finding.rule == "deleted"}
    groups = defaultdict(list)
    for finding in findings:
        is_taken = finding.rule in _TAKEN_BY_A_REVERT and finding.commit in deleting
        groups[finding.commit if is_taken and not finding.needs_correction else finding].append(finding)
    return [sorted(group, key=lambda finding: finding.rule) for group in groups.values()]


def _advice(
    workspace: Workspace, finding: Finding, where: str, fixer: str, tip: str | None, *, by_git: bool
) -> tuple[str | None, str]:
    rule = RULES[finding.rule]
    if finding.needs_correction:
        return None, NEEDS_A_CORRECTION
    if _is_open_spine(finding):
        return "gittrail doctor --fix", "Run `gittrail doctor --fix`, which keeps the rows of both sides."
    if finding.rule == "invalid_settings":
        file = _typed(workspace, finding.path)
        undo = f"restore --source={short(finding.source)} --staged" if finding.source else "rm -q --cached"
        command = f"git {undo} -- {file}" + " && git commit -m 'Restore the settings'" * (where == "range")
        return command, f"{rule.advice} `{command}`."
    if not rule.remedy:
        fix = f"git rebase {short(tip)}" if rule.takes_a_rebase and tip else None
        return fix, f"{rule.advice} With the hooks installed, run `{fix}`." if fix else rule.advice
    if rule.remedy == "remove":
        effect = "removes it and keeps a copy"
    elif finding.repaired is not None:
        effect = "puts the committed rows back and keeps the valid new ones"
    elif not by_git or where == "disk" or not finding.source or (where == "index" and finding.found):
        # git restore would discard the uncommitted text, and passes over a file that the index calls clean.
        effect = "restores it and keeps a copy of what it replaces"
    else:
        file, effect = _typed(workspace, finding.path), "restores it"
        fixer = f"git restore --source={short(finding.source)} --staged --worktree -- {file}"
        # With a path, so that the user's other staged work stays out of the commit.
        fixer += f" && git commit -m 'Restore the trail' -- {file}" * (where == "range")
    return fixer, f"Run `{fixer}`, which {effect}."


def _is_open_spine(finding: Finding) -> bool:
    """In a conflict, only the merge driver knows the order of its rows."""
    return finding.rule == "conflicted" and finding.repaired is not None


def _typed(workspace: Workspace, path: str) -> str:
    """`path` for a git command that is pasted in any folder of the checkout."""
    is_plain = shlex.quote(path) == path and not path.startswith(":")
    return path if is_plain and workspace.cwd == workspace.top else shlex.quote(f":(top,literal){path}")


def _notices(excuses: list[Excuse]) -> list[str]:
    by_reason = defaultdict(list)
    for excuse in excuses:
        by_reason[excuse.reason].append(excuse.path)
    notices = []
    for reason, paths in by_reason.items():
        notices += [f"{path} {reason}" for path in paths[:_MOST_NAMED]]
        if len(paths) > _MOST_NAMED:
            notices[-1] += f" (and so for {len(paths) - _MOST_NAMED} more files)"
    return notices


def _versions(case: Case, finding: Finding) -> tuple[bytes, bytes]:
    before, after = (
        (entry and (blob := read_blob(case.repo, entry.oid, MAX_SPINE_BYTES)) and blob.content) or b""
        for entry in (finding.owed, finding.found)
    )
    return before if finding.repaired is None else finding.repaired, after


def _diff(workspace: Workspace, finding: Finding, before: bytes, after: bytes) -> str:
    if before == after and finding.rule not in ("mode_changed", "type_changed"):
        return ""
    if finding.owed and finding.found and finding.rule in ("mode_changed", "type_changed"):
        return f"-mode {finding.owed.mode}\n+mode {finding.found.mode}"
    if max(len(before), len(after)) > _MOST_DIFF_BYTES or b"\0" in before or b"\0" in after:
        return f"-{len(before)} bytes\n+{len(after)} bytes"
    if only_masks(finding.path, before, after):  # Showing the old text would leak what was just erased.
        return "Text was masked. That needs a correction on the primary branch first: see `gittrail erase`."
    if before != after and before.replace(b"\r\n", b"\n") == after.replace(b"\r\n", b"\n"):
        return "Only the line endings differ."
    old, new = (
        dict.fromkeys(workspace.privacy.shown(content.decode(errors="replace")).split("\n"))
        for content in (before, after)
    )
    changed = [("-", line) for line in old if line not in new] + [
        ("+", line) for line in new if line not in old
    ]
    shown = changed[:_MOST_DIFF_LINES]
    lines = [
        origin + _excerpt(text, [other for sign, other in shown if sign != origin]) for origin, text in shown
    ]
    if len(changed) > len(shown):
        lines.append(f"and {len(changed) - len(shown)} more lines")
    return "\n".join(lines) or "Only masked text, or the order or number of lines, differs."


def _shared_start(line: str, other: str) -> int:
    pairs = enumerate(zip(line, other, strict=False))
    return next((position for position, (one, two) in pairs if one != two), min(len(line), len(other)))


def _excerpt(line: str, opposite: list[str]) -> str:
    """A record's lines are long, so show the stretch where this one leaves its counterpart."""
    if len(line) <= _LINE_WIDTH:
        return line
    shared = max((_shared_start(line, other) for other in opposite), default=0)
    start = max(shared - _LINE_WIDTH // 3, 0)
    end = start + _LINE_WIDTH
    return f"{'…' if start else ''}{line[start:end]}{'…' if end < len(line) else ''}"
