"""Digests of values and of the code, for cache keys and for seeds."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np

PACKAGE = Path(__file__).parent
LIBRARIES = ("av", "numba", "numpy", "scikit-learn", "scipy", "soxr")
"""The libraries whose versions can change a feature or a prediction."""


def digest(*values: object) -> str:
    """Return a cache key. The values are strings, numbers, and sequences or dataclasses of them."""
    return hashlib.sha256(repr(values).encode()).hexdigest()


@cache
def versions() -> dict[str, str]:
    """Return a digest of this package's source, and the version of each library that it computes with."""
    from importlib.metadata import version

    source = digest(*(hashlib.sha256(path.read_bytes()).hexdigest() for path in source_files()))
    return {"recognizer": source[:16]} | {name: version(name) for name in LIBRARIES}


def code_version() -> str:
    """Return a digest of `versions`, so that no cached feature or result outlives the code that made it."""
    return digest(versions())


def source_files() -> list[Path]:
    return sorted(PACKAGE.rglob("*.py"))


def seeded(*parts: object) -> np.random.Generator:
    """Return a random generator that depends on these values alone."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()))
