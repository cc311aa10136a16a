"""What readers would interpret, the gate has validated, and what it says of a landed Op is listed."""

import pytest

from gittrail.base.layout import OPS_INDEX, record_paths
from gittrail.gate.check import check_all
from gittrail.trail.record.damage import MAX_LINE_BYTES
from tests.gate.scenes import (
    EDITED,
    RECORD,
    SEED,
    SPINE,
    diverge,
    follow_hint,
    found,
    on_main,
    path_of,
    record,
    rows,
    since,
    staged,
    whole,
)
from tests.support import SEED_ID, completed, lines, op_id, started

ADDENDUM = f"kitty-ops/addenda/{SEED_ID}.{op_id(5)}.jsonl"
DATED = record_paths(SEED_ID)[1]
CLOSED_AT = completed(SEED_ID)["completed_at"]
TOO_LONG = "kitty-ops" + f"/{'é' * 100}" * 5
WHY = {"reason": "CI failed", "actor": "operator"}


def amendment(year=2025, outcome="failed", v=2, **why):
    details = {"v": v, "amendment": {**WHY, "supersedes": CLOSED_AT, **why} if v > 1 else WHY}
    return completed(SEED_ID, completed_at=f"{year}-01-01T00:00:00+00:00", outcome=outcome, gittrail=details)


def listed(verdict):
    assert verdict.ok
    return [(each.invocation_id, each.kind, each.outcome_before, each.outcome) for each in verdict.amendments]


REFUSED = {
    "linked folder": ("ln -s ../notes kitty-ops/addenda", "kitty-ops/addenda", "not_a_file"),
    "linked record": (f"ln -s ../README.md {path_of(1)}", path_of(1), "not_a_file"),
    "folder for a file": (f"mkdir -p {ADDENDUM} && touch {ADDENDUM}/a", ADDENDUM, "misplaced"),
    "folder for a local file": (f"mkdir {OPS_INDEX} && touch {OPS_INDEX}/a", OPS_INDEX, "misplaced"),
    "folder for the settings": (
        "mkdir .gittrail.toml && touch .gittrail.toml/a",
        ".gittrail.toml",
        "misplaced",
    ),
    "file for a folder": ("touch kitty-ops/addenda", "kitty-ops/addenda", "misplaced"),
    "two places": (f"mkdir -p $(dirname {DATED}) && cp {RECORD} {DATED}", DATED, "misplaced"),
    "wrong day": (
        f"mkdir -p kitty-ops/2001/01/01 && touch kitty-ops/2001/01/01/{op_id(1)}.jsonl",
        f"kitty-ops/2001/01/01/{op_id(1)}.jsonl",
        "misplaced",
    ),
    "long path": (f"mkdir -p $(dirname {TOO_LONG}) && touch {TOO_LONG}", TOO_LONG, "misplaced"),
    "twin of a record": (f"touch {RECORD.lower()}", RECORD.lower(), "name_clash"),
    "twin of a spine": ("touch kitty-ops/Op-Closures.jsonl", "kitty-ops/Op-Closures.jsonl", "name_clash"),
    "twin with a dot": (f"touch {RECORD}.", f"{RECORD}.", "name_clash"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_misleading_entry_is_refused_and_the_hint_removes_it(repo, case):
    script, path, rule = REFUSED[case]
    repo.run("sh", "-c", f"{script} && git add -A")
    assert found(staged(repo)) == [(path, rule, "index")]
    repo.commit()
    verdict = since(repo)
    assert found(verdict) == [(path, rule, "range")]
    follow_hint(repo, verdict)
    assert whole(repo).ok and check_all(repo.workspace()).ok and repo.git("diff", "main") == ""


@pytest.mark.parametrize("name", ["Kitty-Ops", "kitty\u200c-ops", "\u212aitty-ops", ".KITTIFY"])
def test_a_twin_of_a_root(repo, name):
    repo.commit(files={f"{name}/{SEED_ID}.jsonl": EDITED})
    assert found(since(repo)) == [(name, "name_clash", "range")]


def test_twins_that_only_the_merge_has(repo):
    diverge(repo, {"kitty-ops/notes.md": "one"}, {"kitty-ops/Notes.md": "two"})
    assert found(since(repo)) == [("kitty-ops/Notes.md", "name_clash", "range")]


@pytest.mark.parametrize("path", [".kittify", "kitty-ops/2024"])
def test_a_submodule_at_or_above_a_root(repo, path):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.head()},{path}")
    repo.git("commit", "-qm", "Add")
    assert found(since(repo)) == [(path, "not_a_file", "range")]


@pytest.mark.parametrize(
    "shape", ["twice", "twice, once empty", "hidden by the order", "out of order", "slash"]
)
def test_a_tree_that_only_plumbing_makes(repo, shape):
    def row(mode, name, revision):
        return f"{mode} {name}\0".encode() + bytes.fromhex(repo.git("rev-parse", revision))

    forged = repo.commit(files={RECORD: EDITED})
    readme, trail = row("100644", "README.md", "main:README.md"), row("40000", "kitty-ops", "main:kitty-ops")
    content = {
        "twice": readme + trail + row("40000", "kitty-ops", f"{forged}:kitty-ops"),
        "twice, once empty": readme + trail + row("40000", "kitty-ops", repo.git("mktree", stdin="")),
        "out of order": trail + readme,
        "hidden by the order": readme + row("100644", "z", "main:README.md") + trail,
        "slash": readme + trail + row("100644", RECORD, f"{forged}:{RECORD}"),
    }[shape]
    tree = repo.git("hash-object", "-w", "-t", "tree", "--literally", "--stdin", stdin=content)
    head = repo.git("commit-tree", "-p", "main", "-m", "Tidy", tree)
    assert (".", "malformed_tree", "range") in found(since(repo, head=head))
    put_right = repo.git("commit-tree", "-p", head, "-m", "Tidy", "main^{tree}")
    assert shape == "out of order" or (".", "malformed_tree", "commit") in found(since(repo, head=put_right))


@pytest.mark.parametrize("path", [".kittify", ".kittify/evidence"])
def test_a_file_in_place_of_the_folder_of_local_evidence(repo, path):
    repo.commit(files={path: "Notes\n"})
    assert found(since(repo)) == [(path, "misplaced", "range")]


@pytest.mark.parametrize("name", ["GIT~1", ".git .", ".git:a", "a\\.git", ".g\u200cit", ".github", "a.git"])
def test_a_name_at_which_a_checkout_would_stop(repo, name):
    trail, blob = repo.git("rev-parse", "main:kitty-ops", f"main:{RECORD}").split()
    grown = repo.git("mktree", stdin=f"{repo.git('ls-tree', trail)}\n100644 blob {blob}\t{name}\n")
    top = repo.git("ls-tree", "main").replace(trail, grown)
    head = repo.git("commit-tree", "-p", "main", "-m", "Add", repo.git("mktree", stdin=top))
    stops = repo.run("git", "-c", "core.protectHFS", "read-tree", "-n", head, status=None).returncode
    assert found(since(repo, head=head)) == [("kitty-ops", "malformed_tree", "range")] * bool(stops)


def test_an_empty_folder_where_evidence_would_be(repo):
    tree = repo.git("mktree", stdin="")
    for name in ("evidence.md", SEED_ID, "evidence"):
        tree = repo.git("mktree", stdin=f"040000 tree {tree}\t{name}\n")
    top = repo.git("mktree", stdin=f"{repo.git('ls-tree', 'main')}\n040000 tree {tree}\t.kittify\n")
    head = repo.git("commit-tree", "-p", "main", "-m", "Tidy", top)
    assert found(since(repo, head=head)) == [
        (f".kittify/evidence/{SEED_ID}/evidence.md", "malformed_tree", "range")
    ]


@pytest.mark.parametrize(
    ("path", "text", "passes"),
    [
        (".gitattributes", "*.jsonl filter=lfs\n", False),
        (".gitattributes", "[attr]plain ident\nKITTY-OPS/* plain\n", False),
        (".gitattributes", "kitty-ops/* merge=union\n", False),
        (".gitattributes", "* eol=crlf\n", False),
        (".gitattributes", "* text eol=crlf\nkitty-ops/** -text\n", True),
        (".gitattributes", "\ufeff*.jsonl ident\n", False),
        (".gitattributes", "#\0\n*.jsonl ident\n", False),
        ("kitty-ops/.gitattributes", "* ident\n", False),
        (".gitattributes", "*.png filter=lfs\nCHANGELOG.md merge=union\n", True),
        (".gitattributes", "kitty-ops/** text=unset eol=crlf\n", False),
        (".gitattributes", "* ident\nKITTY-OPS/** -ident\n", False),
        (".gitattributes", "* text\n* eol=crlf\nKITTY-OPS/** -text\n", False),
        (".gitattributes", "* ident\nkitty-ops/** -ident builtin_x\n", False),
        (".gitattributes", f"kitty-ops/** ident{' ' * 3000}a\n", False),
        (".gitattributes", "* ident\nkitty-ops/** -filter -ident linguist-generated\n", True),
    ],
)
def test_attributes_that_rewrite_the_trail(repo, path, text, passes):
    repo.write(path, text)
    repo.git("add", path)
    assert staged(repo).ok == passes
    repo.git("commit", "-qm", "Attributes")
    assert found(since(repo)) == [(path, "attributes", "range")] * (not passes)


def test_an_attribute_that_waits_for_a_later_file(repo):
    on_main(repo, {".gitattributes": "kitty-ops/addenda/* ident\n"})
    repo.commit(files={ADDENDUM: lines(amendment())})
    assert found(since(repo)) == [(".gitattributes", "attributes", "range")]


@pytest.mark.parametrize(
    ("attribute", "passes"),
    [
        *((each, False) for each in ("ident", "filter=lfs", "eol=crlf", "working-tree-encoding=ISO-8859-1")),
        *((each, True) for each in ("-text eol=crlf", "merge=union")),
    ],
)
def test_new_evidence_must_be_checked_out_as_it_was_hashed(repo, attribute, passes):
    evidence = f".kittify/evidence/{op_id(1)}/evidence.md"
    repo.commit(files={".gitattributes": f"*.md {attribute}\n", evidence: "It ran\n"})
    assert found(since(repo)) == [(".gitattributes", "attributes", "range")] * (not passes)


def test_an_untracked_file_that_readers_would_take_for_a_dated_record(repo):
    flat, dated = record_paths(op_id(1))
    on_main(repo, {dated: lines(started(op_id(1)), completed(op_id(1), outcome="failed"))})
    repo.write(flat, lines(started(op_id(1)), completed(op_id(1))))
    verdict = whole(repo)
    assert found(verdict) == [(flat, "misplaced", "disk")]
    follow_hint(repo, verdict)
    assert repo.json("op", "show", op_id(1))["outcome"] == "failed"


def test_a_record_that_is_re_encoded_on_disk(repo):
    repo.write(".git/info/attributes", "kitty-ops/* working-tree-encoding=UTF-16LE\n")
    repo.run("sh", "-c", f"rm {RECORD} && git checkout -q -- {RECORD}")
    assert found(whole(repo)) == [(RECORD, "modified", "disk")]


INVALID = {
    "no reason": lines(amendment(reason=" ")),
    "no actor": lines(amendment(actor="")),
    "no such outcome": lines(amendment(outcome="approved")),
    "no time": lines(amendment(year="zzzz")),
    "supersedes nothing": lines(amendment(supersedes="")),
    "supersedes what is not there": lines(amendment(supersedes="2001")),
    "takes the close's name": lines(amendment() | {"completed_at": CLOSED_AT}),
    "changed lines": lines(
        amendment(v=1) | {"gittrail": {"amendment": WHY, "changes": {"files": [{"path": "a"}]}}}
    ),
    "a later format": lines(amendment(v=99)),
    "another Op": lines(completed(op_id(1))),
    "a start": lines(started(SEED_ID)),
    "a glossary": lines({"event": "glossary_checked"}),
    "junk": "junk\n",
    "a line past the limit": " " * MAX_LINE_BYTES + lines(amendment()),
}


@pytest.mark.parametrize("case", INVALID)
def test_an_addendum_that_readers_cannot_take(repo, case):
    repo.commit(files={ADDENDUM: INVALID[case]})
    assert found(since(repo)) == [(ADDENDUM, "invalid_addendum", "range")]
    assert case == "a later format" or repo.json("op", "show", SEED_ID)["outcome"] == "done"


def test_an_invalid_addendum_may_be_taken_back_and_a_valid_one_may_not(repo):
    for text, passes in ((INVALID["no reason"], True), (lines(amendment()), False)):
        repo.git("reset", "-q", "--hard", "main")
        repo.commit(files={ADDENDUM: text})
        repo.git("revert", "--no-edit", "HEAD")
        assert since(repo).ok == passes


@pytest.mark.parametrize("version", [1, 2])
def test_an_amendment_is_listed_and_no_date_pins_it(repo, version):
    repo.commit(files={ADDENDUM: lines(amendment(year=2999, v=version))})
    assert listed(since(repo)) == [(SEED_ID, "amendment", "done", "failed")]
    assert (
        f"Op {SEED_ID} goes from done to failed (amendment by operator: CI failed)" in repo.cli("gate").stdout
    )
    repo.cli(
        "op", "amend", SEED_ID, "--outcome", "abandoned", "--reason", "Dropped", "--artifact", "README.md"
    )
    kinds = [each[1:] for each in listed(since(repo))]
    assert sorted(kinds) == [("amendment", "done", "abandoned")] * 2 + [("link", "done", "abandoned")]


def test_a_flood_of_sweeps_is_counted_and_hides_no_amendment(repo):
    swept = range(100, 160)
    on_main(repo, {path_of(number): lines(started(op_id(number))) for number in swept})
    repo.commit(files={SPINE: rows(*swept), ADDENDUM: lines(amendment())})
    printed = [line for line in repo.cli("gate").stdout.splitlines() if line.startswith("amended:")]
    assert SEED_ID in printed[0] and printed[50:] == ["amended: 11 more: --json lists all"]
    assert len(repo.json("gate")["amendments"]) == 61


def test_amendments_made_on_two_branches_both_pass(repo):
    other = ADDENDUM.replace(op_id(5), op_id(4))
    diverge(repo, {ADDENDUM: lines(amendment())}, {other: lines(amendment(2026, "abandoned"))})
    assert listed(since(repo)) == [(SEED_ID, "amendment", "failed", "failed")]


@pytest.mark.parametrize(("path", "kind"), [(SPINE, "sweep"), (ADDENDUM.replace(SEED_ID, op_id(1)), "close")])
def test_a_late_close_is_listed(repo, path, kind):
    on_main(repo, {path_of(1): lines(started(op_id(1)))})
    repo.commit(files={path: rows(1) if kind == "sweep" else lines(completed(op_id(1), outcome="abandoned"))})
    assert listed(since(repo)) == [(op_id(1), kind, None, "abandoned")]


def test_a_row_that_only_repeats_a_close_is_listed(repo):
    repo.commit(files={SPINE: SEED.splitlines(keepends=True)[1]})
    assert SPINE in repo.json("op", "show", SEED_ID, "--ref", "HEAD")["files"]
    assert listed(since(repo)) == [(SEED_ID, "other", "done", "done")]


def test_an_op_that_arrives_with_its_amendment_is_not_listed(repo):
    repo.commit(files=record(1))
    repo.cli("op", "amend", op_id(1), "--reason", "Late")
    assert listed(since(repo)) == []


def test_a_second_close_cannot_displace_the_one_that_landed(repo):
    first, second = (f"kitty-ops/addenda/{op_id(1)}.{op_id(number)}.jsonl" for number in (5, 4))
    on_main(repo, {path_of(1): lines(started(op_id(1))), first: lines(completed(op_id(1), outcome="failed"))})
    repo.commit(files={second: lines(completed(op_id(1)))})
    assert found(since(repo)) == [(second, "closed_twice", "range")]


@pytest.mark.parametrize(
    "row",
    [
        lines(amendment(v=1)),
        lines({"about": {"invocation_id": SEED_ID}, **completed(op_id(1))}),
        rows(1).replace("invocation_id", "invocation_\\u0069d"),
    ],
    ids=["amendment", "two ids", "escaped"],
)
def test_a_row_that_readers_would_misread(repo, row):
    repo.commit(files={SPINE: row})
    assert found(since(repo)) == [(SPINE, "spine_invalid_row", "commit")]
    assert repo.json("op", "show", SEED_ID)["outcome"] == "done"


def test_a_spine_past_the_readers_limit(repo):
    repo.commit(files={SPINE: "\n" * 2_000_001})
    assert found(since(repo)) == [(SPINE, "spine_too_large", "range")]


def test_seals_dated_records_and_a_damaged_record_pass(repo):
    seal = f"kitty-ops/seals/2024/06/22/{op_id(3)}.txt"
    repo.commit(
        files={seal: "", f"{seal}.sig": "", record_paths(op_id(1))[1]: SEED.replace(SEED_ID, op_id(1))}
    )
    repo.commit(files={path_of(2): "junk\n"})
    verdict = since(repo)
    assert verdict.ok and verdict.notices == [f"{path_of(2)} is new, and damaged: not a whole JSON object"]


def test_evidence_that_git_checked_out_with_crlf_still_matches(repo):
    op = repo.open()
    repo.close(op, "--evidence-text", "3 passed\n")
    file = repo.path / f".kittify/evidence/{op}/evidence.md"
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert repo.json("op", "show", op)["evidence"]["status"] == "matches"


def test_a_filter_does_not_hide_what_it_staged(repo):
    path = ".kittify/evidence/a/evidence.md"
    on_main(repo, {path: "caf\u00e9\n"})
    repo.write(".git/info/attributes", "*.md working-tree-encoding=ISO-8859-1\n")
    repo.git("add", "--renormalize", ".")
    assert found(whole(repo)) == [(path, "modified", "index")]
