"""Sends events on, where the checkout has consented. A failure is logged and changes nothing else."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from gittrail.base import files
from gittrail.base.jsonl import encode
from gittrail.base.layout import PROPAGATION_ERRORS
from gittrail.base.times import now
from gittrail.errors import UsageError, describe
from gittrail.git.config import own_settings
from gittrail.privacy.policy import Privacy
from gittrail.trail.record.events import Event
from gittrail.trail.workspace import Workspace

if TYPE_CHECKING:
    from gittrail.ops.propagation.otlp_spans import Envelope

ENTRY_POINT_GROUP = "gittrail.propagators"
PATIENCE_SECONDS = 0.75

Sink = Callable[[list["Envelope"], Mapping[str, str]], None]
"""Takes the envelopes, and its `gittrail.<name>.*` git settings with `repository` and `timeout`."""


def propagate(workspace: Workspace, batches: Sequence[tuple[Event, list[Event]]]) -> None:
    """Each batch is an Op's started event and the events just written for it."""
    if b"propagate" not in (workspace.repo.common_dir / "config").read_bytes().lower():
        return  # Spares almost everyone a git process.
    settings = own_settings(workspace.repo, "gittrail")
    names = settings.get("propagate", "").replace(",", " ").split()
    if not names or names[0].lower() in ("false", "no", "off", "0"):
        return
    from gittrail.git.config import repository_name
    from gittrail.ops.propagation.policy import project

    privacy = workspace.privacy
    envelopes = [
        sent for started, events in batches for event in events if (sent := project(started, event, privacy))
    ]
    for name in dict.fromkeys(names) if envelopes else ():
        options = {
            "repository": repository_name(workspace.repo),
            "timeout": str(PATIENCE_SECONDS),
            **{
                key.removeprefix(f"{name}."): value
                for key, value in settings.items()
                if key.startswith(f"{name}.")
            },
        }
        if error := _deliver(name, envelopes, options):
            _log(workspace, envelopes, f"{name}: {error}")


def _deliver(name: str, envelopes: list["Envelope"], options: Mapping[str, str]) -> str | None:
    """What went wrong, if anything. A sink that hangs is left behind."""
    from threading import Thread

    errors: list[Exception] = []

    def run(sink: Sink) -> None:
        try:
            sink(envelopes, options)
        except Exception as error:  # A sink is anyone's code.
            errors.append(error)

    try:
        patience = float(options["timeout"])
        thread = Thread(target=run, args=(_load(name),), daemon=True)
        thread.start()
        thread.join(patience)
        if thread.is_alive():
            return f"no answer within {patience:g} s"
    except Exception as error:
        errors.append(error)
    return describe(errors[0]) if errors else None


def _load(name: str) -> Sink:
    from importlib.metadata import entry_points

    installed = entry_points(group=ENTRY_POINT_GROUP)
    if name not in installed.names:
        raise UsageError(
            "no such propagator is installed.",
            hint=f"Set gittrail.propagate to one of: {', '.join(sorted(installed.names))}.",
        )
    sink: Sink = installed[name].load()
    return sink


def _log(workspace: Workspace, envelopes: list["Envelope"], error: str) -> None:
    failure = {"error": Privacy().mask(error), "at": now().isoformat()}
    rows = ({"invocation_id": sent["invocation_id"], "event": sent["event"], **failure} for sent in envelopes)
    files.append(workspace.top, PROPAGATION_ERRORS, encode(rows), durable=False)
