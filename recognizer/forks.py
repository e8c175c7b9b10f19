"""Shares work among forked processes.

Work on short clips mostly holds the GIL, so threads gain little, and a spawned process would run the user's
script again.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from recognizer.errors import RecognizerError

NICENESS = 5
"""The caller alone takes in what all the processes produce, so it should have a core to itself."""
MOST_FOR_A_MAP = 4

_calls: list[Callable[[], object]] = []
"""In a fork of `map_in_forks`, all of the work."""


class Forks(NamedTuple):
    pool: Executor
    size: int


def may_fork() -> bool:
    """Forking is safe only on Linux, and only where no other thread may hold a lock."""
    alone = threading.active_count() == 1 and not multiprocessing.current_process().daemon
    return alone and sys.platform == "linux"


@contextmanager
def forked(count: int, prepare: Callable[[], object]) -> Iterator[Forks | None]:
    """Start processes that each call `prepare` at once. Give None where the caller should work alone."""
    if count < 1 or not may_fork():
        yield None
        return
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start, (prepare,))
    try:
        pool.submit(int)  # A pool forks when it gets its first task.
        yield Forks(pool, count)
    finally:
        pool.shutdown(cancel_futures=True)


def map_in_forks(work: Callable[..., Any], *arguments: Iterable[object]) -> list[Any]:
    """Like `map`, with the calls dealt out in turn to this process and its forks.

    The forks inherit `work` and its arguments, so only the results must be picklable.
    """
    calls = [partial(work, *given) for given in zip(*arguments, strict=True)]
    count = min(os.cpu_count() or 1, MOST_FOR_A_MAP, len(calls))
    with forked(count - 1, partial(_calls.extend, calls)) as forks:
        if not forks:
            return [call() for call in calls]
        try:
            theirs = forks.pool.map(_call, [slice(first, None, count) for first in range(1, count)])
            shares = [[call() for call in calls[::count]], *theirs]
        except BrokenExecutor:
            raise RecognizerError("A process that shared the work died. Memory may have run out.") from None
    return [shares[index % count][index // count] for index in range(len(calls))]


def _call(share: slice) -> list[object]:
    return [call() for call in _calls[share]]


def _start(prepare: Callable[[], object]) -> None:
    """Leave Ctrl-C to the parent, and end if it is killed."""

    def watch() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    gc.freeze()  # A collection would touch, and so copy, all that was inherited.
    os.nice(NICENESS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    prepare()
