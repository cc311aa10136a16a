import click

from gittrail.cli.declare import subcommand
from gittrail.cli.output import print_fields, print_json
from gittrail.ops.showing import show_op
from gittrail.trail.events import Json
from gittrail.trail.workspace import Workspace


@subcommand("show", "gittrail op show 7QXJ")
@click.argument("op_id", metavar="ID")
@click.option("--ref", metavar="REV", help="Read the Op as this branch or commit has it.")
def command(op_id: str, ref: str | None, as_json: bool) -> None:
    """Show one Op: its request, every closure, its links and its evidence."""
    op = show_op(Workspace.discover(allow_bare=True), op_id, ref)
    if as_json:
        print_json(op)
        return
    print_fields(
        {
            "id": op["invocation_id"],
            "status": op["status"] + (" (legacy record)" if op["legacy"] else ""),
            "outcome": op["outcome"] or ("unknown" if op["closures"] else None),
            "request": op["request_text"],
            "profile": op["profile_id"],
            "action": op["action"],
            "actor": op["actor"],
            "model": op["model_id"]
            and op["model_id"] + ("" if op["open_details"] else " (may be a recommendation)"),
            "mode": op["mode_of_work"],
            "mission": op["mission_id"],
            "work package": op["wp_id"],
            "lane": op["lane"],
            "started": op["started_at"],
            "closures": [_closure(closure) for closure in op["closures"]],
            "changed": [f"{file.get('status')} {file['path']}" for file in op["changed_files"]],
            "evidence": op["evidence_ref"],
            "artifacts": op["artifact_links"],
            "commits": op["commit_links"],
            "files": op["files"],
            "damage": ["{path}:{line}: {problem}".format(**damage) for damage in op["damage"]],
        }
    )


def _closure(closure: Json) -> str:
    reason = f": {closure['reason']}" if closure["reason"] else ""
    return f"{closure['completed_at']} {closure['kind']}, {closure['outcome'] or 'outcome unknown'}{reason}"
