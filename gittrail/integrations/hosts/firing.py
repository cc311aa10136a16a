"""Whether the hooks that are wired really fire: gittrail's half is tried, and the host's half is recalled."""

import json
import os
import shutil
import subprocess
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from gittrail.capture.observing.places import SETTINGS_FILE, Place
from gittrail.capture.observing.spool import HEARD, PROBE, clock
from gittrail.integrations.hosts.host_config import command_lines
from gittrail.integrations.hosts.setups import SETUPS
from gittrail.integrations.hosts.wiring import HostStatus, host_statuses
from gittrail.trail.workspace import Workspace

_PROBE_SECONDS = 30


class Firing(NamedTuple):
    status: HostStatus
    fires: bool | None
    """Whether the hook's command line reached this repository's journal just now. None if it is not wired."""
    last_heard: str | None
    notes: list[str]


def check_hosts(workspace: Workspace) -> list[Firing]:
    place, statuses = Place(str(workspace.top)), host_statuses(workspace)
    for_the_user = {status.host for status in statuses if status.scope == "user" and place.keeps_a_trail}
    checked = []
    for status in statuses:
        host, heard = SETUPS[status.host], _last_heard(place, status.host)
        notes = [status.problem] if status.problem else []
        if status.is_wired and not notes and (failure := _probe(place, status)):
            notes.append(failure)
        fires = not notes if status.is_wired else None
        if status.state == "outdated" or (status.state == "absent" and status.used):
            notes.append(f"Run: {status.install_command}")
        if fires and not heard:
            notes.append(f"{host.title} has not been heard from. {host.trust_step}")
        if fires and not host.works_in_subfolders and host.name not in for_the_user:
            first = "" if place.keeps_a_trail else "gittrail init && "
            notes.append(
                f"Started in a subfolder, {host.title} records nothing. "
                f"Run: {first}gittrail agents install --user {host.name}"
            )
        checked.append(Firing(status, fires, heard, notes))
    return checked


def _probe(place: Place, status: HostStatus) -> str | None:
    """Returns what is wrong. The line is made afresh, since a clone's config must not get a command run."""
    if status.scope == "user" and not place.keeps_a_trail:
        return f"Nothing is recorded here, since there is no {SETTINGS_FILE}. Run: gittrail init"
    if not (program := shutil.which("gittrail")):
        return "gittrail is not on the PATH, so the hooks do nothing."
    # Release 0.1.0 would take the trial for a real event, so it is one that 0.1.0 refuses.
    lines = command_lines(SETUPS[status.host], "answer", user=status.scope == "user")
    shell = ["sh", "-c", lines["posix"]]
    if os.name == "nt":
        shell = ["powershell", "-NoProfile", "-Command", lines["powershell"]]
    token = str(clock())
    payload = json.dumps({PROBE: token, "cwd": place.top}).encode()
    with suppress(OSError, subprocess.TimeoutExpired):
        subprocess.run(shell, input=payload, cwd=place.top, capture_output=True, timeout=_PROBE_SECONDS)
    if place.spool.read(HEARD, PROBE) == token:
        return None
    return f"A trial event did not reach the journal: {program} is an older release, fails, or cannot write."


def _last_heard(place: Place, host: str) -> str | None:
    if isinstance(moment := place.spool.read(HEARD, host), int):
        with suppress(ValueError, OverflowError, OSError):
            return datetime.fromtimestamp(moment // 10**6, UTC).isoformat()
    return None
