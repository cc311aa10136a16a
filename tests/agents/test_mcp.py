"""The official client drives `gittrail mcp` over stdio."""

import json
import os
import sys
from contextlib import contextmanager

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from gittrail.ledger.review.reading import show_trace
from tests.support import BIN, SEED_ID, Checkout, lines, op_id, started


class Connection:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def raw(self, tool, **arguments):
        return self.portal.call(self.client.call_tool, tool, arguments)

    def call(self, tool, **arguments):
        result = self.raw(tool, **arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def error(self, tool, **arguments):
        result = self.raw(tool, **arguments)
        assert result.is_error and result.structured_content["hint"]
        return result.structured_content


@contextmanager
def connected(cwd, *arguments, name="claude-code", mode="auto"):
    server = StdioServerParameters(
        command=str(BIN / "gittrail"), args=["mcp", *arguments], cwd=cwd, env=dict(os.environ)
    )
    client = Client(server, client_info=Implementation(name=name, version="1"), mode=mode)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Connection(portal, client)


@pytest.fixture(scope="module")
def shop(isolated_session, tmp_path_factory):
    return Checkout.create(tmp_path_factory.mktemp("mcp") / "shop").seed()


@pytest.fixture(scope="module")
def server(shop):
    with connected(shop.path) as connection:
        yield connection


def test_only_open_and_close_are_declared_as_writing(server):
    tools = server.portal.call(server.client.list_tools).tools
    assert [tool.name for tool in tools] == [
        "open",
        "close",
        "list",
        "show",
        "why",
        "lines",
        "gate",
        "audit",
        "review",
        "trace",
    ]
    assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == ["open", "close"]
    assert all(tool.description and "context" not in tool.input_schema["properties"] for tool in tools)


def test_an_op_is_recorded_and_read_back_as_the_commands_read_it(server, shop):
    opened = server.call("open", request="Round the tax", paths=["vat.py"], model="demo-model")
    op = opened["invocation_id"]
    assert (opened["actor"], opened["status"]) == ("claude", "open")
    assert [each["invocation_id"] for each in server.call("list", status="open", grep="the TAX")["ops"]] == [
        op
    ]
    shop.write("vat.py", "RATE = 0.2\n")
    shop.write("out.txt", "3 passed\n")
    closed = server.call("close", invocation_id=op[-6:], outcome="done", evidence="out.txt")
    assert (closed["commit"]["status"], closed["commit"]["sha"]) == ("committed", shop.head())
    shop.commit()

    shown = server.call("show", invocation_id=op)
    assert shown == shop.json("op", "show", op)
    assert (shown["model_id"], shown["evidence"]["status"]) == ("demo-model", "matches")
    assert server.call("list", since="1d")["ops"] == shop.json("op", "list", "--since", "1d")
    assert server.call("lines") == shop.json("stats", "--lines", "HEAD")
    assert server.call("why", target="vat.py:1")["ops"][0]["invocation_id"] == op
    assert server.error("close", invocation_id=op, outcome="done")["error"] == "already_closed"


def test_the_trace_of_an_op_on_a_critical_path_is_shown(server, shop):
    op = server.call("open", request="Fix the gate's settings", paths=[".gittrail.toml"])["invocation_id"]
    assert server.call("close", invocation_id=op, outcome="done", tokens=1200)["decision"]["lane"] == "C"
    assert server.call("trace", invocation_id=op) == show_trace(shop.workspace(), op)
    server.error("trace", invocation_id=SEED_ID)


def test_a_change_is_reviewed_as_the_command_does(server, shop):
    shop.commit("By hand", {".github/workflows/ci.yml": "on: push\n"})
    found = server.call("review", base="main")
    assert found["review"] == shop.json("report", "--base", "main")["review"]
    assert f"Lane {found['review']['lane']}" in found["markdown"] and "ci.yml" in found["markdown"]
    assert server.error("review", base="nowhere")["error"] == "unknown_revision"


def test_the_gate_reports_a_violation_as_a_result(server, shop):
    record = f"kitty-ops/{SEED_ID}.jsonl"
    assert server.call("gate")["ok"] and server.call("gate", base="main")["ok"]
    shop.append(record, "{}\n")
    verdicts = [server.call("gate"), server.call("gate", staged=True)]
    shop.git("restore", record)
    assert [[found["path"] for found in verdict["violations"]] for verdict in verdicts] == [[record]] * 2
    assert server.error("gate", head="HEAD")["error"] == "usage"
    server.error("gate", base="--all")
    assert server.error("gate", staged=True, whole=True)["error"] == "usage"
    assert server.error("gate", staged=True, require_seals=True)["error"] == "usage"


def test_an_audit_reports_a_violation_as_a_result(server, shop, tmp_path):
    shop.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key")
    shop.cli("seal", "--setup", "--key", tmp_path / "key")
    shop.cli("checkpoint", "-o", tmp_path / "kept", "--ref", shop.commit())
    assert server.call("audit", checkpoints=[str(tmp_path / "kept")])["ok"]
    shop.git("rm", "-rq", "kitty-ops")
    assert server.call("audit", checkpoints=[str(tmp_path / "kept")])["violations"][0]["rule"] == "deleted"
    assert server.error("audit", checkpoints=[])["error"] == "usage"


def test_a_refused_close_leaves_the_op_open(server, shop, tmp_path):
    op = server.call("open", request="Keep me open")["invocation_id"]
    (tmp_path / "private.txt").write_text("private\n")
    (shop.path / "link.txt").symlink_to(tmp_path / "private.txt")
    close = {"invocation_id": op, "outcome": "done"}
    assert "evidence_text" in server.error("close", **close, evidence_txt="3 passed")["hint"]
    for outside in (str(tmp_path / "private.txt"), "link.txt", "a\0b"):
        assert "outside the checkout" in server.error("close", **close, evidence=outside)["message"]
    server.error("close", **close, evidence="missing.txt")
    assert "abandoned" in server.raw("close", invocation_id=op, outcome="fine").content[0].text
    assert server.call("show", invocation_id=op)["status"] == "open"
    assert server.error("open", request=" ")["error"] == "empty_request"


def test_text_stays_text(server, shop):
    for text in ("null", '["a"]'):
        op = server.call("open", request=text)["invocation_id"]
        server.call("close", invocation_id=op, outcome="failed", reason=text, evidence_text=text)
        shown = server.call("show", invocation_id=op)
        assert (shown["request_text"], shown["closures"][0]["reason"]) == (text, text)
        assert shop.read(shown["evidence"]["path"]) == text
    shop.write(f"kitty-ops/{op_id(1)}.jsonl", lines(started(op_id(1), request_text="caf\udce9")))
    assert server.call("show", invocation_id=op_id(1))["request_text"] == "caf?"


def test_a_folder_names_another_worktree_but_no_other_repository(server, shop, repo, tmp_path):
    side = shop.worktree(tmp_path / "side", "side")
    op = server.call("open", request="Work aside", folder=str(side.path))["invocation_id"]
    assert side.events(op)[0]["request_text"] == "Work aside"
    assert server.call("close", invocation_id=op, outcome="done")["commit"]["branch"] == "side"
    assert server.error("open", request="Stray", folder=str(repo.path))["error"] == "usage"
    assert repo.status() == []


def test_an_older_client_elsewhere_is_the_actor_and_settings_are_read_anew(repo, tmp_path):
    with connected(tmp_path, "--folder", str(repo.path), name="acme-agent", mode="legacy") as server:
        assert server.call("open", request="One\nTwo")["actor"] == "acme-agent"
        repo.write(".gittrail.toml", '[privacy]\nrequest = "first-line"\n')
        op = server.call("open", request="One\nTwo")["invocation_id"]
    assert repo.events(op)[0]["request_text"] == "One"


def test_the_server_says_why_it_cannot_start(repo, tmp_path):
    assert Checkout(tmp_path).error("mcp", status=2)["error"] == "not_a_repository"
    without_sdk = "import sys; sys.modules['mcp'] = None; from gittrail.cli.main import main; main()"
    assert "extra" in repo.run(sys.executable, "-c", without_sdk, "mcp", status=2).stderr
