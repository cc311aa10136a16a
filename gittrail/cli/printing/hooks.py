"""Prints the state of the git hooks."""

from collections.abc import Sequence

from gittrail.cli.output import hint, print_json, print_table
from gittrail.setup.hooks import HookState


def print_hooks(states: Sequence[HookState], as_json: bool, *, advise: bool = True) -> None:
    if as_json:
        print_json(
            {"ok": all(state.fires for state in states), "hooks": [state._asdict() for state in states]}
        )
        return
    rows = [
        (state.hook, "on" if state.fires else "off", state.state, state.manager, state.path)
        for state in states
    ]
    print_table(("hook", "gate", "state", "manager", "path"), rows)
    for advice in dict.fromkeys(state.advice for state in states if state.advice and advise):
        hint(advice)
