import shutil

import pytest

from gittrail.config.ledger import PENALTIES
from gittrail.ledger.review.calibration import propose_weights
from gittrail.ops.decisions.judgements import give_feedback, override_lane
from gittrail.ops.decisions.trace_recording import record_stage
from tests.governance.project import GLOSSARY, TERMS, add_profile
from tests.ledger.work import FAILING, PIPELINE, begin, files, finish, replayed, tamper, trace_files, work

CRITICAL = '[ledger]\ncritical_paths = ["src/billing/"]'


@pytest.fixture(scope="module")
def month_template(seeded_template, tmp_path_factory):
    repo = seeded_template.copy(tmp_path_factory.mktemp("month") / "shop")
    ops = {
        "missed": work(repo, "Fix README.md"),
        "plain": work(repo),
        "billing": work(repo, "Add rebates", files(4, "src/billing"), paths=["src/billing"]),
        "unknown": work(repo, "Frobnicate the widgets", []),
        "open": begin(repo, "Add parts", paths=PIPELINE).invocation_id,
    }
    repo.commit()
    return repo, ops


@pytest.fixture
def month(month_template, tmp_path):
    repo, ops = month_template
    return repo.copy(tmp_path / "shop"), ops


def moved(ops, rows):
    return {name for name, op in ops.items() if rows[op]["result"] != "same"}


def test_unchanged_rules_give_all_same(month):
    repo, ops = month
    result, _ = replayed(repo)
    assert (result["same"], len(result["traces"]), result["engine_drift"]) == (len(ops), len(ops), 0)
    assert result["lanes"]["after"] == {"A": 1, "B": 4, "C": 0}


def test_a_weight_moves_exactly_the_traces_that_carry_its_penalty(month):
    repo, ops = month
    result, rows = replayed(repo, "[ledger.penalties]\nscope_missed = 30")
    assert moved(ops, rows) == {"missed"}
    row = rows[ops["missed"]]
    assert (row["after"]["confidence"], row["rules"]) == (70, ["penalty:scope_missed"])
    assert (result["changed"], result["engine_drift"]) == (1, 0)


def test_a_new_critical_pattern_turns_b_into_c(month):
    repo, ops = month
    _, rows = replayed(repo, CRITICAL)
    assert moved(ops, rows) == {"billing"}
    row = rows[ops["billing"]]
    assert (row["before"]["lane"], row["after"]["lane"]) == ("B", "C")
    assert row["rules"] == ["constraint:critical_path src/billing/"]


def test_a_new_keyword_resolves_an_unknown(month):
    repo, ops = month
    row = replayed(repo, '[ledger.keywords]\nrefactor = ["Frobnicate"]')[1][ops["unknown"]]
    assert (row["before"]["state"], row["after"]["state"]) == ("unknown", "ok")
    assert (row["after"]["strategy"], row["rules"]) == ("structural", ["keywords"])


def test_a_profiles_new_keyword_resolves_an_unknown(month):
    repo, ops = month
    add_profile(repo, "widgeteer", keywords=["widget"])
    _, rows = replayed(repo)
    assert moved(ops, rows) == {"unknown"}
    assert rows[ops["unknown"]]["after"]["state"] == "ok"
    assert "routing" in rows[ops["unknown"]]["rules"]


def test_a_new_glossary_conflict_is_found_in_old_requests(month):
    repo, ops = month
    repo.write(GLOSSARY, TERMS.replace("Lane", "Rebate").replace("lane", "rebate"))
    _, rows = replayed(repo)
    assert moved(ops, rows) == {"billing"}
    assert "penalty:glossary_conflict" in rows[ops["billing"]]["rules"]


def test_zeroing_every_penalty_degrades_traces_labelled_n(month):
    repo, ops = month
    give_feedback(repo.workspace(), ops["missed"], "n")
    rules = "[ledger.penalties]\n" + "".join(f"{name} = 0\n" for name in PENALTIES)
    result, rows = replayed(repo, rules)
    assert rows[ops["missed"]]["result"] == "degraded"
    assert (result["improved"], result["changed"], result["labels"]) == (0, 2, 1)
    arguments = ("replay", "--all", "--rules", "../rules.toml", "--fail-on")
    assert "confidence 75 -> 100" in repo.cli(*arguments, "degraded", status=1).stdout
    repo.cli(*arguments, "not_replayable,engine_drift")


def test_the_answers_are_the_same_once_the_commits_are_gone(month):
    repo, _ = month
    before = replayed(repo, CRITICAL)
    for folder in (".git", "src", "kitty-ops"):
        shutil.rmtree(repo.path / folder)
    repo.git("init", "-q")
    assert replayed(repo, CRITICAL) == before
    assert before[0]["changed"] == 1


def test_a_corrected_lane_outweighs_an_answer(month):
    repo, ops = month
    give_feedback(repo.workspace(), ops["billing"], "y", lane="C")
    assert replayed(repo, CRITICAL)[0]["improved"] == 1
    override_lane(repo.workspace(), ops["missed"], "A", "Only comments")
    assert replayed(repo)[0]["same"] == len(ops)
    rows = replayed(repo, "[ledger]\nlane_a_lines = 30")[1]
    assert (rows[ops["missed"]]["result"], rows[ops["billing"]]["result"]) == ("improved", "degraded")


def test_a_failed_validation_is_a_proxy_label(repo):
    op = work(repo, "Fix README.md", junit=FAILING)
    result, rows = replayed(repo, "[ledger.penalties]\nscope_missed = 50")
    assert (rows[op]["result"], rows[op]["label"]["proxy"]) == ("improved", "failed_validation")
    assert (result["labels"], result["proxy_labels"]) == (0, 1)


def test_a_damaged_trace_or_a_missing_fact_stops_no_batch(month):
    repo, ops = month
    trace_files(repo)[ops["unknown"]].write_text('{"v": 1, "sta')
    tamper(repo, ops["plain"], lambda stages: stages[3]["decision"].update(lane="C"))
    tamper(repo, ops["billing"], lambda stages: stages[1]["inputs"]["observed"].pop("behind"), reseal=True)
    result, rows = replayed(repo)
    assert (result["not_replayable"], result["same"]) == (3, 2)
    assert "not JSON" in rows[ops["unknown"]]["reason"]
    assert "classification (entry 4) was changed" in rows[ops["plain"]]["reason"]
    assert "lacks the fact 'behind'" in rows[ops["billing"]]["reason"]


def test_engine_drift_is_reported_apart(month):
    repo, ops = month
    tamper(repo, ops["open"], lambda stages: stages[3]["decision"].update(lane="A"), reseal=True)
    result, rows = replayed(repo)
    assert (result["engine_drift"], rows[ops["open"]]["engine_drift"]) == (1, True)


def test_what_a_pipeline_recorded_replays_the_same(repo):
    op = begin(repo, "zzz", paths=["README.md"]).invocation_id
    for name, data in {
        "knowledge_query": {"sources": {"index": {"status": "failed"}}},
        "reclassification": {"intent": "refactor", "reason": "It is a move"},
        "strategy_selection": {"strategy": "full_replacement", "justification": "Small"},
        "task_decomposition": {"slices": [{"id": "one", "paths": ["README.md"]}]},
    }.items():
        record_stage(repo.workspace(), op, name, data)
    for path in files(12):
        repo.write(path, "x\n" * 10)
    assert record_stage(repo.workspace(), op, "implementation", {})["lane"] == "C"
    shutil.rmtree(repo.path / "src")
    assert finish(repo, op).decision["lane"] == "A"
    for stage in (None, "reclassification", "strategy_selection", "validation"):
        assert replayed(repo, stage=stage)[0]["same"] == 1


def test_commits_are_decided_as_if_they_were_ops(repo):
    small = repo.commit("Fix a typo", {"README.md": "The shop\n", "logo.png": b"\0\1"})
    billing = repo.commit("Add rebates", dict.fromkeys(["src/billing/a b.py", "src/web/é.py"], "x\n" * 10))
    repo.git("mv", "src/billing/a b.py", "src/web/moved.py")
    renamed = repo.commit("Move the rebates")
    repo.git("revert", "--no-edit", renamed)
    repo.close(repo.open())
    result, rows = replayed(repo, commits="main..HEAD")
    assert (result["same"], result["lanes"]["after"]) == (4, {"A": 3, "B": 1, "C": 0})
    assert rows[renamed]["label"]["proxy"] == "revert"
    rows = replayed(repo, CRITICAL, commits="HEAD")[1]
    assert [rows[commit]["after"]["lane"] for commit in (small, billing, renamed)] == ["A", "C", "C"]
    assert repo.error("replay", "--commits", "nowhere..HEAD", status=2)["error"] == "unknown_revision"


def test_a_shallow_clones_first_commit_is_not_replayable(repo, tmp_path):
    repo.commit("Fix it", {"a.py": "x\n"})
    result, _ = replayed(repo.clone(tmp_path / "shallow", "--depth=1"), commits="HEAD")
    assert (result["not_replayable"], result["same"]) == (1, 0)


def labels(count, answer, *penalties):
    return [{"answer": answer, "penalties": list(penalties)}] * count


def test_calibration_proposes_the_weights_that_fit_the_labels():
    weights = {"harmless": 25, "telling": 5, "rare": 10, "right": 50}
    given = [
        *labels(10, "y", "harmless"),
        *labels(8, "n", "telling"),
        *labels(2, "y", "telling"),
        *labels(4, "n", "rare"),
        *labels(6, "partial", "right"),
    ]
    proposals = propose_weights(given, weights)["proposals"]
    assert [(each["rule"], each["to"]) for each in proposals] == [("telling", 80), ("harmless", 0)]
    too_few = propose_weights(given[:19], weights)
    assert (too_few["enough_labels"], too_few["proposals"]) == (False, [])


def test_calibration_proposes_at_most_three():
    given = [label for rule in "abcde" for label in labels(5, "n", rule)]
    assert len(propose_weights(given, dict.fromkeys("abcde", 5))["proposals"]) == 3


def test_bad_requests_name_their_cause(month):
    repo, _ = month
    repo.write("../typo.toml", "[ledger.penalties]\nscope_undeclard = 1")
    for arguments, cause in {
        (
            "--all",
            "--rules",
            "../typo.toml",
        ): "typo.toml: ledger.penalties: there is no penalty 'scope_undeclard'",
        ("--all", "--rules", "gone.toml"): "gone.toml: No such file",
        ("--all", "--commits", "HEAD"): "one thing",
        ("--all", "--fail-on", "worse"): "'worse'",
    }.items():
        assert cause in repo.error("replay", *arguments, status=2)["message"]
