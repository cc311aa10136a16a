import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

import pytest

from gittrail import Trail
from gittrail.errors import AlreadyClosedError, CannotCheckError, UsageError
from tests.support import SEED_ID, lines, op_id, started


def test_an_op_from_open_to_amendment(repo):
    repo.write("src/vat.py", "")
    trail = Trail(repo.path / "src")
    op = trail.open("Round VAT", model="acme/m", paths=["vat.py"]).invocation_id
    closed = trail.close(op, outcome="done", artifacts="vat.py", evidence_text="3 passed")
    assert closed.artifact_links == ["src/vat.py"] and closed.commit.sha == repo.head()
    with pytest.raises(AlreadyClosedError):
        trail.close(op, outcome="failed")
    trail.amend(op, reason="CI failed", outcome="failed")
    assert trail.show(op) == repo.json("op", "show", op)
    assert [found.id for found in trail.ops(outcome="failed", path="vat.py")] == [op]
    assert [found.id for found in trail.ops(until=datetime(2025, 1, 1))] == [SEED_ID]


@pytest.mark.parametrize(
    ("error", "outcome"), [(ValueError("No rate"), "failed"), (KeyboardInterrupt(), "abandoned")]
)
def test_a_block_closes_its_op_however_it_ends(repo, error, outcome):
    trail = Trail(repo.path)
    with pytest.raises(type(error)), trail.closing(trail.open("Round VAT")) as op:
        raise error
    assert trail.show(op.invocation_id)["outcome"] == outcome
    with trail.closing(trail.open("Round VAT")) as op:
        pass
    assert trail.show(op.invocation_id)["outcome"] == "done"
    with trail.closing(trail.open("Round VAT")) as op:
        trail.close(op.invocation_id, outcome="failed")
    assert trail.show(op.invocation_id)["outcome"] == "failed"


def test_a_long_lived_trail_sees_changed_settings(repo):
    trail = Trail(repo.path)
    repo.write(".gittrail.toml", "[commit]\nenabled = false\n")
    trail.open("Round VAT")
    assert trail.sweep(threshold_hours=0).open_ops[0].commit.reason == "disabled"
    repo.write(".gittrail.toml", "")
    assert trail.commit().commit.status == "committed"


def test_threads_may_share_a_trail(repo):
    trail = Trail(repo.path)
    with ThreadPoolExecutor(4) as pool:
        closed = pool.map(lambda _: trail.close(trail.open("Task").invocation_id, outcome="done"), range(8))
        assert len({result.commit.sha for result in closed}) == 8
    assert repo.status() == []


def test_bad_input_raises_our_errors(repo, tmp_path):
    with pytest.raises(CannotCheckError):
        Trail(tmp_path / "nowhere")
    with pytest.raises(UsageError):
        Trail(repo.path).close(outcome="great")
    bare = Trail(repo.clone(tmp_path / "bare.git", "--bare").path)
    assert [op.id for op in bare.ops()] == [SEED_ID]
    with pytest.raises(CannotCheckError):
        bare.open("Round VAT")


def test_the_folder_wins_over_a_hooks_variables(repo, tmp_path, monkeypatch):
    other = repo.clone(tmp_path / "other")
    monkeypatch.setenv("GIT_DIR", str(repo.path / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(repo.path / ".git/index"))
    op = Trail(other.path).open("Round VAT").invocation_id
    assert other.events(op) and repo.status() == []


def test_reading_back_gives_what_the_commands_print(repo):
    trail = Trail(repo.path)
    op = trail.open("Fix the VAT rounding", model="demo-model").invocation_id
    repo.commit(files={"vat.py": "RATE = round(0.2, 2)\n"})
    trail.close(op, outcome="done")
    assert trail.why("vat.py:1") == repo.json("why", "vat.py:1")
    assert trail.blame("vat.py") == repo.json("blame", "vat.py")
    assert trail.stats() == repo.json("stats")
    assert trail.stats(trail.ops(actor="claude"))["total"] == 1
    assert trail.verify(op, model="demo-model")["ok"] and not trail.verify(op, model="other")["ok"]
    assert trail.gate().ok
    repo.write(f"kitty-ops/{op}.jsonl", "{}\n")
    assert trail.gate(staged=True).violations[0].path == f"kitty-ops/{op}.jsonl"


def test_a_pipeline_records_its_own_stages(repo):
    trail = Trail(repo.path)
    op = trail.open("Fix the VAT rounding", paths=["README.md"]).invocation_id
    trail.traces.record(op, "task_decomposition", {"slices": [{"id": "readme", "paths": ["README.md"]}]})
    trail.traces.override(op, lane="C", why="Tax rules need a second reader")
    trail.close(op, outcome="done")
    trail.traces.feedback(op, "y")
    assert trail.traces.show(op) == repo.json("trace", "show", op)
    assert [(row["trace_id"], row["lane"]) for row in trail.traces.list()] == [(op, "C")]
    assert trail.traces.verify()["ok"] and trail.traces.replay(op)["same"] == 1


@pytest.mark.parametrize("query", [{"limit": -1}, {"status": "bogus"}, {"outcome": "fine"}, {"lane": "D"}])
def test_a_query_that_the_command_refuses_is_refused(repo, query):
    with pytest.raises(UsageError):
        Trail(repo.path).ops(**query)


def test_a_negative_count_of_tokens_leaves_the_op_open(repo):
    trail = Trail(repo.path)
    op = trail.open("Round VAT").invocation_id
    with pytest.raises(UsageError):
        trail.close(op, outcome="done", tokens=-5)
    assert trail.show(op)["status"] == "open"


def test_settings_that_link_to_themselves_do_not_stop_a_record(repo):
    (repo.path / ".gittrail.toml").symlink_to(".gittrail.toml")
    opened = Trail(repo.path).open("Round VAT")
    assert repo.events(opened.invocation_id) and ".gittrail.toml" in opened.warnings[0]


def test_spec_kittys_model_is_a_recommendation_for_every_reader(repo):
    op = op_id(1)
    repo.write(f"kitty-ops/{op}.jsonl", lines(started(op, model_id="acme/m", mission_id="vat", wp_id="WP01")))
    trail = Trail(repo.path)
    exported = json.loads(repo.cli("export").stdout.splitlines()[0])
    assert [each["model_id"] for each in (exported, repo.json("op", "list")[0], trail.show(op))] == [None] * 3
    assert not trail.verify(op, model="acme/m")["ok"] and trail.verify(op, mission="vat")["ok"]


def test_a_record_of_a_later_format_is_read_and_says_so(repo):
    op = op_id(1)
    repo.write(f"kitty-ops/{op}.jsonl", lines(started(op, gittrail={"v": 3, "session": "s", "paths": 7})))
    shown = Trail(repo.path).show(op)
    assert (shown["status"], shown["session"]) == ("open", "s")
    assert "format 3" in shown["damage"][0]["problem"]


def test_times_and_paths_as_scripts_give_them(repo):
    trail = Trail(repo.path)
    op = trail.open("Round VAT").invocation_id
    today = trail.show(op)["started_at"][:10]
    assert [each.id for each in trail.ops(since="1h", until=today)] == [op]
    for refused in (lambda: trail.ops(since="lately"), lambda: trail.open("Round", paths=["a\0b"])):
        with pytest.raises(UsageError):
            refused()


def test_stats_take_a_period(repo):
    assert Trail(repo.path).stats(by="month") == repo.json("stats", "--by", "month") != repo.json("stats")
