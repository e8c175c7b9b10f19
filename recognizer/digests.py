"""Digests of values and of the code, for cache keys and for seeds."""

import hashlib
from functools import cache
from pathlib import Path

import numpy as np


def digest(*values: object) -> str:
    """A cache key. The values are strings, numbers, and sequences or dataclasses of them."""
    return hashlib.sha256(repr(values).encode()).hexdigest()


@cache
def code_version() -> str:
    """A digest of this package's source, so that no cached feature or result outlives the code."""
    return digest(*(path.read_bytes() for path in source_files()))


def source_files() -> list[Path]:
    return sorted(Path(__file__).parent.rglob("*.py"))


def seeded(*parts: object) -> np.random.Generator:
    """A generator that depends on these values alone."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()))
