"""Cuts the work into slices, or checks the caller's."""

from collections.abc import Sequence
from itertools import combinations

from gittrail.base.layout import is_within
from gittrail.ledger.engine.facts import PlannedSlice
from gittrail.ledger.engine.paths import module_of
from gittrail.ledger.engine.results import Constraint
from gittrail.ledger.engine.rules import RuleSet
from gittrail.ledger.engine.stages import some


def default_slices(paths: Sequence[str], settings: RuleSet) -> list[PlannedSlice]:
    """One for each module. Tests, prose and top-level files go with the first."""
    by_module: dict[str | None, list[str]] = {}
    for path in paths:
        by_module.setdefault(module_of(path, settings["module_roots"]), []).append(path)
    loose = by_module.pop(None, [])
    slices: list[PlannedSlice] = [
        {"id": module or "all", "paths": within, "depends_on": []}
        for module, within in (by_module or {None: []}).items()
    ]
    slices[0]["paths"] += loose
    return slices


def slice_order(slices: Sequence[PlannedSlice]) -> list[str]:
    """Each after those it depends on. A ValueError says why there is no such order."""
    from graphlib import CycleError, TopologicalSorter

    needs = {each["id"]: each["depends_on"] for each in slices}
    if len(needs) < len(slices):
        raise ValueError("two slices have the same id")
    for name, needed in needs.items():
        if unknown := [other for other in needed if other not in needs]:
            raise ValueError(f"the slice '{name}' depends on '{unknown[0]}', which is not a slice")
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise ValueError(f"the slices form a cycle: {' -> '.join(reversed(error.args[1]))}") from None


def slice_faults(slices: Sequence[PlannedSlice], settings: RuleSet) -> list[Constraint]:
    most = settings["slice_lines"]
    faults: list[Constraint] = [
        {"rule": "slice_too_large", "detail": f"{each['id']} has {each['lines']} lines, more than {most}"}
        for each in slices
        if (each.get("lines") or 0) > most
    ]
    for one, other in combinations(slices, 2):
        if shared := overlap(one["paths"], other["paths"]):
            detail = f"{one['id']} and {other['id']} share {some(shared)}"
            faults.append({"rule": "slices_overlap", "detail": detail})
    return faults


def overlap(first: Sequence[str], second: Sequence[str]) -> list[str]:
    """The paths of either list that lie within the other."""
    return list(dict.fromkeys([*covered(first, second), *covered(second, first)]))


def covered(paths: Sequence[str], scope: Sequence[str]) -> list[str]:
    """The paths that lie at or under some entry of `scope`."""
    folders = [path.rstrip("/") for path in scope]
    return [path for path in paths if any(folder == "." or is_within(path, folder) for folder in folders)]
