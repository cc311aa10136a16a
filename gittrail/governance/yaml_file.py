"""Reads YAML into plain data, and remembers the line that each value came from."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import yaml

from gittrail.config.validation import InvalidDataError, Location, Problem, likely_slip, nearest, validate

T = TypeVar("T")
MOST_PROBLEMS = 20
MAX_DEPTH = 40
MAX_VALUES = 200_000
MAX_CHARACTERS = 4 * 2**20
_TOO_MUCH = f"holds more than {MAX_VALUES:,} values, {MAX_DEPTH} levels or {MAX_CHARACTERS >> 20} MiB of text"
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _RefusedError(Exception):
    def __init__(self, line: int, cause: str) -> None:
        self.line, self.cause = line, cause


class YamlFile:
    """Every scalar stays text, so `no` and `1.10` mean what they say. Keys come in lower_snake_case."""

    def __init__(self, path: str, content: bytes) -> None:
        self.path = path
        self.problems: list[str] = []
        self.data: dict[str, Any] | None = None
        """None if the file cannot be read."""
        self._lines: dict[Location, int] = {(): 1}
        self._characters = 0
        try:
            self.data = self._parse(content)
        except _RefusedError as error:
            self.problems.append(f"{path}:{error.line}: {error.cause}")

    def report(self, location: Location, text: str) -> None:
        known = next(location[:n] for n in range(len(location), -1, -1) if location[:n] in self._lines)
        self.problems.append(f"{self.path}:{self._lines[known]}: {Problem(location, text)}")

    def report_unknown_keys(self, table: Iterable[str], known: list[str], location: Location = ()) -> None:
        for key in table:
            if key not in known and len(self.problems) < MOST_PROBLEMS:
                self.report(
                    (*location, key), f"unknown key; the nearest valid one is '{nearest(key, known)}'"
                )

    def validated(self, shape: Callable[..., T], data: object, location: Location = ()) -> T | None:
        try:
            return validate(shape, data, self.path)
        except InvalidDataError as error:
            for problem in error.problems[:3]:
                self.report((*location, *problem.location), problem.text)
            return None

    def _parse(self, content: bytes) -> dict[str, Any]:
        try:
            _check_size(content)
            root = yaml.compose(content, _Loader)
        except yaml.MarkedYAMLError as error:
            raise _syntax_error(error, content) from None
        except yaml.reader.ReaderError as error:
            line = content.count(b"\n", 0, error.position) + 1
            raise _RefusedError(line, f"not UTF-8 text ({error.reason}); save it as UTF-8") from None
        data = self._plain(root, ()) if root else None
        if not isinstance(data, dict | None):
            raise _RefusedError(1, "the file must hold keys and values")
        return data or {}

    def _plain(self, node: yaml.Node, location: Location) -> Any:
        line = self._lines.setdefault(location, node.start_mark.line + 1)
        self._characters += len(node.value)
        # Aliases can make a small file stand for an endless value.
        if len(location) > MAX_DEPTH or len(self._lines) > MAX_VALUES or self._characters > MAX_CHARACTERS:
            raise _RefusedError(line, _TOO_MUCH)
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else node.value.strip()
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(item, (*location, index)) for index, item in enumerate(node.value)]
        table = {}
        for key_node, value_node in node.value:
            line = key_node.start_mark.line + 1
            if not isinstance(key_node, yaml.ScalarNode):
                raise _RefusedError(line, "a key must be plain text")
            self._characters += len(key_node.value)
            key = key_node.value.strip().lower().replace("-", "_")
            if (*location, key) in self._lines:
                raise _RefusedError(line, f"the key '{key_node.value}' is given twice")
            self._lines[*location, key] = line
            table[key] = self._plain(value_node, (*location, key))
        merged = table.pop("<<", None)
        table = {**merged, **table} if isinstance(merged, dict) else table
        return {key: value for key, value in table.items() if value is not None}


def _check_size(content: bytes) -> None:
    """Before anything is built: libyaml composes by recursion, and crashes the process on deep input."""
    depth = 0
    for count, event in enumerate(yaml.parse(content, _Loader)):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH or count > 3 * MAX_VALUES:  # A value has at most a key, a start and an end.
            line = event.start_mark.line + 1 if event.start_mark else 1
            cause = f"nested more than {MAX_DEPTH} levels deep" if depth > MAX_DEPTH else _TOO_MUCH
            raise _RefusedError(line, cause)


def _syntax_error(error: yaml.MarkedYAMLError, content: bytes) -> _RefusedError:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    context = f" {error.context} from line {error.context_mark.line + 1}" if error.context_mark else ""
    return _RefusedError(line, f"not valid YAML: {error.problem}{context}{likely_slip(content)}")
