"""Drops the observations that no running turn needs, and keeps of each session what a later prompt may."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from gittrail.capture.folding.logs import Logged, read_logs
from gittrail.capture.folding.sessions import Session
from gittrail.capture.folding.turns import SECOND, Turn
from gittrail.capture.observing.contents import marks_name
from gittrail.capture.observing.observations import Look, Observation
from gittrail.capture.observing.spool import LINK, MARKS, REMEMBERED, UNSETTLED, Spool, clock, key_of
from gittrail.ops.recorded_work import forget_recorded

if TYPE_CHECKING:
    from gittrail.capture.recording.settling import Folded

KEPT_FOR = 3 * 24 * 3600 * SECOND
_TURNS_REMEMBERED = 10
_MARKS_KEPT_FOR = 60 * SECOND
"""A hook may be about to write the look that names them."""


def tidy(folded: "Folded") -> None:
    horizon = min((turn.resumed for turn in folded.unsettled()), default=folded.now + SECOND)
    needed: set[int] = set()
    for session in folded.sessions:
        needed |= _remember(folded, session, horizon)
    _forget_old_memos(folded)
    spent = _spent(folded, needed, horizon)
    _keep_last_looks(folded, spent)
    for entry in spent:  # Oldest first, so that a turn that is half gone still counts as settled.
        entry.remove()
    forget_recorded(folded.workspace, horizon)
    left = (name for spool in folded.spools for name in spool.names(UNSETTLED))
    if spent and not any(name.endswith(".json") for name in left):
        for spool in folded.spools:
            _clear_marks(spool)


def _forget_old_memos(folded: "Folded") -> None:
    for entry in folded.logs:
        seen = entry.observation
        if entry.folder == REMEMBERED and (not seen or folded.now - seen["at"] > KEPT_FOR):
            with suppress(OSError):
                _remove_unless_renewed(entry)


def _spent(folded: "Folded", needed: set[int], horizon: int) -> list[Logged]:
    """The observations that can go, oldest first. `horizon` is when the oldest running turn began."""
    in_turns = {id(seen) for turn in folded.turns for seen in turn.observations}
    spent = []
    for entry in sorted(folded.logs, key=lambda entry: entry.name):
        if entry.folder == REMEMBERED:
            continue
        if seen := entry.observation:
            if id(seen) not in needed and (id(seen) in in_turns or seen["at"] < horizon):
                spent.append(entry)
        elif entry.name < f"{horizon:017d}":
            folded.log("journal", f"The observation {entry.name} is damaged, so a record may be incomplete.")
            spent.append(entry)
    return spent


def _keep_last_looks(folded: "Folded", spent: list[Logged]) -> None:
    """Each checkout's is the baseline for work that comes with no prompt before it."""
    observations = filter(None, (entry.observation for entry in spent))
    latest = {look["top"]: (seen["at"], look) for seen in observations for look in seen.get("looks", ())}
    for top, (at, look) in latest.items():
        if any(spool.repository == look["repository"] for spool in folded.spools):
            kept = {"at": at, "kind": "look", "looks": [_without_secret_names(folded, look)]}
            Spool(look["repository"]).write(REMEMBERED, f"{key_of(top)}.look.json", kept)


def forget_what_cannot_be_folded(spools: list[Spool]) -> None:
    """So that one bad observation cannot stop recording for good."""
    for entry in read_logs(spools):
        if not entry.observation or clock() - entry.observation["at"] > KEPT_FOR:
            entry.remove()


def _remember(folded: "Folded", session: Session, horizon: int) -> set[int]:
    """Writes the session's memo. Returns the `id` of each of its observations that must stay."""
    kept = _turns_to_keep(session, horizon)
    staying = [seen for turn in kept for seen in turn.observations]
    cut = min([horizon, *(seen["at"] for seen in staying)])
    own = [
        seen
        for seen in folded.observations
        if (seen.get("host"), seen.get("session")) == (session.host, session.name)
    ]
    starts = [seen for seen in own if seen["kind"] == "start"]
    staying += [seen for seen in starts if seen["at"] >= cut]
    gone = [seen for turn in session.turns if turn not in kept for seen in turn.observations]
    gone += [seen for seen in starts if seen["at"] < cut]
    if gone:
        memos = {memo["key"]: memo for seen in own for memo in seen.get("turns", ())}
        memos |= {turn.key: turn.memo() for turn in session.turns if turn not in kept}
        memo: Observation = {
            "at": _last_event(gone) or cut - 1,
            "kind": "memo",
            "host": session.host,
            "session": session.name,
            "model": session.model,
            "turns": sorted(memos.values(), key=lambda memo: memo["began"])[-_TURNS_REMEMBERED:],
        }
        name = f"{key_of(session.host, session.name)}.json"
        home = next((spool for spool in folded.spools if name in spool.names(REMEMBERED)), folded.spool)
        home.write(REMEMBERED, name, memo)
    return {id(seen) for seen in staying}


def _turns_to_keep(session: Session, horizon: int) -> set[Turn]:
    """Those that are not settled, that reach past the horizon, or that overlap a turn that is kept."""
    kept = {turn for turn in session.turns if not turn.settled}
    for turn in sorted(session.turns, key=lambda turn: -_last_event(turn.observations)):
        first_kept = min((each.observations[0]["at"] for each in kept if each.observations), default=horizon)
        if _last_event(turn.observations) >= min(horizon, first_kept):
            kept.add(turn)
    return kept


def _without_secret_names(folded: "Folded", look: Look) -> Look:
    """This look outlasts its turn. It is marked as cut, so a file left out does not seem new later."""
    files = {
        path: seen for path, seen in look["files"].items() if folded.workspace.privacy.name(path) == path
    }
    return {**look, "files": files, "cut": look["cut"] or len(files) < len(look["files"])}


def _last_event(observations: list[Observation]) -> int:
    return max(
        (seen["at"] for seen in observations if seen["kind"] not in ("recorded", "settled")), default=0
    )


def _remove_unless_renewed(entry: Logged) -> None:
    if entry.spool.read(entry.folder, entry.name) == entry.observation or not entry.observation:
        entry.remove()


def _clear_marks(spool: Spool) -> None:
    """Once no turn is running. Those of the latest looks stay, and save the next look from hashing again."""
    needed = {
        marks_name(look["top"], path, seen["stamp"])
        for entry in read_logs([spool])
        if entry.observation
        for look in entry.observation.get("looks", ())
        for path, seen in look["files"].items()
        if seen
    }
    for name in set(spool.names(MARKS)) - needed:
        with suppress(OSError):
            if (
                name.endswith(".watched")
                or clock() - os.stat(spool.path(MARKS, name)).st_mtime * SECOND > _MARKS_KEPT_FOR
            ):
                spool.remove(MARKS, name)
    for name in spool.names(UNSETTLED):
        if name.endswith(LINK):
            spool.remove(UNSETTLED, name)
