"""`gate --require-seals`."""

from gittrail.base.layout import SIGNERS_FILE, op_id_of
from gittrail.base.text import counted
from gittrail.gate.verdict import Checked, Verdict, Violation
from gittrail.git.refs import is_ancestor, merge_base
from gittrail.git.repo import Repo
from gittrail.proof.brought import brought, unsealed
from gittrail.proof.signers import Signers, signer_changes


def check_seals(repo: Repo, commits: Checked) -> Verdict:
    """Each record and addendum that the commits bring needs a seal by a key that the primary lists."""
    base, head, primary = commits.base, commits.head, commits.judged_by
    signers = Signers.at(repo, primary)
    if base and primary and not is_ancestor(repo, head, primary):
        base = primary  # Whatever branch the change is aimed at, since that can be changed after this check.
    blobs = brought(repo, base, head)
    fix = "gittrail seal" if base else "gittrail seal --all"
    hint = (
        f"Have its author run `{fix}`, with a key that {SIGNERS_FILE} lists on the primary branch."
        if signers.listed
        else f"The primary branch lists no key. Run `gittrail seal --setup` and land that, then `{fix}`."
    )
    message = "has no seal by a key that the primary lists"
    violations = [
        Violation(path, "seal_required", "range", None, hint, message, fix)
        for path in sorted(unsealed(repo, signers, blobs))
    ]
    notices = signers.problems()
    if base:
        start = merge_base(repo, base, head) or base
        changes = signer_changes(Signers.at(repo, start), Signers.at(repo, head))
        notices += [f"{change}; this counts once it is on the primary" for change in changes]
    files = counted(sum(1 for path in blobs if op_id_of(path)), "new record")
    return Verdict(violations, notices, [f"the seals of {files}"])
