import click

from gittrail.cli.commands.op.close import command as close

command = click.Group(
    "profile-invocation", {"complete": close}, help="`profile-invocation complete` is `op close`."
)
