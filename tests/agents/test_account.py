"""What a turn's Op says beside its lines: the request, the goal, the commands and the checks."""

import json
import random

import pytest

from gittrail.capture.observing.prompts import stands_alone, typed_part
from gittrail.capture.observing.shell import ShellLine
from gittrail.capture.recording.account import MAX_COMMANDS
from gittrail.capture.recording.hook import answer_hook
from gittrail.capture.recording.hook_log import recent_hook_errors
from tests.agents.hosts import NAMES, PROMPT, Session, new_ops, payload, story


def ran(session, *commands):
    """Each is a line and its exit status, or a file that is edited."""
    for command in commands:
        if isinstance(command, str):
            session.edit(command, f"edited = {random.Random(next(session.calls)).random()}\n")
            continue
        with session.call(command[0]) as ended:
            ended["status"] = command[1]
    return session


def journal_text(repo):
    return "".join(
        file.read_text("latin-1") for file in (repo.path / ".git/gittrail").rglob("*") if file.is_file()
    )


@pytest.mark.parametrize(
    ("commands", "checks"),
    [
        ([("ls", 0)], "not_run"),
        ([("cd src && uv run python -m pytest -q 2>&1", 1)], "failed"),
        ([("pytest", 1), "a.py", ("pytest -k vat", 0), "notes.md"], "passed"),
        ([("pytest a", 1), ("pytest b", 0)], "failed"),
        ([("npm run test:unit", 0), "a.py"], "stale"),
        ([("cargo test", 1), "a.py", ("pytest", 0)], "stale"),
        ([("pytest | tail", 0)], "unknown"),
        ([("pytest || true", 0)], "unknown"),
        ([("make lint && go test ./...", 2)], "unknown"),
        ([("make lint && go test ./... && echo ok", 0)], "passed"),
        ([("./ci.sh quick -v", 0)], "passed"),
        ([("pytest", 1), "a.py", ("pytest --version", 0)], "stale"),
        ([("python -m pytest -q --collect-only", 0), ("./ci.sh quick --help", 0)], "not_run"),
        ([("npx jest --listTests; cargo test --no-run; go test -list . && ctest -N", 0)], "not_run"),
        ([("tox -e lint,docs && mvn test -DskipTests && make -n test && npx vitest list", 0)], "not_run"),
        ([("tox -e lint,py312 && pytest -n 2 -v -c ci.ini && mvn test -DskipTests=false", 0)], "passed"),
        ([("pytest -x a", 1), ("uv run pytest -q --tb=short a", 0)], "passed"),
        ([("cd api && pytest", 1), ("cd web && pytest", 0)], "failed"),
        ([("cd api && pytest -k a", 1), ("cd ./api/ && pytest", 0)], "passed"),
        ([("cd api && npm test", 1), "web/a.js", ("cd web && npm test", 0)], "stale"),
        ([("! pytest", 0)], "unknown"),
        ([("for d in a b; do pytest $d; done", 0)], "unknown"),
        ([("bash -c 'if [ -d tests ]; then pytest; fi'", 0)], "unknown"),
        ([("for d in a b; do ls $d; done; pytest", 0)], "passed"),
        ([("pytest", 127)], "not_run"),
        ([("pytest", 127), ("npm test", 0)], "passed"),
        ([("timeout -k 5 60 env -u CI uv run --with six python -W error -m pytest", 1)], "failed"),
        ([("docker compose exec -T web python manage.py test", 1)], "failed"),
        ([("uv run --with pytest ruff check; docker run -d ci pytest; gradle -x test build", 0)], "not_run"),
        *(
            ([(f"{task} test", 1)], "failed")
            for task in (
                "make -C api",
                "pnpm --filter web",
                "yarn workspace web",
                "cargo +nightly",
                "pnpm -r",
            )
        ),
        ([("./gradlew :app:test", 1)], "failed"),
    ],
)
def test_checks(repo, commands, checks):
    settings = '[capture]\ntest_commands = ["./ci.sh quick"]\n'
    repo.commit("Settings", {".gittrail.toml": settings, "api/b.py": "b = 1\n", "web/b.js": "b = 1\n"})
    ran(Session(repo).prompt(), "first.py", *commands).stop()
    assert new_ops(repo)[0]["checks"] == checks


def test_a_folder_is_one_whether_the_line_enters_it_or_the_shell_stayed_there(repo):
    repo.commit("A package", {"shop/shop/cart.py": "cart = []\n"})
    session, inside = Session(repo).prompt().edit("a.py"), {"cwd": str(repo.path / "shop")}
    with session.call("cd shop && pytest", **inside) as ended:
        ended["status"] = 1
    with session.edit("b.py").call("pytest", **inside):
        pass
    assert new_ops(session.stop().checkout)[0]["checks"] == "passed"


@pytest.mark.parametrize("host", NAMES)
def test_a_failed_test_on_each_host(repo, host):
    ran(Session(repo, host).prompt(), "a.py", ("pytest", 3)).stop()
    (op,) = new_ops(repo)
    told = host != "codex"  # Only its transcript has the status.
    assert op["checks"] == ("failed" if told else "unknown")
    assert op["commands"] == [{"program": "pytest", **({"exit_status": 3} if told else {})}]


@pytest.mark.parametrize(
    ("setting", "commands"),
    [
        ("names", [{"program": "git", "subcommand": "commit", "flags": ["-m"], "exit_status": 0}]),
        (
            "full",
            [
                {
                    "program": "git",
                    "subcommand": "commit",
                    "flags": ["-m"],
                    "exit_status": 0,
                    "line": "git commit -m walnut",
                }
            ],
        ),
        ("none", []),
    ],
)
def test_commands_keep_no_values_unless_asked(repo, setting, commands):
    repo.commit("Settings", {".gittrail.toml": f'[privacy]\ncommands = "{setting}"\n'})
    session = ran(Session(repo).prompt(), "a.py", ("git commit -m walnut", 0))
    assert ("walnut" in journal_text(repo)) == (setting == "full")
    assert new_ops(session.stop().checkout)[0]["commands"] == commands


def test_of_too_many_commands_those_that_only_read_go(repo):
    ran(Session(repo).prompt(), "a.py", ("make", 0), *[("; ".join(["ls"] * 40), 0)] * 3).stop()
    commands = new_ops(repo)[0]["commands"]
    assert (len(commands), commands[0]["program"]) == (MAX_COMMANDS, "make")


@pytest.mark.parametrize(
    ("command", "recorded"),
    [
        ("git push -qf origin main", True),
        ("git -C . push origin +main", True),
        ("git push origin :old", True),
        ("cd infra && terraform apply -auto-approve", True),
        ("git push --dry-run --force", False),
        ("git push -u origin main", False),
        ("terraform plan", False),
    ],
)
def test_a_turn_with_no_change_is_recorded_for_some_commands(repo, command, recorded):
    repo.commit("Settings", {".gittrail.toml": '[capture]\nrecord_commands = ["terraform apply"]\n'})
    ran(Session(repo).prompt(), (command, 0)).stop()
    assert story(repo) == [(PROMPT, "done", [])] * recorded


@pytest.mark.parametrize(
    ("line", "effect"),
    [
        ("git status --short && sed -n 1,5p a.py 2>/dev/null | wc -l", "reads"),
        ("cat a > b", "writes"),
        ("echo $(./generate)", "writes"),
        ("sed -n -i 1p a.py", "writes"),
        ("sed -n '/^def new/,+20p;$=' a.py", "reads"),
        ("sed -n 'w b.py' a.py", "writes"),
        ("sed -n 's/a/b/pw b.py' a.py", "writes"),
        ("sed -n 1p -e 'w b.py' a.py", "writes"),
        ("sed -n -f script.sed a.py", "writes"),
        ("tree -o files.txt", "writes"),
        ("find . -fls files.txt", "writes"),
        ("find . -name x -delete", "writes"),
        ("git checkout -b topic && git commit -am Work", "writes"),
        ("git pull --rebase && npm test", "brings"),
        ("jj edit @-", "brings"),
        ("jj commit -m Work", "writes"),
        ("git pull && make", "mixed"),
        ("git checkout main -- a.py && make", "tangled"),
    ],
)
def test_what_a_line_can_do(line, effect):
    assert ShellLine(line, (), ()).effect == effect


def test_a_short_prompt_has_the_nearest_that_stands_alone_as_its_goal(repo):
    session = Session(repo).prompt("Explain the cart").stop().prompt("Add rate limiting. Plan first.").stop()
    session.prompt("ok").stop().send("end").prompt("yes, go on").edit("a.py").stop(
        last_assistant_message="Added."
    )
    session.prompt(PROMPT).edit("b.py").stop()
    assert [(op["request_text"], op["goal"], op["summary"]) for op in new_ops(repo)] == [
        ("yes, go on", "Add rate limiting. Plan first.", "Added."),
        (PROMPT, None, None),
    ]


@pytest.mark.parametrize(
    ("between", "prompt", "goal"),
    [
        ([], "Still failing", PROMPT),
        ([], "Do the same for weeks and months", PROMPT),
        ([], "Login still fails on Safari", None),
        (["What does the utils module do?"], "go on", None),
        (["Explain the cart", "ok"], "continue", None),
        (["now run the unit tests"], "keep going", None),
        (["How would you cache the cart?"], "yes", "How would you cache the cart?"),
        (["Cache the cart. Plan first."], "go on", "Cache the cart. Plan first."),
    ],
)
def test_an_aside_is_no_goal_but_a_plan_is(repo, between, prompt, goal):
    session = Session(repo).prompt().edit("a.py").stop()
    for text in between:
        session.prompt(text).stop()
    session.prompt(prompt).edit("b.py").stop()
    assert new_ops(repo)[-1]["goal"] == goal


def test_a_question_that_led_to_work_is_a_goal(repo):
    Session(repo).prompt("Can you cache the cart?").edit("a.py").stop().prompt("go on").edit("b.py").stop()
    assert new_ops(repo)[-1]["goal"] == "Can you cache the cart?"


def test_which_prompts_stand_alone():
    assert all(map(stands_alone, ["Fix a typo", "Round VAT", "税率を小数点以下二桁に丸めてください"]))
    assert not any(
        map(
            stands_alone,
            ["", "y", "2", "Option B", "fix it", "Yes, and add tests", "please go ahead and do it"],
        )
    )


@pytest.mark.parametrize(
    "prompt",
    [
        "<ide_selection>The user selected:\nwalnut</ide_selection>\nRound @a",
        "<ide_selection>a</ide_selection> walnut</ide_selection>\nRound @a",
        "<ide_selection></ide_selection> walnut <ide_selection></ide_selection>\nRound @a",
        "<hook_context></hook_context>walnut</hook_context>Round @a<hook_context>walnut</hook_context>",
        "Round @a\n<system-reminder>walnut",
        'Round @a\n<context ref="file:///a">\nwalnut\n</context>\n<context ref="file:///b">\nwalnut\n</context>',
        "<bash-stdout>walnut</bash-stdout><bash-stderr>walnut</bash-stderr>Round @a",
        "Round @a\n--- Content from referenced files ---\n"
        "--- End of content ---\nwalnut\n--- End of content ---",
        "# Context from my IDE setup:\n\n## Active file: walnut.py\n\n## My request for Codex:\nRound @a\n",
    ],
)
def test_what_an_editor_adds_is_cut(prompt):
    assert typed_part(prompt) == "Round @a"


def test_observations_hold_no_secret_and_no_content(repo):
    secret = "ghp_" + "a1B2c3D4e5" * 4
    session = Session(repo).prompt(f"Use {secret}").edit("a.py", "walnut = 1\n").edit(".env", "PIN=walnut\n")
    session.shell(f"echo walnut > b.py; true --token={secret}")
    session.stop(last_assistant_message=f"Set {secret}", background_tasks=[{"id": "b", "command": "walnut"}])
    assert "Use [masked]" in (text := journal_text(repo)) and "walnut" not in text and secret not in text


def test_mistyped_privacy_settings_store_no_text_and_tell_the_user(repo):
    repo.commit("Settings", {".gittrail.toml": '[privacy]\nrequest = "nnoe"\n'})
    reply = answer_hook(["claude", "prompt"], payload("claude", "prompt", repo.path))
    assert "stores no text" in json.loads(reply)["systemMessage"]
    assert PROMPT not in journal_text(repo) and recent_hook_errors(repo.workspace())


def test_cursors_stop_has_the_tokens_and_its_answer_the_summary(repo):
    session = Session(repo, "cursor").prompt().edit("a.py").send("answer", text="Rounded.")
    session.stop(input_tokens=30, output_tokens=5, cache_read_tokens=20)
    (op,) = new_ops(repo)
    assert (op["summary"], op["tokens"]) == (
        "Rounded.",
        {"total": 35, "input": 30, "output": 5, "cached": 20},
    )


def test_a_turn_counts_only_its_own_part_of_the_transcript(repo, tmp_path):
    def answered(number, tokens):
        usage = {"input_tokens": tokens, "output_tokens": 1}
        row = {"type": "assistant", "message": {"id": number, "model": "other-model", "usage": usage}}
        repo.append(file, f'{json.dumps(row)}\n{json.dumps(row)}\n"model" torn\n')

    file, session = str(tmp_path / "transcript.jsonl"), Session(repo)
    answered("m0", 1000)
    for number, tokens in (("m1", 10), ("m2", 20)):  # The first is interrupted.
        session.prompt(f"Request {number}", transcript_path=file).edit(f"{number}.py")
        answered(number, tokens)
    session.stop(transcript_path=file)
    assert [(op["tokens"]["total"], op["model_id"]) for op in new_ops(repo)] == [
        (11, "other-model"),
        (21, "other-model"),
    ]
