"""What the command does to start faster changes nothing that it, or a library in it, can see."""

import sys
from importlib.machinery import PathFinder

from gittrail.cli.startup import OwnModuleFinder
from tests.support import PROJECT

USES_THE_LIBRARIES = r"""
import click, pathlib

for text in ("One line", "  indented ", "Two\n    lines\n", "a\ttab", ""):
    print(repr(click.Option(["--x"], help=text).help))
option = click.Option(["--x"], default=lambda: 1, show_default=True)
command = click.Command("c", params=[option], help="A\n  b")
print(command.get_help(click.Context(command)), pathlib.Path("/a b/é").absolute().as_uri())
for arguments in (["one"], ["one", "two"]):
    try:
        command.main(arguments, "c", standalone_mode=False)
    except click.UsageError as error:
        print(error)

import gettext, inspect, urllib.parse, uuid
print(gettext.gettext.__name__, inspect.cleandoc.__module__, urllib.parse.__spec__.name, uuid.UUID(int=1))
"""


def test_the_libraries_behave_as_they_do_without_stand_ins(repo):
    tuned = "from gittrail.cli.startup import *; load_pathlib(); load_click()"
    outputs = [repo.run(sys.executable, "-c", start + USES_THE_LIBRARIES).stdout for start in ("", tuned)]
    assert outputs[0] == outputs[1] and "unexpected extra arguments" in outputs[0]


def test_each_module_is_found_where_python_finds_it():
    for file in (PROJECT / "gittrail").glob("*/**/*.py"):
        place = file.parent if file.name == "__init__.py" else file.with_suffix("")
        asked = ".".join(place.relative_to(PROJECT).parts), [str(place.parent)]
        assert OwnModuleFinder.find_spec(*asked) == PathFinder.find_spec(*asked)
    assert OwnModuleFinder.find_spec("gittrail.absent", [str(PROJECT / "gittrail")]) is None
