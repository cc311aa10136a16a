"""Makes loading cheaper, since that is most of the time of a command. The API leaves its process alone."""

from __future__ import annotations

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence


class OwnModuleFinder:
    """Goes straight to the file. Python's own search, through four finders, takes a sixth of each import."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, _target: object = None, /) -> ModuleSpec | None:
        if path and name.startswith("gittrail.") and name.islower():
            stem = f"{path[0]}{os.sep}{name.rpartition('.')[2]}"
            for file, folders in ((f"{stem}.py", None), (f"{stem}{os.sep}__init__.py", [stem])):
                if os.access(file, os.F_OK):
                    spec = ModuleSpec(name, SourceFileLoader(name, file), origin=file)
                    spec.has_location, spec.submodule_search_locations = True, folders
                    return spec
        return None


def load_click() -> None:
    """A third of its import goes to modules that it needs only for help pages, or for what we do not use."""

    def cleandoc(text: str) -> str:
        return text.lstrip() if text.isprintable() else str(import_module("inspect").cleandoc(text))

    def ngettext(one: str, many: str, count: int) -> str:
        return one if count == 1 else many

    english = {"gettext": str, "ngettext": ngettext}
    _load("click", {"inspect": {"cleandoc": cleandoc}, "gettext": english, "uuid": {"UUID": object}})


def load_pathlib() -> None:
    """Two thirds of its import go to `as_uri`, and to the paths of Windows."""

    def quote(path: bytes) -> str:
        return str(import_module("urllib.parse").quote_from_bytes(path))

    _load("pathlib", {"urllib.parse": {"quote_from_bytes": quote}, "ntpath": {}})


def _load(library: str, stand_ins: Mapping[str, Mapping[str, object]]) -> None:
    """Only the library gets the stand-ins. Each loads the real module for any name that it was not given."""
    standing = [_StandIn(name, given) for name, given in stand_ins.items() if name not in sys.modules]
    sys.modules.update({each.__name__: each for each in standing})
    try:
        __import__(library)
    finally:
        for each in standing:
            each.withdraw()


class _StandIn(ModuleType):
    def __init__(self, name: str, given: Mapping[str, object]) -> None:
        super().__init__(name)
        vars(self).update(given, __path__=None)  # `from ... import` asks for that.

    def __getattr__(self, name: str) -> object:
        self.withdraw()
        return getattr(import_module(self.__name__), name)

    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
