import os
import shlex

import click

from gittrail.base.layout import TRAIL_DIR
from gittrail.base.text import counted
from gittrail.cli.declare import choice, subcommand
from gittrail.cli.output import hint, note, print_json, say
from gittrail.cli.sampling import person_is_present
from gittrail.insight.attribution.adoption import RecentHistory
from gittrail.integrations.hosts.setups import SETUPS
from gittrail.setup.ci_checks import CI_PROVIDERS, TEMPLATES, filled_template
from gittrail.setup.initialising import Initialised, Wiring, initialise, is_adopted, offer
from gittrail.setup.program_source import installed_source, named_source
from gittrail.trail.workspace import Workspace


@subcommand(
    "init",
    "gittrail init",
    "gittrail init --yes",
    "gittrail init --host claude --ci github",
    "gittrail init --trunk --primary release",
)
@click.option("-y", "--yes", is_flag=True, help="Wire every host and CI that the repository shows signs of.")
@click.option("--no-input", is_flag=True, help="Ask nothing, even at a terminal.")
@click.option("--host", "hosts", type=choice(*SETUPS), multiple=True, help="Wire this agent host. Repeats.")
@click.option("--ci", type=choice(*CI_PROVIDERS), multiple=True, help="Add the gate to this CI.")
@click.option("--print", "template", type=choice(*TEMPLATES), help="Only print this template, filled in.")
@click.option("--source", metavar="URL@COMMIT", help="Where CI gets gittrail. Default: where you got it.")
@click.option("--trunk", is_flag=True, help="Commit Ops on any branch. The default when there is no remote.")
@click.option("--primary", metavar="BRANCH", help="The branch that work lands on. Default: detected.")
def command(
    yes: bool,
    no_input: bool,
    hosts: tuple[str, ...],
    ci: tuple[str, ...],
    template: str | None,
    source: str | None,
    trunk: bool,
    primary: str | None,
    as_json: bool,
) -> None:
    """Set this repository up, or a new clone of one that is.

    Writes the settings, attributes and ignore rules, installs the git hooks, and records its own Op. At a
    terminal, it offers to wire the agent hosts and the CI that the repository shows signs of. It commits
    nothing, and is safe to repeat.
    """
    workspace = Workspace.discover()
    origin = installed_source() if source is None else named_source(source)
    if template:
        text = filled_template(workspace, template, origin)
        print_json({"text": text}) if as_json else click.echo(text, nl=False)
        return
    wiring = Wiring(hosts, ci) if hosts or ci else None
    if yes:
        offered = offer(workspace, origin)
        wiring = Wiring([*hosts, *offered.hosts], [*ci, *offered.ci])
    elif not (no_input or as_json or wiring or is_adopted(workspace)) and person_is_present():
        wiring = _accepted(offer(workspace, origin))
    result = initialise(workspace, trunk=trunk, primary=primary, wiring=wiring, source=origin)
    if as_json:
        print_json(result.to_json())
        return
    _print_result(result, workspace)
    _print_history(result.history)


def _accepted(offered: Wiring) -> Wiring:
    host_question = "Record the turns of {}? Records are committed, and hold the prompts."
    ci_question = "Add a job to {} that fails when a record is changed?"
    return Wiring(
        [name for name in offered.hosts if click.confirm(host_question.format(SETUPS[name].title), True)],
        [name for name in offered.ci if click.confirm(ci_question.format(CI_PROVIDERS[name].title), True)],
    )


def _print_result(result: Initialised, workspace: Workspace) -> None:
    say(f"gittrail is set up, with {result.primary} as the primary branch.", colour="green")
    for notice in result.notices:
        note(notice, label="note", colour="yellow")
    for advice in dict.fromkeys(state.advice for state in result.hooks if state.advice):
        hint(advice)
    if result.changed and result.exclusions:
        lines = "".join(f"\n  {path}: {line}" for path, line in result.exclusions.items())
        note(f"Formatters must leave {TRAIL_DIR}/ alone. Add:{lines}", label="note", colour="yellow")
    if result.changed:
        paths = (os.path.relpath(workspace.top / path, workspace.cwd) for path in result.changed)
        say(f"\nCommit this, and bring it to {result.primary}:")
        say(f"  git add {shlex.join(path.replace(os.sep, '/') for path in paths)}")
        say(f'  git commit -m "{result.commit_subject}"')
    else:
        say("No tracked file changed.")
    if result.next_steps:
        say("\nThen:" + "".join(f"\n  {step}" for step in result.next_steps))


def _print_history(history: RecentHistory) -> None:
    commits, by_agent = history["commits"], history["declared_by"]
    recent = f"Of the last {counted(commits, 'commit')} here, not counting merges"
    if declared := sum(by_agent.values()):
        agents = ", ".join(f"{name} {count}" for name, count in by_agent.items())
        say(f"\n{recent}, {declared} named an agent as author or helper ({agents}).")
        say("`gittrail stats --lines HEAD` shows how many of today's lines came from such commits.")
    elif commits:
        say(f"\n{recent}, none named an agent, so git alone cannot tell what agents wrote.")
