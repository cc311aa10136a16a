import click

from gittrail.cli.commands.op.list import command as list_ops

command = click.Group("invocations", {"list": list_ops}, help="`invocations list` is `op list`.")
