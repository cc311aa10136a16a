"""Times one piece of work: the median of several runs after a warm-up, and its peak memory."""

import shutil
import statistics
import subprocess
import tempfile
import time
from typing import NamedTuple

MOST_RUNS = 21
FEWEST_RUNS = 3
SECONDS_EACH = 2.0
TOO_SLOW_TO_REPEAT = 8.0
_GNU_TIME = shutil.which("time")


class Timing(NamedTuple):
    seconds: float
    megabytes: float | None = None


class Runner:
    """Runs programs in one folder, and adds up the time that they took."""

    def __init__(self, folder, *, watch_memory=False):
        self.folder, self.watch_memory = folder, watch_memory and _GNU_TIME
        self.seconds, self.megabytes = 0.0, None

    def __call__(self, *command, stdin=b"", keep=False):
        with tempfile.NamedTemporaryFile("r") as peak:
            # A child's own figure would start at this process's size.
            watcher = [_GNU_TIME, "-f", "%M", "-o", peak.name] if self.watch_memory else []
            began = time.perf_counter()
            done = subprocess.run(
                [*watcher, *command],
                cwd=self.folder,
                input=stdin,
                stdout=subprocess.PIPE if keep else subprocess.DEVNULL,
                stderr=subprocess.PIPE,
            )
            self.seconds += time.perf_counter() - began
            assert done.returncode == 0, f"{command}: {done.stderr.decode()}"
            if watcher:
                self.megabytes = max(self.megabytes or 0, int(peak.read()) / 1024)
        return done.stdout.decode() if keep else None

    def call(self, function, *arguments, **options):
        began = time.perf_counter()
        result = function(*arguments, **options)
        self.seconds += time.perf_counter() - began
        return result


def measure(folder, works):
    """Each work is a function of a Runner. They take turns, so that a busy moment slows all of them."""
    warm_ups = {name: _run(work, Runner(folder, watch_memory=True)) for name, work in works.items()}
    samples = {name: [] for name in works}
    for _ in range(MOST_RUNS):
        for name, taken in samples.items():
            slow = sum(taken) > TOO_SLOW_TO_REPEAT
            if not slow and (len(taken) < FEWEST_RUNS or sum(taken) < SECONDS_EACH):
                taken.append(_run(works[name], Runner(folder)).seconds)
    return {name: Timing(statistics.median(samples[name]), warm_ups[name].megabytes) for name in works}


def _run(work, runner):
    work(runner)
    return runner
