"""Checks outside data against a dataclass, and says what is wrong in a person's terms."""

import re
from collections.abc import Callable
from functools import cache
from typing import (
    TYPE_CHECKING,
    Any,
    NamedTuple,
    Self,
    TypeVar,
    dataclass_transform,
    get_args,
    get_type_hints,
)

from gittrail.errors import InvalidFileError

if TYPE_CHECKING:
    from pydantic import GetCoreSchemaHandler, TypeAdapter
    from pydantic_core import CoreSchema

T = TypeVar("T")
Location = tuple[str | int, ...]
_MOST_SHOWN = 5
_SLIPS = {
    r"(?m)^<<<<<<<": "a merge conflict marker",
    r"(?m)^```": "a Markdown fence",
    "[:=]\u00a0|\u00a0[:=]|(?m:^ *\u00a0)": "a no-break space in place of a space",
    "[:=] ?[\u2018\u201c]": "curly quotes in place of straight ones",
    r"\r(?!\n)": "a carriage return with no line feed",
    r"(?m)^ *\t": "a tab for indentation",
}


class KnownKeysOnly:
    """Base of dataclasses for which an unknown key is an error."""

    __pydantic_config__: Any = {"extra": "forbid"}


@dataclass_transform(kw_only_default=True)
class Section:
    """Base of the settings, which are declared like dataclasses. Every command and hook loads them, and real
    dataclasses would add a tenth to its time, so pydantic gets one only when there is a file to validate.
    """

    def __init__(self, **values: object) -> None:
        names, defaults = type(self).__annotations__, vars(type(self))
        if odd := (values.keys() - names) | (names.keys() - values - defaults.keys()):
            raise TypeError(f"the key '{min(odd)}' is missing or unknown")
        vars(self).update({name: values.get(name, defaults.get(name)) for name in names})
        self.check()

    def check(self) -> None:
        """Raises a ValueError for what the types let through."""

    def replaced(self, **values: object) -> Self:
        return type(self)(**vars(self) | values)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({vars(self)})"

    @classmethod
    def __get_pydantic_core_schema__(cls, _: object, handler: "GetCoreSchemaHandler") -> "CoreSchema":
        from dataclasses import MISSING, field, make_dataclass

        from pydantic_core.core_schema import no_info_after_validator_function

        def default_of(name: str) -> object:
            default = vars(cls).get(name, MISSING)
            return field(default=default) if default.__hash__ else field(default_factory=lambda: default)

        fields = [(name, hint, default_of(name)) for name, hint in cls.__annotations__.items()]
        twin = make_dataclass(
            cls.__name__, fields, bases=(KnownKeysOnly,), namespace={"__doc__": cls.__doc__}
        )
        return no_info_after_validator_function(
            lambda valid: cls(**vars(valid)), handler.generate_schema(twin)
        )


class Problem(NamedTuple):
    location: Location
    text: str

    def __str__(self) -> str:
        where = ".".join(map(str, self.location))
        return f"{where}: {self.text}" if where else self.text


class InvalidDataError(InvalidFileError):
    def __init__(self, source: str, problems: list[Problem]) -> None:
        shown = "; ".join(map(str, problems[:_MOST_SHOWN]))
        more = f" (and {len(problems) - _MOST_SHOWN} more)" if len(problems) > _MOST_SHOWN else ""
        super().__init__(f"{source}: {shown}{more}", hint=f"Correct {source}.")
        self.problems = problems


@cache
def adapter(shape: Any) -> "TypeAdapter[Any]":
    # pydantic more than doubles start-up, so it loads only when there is something to validate.
    from pydantic import TypeAdapter

    return TypeAdapter(shape)


def validate(shape: Callable[..., T], data: object, source: str) -> T:
    from pydantic import ValidationError

    try:
        value: T = adapter(shape).validate_python(data)
    except ValidationError as error:
        problems = [
            Problem(item["loc"], _unknown_key(shape, item["loc"]))
            if item["type"] == "unexpected_keyword_argument" and number < _MOST_SHOWN
            else Problem(item["loc"], item["msg"].removeprefix("Value error, "))
            for number, item in enumerate(error.errors(include_url=False, include_input=False))
        ]
        raise InvalidDataError(source, problems) from None
    return value


def likely_slip(content: bytes) -> str:
    """The end of a message on a file that does not parse: what a paste or a merge left in it."""
    text = content.decode("utf-8-sig", errors="replace")
    for pattern, slip in _SLIPS.items():
        if found := re.search(pattern, text):
            line = text.count("\n", 0, found.start()) + 1
            return f"; line {line} has {slip}"
    return ""


def nearest(word: str, choices: list[str]) -> str:
    from difflib import get_close_matches

    return get_close_matches(word[:100].lower(), choices, n=1, cutoff=0)[0]


def _unknown_key(shape: Any, location: Location) -> str:
    for step in location[:-1]:
        hints = get_type_hints(shape)
        if step in hints:  # Other steps are list positions and table names.
            shape = _table_within(hints[str(step)])
    names = [name for name in get_type_hints(shape) if not name.startswith("_")]
    return f"unknown key; the nearest valid one is '{nearest(str(location[-1]), names)}'"


def _table_within(annotation: Any) -> Any:
    if isinstance(annotation, type) and get_type_hints(annotation):
        return annotation
    return next(filter(None, map(_table_within, get_args(annotation))), None)
