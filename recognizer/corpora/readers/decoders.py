"""The processes that decode a corpus's files on several cores."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from typing import NamedTuple

NICENESS = 5
"""The caller alone takes in what all the processes produce, so it should have a core to itself."""


class Decoders(NamedTuple):
    pool: Executor
    size: int


@contextmanager
def forked_decoders(count: int) -> Iterator[Decoders | None]:
    """Start the processes at once, so that they load FFmpeg while the caller lists the files.

    Decoding short clips holds the GIL, so threads gain nothing, and a spawned process would run the user's
    script again. Forking is safe only on Linux, and only where no other thread may hold a lock. Anywhere else
    this gives None, and the caller decodes.
    """
    alone = threading.active_count() == 1 and not multiprocessing.current_process().daemon
    if count < 2 or not alone or sys.platform != "linux":
        yield None
        return
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start)
    try:
        pool.submit(int)  # A pool forks when it gets its first task.
        yield Decoders(pool, count)
    finally:
        pool.shutdown(cancel_futures=True)


def _start() -> None:
    """Leave Ctrl-C to the parent, end if it is killed, and load FFmpeg."""

    def watch() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    os.nice(NICENESS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    import_module("recognizer.audio.decode")
