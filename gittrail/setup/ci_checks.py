"""Fills in the templates in `hooks/`, and adds the gate to a project's CI."""

import os
import re
from typing import NamedTuple

import yaml

from gittrail.errors import UsageError
from gittrail.setup.hooks_managers import read_script
from gittrail.setup.hooks_shim import template
from gittrail.setup.program_source import ProgramSource, web_repository
from gittrail.trail.workspace import Workspace

_PIPELINE = ".gitlab-ci.yml"
_RUNS_THE_GATE = re.compile(r"^[^#\n]*(gittrail|/hooks/action@)", re.IGNORECASE | re.MULTILINE)


class CiProvider(NamedTuple):
    title: str
    configs: str
    """A pattern for the project's own files."""
    file: str
    last_step: str


CI_PROVIDERS = {
    "github": CiProvider(
        "GitHub Actions",
        ".github/workflows/*.y*ml",
        ".github/workflows/gittrail.yml",
        "In the repository's settings on GitHub, make the job `gittrail` a required check.",
    ),
    "gitlab": CiProvider(
        "GitLab CI",
        _PIPELINE,
        ".gitlab/gittrail.yml",
        'In the project\'s merge request settings on GitLab, turn on "Pipelines must succeed".',
    ),
}

TEMPLATES = {
    "sweep": "github/sweep.yml",
    "copilot": "github/copilot-setup-steps.yml",
    "pre-commit": "pre-commit-config.yaml",
    "sandbox": "sandbox.sh",
}


class CiPlan(NamedTuple):
    files: dict[str, str]
    steps: list[str]
    """What is left for the user to do."""


def unchecked_providers(workspace: Workspace) -> list[str]:
    """Those that the repository shows signs of, and that do not run gittrail yet."""
    host = _origin_host(workspace)
    return [
        name
        for name, provider in CI_PROVIDERS.items()
        if (name in host.split(".") or any(workspace.top.glob(provider.configs)))
        and not _has_check(workspace, provider)
    ]


def can_install(workspace: Workspace, name: str, source: ProgramSource | None) -> bool:
    """GitHub takes an Action only from itself."""
    if source is None or name != "github":
        return source is not None
    host, path = source.repository
    return path.count("/") == 1 and host in ("github.com", _origin_host(workspace))


def plan_check(workspace: Workspace, name: str, source: ProgramSource | None) -> CiPlan:
    if not (provider := CI_PROVIDERS.get(name)):
        raise UsageError(f"'{name}' is not a known CI.", hint=f"Use one of: {', '.join(CI_PROVIDERS)}.")
    if _has_check(workspace, provider):
        return CiPlan({}, [])
    source = _usable(workspace, name, source, f"--ci {name}")
    job = _filled(f"{name}/gate.yml", source)
    if name == "github":
        return CiPlan({provider.file: job}, [provider.last_step])
    job = job.replace("  variables:\n", f"  variables:\n    GITTRAIL_SOURCE: {source.requirement}\n")
    if pipeline := _including(workspace, provider.file):
        return CiPlan({provider.file: job, _PIPELINE: pipeline}, [provider.last_step])
    by_hand = f"In {_PIPELINE}, add `- local: {provider.file}` to the list under `include:`."
    return CiPlan({provider.file: job}, [by_hand, provider.last_step])


def filled_template(workspace: Workspace, name: str, source: ProgramSource | None) -> str:
    """One that needs a secret or a place of the user's choice, and so is not written for them."""
    file = TEMPLATES[name]
    return _filled(file, _usable(workspace, file.partition("/")[0], source, f"--print {name}"))


def command_with_source(name: str, option: str) -> str:
    host = "github.com" if name == "github" else "HOST"
    return f"gittrail init {option} --source https://{host}/OWNER/gittrail@COMMIT"


def _usable(workspace: Workspace, name: str, source: ProgramSource | None, option: str) -> ProgramSource:
    if source is None:
        raise UsageError(
            "It is not known where other machines can get gittrail from.",
            hint=f"Name the repository and commit: {command_with_source(name, option)}",
            code="source_unknown",
        )
    if not can_install(workspace, name, source):
        raise UsageError(
            f"GitHub cannot run an Action from {source.repository.host}/{source.repository.path}. "
            "It takes one only from OWNER/NAME on github.com, or on the server of your `origin`.",
            hint="Fork or mirror gittrail's repository on GitHub, and name that copy as the source.",
            code="source_unknown",
        )
    return source


def _filled(file: str, source: ProgramSource) -> str:
    """Without the comment at its top, which says how to get this far."""
    host, path = source.repository
    values = {"//HOST/": f"//{host}/", "OWNER/gittrail": path, "COMMIT": source.commit}
    text = re.sub(r"\A(#.*\n)+", "", template(file))
    return re.sub(r"//HOST/|OWNER/gittrail|\bCOMMIT\b", lambda found: values[found[0]], text)


def _origin_host(workspace: Workspace) -> str:
    origin = web_repository(workspace.repo.config("remote.origin.url"))
    return origin.host if origin else ""


def _has_check(workspace: Workspace, provider: CiProvider) -> bool:
    return os.path.lexists(workspace.top / provider.file) or any(
        _RUNS_THE_GATE.search(read_script(file)) for file in workspace.top.glob(provider.configs)
    )


def _including(workspace: Workspace, job: str) -> str | None:
    """The pipeline with one more include. None where adding lines would not be enough, or not be safe."""
    file, entry = workspace.top / _PIPELINE, f"- local: {job}"
    if not os.path.lexists(file):  # The job's own stage, .post, makes no pipeline by itself.
        return f"include:\n  {entry}\n\ngittrail:\n  stage: test\n"
    text = read_script(file)
    try:
        *_, root = yaml.compose_all(text, yaml.SafeLoader)
    except (yaml.YAMLError, ValueError, RecursionError):
        return None
    if file.is_symlink() or "\ufffd" in text or not _is_block(root, yaml.MappingNode):
        return None
    ending = "\r\n" if "\r\n" in text else "\n"
    includes = {key.value: value for key, value in root.value if isinstance(key.value, str)}.get("include")
    if includes is None and not re.search(r"^\.\.\.", text, re.MULTILINE):
        indent = " " * root.start_mark.column
        return ending.join([text.rstrip("\r\n"), "", f"{indent}include:", f"{indent}  {entry}", ""])
    if includes is None or not _is_block(includes, yaml.SequenceNode):
        return None
    start = text.rfind("\n", 0, includes.value[0].start_mark.index) + 1
    dash = re.match(" *(?=- )", text[start:])
    return f"{text[:start]}{dash[0]}{entry}{ending}{text[start:]}" if dash else None


def _is_block(node: yaml.Node, kind: type[yaml.CollectionNode]) -> bool:
    return isinstance(node, kind) and not node.flow_style
