"""Which commands start a test runner, and whether they have it run any test."""

from itertools import pairwise


def word_set(words: str) -> set[str]:
    return set(words.split())


_RUNNERS = word_set("""pytest py.test unittest tox nox jest vitest mocha ava rspec phpunit pest ctest bats
    nextest gotestsum""")
_WITH_A_TEST_TASK = word_set("""npm pnpm yarn bun deno go cargo dotnet swift flutter dart mix rake rails
    make just mvn mvnw gradle gradlew bazel sbt zig playwright composer manage.py hatch""")
_LAUNCHERS = word_set("npx bunx uvx uv poetry pipenv pdm bundle pnpm yarn coverage run exec")
_LAUNCHERS_OPTIONS = word_set("""--with --from --group --extra --project --directory --python --package
    --env-file --filter -p -C -W -X -c""")
"""Those that take a value."""
_CONTAINERS = word_set("docker docker-compose podman kubectl")
_RUN_NOTHING = word_set("""--version --help -help -h -? --collect-only --collectonly --co --fixtures
    --fixtures-per-test --markers --setup-plan --setup-only --cache-show --list -list --listtests
    --list-tests --list-suites --list-groups --list-sessions --listenvs --listenvs-all --showconfig
    --show-config --show-only --print-labels --dry-run --test-dry-run --just-print --no-run --notest
    --install-only --init --clearcache -dskiptests -dmaven.test.skip""")
_OWN_WAYS_TO_RUN_NOTHING = {
    "pytest": "-V -VV",
    "py.test": "-V -VV",
    "tox": "-l -a -av -lv list l config c devenv",
    "nox": "-l",
    "jest": "-v",
    "vitest": "-v list init",
    "mocha": "-V init",
    "rspec": "-v",
    "bats": "-v -c --count",
    "ctest": "-N",
    "go": "-c -n",
    "cargo": "list archive",
    "dotnet": "-t",
    "swift": "-l list",
    "make": "-n -q",
    "just": "-n",
    "gradle": "-m",
    "gradlew": "-m",
}
_OTHER_CHORES = ("lint", "doc", "format", "fmt", "typ", "mypy", "ruff", "flake", "style", "build")
_ONLY_SHAPE_OUTPUT = ("-q", "-v", "--quiet", "--verbose", "--tb", "--color", "--no-header")


def launched(words: list[str]) -> list[str]:
    """`uv run python -m pytest` launches `pytest`, and so does `docker compose exec web pytest`."""
    waits = {"exec", "run"} & set(words) and not {"-d", "--detach"} & set(words)
    in_container = words[0] in _CONTAINERS and waits
    for position, (before, word) in enumerate(pairwise(["", *words[:20]])):
        if before in _LAUNCHERS_OPTIONS:
            continue
        is_passed = in_container or word in _LAUNCHERS or word.startswith(("python", "-"))
        if not is_passed or is_runner(words[position:]):
            return words[position:]
    return words


def is_runner(words: list[str]) -> bool:
    program = words[0].rpartition("/")[2]
    is_task = program in _WITH_A_TEST_TASK and _names_tests(words[:12])
    return is_task or program in _RUNNERS or words[:2] == ["node", "--test"]


def _names_tests(words: list[str]) -> bool:
    """Whether the first task does. What follows an option may be its value: `make -C api test`."""
    for before, word in pairwise(words):
        task = word.rpartition(":")[2] if word[:1] == ":" else word.partition(":")[0]
        if task in ("test", "tests", "nextest"):
            return before != "-x"
        may_be_value = before[:1] == "-" or before == "workspace"
        if not (may_be_value or word in ("run", "clean", "workspace") or word.startswith(("-", "+"))):
            break
    return False


def runs_no_test(words: list[str]) -> bool:
    """As `pytest --version` and `tox -e lint` do not, though they succeed."""
    program = words[0].rpartition("/")[2]
    chosen = [name for flag, name in pairwise(words) if flag in ("-e", "-s") and program in ("tox", "nox")]
    names = [name for each in chosen for name in each.split(",")]
    return (
        any(word.lower().partition("=")[0] in _RUN_NOTHING and not word.endswith("=false") for word in words)
        or not word_set(_OWN_WAYS_TO_RUN_NOTHING.get(program, "")).isdisjoint(words)
        or (bool(names) and all(name.startswith(_OTHER_CHORES) for name in names))
    )


def selection(words: list[str]) -> list[str]:
    """Without what cannot change which tests run, so that a second run is known as one."""
    return [word for word in words if word != "-x" and not word.startswith(_ONLY_SHAPE_OUTPUT)]
