"""Keeps linear algebra on one thread. More would change the rounding, and mostly wait for each other."""

from importlib import import_module

from threadpoolctl import threadpool_limits

from recognizer.imports import IMPORT_LOCK


def one_thread(*, learning: bool) -> threadpool_limits:
    """The limit reaches only what is loaded. SciPy has a BLAS of its own, which `learning` may call."""
    if learning:
        with IMPORT_LOCK:
            import_module("scipy.linalg")
    return threadpool_limits(1)
