import click
from click.shell_completion import get_completion_class

from gittrail.cli.declare import choice, subcommand
from gittrail.cli.output import print_json, say


@subcommand("completion", 'eval "$(gittrail completion bash)"', "gittrail completion fish | source")
@click.argument("shell", type=choice("bash", "zsh", "fish"))
def command(shell: str, as_json: bool) -> None:
    """Print a shell's completion script."""
    completer = get_completion_class(shell)
    assert completer is not None
    script = completer(
        click.get_current_context().find_root().command, {}, "gittrail", "_GITTRAIL_COMPLETE"
    ).source()
    if as_json:
        print_json({"shell": shell, "script": script})
    else:
        say(script)
