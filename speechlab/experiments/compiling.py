"""Has one process compile the DTW kernel while the others wait and then read it from numba's cache."""

from functools import cache
from importlib import import_module

from django.conf import settings

from recognizer.dtw.warping import dtw_matrix


@cache
def load_kernel() -> None:
    from filelock import FileLock

    import_module("recognizer.dtw.packing")  # numba is slow to import, and that needs no lock
    with FileLock(settings.DATA / "compile.lock"):
        dtw_matrix([[0.0, 1.0], [1.0, 0.0]])
