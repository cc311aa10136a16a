from importlib.util import find_spec
from pathlib import Path

import click

from gittrail.cli.declare import subcommand
from gittrail.errors import CannotCheckError
from gittrail.trail.workspace import Workspace


@subcommand("mcp", "gittrail mcp", "gittrail mcp --folder ~/src/shop")
@click.option(
    "--folder", type=click.Path(path_type=Path), help="Serve the repository that holds this folder."
)
def command(folder: Path | None, as_json: bool) -> None:
    """Serve the trail to an MCP client, over stdin and stdout.

    The tools are open, close, list, show, why, lines, gate, audit, review and trace.
    It needs the `mcp` extra.
    """
    if find_spec("mcp") is None:
        raise CannotCheckError(
            "The MCP SDK is not installed.",
            hint="Install gittrail again with its extra: in its source folder, `pip install '.[mcp]'`.",
            code="extra_missing",
        )
    workspace = Workspace.discover(folder, allow_bare=True)
    from gittrail.integrations.mcp.server import serve

    serve(workspace)
