"""Compiles kernels with numba, and keeps them on disk for as long as all of their source is unchanged.

This extends numba's private cache, so `pyproject.toml` caps numba at the last version that was checked.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache
from numba.extending import overload

from recognizer.digests import PACKAGE, digest

_OWN_IMPORT = re.compile(r"^from recognizer\.([\w.]+) import (\([^)]*|.*)", re.MULTILINE)

# Lane kernels allocate nothing, and leaving out reference counts shortens their compilation and their loops.
_WITHOUT_RUNTIME: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_NO_WRAPPER: dict[str, Any] = {"no_cpython_wrapper": True}
_INLINED: Any = {"forceinline": True, **_WITHOUT_RUNTIME}
inlined = njit(**_INLINED, **_NO_WRAPPER)
chosen_by_types = partial(overload, jit_options=_INLINED)
"""Decorates a function that gets the types of another's arguments, and returns the code to inline."""


class _SourceCache(FunctionCache):
    """numba watches only the file that holds a kernel. This also watches the files that it imports."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _source_digest(Path(function.__code__.co_filename))

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # On a full disk, the next process compiles it again.
            super().save_overload(sig, data)


class _QuickCache(_SourceCache):
    """numba imports its whole compiler before it reads a cached function, which takes half a second.

    Lane kernels use nothing of its runtime, so they load without it.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        return self._load_overload(sig, target_context)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that allocates nothing and works on lanes."""
    return _cached(njit(nogil=True, **_WITHOUT_RUNTIME)(function), _QuickCache)


def compiled(function: Callable[..., Any]) -> Any:
    """Compile a function that may use NumPy and allocate arrays."""
    return _cached(njit(nogil=True, error_model="numpy")(function), _SourceCache)


def _cached(dispatcher: Any, kind: type[_SourceCache]) -> Any:
    with suppress(RuntimeError):  # With no writable folder, each process compiles for itself.
        dispatcher._cache = kind(dispatcher.py_func)
    return dispatcher


@cache
def _source_digest(file: Path) -> str:
    """Return a digest of a module, and of every module of this package that it imports by any route."""
    sources: dict[Path, str] = {}
    waiting = [file]
    while waiting:
        if (path := waiting.pop()) in sources or not path.is_file():
            continue
        sources[path] = path.read_text(encoding="utf-8")
        for module, names in _OWN_IMPORT.findall(sources[path]):
            home = PACKAGE.joinpath(*module.split("."))
            waiting += [home.with_suffix(".py"), *(home / f"{name}.py" for name in re.findall(r"\w+", names))]
    return digest(sorted(sources.values()))
