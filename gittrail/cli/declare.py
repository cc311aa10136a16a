"""How commands are declared: each has examples and `--json`, and loads only when it is run."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeVar

import click

from gittrail.errors import UsageError

Function = TypeVar("Function", bound=Callable[..., Any])


class LazyGroup(click.Group):
    """Its subcommands are the modules of a package. Each module has a `command`."""

    def __init__(self, package: str, **attributes: Any) -> None:
        super().__init__(**attributes)
        self._package = package

    def list_commands(self, ctx: click.Context) -> list[str]:
        from pkgutil import iter_modules

        return [
            module.name.replace("_", "-") for module in iter_modules(import_module(self._package).__path__)
        ]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = f"{self._package}.{cmd_name.replace('-', '_')}"
        if not cmd_name.replace("-", "").isalpha():
            return None
        try:
            found: click.Command = import_module(module).command
        except ModuleNotFoundError as error:
            if error.name != module:
                raise
            return None
        return found

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and not args[0].startswith("-") and not self.get_command(ctx, args[0]):
            ctx.fail(f"No such command '{args[0]}'. {self._suggestion(ctx, args[0])}")
        return super().resolve_command(ctx, args)

    def _suggestion(self, ctx: click.Context, typed: str) -> str:
        from gittrail.config.validation import nearest

        names = self.list_commands(ctx)
        within = [
            f"'{name} {typed}'"
            for name in names
            if isinstance(group := self.get_command(ctx, name), LazyGroup) and group.get_command(ctx, typed)
        ]
        return f"There is {' and '.join(within)}." if within else f"The nearest is '{nearest(typed, names)}'."


def examples_section(*examples: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  {example}" for example in examples)


def json_option() -> click.Option:
    return click.Option(["--json", "as_json"], is_flag=True, help="Print the result as JSON.")


def subcommand(name: str, *examples: str, **attributes: Any) -> Callable[[Callable[..., Any]], click.Command]:
    """Declares a command whose function takes `as_json`, and may return an exit code."""

    def declare(function: Callable[..., Any]) -> click.Command:
        made: click.Command = click.command(name, epilog=examples_section(*examples), **attributes)(function)
        made.params.append(json_option())
        return made

    return declare


def choice(*values: str) -> "click.Choice[str]":
    return click.Choice(values, case_sensitive=False)


def single_option(flag: str, *, hint: str, **attributes: Any) -> Callable[[Function], Function]:
    """Refuses a repeat, of which click would silently keep only the last."""

    def only(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> str | None:
        if len(values) > 1:
            raise UsageError(f"{flag} was given more than once.", hint=hint)
        return values[0] if values else None

    return click.option(flag, multiple=True, callback=only, **attributes)


def options(*decorators: Callable[[Function], Function]) -> Callable[[Function], Function]:
    """Several options as one decorator, in the order given."""

    def apply(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply
