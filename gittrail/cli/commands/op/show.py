import click

from gittrail.changes.record import StoredFile
from gittrail.cli.declare import subcommand
from gittrail.cli.output import print_fields, print_json, warn
from gittrail.insight.fate import show_with_fate
from gittrail.proof.sealed_by import FileSeal, sealed_words
from gittrail.trail.record.closures import ShownClosure
from gittrail.trail.record.details import command_text, named
from gittrail.trail.workspace import Workspace

_TIERS = {1: "1 record", 2: "2 evidence", 3: "3 project state"}
_EVIDENCE = {
    "matches": "matches its hash",
    "changed": "CHANGED: it does not match its hash",
    "missing": "is missing from this checkout",
    "unhashed": "has no recorded hash",
}
_CHARTER = {True: " (still current)", False: " (the charter has changed since)", None: ""}


@subcommand("show", "gittrail op show 7QXJ")
@click.argument("op_id", metavar="ID")
@click.option("--ref", metavar="REV", help="Read the Op as this branch or commit has it.")
def command(op_id: str, ref: str | None, as_json: bool) -> None:
    """Show one Op: its request, closures, links, tiers and evidence."""
    op = show_with_fate(Workspace.discover(allow_bare=True), op_id, ref)
    warn(f"{path} differs from its committed bytes. Run `gittrail gate`." for path in op["altered_files"])
    if as_json:
        print_json(op)
        return
    evidence = op["evidence"]
    conflicts = (op["glossary_checked"] or {}).get("all_conflicts")
    print_fields(
        {
            "id": op["invocation_id"],
            "status": op["status"] + (" (legacy record)" if op["legacy"] else ""),
            "outcome": op["outcome"] or ("unknown" if op["closures"] else None),
            "reverted": op["reverted_by"] and f"by commit {op['reverted_by'][:10]}",
            "request": op["request_text"],
            "goal": op["goal"],
            "summary": op["summary"],
            "checks": op["checks"],
            "validation": op["validation"],
            "profile": op["profile_id"],
            "action": op["action"],
            "actor": op["actor"],
            "model": op["model_id"],
            "recommended model": op["recommended_model"],
            "person": named(op["person"]),
            "session": op["session"],
            "continues": op["continues"],
            "mode": op["mode_of_work"],
            "mission": op["mission_id"],
            "work package": op["wp_id"],
            "lane": op["lane"],
            "because": op["lane_reasons"],
            "started": op["started_at"],
            "closures": [_closure(closure) for closure in op["closures"]],
            "changed": [
                f"{file.get('status')} {file['path']}{_whence(file)}" for file in op["changed_files"]
            ],
            "commands": list(map(command_text, op["commands"])),
            "tokens": op["tokens"] and f"{op['tokens']['total']:,}",
            "charter": op["governance_context_hash"]
            and op["governance_context_hash"] + _CHARTER[op["charter_unchanged"]],
            "glossary": [_conflict(each) for each in conflicts] if isinstance(conflicts, list) else None,
            "tiers": ", ".join(_TIERS[tier] for tier in op["tiers"]),
            "evidence": evidence and f"{evidence['path']} {_EVIDENCE[evidence['status']]}",
            "evidence from": None
            if evidence and op["evidence_ref"] == evidence["path"]
            else op["evidence_ref"],
            "artifacts": op["artifact_links"],
            "commits": [
                link + " (not in this repository)" * (link in op["unresolved_commits"])
                for link in op["commit_links"]
            ],
            "erasures": [f"{erasure.get('at')}: {erasure.get('reason')}" for erasure in op["erasures"]],
            "files": op["files"],
            "seals": list(map(_seal, op["seals"])),
            "damage": ["{path}:{line}: {problem}".format(**damage) for damage in op["damage"]],
        }
    )


def _whence(file: StoredFile) -> str:
    if file.get("left_in"):
        return f" (left in commit {str(file['left_in'])[:12]})"
    if file.get("doubtful"):
        return f" ({'perhaps' if file['doubtful'] == file.get('at') else 'in part perhaps'} another's work)"
    return " (in the linked commit)" if file.get("linked") else ""


def _seal(seal: FileSeal) -> str:
    adoption = f", on the word of {seal['adopted_by']}" if seal["adopted_by"] else ""
    return f"{seal['path']} is {sealed_words([seal['signer']]) if seal['signer'] else 'NOT sealed'}{adoption}"


def _closure(closure: ShownClosure) -> str:
    reason = f": {closure['reason']}" if closure["reason"] else ""
    return f"{closure['completed_at']} {closure['kind']}, {closure['outcome'] or 'outcome unknown'}{reason}"


def _conflict(conflict: object) -> str:
    """Spec Kitty writes the term as an object; its specification shows plain text."""
    fields = conflict if isinstance(conflict, dict) else {}
    term = fields.get("term")
    return f"'{term.get('surface_text') if isinstance(term, dict) else term}': {fields.get('conflict_type')}"
