"""Asks git once what each commit did, however many judges want to know."""

from collections.abc import Sequence
from contextlib import suppress
from threading import Thread

from gittrail.errors import GittrailError
from gittrail.git.history import Graph, Step, steps_by_commit
from gittrail.git.repo import Repo


class Walks:
    def __init__(self, pathspecs: Sequence[str]) -> None:
        self._pathspecs = pathspecs
        self._steps: dict[str, dict[str, Step]] = {}
        self._seen_whole: set[str] = set()
        self._running: Thread | None = None

    def start(self, repo: Repo, graph: Graph, *, everywhere: bool) -> None:
        """In a long range this is git's slowest answer, so other work goes on meanwhile."""

        def walk() -> None:
            with suppress(GittrailError, OSError):  # `through` tries again, where the error is seen.
                self._walk(repo, graph, everywhere=everywhere)

        self._wait()
        self._running = Thread(target=walk, daemon=True)
        self._running.start()

    def through(self, repo: Repo, graph: Graph, *, everywhere: bool = False) -> dict[str, dict[str, Step]]:
        """Each commit's steps: at least those under the pathspecs, or those of all files."""
        self._wait()
        self._walk(repo, graph, everywhere=everywhere)
        return {commit: self._steps.get(commit, {}) for commit in graph}

    def _wait(self) -> None:
        if self._running:
            self._running.join()

    def _walk(self, repo: Repo, graph: Graph, *, everywhere: bool) -> None:
        known = self._seen_whole if everywhere else self._steps
        unknown = {commit: parents for commit, parents in graph.items() if commit not in known}
        if everywhere or self._pathspecs:
            self._steps |= steps_by_commit(repo, unknown, [] if everywhere else self._pathspecs)
            self._seen_whole.update(unknown if everywhere else ())
