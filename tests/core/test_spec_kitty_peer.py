import json

import pytest

from tests.spec_kitty import PROGRAM, set_up_spec_kitty, spec_kitty

pytestmark = pytest.mark.skipif(not PROGRAM, reason="GITTRAIL_SPEC_KITTY is not set")


def test_each_tool_lists_and_closes_the_others_ops(empty):
    def peer(*arguments):
        return json.loads(empty.run(*spec_kitty(*arguments, "--json")).stdout)

    def outcomes(listed):
        return {op["invocation_id"]: op.get("outcome") for op in listed}

    set_up_spec_kitty(empty)
    empty.cli("init")
    empty.commit()
    empty.git("switch", "-q", "-c", "topic")
    theirs = peer("dispatch", "implement the VAT rounding", "--profile", "implementer-ivan")["invocation_id"]
    ours = empty.open("Round \u20ac amounts\u2028to cents")
    empty.commit("Both records, still open")
    for listed in (peer("invocations", "list"), empty.json("op", "list")):
        assert outcomes(listed).items() >= {ours: None, theirs: None}.items()

    peer("profile-invocation", "complete", "--invocation-id", ours, "--outcome", "failed")
    empty.close(theirs, "--commit", "HEAD")
    for listed in (peer("invocations", "list"), empty.json("op", "list")):
        assert outcomes(listed).items() >= {ours: "failed", theirs: "done"}.items()
    assert empty.json("gate")["ok"]
