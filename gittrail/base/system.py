"""Where Windows and macOS differ from Linux. Host hooks load this, so it imports only `os`."""

import os

SIGKILL = 9
"""The module `signal` is slow to load."""


def as_on_disk(path: str) -> str:
    """An absolute path in the letter case that its files have, where the file system ignores case."""
    folder, names = path, []
    while (parts := os.path.split(folder))[1]:
        folder = parts[0]
        names.append(parts[1])
    for name in reversed(names):
        folder = os.path.join(folder, _listed_name(folder, name))
    return folder


def real_path(path: str) -> str:
    """One spelling for each file. `realpath` alone keeps the typed letter case on macOS."""
    return as_on_disk(os.path.realpath(path))


def program(name: str) -> str:
    """What to start for a program on PATH. By its bare name, Windows would prefer a file of the checkout."""
    if os.name != "nt":
        return name
    folders = filter(os.path.isabs, (folder.strip('"') for folder in os.get_exec_path()))
    files = (os.path.join(folder, f"{name}.exe") for folder in folders)
    return next(filter(os.path.isfile, files), os.path.join(os.path.dirname(__file__), f"{name}.exe"))


def _listed_name(folder: str, name: str) -> str:
    other = name.swapcase()
    if other == name or not all(os.path.lexists(os.path.join(folder, each)) for each in (other, name)):
        return name
    try:
        listed = os.listdir(folder)
    except OSError:
        return name
    return name if name in listed else next((each for each in listed if each.lower() == name.lower()), name)
