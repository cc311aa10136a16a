"""Spreads long work over the processor's cores."""

import gc
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import BinaryIO, NoReturn, TypeVar

from gittrail.base.system import SIGKILL

Part = TypeVar("Part")
Result = TypeVar("Result")
_LEAST_PARTS = 4
_MOST_WORKERS = 5
"""More would wait for whoever takes their results."""


def forked_map(work: Callable[[Part], Result], parts: Sequence[Part]) -> Iterator[Result]:
    """`map`, for work that changes nothing. What a child fails at is done here, where its error is seen.

    A pool of multiprocessing would need shared memory, which sandboxes refuse, and let results pile up.
    """
    workers = min(os.cpu_count() or 1, _MOST_WORKERS, len(parts))
    is_safe = hasattr(os, "fork") and threading.active_count() == 1
    if not is_safe or workers < 2 or len(parts) < _LEAST_PARTS:
        return map(work, parts)
    return _forked(work, parts, workers)


def _forked(work: Callable[[Part], Result], parts: Sequence[Part], workers: int) -> Iterator[Result]:
    import pickle

    with ExitStack() as ending:
        pipes: list[BinaryIO] = []
        with suppress(OSError):
            for number in range(workers):
                reading, writing = os.pipe()
                pipes.append(ending.enter_context(open(reading, "rb")))
                with open(writing, "wb") as results:
                    if not (child := os.fork()):
                        _serve(map(pickle.dumps, map(work, parts[number::workers])), results, pipes)
                ending.callback(_end, child)
        for number, part in enumerate(parts):
            try:
                result = pickle.load(pipes[number % workers])
            except (IndexError, EOFError, pickle.UnpicklingError):
                result = work(part)
            yield result


def _serve(results: Iterator[bytes], pipe: BinaryIO, others: list[BinaryIO]) -> NoReturn:
    try:
        gc.freeze()  # The parent's garbage is not the child's to finalize.
        for other in others:
            other.close()  # So that writing fails once the parent is gone.
        for result in results:
            pipe.write(result)
            pipe.flush()
    finally:
        os._exit(0)


def _end(child: int) -> None:
    with suppress(OSError):
        os.kill(child, SIGKILL)
        os.waitpid(child, 0)
