"""Has one process compile the DTW kernel while the others wait and then read it from numba's cache."""

from functools import cache

import numpy as np
from django.conf import settings

from recognizer.dtw.rules import Rules
from recognizer.imports import IMPORT_LOCK


@cache
def load_kernel() -> None:
    from filelock import FileLock

    with IMPORT_LOCK:
        from recognizer.dtw.packing import Joined, Packed

    frames = Joined.of([np.zeros((1, 1))])
    with FileLock(settings.DATA / "compile.lock"):
        for rounded in (True, False):
            Packed(frames, Rules(), rounded=rounded).costs(frames)
