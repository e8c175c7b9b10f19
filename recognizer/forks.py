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
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from recognizer.errors import RecognizerError

MOST_FOR_A_MAP = 4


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
    if count < 2 or not may_fork():
        yield None
        return
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start, (prepare,))
    try:
        pool.submit(int)  # A pool forks when it gets its first task.
        yield Forks(pool, count)
    finally:
        pool.shutdown(cancel_futures=True)


def map_in_forks(work: Callable[..., Any], *arguments: Iterable[object]) -> list[Any]:
    """Like `map`, with the calls dealt out in turn to this process, which takes the first, and its forks.

    The forks inherit `work` and its arguments, so only their results must be picklable.
    """
    calls = [partial(work, *given) for given in zip(*arguments, strict=True)]
    count = min(os.cpu_count() or 1, MOST_FOR_A_MAP, len(calls) or 1) if may_fork() else 1
    with ExitStack() as stack:
        pipes = [stack.enter_context(_calling(calls[first::count])) for first in range(1, count)]
        own = iter([call() for call in calls[::count]])
        sources = [partial(next, own), *(partial(_receive, pipe) for pipe in pipes)]
        return [sources[index % count]() for index in range(len(calls))]


@contextmanager
def _calling(calls: Sequence[Callable[[], object]]) -> Iterator[Connection]:
    """Have a fork send each result, or an exception. A pool would keep a thread here, and wait on Ctrl-C."""

    def send() -> None:
        try:
            # All the calls come first, since the pipe blocks until the caller has done its own share.
            results = [call() for call in calls]
            for result in results:
                sender.send(result)
        except Exception as error:
            sender.send(error)

    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=_start, args=(send,))
    with receiver:
        with sender:
            process.start()
        try:
            yield receiver
        finally:
            process.kill()
            process.join()


def _receive(pipe: Connection) -> object:
    try:
        answer = pipe.recv()
    except (EOFError, OSError):
        raise RecognizerError("A process that shared the work died. Memory may have run out.") from None
    if isinstance(answer, Exception):
        raise answer
    return answer


def _start(prepare: Callable[[], object]) -> None:
    """Leave Ctrl-C to the parent, and end if it is killed."""

    def watch() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    gc.freeze()  # A collection would touch, and so copy, all that was inherited.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    prepare()
