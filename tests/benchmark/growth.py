"""How time and memory grow at ten times the input."""

import re
import time

from tests.benchmark import works
from tests.benchmark.features import cell
from tests.benchmark.repositories import trail
from tests.benchmark.timing import measure
from tests.untidy.test_limits import WORK


def parser_rows():
    for name, (work, make) in WORK.items():
        small, large = (min(_seconds(work, given) for given in [make(size)] * 5) for size in (5, 50))
        yield [name, f"{large / small:.1f} times as long"]


def sparse_rows(kept, sizes, only):
    timed = {
        "`git status`": works.STATUS,
        **works.FIRST_QUESTIONS,
        **works.QUESTIONS,
        "`stats --by week`": works.command("stats", "--by", "week"),
        "`why FILE`": works.command("why", works.EDITED),
        "`op list`": works.command("op", "list"),
        "`doctor`": works.command("doctor"),
        "The gate on 1,000 commits": works.GATE,
        "pre-push": works.pre_push,
        "`op open` and `op close`": works.op,
        "A turn with its commit": works.WHOLE_TURN,
    }
    checkouts = [trail(kept / f"sparse-{ops}", ops, sparse=True) for ops in sizes]
    for name in filter(re.compile(only).search, timed):
        small, large = measure({each: (each, timed[name]) for each in checkouts}, 1).values()
        yield [name, cell(small), cell(large), f"{large.seconds / small.seconds:.1f} times"]


def _seconds(work, given):
    began = time.process_time()
    work(given)
    return time.process_time() - began
