"""Work that is spread over processes gives what `map` gives, whatever becomes of them."""

import os
import signal
import threading

import pytest

from gittrail.base.forking import forked_map

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="it needs fork")


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 3)
    monkeypatch.setattr(threading, "active_count", lambda: 1)  # pytest-xdist has a thread of its own.


def is_gone(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    return False


def test_results_come_in_order_from_other_processes():
    found = list(forked_map(lambda part: (os.getpid(), str(part) * 100_000), range(10)))
    assert [text for _, text in found] == [str(part) * 100_000 for part in range(10)]
    workers = {pid for pid, _ in found}
    assert len(workers) == 3 and all(map(is_gone, workers))


def test_the_parts_of_a_killed_child_are_done_all_the_same():
    parent = os.getpid()

    def work(part):
        if part == 4 and os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return -part

    assert list(forked_map(work, range(10))) == [-part for part in range(10)]


def test_an_error_is_raised_where_map_would_raise_it():
    results = forked_map(lambda part: 1 / (2 - part), range(10))
    assert [next(results), next(results)] == [0.5, 1]
    with pytest.raises(ZeroDivisionError):
        next(results)


def test_no_child_outlives_a_reader_that_stops():
    results = forked_map(lambda _: (os.getpid(), bytes(2**20)), range(30))
    workers = [next(results)[0] for _ in range(3)]
    results.close()
    assert all(map(is_gone, workers))


def test_the_work_is_done_here_if_no_process_can_be_started(monkeypatch):
    def refuse():
        raise BlockingIOError

    monkeypatch.setattr(os, "fork", refuse)
    assert list(forked_map(lambda _: os.getpid(), range(10))) == [os.getpid()] * 10


def test_a_program_with_threads_is_not_forked(monkeypatch):
    monkeypatch.setattr(threading, "active_count", lambda: 2)
    assert set(forked_map(lambda _: os.getpid(), range(10))) == {os.getpid()}
