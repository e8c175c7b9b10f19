"""Child processes that are restarted when they die, and that never outlive their parent."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.process import BaseProcess
from typing import Self

from django.db import Error, connections

from speechlab.jobs.execution import release_jobs_of

logger = logging.getLogger(__name__)

GRACE_SECONDS = 3
RESTART_SECONDS = 1
STOPPED = "Its worker was stopped."


class Children:
    """A context manager that runs each function in a process group of its own."""

    def __init__(self, functions: Sequence[Callable[[], object]]) -> None:
        self._functions = functions
        self._running: list[tuple[BaseProcess, float]] = []

    def __enter__(self) -> Self:
        if sys.platform == "darwin":
            export_proxies()
        self._running = [self._start(function) for function in self._functions]
        return self

    def revive(self) -> None:
        for index, (process, started) in enumerate(self._running):
            if not process.is_alive() and time.monotonic() - started > RESTART_SECONDS:
                logger.warning(
                    "Process %s ended with status %s; restarting it", process.pid, process.exitcode
                )
                self._running[index] = self._start(self._functions[index])
                _bury(process, f"Its process died with status {process.exitcode}.", faults=1)

    def join(self) -> None:
        for process, _ in self._running:
            process.join()

    def __exit__(self, *exception: object) -> None:
        for process, _ in self._running:
            process.terminate()
        deadline = time.monotonic() + GRACE_SECONDS
        for process, _ in self._running:
            process.join(max(deadline - time.monotonic(), 0))
            _bury(process, STOPPED, faults=0)

    @staticmethod
    def _start(function: Callable[[], object]) -> tuple[BaseProcess, float]:
        connections.close_all()  # a connection must not cross a fork
        process = multiprocessing.get_context("fork").Process(target=_run, args=(function, os.getpid()))
        process.start()
        return process, time.monotonic()


def export_proxies() -> None:
    """Put the system's proxies in the environment, where every HTTP library looks first.

    On macOS they would otherwise ask the system, which crashes a forked process. Any one of these variables
    keeps them from asking, so `no_proxy` is always set.
    """
    from urllib import request

    for scheme, address in ({"no": "localhost,127.0.0.1"} | request.getproxies()).items():
        os.environ.setdefault(f"{scheme}_proxy", address)


def _bury(process: BaseProcess, cause: str, *, faults: int) -> None:
    assert process.pid
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.join()
    with suppress(Error):  # then the lease frees the job
        release_jobs_of(process.pid, cause, faults=faults)


def _run(function: Callable[[], object], parent: int) -> None:
    # With a process group of its own, Ctrl-C reaches only the parent, which then stops its children in order.
    os.setpgid(0, 0)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def die_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=die_with_parent, daemon=True).start()
    function()
