"""Shares a fit among threads, and keeps the linear algebra in each from starting more."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any

from threadpoolctl import threadpool_limits

from recognizer.imports import IMPORT_LOCK

THREADS = 2
"""More would mostly wait for the interpreter."""

Mapper = Callable[..., Iterable[Any]]
"""The built-in `map`, or a function that gives the same values sooner."""


def map_on_threads(work: Callable[..., Any], *arguments: Iterable[object]) -> list[Any]:
    with ThreadPoolExecutor(THREADS) as executor:
        return list(executor.map(work, *arguments))


def one_thread(*, learning: bool) -> threadpool_limits:
    """Limit the linear algebra. More threads would change its rounding, and mostly wait for each other.

    The limit reaches only what is loaded. SciPy has a BLAS of its own, which `learning` may call.
    """
    with IMPORT_LOCK:  # The limit walks the loaded libraries, which an import would add to.
        if learning:
            import_module("scipy.linalg")
        return threadpool_limits(1)
