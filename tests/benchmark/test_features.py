"""The table of features leaves none out."""

import re

from gittrail import Trail
from gittrail.api.proof import Proof
from gittrail.api.traces import Traces
from gittrail.cli.root import HEADINGS
from tests.agents.test_mcp import connected
from tests.benchmark import features
from tests.docs.generate import commands


def test_each_command_has_a_row():
    listed = {name for names in HEADINGS.values() for name in names}
    lines = [f"{line} " for line in (*features.COMMANDS, "mcp", "hooks run", "erase")]
    names = [name for name, _ in commands() if name.split()[0] in listed]
    assert names and [name for name in names if not any(line.startswith(f"{name} ") for line in lines)] == []


def test_each_call_of_the_api_has_a_row():
    timed = {re.match(r"[\w.]+", line)[0] for line in (*features.CALLS, *features.UNDONE_CALLS, "closing")}
    parts = {"": Trail, "traces.": Traces, "proof.": Proof}
    methods = {
        start + name
        for start, part in parts.items()
        for name, member in vars(part).items()
        if callable(member) and not name.startswith("_")
    }
    assert methods == timed


def test_each_tool_has_a_row(repo):
    with connected(repo.path) as server:
        tools = {tool.name for tool in server.portal.call(server.client.list_tools).tools}
    assert tools == {"open", "close", *(name.split("`")[1] for name in features.TOOLS)}
