"""Removes a leaked text from an Op. A file on the primary changes only once a correction there admits it."""

import os
import shlex
from collections.abc import Mapping, Sequence
from posixpath import normpath
from typing import NamedTuple

from gittrail.base import files
from gittrail.base.arguments import check_text
from gittrail.base.jsonl import encode
from gittrail.base.layout import (
    SPECS_DIR,
    TRAIL_DIR,
    evidence_path,
    evidence_record_path,
    is_within,
    op_id_of,
)
from gittrail.base.times import now
from gittrail.config.settings import SETTINGS_FILE
from gittrail.errors import GittrailError, UsageError
from gittrail.git.log.filelog import commits_touching
from gittrail.git.objects import list_files, read_file
from gittrail.git.refs import find_commit
from gittrail.ops.commits.committing import leave_uncommitted
from gittrail.ops.erase.local_scrub import scrub_local_data
from gittrail.ops.erase.pending import (
    Pending,
    add_corrections,
    admitted,
    check_unchanged,
    load_pending,
    save_pending,
)
from gittrail.ops.promotion import is_tier_3
from gittrail.ops.showing import evidence_hashes
from gittrail.privacy.masking import MASK
from gittrail.privacy.scrubbing import Scrubber
from gittrail.trail.caller import detect_caller
from gittrail.trail.evidence import evidence_hash
from gittrail.trail.frozen import freeze_point, gate_settings_in_force
from gittrail.trail.lock import locked
from gittrail.trail.reading import TrailReader, find_op
from gittrail.trail.record.events import ERASURE
from gittrail.trail.record.op import Op
from gittrail.trail.workspace import Workspace
from gittrail.trail.writing import add_to_op

SHORTEST_TEXT = 4
ROTATE = "Rotate the secret. Git's history, and every clone and push made so far, still hold it."


class Erased(NamedTuple):
    invocation_id: str
    masked: list[str]
    pending: list[str]
    """Files on the primary, for which corrections were written."""
    next_steps: list[str]
    scrubbed: Sequence[str] = ()
    """Files that stay on this machine: the journal, the traces, the logs and the brief."""
    also_in: Sequence[str] = ()
    """Other Ops that hold the text."""

    def to_json(self) -> Mapping[str, object]:
        return {"status": "awaiting_corrections" if self.pending else "erased", **self._asdict()}


def erase(workspace: Workspace, op_id: str, text: str, reason: str) -> Erased:
    scrubber = _scrubber(text)
    check_text("reason", reason)
    home, op = find_op(workspace, op_id)
    reason = home.mask(scrubber.text(reason))
    also_in = _others_holding(home, op, scrubber)
    with locked(home.repo):
        op = TrailReader(home).op(op.id)
        changed, frozen = _plan(home, op, scrubber, reason)
        if also_in and not changed and not frozen:
            raise _not_found(op, f"These Ops hold it: {', '.join(also_in)}.")
        waiting = [each for each in frozen if not admitted(home, each)]
        for each in frozen:
            if each not in waiting:
                check_unchanged(home, each)
                changed[each.path] = each.content
        if waiting:
            add_corrections(home, waiting)
        steps = _rewrite_advice(home, list(changed))
        _mask(home, op, changed, reason)
        scrubbed = scrub_local_data(home, scrubber)
        earlier = [each for each in load_pending(home, op.id) if each.path not in _paths(frozen)]
        save_pending(home, op.id, [*waiting, *earlier])
    if not changed and not waiting and not scrubbed:
        raise _not_found(op, "Give it exactly as it is stored.")
    if waiting:
        steps += [
            f"Commit {SETTINGS_FILE} and land it on the primary branch.",
            "Then, on a branch that has that commit, run `gittrail erase --apply`.",
        ]
    elif not steps and (frozen or any(is_within(path, SPECS_DIR) for path in changed)):
        steps.append(_commit_advice(list(changed)))
    steps += [f"Op {other} holds the text too: erase it there as well." for other in also_in]
    return Erased(op.id, list(changed), _paths(waiting), [ROTATE, *steps], scrubbed, also_in)


def apply_erasures(workspace: Workspace, op_id: str | None = None) -> list[Erased]:
    """Masks the files whose corrections have landed. It needs no text: the journal has the masked bytes."""
    wanted = op_id and find_op(workspace, op_id)[1].id
    with locked(workspace.repo):
        pending = load_pending(workspace, wanted)
        if not pending:
            raise GittrailError(
                "No erasure is waiting in this clone.",
                hint="Run `gittrail erase ID --reason ...` with the text. It masks at once if the "
                "corrections have landed.",
                code="nothing_to_apply",
            )
        ready = [each for each in pending if admitted(workspace, each)]
        if not ready:
            raise GittrailError(
                f"The primary branch has no correction yet for {', '.join(_paths(pending))}.",
                hint=f"Land the change to {SETTINGS_FILE} there, fetch, and try again.",
                code="corrections_not_landed",
            )
        for each in ready:
            check_unchanged(workspace, each)
        results = []
        for op in TrailReader(workspace).ops(dict.fromkeys(each.op_id for each in ready)):
            own = [each for each in ready if each.op_id == op.id]
            left = [each for each in pending if each.op_id == op.id and each not in own]
            _mask(workspace, op, {each.path: each.content for each in own}, own[0].reason)
            save_pending(workspace, op.id, left)
            results.append(Erased(op.id, _paths(own), _paths(left), [ROTATE, _commit_advice(_paths(own))]))
    return results


def _scrubber(text: str) -> Scrubber:
    text = text.strip()
    if len(text) < SHORTEST_TEXT or text in MASK or MASK in text:
        raise UsageError(
            f"The text to erase must have {SHORTEST_TEXT} characters or more, and no part of {MASK}.",
            hint="Give the leaked text on stdin, exactly as it is stored.",
        )
    return Scrubber(text)


def _not_found(op: Op, hint: str) -> GittrailError:
    return GittrailError(f"Op {op.id} does not hold that text.", hint=hint, code="text_not_found")


def _plan(
    workspace: Workspace, op: Op, scrubber: Scrubber, reason: str
) -> tuple[dict[str, bytes], list[Pending]]:
    """The new bytes of the files that may change now, and of those that are frozen on the primary."""
    gate = gate_settings_in_force(workspace)
    # Origin's copy, where there is one: what only the local primary has can still be rewritten.
    tip = workspace.primary and workspace.primary.tips[0]
    earlier = {each.path: each.content for each in load_pending(workspace, op.id)}
    changed, frozen = {}, []
    for path in _files_of(workspace, op):
        files.contained(workspace.top, path)
        present = files.read_if_present(workspace.top, path) or b""
        landed = read_file(workspace.repo, tip, path) if tip and freeze_point(gate, path) else None
        if landed is not None and (masked := scrubber.file(path, landed)) != landed:
            if path in earlier:  # A second text, before the first one's correction is applied.
                masked = scrubber.file(path, earlier[path])
            frozen.append(Pending(op.id, path, masked, reason))
        elif (masked := scrubber.file(path, present)) != present:
            changed[path] = masked
    return changed, frozen


def _mask(workspace: Workspace, op: Op, changed: Mapping[str, bytes], reason: str) -> None:
    """Records the erasure first, so that after a crash the evidence verifies in either state."""
    if not changed:
        return
    event = {
        "event": ERASURE,
        "invocation_id": op.id,
        "at": now().isoformat(),
        "reason": reason,
        "actor": detect_caller().actor,
        "paths": list(changed),
    }
    if (evidence := evidence_path(op.id)) in changed:
        before = evidence_hash(files.read_if_present(workspace.top, evidence) or b"")
        if before in evidence_hashes(op):  # Never vouch for altered evidence.
            event["evidence_sha256"] = evidence_hash(changed[evidence])
    line = encode([event])
    written = add_to_op(workspace, op.id, line)
    for path, content in changed.items():
        whole = content.removesuffix(b"\n") + b"\n" + line if path == written else content
        files.replace(workspace.top, path, whole, durable=True)
    # The index must not keep the old bytes, or the next commit would take the text along.
    leave_uncommitted(workspace, list(dict.fromkeys([*changed, written])), "erased")


def _rewrite_advice(workspace: Workspace, paths: list[str]) -> list[str]:
    """The next step if commits of this branch, which have not landed, hold the files."""
    repo, primary = workspace.repo, workspace.primary
    head = find_commit(repo, "HEAD")
    tip = primary and primary.tips[0]
    committed = list_files(repo, head, paths).keys() if head else set()
    if not head or not committed - (list_files(repo, tip, paths).keys() if tip else set()):
        return []
    holding = commits_touching(repo, tip, head, paths)
    base = holding[-1].first_parent if holding else None
    how = (
        f", for instance as one commit: git reset --soft {base[:12]} && {_committing(paths)}" if base else ""
    )
    return [f"Commits on this branch hold the text. Rewrite them before the branch lands{how}"]


def _commit_advice(paths: list[str]) -> str:
    return f"Commit the masked files yourself: {_committing(paths)}"


def _committing(paths: list[str]) -> str:
    promoted = [path for path in paths if is_within(path, SPECS_DIR)]
    return f"git add {shlex.join([TRAIL_DIR, *promoted])} && git commit"


def _others_holding(workspace: Workspace, erased: Op, scrubber: Scrubber) -> list[str]:
    def holds(path: str) -> bool:
        try:
            content = files.read_plain(workspace.top / path)
        except OSError:
            return False
        return scrubber.file(path, content) != content

    return [
        op.id
        for op in TrailReader(workspace).ops()
        if op.id != erased.id and any(map(holds, _files_of(workspace, op)))
    ]


def _files_of(workspace: Workspace, op: Op) -> list[str]:
    evidence = [evidence_path(op.id), evidence_record_path(op.id)] if op.evidence_ref else []
    links = dict.fromkeys(map(normpath, op.artifacts)) if is_tier_3(op) else ()
    promoted = [path for path in links if is_within(path, SPECS_DIR) and os.path.isfile(workspace.top / path)]
    return [*filter(op_id_of, op.files), *evidence, *promoted]


def _paths(pending: Sequence[Pending]) -> list[str]:
    return [each.path for each in pending]
