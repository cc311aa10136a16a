"""The manual's examples run, its links lead somewhere, and its generated pages are current."""

import json
import re
import sys

import jsonschema
import pytest

from tests.docs.generate import generated_files
from tests.support import PROJECT

PAGES = {
    page.relative_to(PROJECT).as_posix(): page.read_text(encoding="utf-8")
    for folder in (".", "docs", "hooks")
    for page in sorted((PROJECT / folder).glob("*.md"))
}


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def pages_with(language):
    return [page for page, text in PAGES.items() if blocks(text, language)]


def typed_commands(block):
    """What follows each prompt, with its continuation lines and here-document."""
    command = r"^\$ ((?:.*\\\n)*(?:.*<< ?'?(\w+)'?.*\n(?:.*\n)*?\2$|.*))"
    return [match[1] for match in re.finditer(command, block, re.MULTILINE)]


def checked(command):
    status = re.search(r"# exits (\d+)$", command.partition("\n")[0])
    return (
        f'{command}\n[ $? = {status[1] if status else 0} ] || {{ echo "failed at line $LINENO"; exit 1; }}\n'
    )


@pytest.fixture
def project(empty):
    empty.commit("Start", {"README.md": "A shop\n"})
    empty.cli("init")
    empty.commit("Set up gittrail")
    return empty


@pytest.mark.parametrize("page", pages_with("console"))
def test_the_shell_examples_run(project, page):
    commands = [command for block in blocks(PAGES[page], "console") for command in typed_commands(block)]
    assert commands
    project.run("bash", "-c", "".join(map(checked, commands)))


@pytest.mark.parametrize("page", pages_with("python"))
def test_the_python_examples_run(project, page):
    project.run(sys.executable, "-c", "\n".join(blocks(PAGES[page], "python")))


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files(page):
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", PAGES[page], flags=re.MULTILINE | re.DOTALL)
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not ((PROJECT / page).parent / target).exists()] == []


def test_generated_pages_are_current():
    stale = [path for path, text in generated_files().items() if (PROJECT / path).read_text("utf-8") != text]
    assert not stale, "Run `python -m tests.docs.generate`."


def test_records_meet_the_published_schemas(repo):
    op = repo.open()
    repo.close(op, "--artifact", "README.md", "--commit", "HEAD")
    documented = [json.loads(line) for line in blocks(PAGES["docs/formats.md"], "json")[0].splitlines()]
    for event in (*repo.events(op), *documented):
        jsonschema.validate(event, json.loads((PROJECT / f"docs/schemas/{event['event']}.json").read_text()))


def test_ci_runs_the_readmes_test_command():
    command = next(block for block in blocks(PAGES["README.md"], "sh") if "pytest" in block)
    assert set(command.strip().split(" && ")) <= set((PROJECT / ".ci/run").read_text().splitlines())
