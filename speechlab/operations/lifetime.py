"""How `serve` and `worker` keep running, and end."""

import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache

from django.conf import settings

from recognizer.digests import code_version, source_files
from speechlab.experiments.live import warm_up
from speechlab.jobs.supervisor import supervise


def run_until_stopped(processes: dict[str, int], others: Sequence[Callable[[], object]] = ()) -> None:
    """In a checkout, start afresh when `recognizer` is edited, so that no worker runs code that is gone."""
    code_version()  # cached now, it describes the code that was loaded, whatever happens on disk
    for stop in (signal.SIGINT, signal.SIGTERM):  # a script's background job starts with SIGINT ignored
        signal.signal(stop, signal.default_int_handler)
    at_start = _edits(0)
    with suppress(KeyboardInterrupt):
        supervise(
            processes,
            others,
            lambda: not settings.INSTALLED and _edits(int(2 * time.monotonic())) != at_start,
            warm_up,
        )
        print("The recogniser's code has changed. Restarting.", file=sys.stderr, flush=True)
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


@lru_cache(maxsize=1)
def _edits(half_second: int) -> list[float] | None:
    with suppress(FileNotFoundError):  # an editor is replacing a file
        return [path.stat().st_mtime for path in source_files()]
    return None
