"""What happened in a checkout from one look to the next, and whose calls were open then."""

from collections.abc import Iterable

from gittrail.capture.folding.claims import Author
from gittrail.capture.folding.turns import SECOND, Window
from gittrail.capture.observing.observations import HeadMove, Look

_BRINGING_MOVES = ("checkout", "pull", "merge", "rebase", "reset", "clone", "cherry-pick", "revert", "am")
_FILE_CLOCK_TICK = 20_000


class Interval:
    def __init__(self, old: Look, new: Look, since: int, windows: list[Window]) -> None:
        self.old, self.new, self.since, self.windows = old, new, since, windows
        self.moves = [
            move for move in new["moves"] if move["offset"] >= old["reflog_size"] and commit_of(move["new"])
        ]
        reached = self.moves[-1]["new"] if self.moves else old["head"]
        if new["head"] and new["head"] != reached:  # HEAD moved, and no reflog tells how.
            self.moves.append({"offset": 0, "old": old["head"] or "0", "new": new["head"], "action": ""})
        self.stash_changed = old["stash"] != new["stash"]
        self.may_write = any(window.effect != "brings" for window in windows)
        self.may_restore = self.stash_changed or any(
            window.effect in ("mixed", "tangled") for window in windows
        )

    def writer_of(self, path: str, *, is_new: bool) -> Author:
        """The turns whose windows were open when the file was written, going by its own times."""
        if seen := self.new["files"].get(path):
            tick = 2 * SECOND if seen["stamp"].endswith("0" * 9) else _FILE_CLOCK_TICK
            writing = self._open_at(seen.get("written", seen["changed"]), tick)
            changing = self._open_at(seen["changed"], tick)
            writing = writing or [each for each in changing if each.whole_turn]
            if writing or is_new:
                return author_in(writing)
            # An older file was put in its place, or a tool has set its time back.
            return author_in(changing)._replace(sure=False)
        if path in self.new["files"]:
            return author_in(self.windows)
        moved = self.new["moved"] if self.moves else None
        windows = self._open_at(max(moved, self.since), _FILE_CLOCK_TICK) if moved else self.windows
        # It was committed before any look saw its times.
        return author_in(each._replace(sure=each.sure and not each.uncovers) for each in windows)

    def mover_of(self, path: str) -> Author:
        """The turns that may have renamed the file. Its times do not show that its folder was moved."""
        if not (seen := self.new["files"].get(path)):
            return self.writer_of(path, is_new=True)
        is_recent = seen["changed"] >= self.since - _FILE_CLOCK_TICK
        return author_in(self._open_at(seen["changed"], _FILE_CLOCK_TICK) if is_recent else self.windows)

    def _open_at(self, moment: int, tick: int) -> list[Window]:
        return [each for each in self.windows if each.start - tick <= moment <= each.end + tick]

    def other_sources(self) -> list[str]:
        """Commits whose text can come to the disk though HEAD stays: a merge under way, and the stash."""
        stash = self.old["stash"] if self.may_restore else None
        return [*self.new["incoming"], *([stash, untracked_part(stash)] if stash else [])]


def author_in(windows: Iterable[Window]) -> Author:
    """The turns that could write in these windows. It is sure only if one turn had them all to itself."""
    windows = list(windows)
    windows = [window for window in windows if not window.whole_turn] or windows
    writing = [window for window in windows if window.effect != "brings"]
    alone = len({window.turn for window in windows}) == 1 and writing == windows
    return Author(
        frozenset(window.turn for window in writing), alone and any(window.sure for window in windows)
    )


def is_authored(move: HeadMove) -> bool:
    """jj and git's plumbing move HEAD under other names than `commit`, or under none."""
    return move["action"].endswith("(continue)") or not move["action"].startswith(_BRINGING_MOVES)


def commit_of(oid: str) -> str | None:
    return oid if oid.strip("0") else None


def untracked_part(stash: str) -> str:
    return f"{stash}^3"
