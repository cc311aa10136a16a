"""Spreads long work over the processor's cores."""

import gc
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import BinaryIO, NoReturn, TypeVar

Part = TypeVar("Part")
Result = TypeVar("Result")
_MOST_WORKERS = 5
"""More would wait for whoever takes their results."""


def forked_map(work: Callable[[Part], Result], parts: Sequence[Part]) -> Iterator[Result]:
    """`map`, for work that changes nothing. What a child fails at is done here, where its error is seen.

    A pool of multiprocessing would need shared memory, which sandboxes refuse, and let results pile up.
    """
    cores = os.cpu_count() or 1
    is_safe = hasattr(os, "fork") and threading.active_count() == 1
    workers = min(cores, _MOST_WORKERS) if is_safe and cores > 1 else 0
    with ExitStack() as ending:
        pipes: list[BinaryIO] = []
        with suppress(OSError):
            for number in range(workers):
                reading, writing = os.pipe()
                pipes.append(ending.enter_context(open(reading, "rb")))
                with open(writing, "wb") as results:
                    if not (child := os.fork()):
                        _serve(map(work, parts[number::workers]), results, pipes)
                ending.callback(_end, child)
        for number, part in enumerate(parts):
            try:
                result = pickle.load(pipes[number % max(workers, 1)])
            except (IndexError, EOFError, pickle.UnpicklingError):
                result = work(part)
            yield result


def _serve(results: Iterator[object], pipe: BinaryIO, others: list[BinaryIO]) -> NoReturn:
    try:
        gc.freeze()  # The parent's garbage is not the child's to finalize.
        for other in others:
            other.close()  # So that writing fails once the parent is gone.
        for result in results:
            pipe.write(pickle.dumps(result))
            pipe.flush()
    finally:
        os._exit(0)


def _end(child: int) -> None:
    with suppress(OSError):
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
