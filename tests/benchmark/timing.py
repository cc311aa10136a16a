"""Times pieces of work in turn, and notes the peak memory of each."""

import shutil
import subprocess
import tempfile
import time
from typing import NamedTuple

MOST_RUNS = 21
FEWEST_RUNS = 3
_PATIENCE = 3
_GNU_TIME = shutil.which("time")


class Timing(NamedTuple):
    seconds: float
    megabytes: float = 0


class Runner:
    """Runs programs in one checkout, and adds up the time of those that count."""

    def __init__(self, checkout, *, watch_memory=False):
        self.checkout, self._watch_memory = checkout, watch_memory and _GNU_TIME
        self.seconds = self.cost = self.megabytes = 0.0

    def __call__(self, *command, stdin=b"", keep=False):
        with tempfile.NamedTemporaryFile("r") as peak:
            # A child's own figure would start at this process's size.
            watcher = [_GNU_TIME, "-f", "%M", "-o", peak.name] if self._watch_memory else []
            done = self.call(
                subprocess.run,
                [*watcher, *command],
                cwd=self.checkout.path,
                input=stdin,
                stdout=subprocess.PIPE if keep else subprocess.DEVNULL,
                stderr=subprocess.PIPE,
            )
            assert done.returncode == 0, f"{command}: {done.stderr.decode()}"
            self.megabytes = max(self.megabytes, int(peak.read() or 0) / 1024)
        return done.stdout.decode() if keep else None

    def call(self, function, *arguments, **options):
        began = time.perf_counter()
        result = function(*arguments, **options)
        self.seconds += time.perf_counter() - began
        return result


def measure(works, seconds_each=3.0):
    """The least time of each work, which is a checkout and a function of a Runner.

    They take turns, so that a busy moment slows all of them. A slow one gets more time, for a few runs.
    """
    first = {name: _run(*work, watch_memory=True) for name, work in works.items()}
    runs = {name: [run] for name, run in first.items()}
    for _ in range(MOST_RUNS - 1):
        for name, done in runs.items():
            if sum(run.cost for run in done) < seconds_each * (_PATIENCE if len(done) < FEWEST_RUNS else 1):
                done.append(_run(*works[name]))
    return {
        name: Timing(min(run.seconds for run in runs[name]), run.megabytes) for name, run in first.items()
    }


def within(checkout, works):
    return {name: (checkout, work) for name, work in works.items()}


def shown(seconds):
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.0f} ms"


def _run(checkout, work, **options):
    runner, began = Runner(checkout, **options), time.perf_counter()
    work(runner)
    runner.cost = max(
        runner.seconds, (time.perf_counter() - began) / _PATIENCE
    )  # Its other steps take time too.
    return runner
