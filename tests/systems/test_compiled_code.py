"""The cache of compiled kernels never serves old code, and is not needed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import recognizer

KERNEL = """
from recognizer.dtw.inner import factor
from recognizer.kernels.compilation import kernel

@kernel
def scaled(value):
    return factor() * value
"""
INNER = "from recognizer.kernels.compilation import inlined\n\n@inlined\ndef factor():\n    return {}\n"
CALL = "from recognizer.dtw.outer import scaled; print(scaled(2), len(scaled.stats.cache_hits))"


@pytest.fixture
def package(tmp_path):
    """A copy of the library, with one more kernel that inlines a function from another file."""
    home = tmp_path / "recognizer"
    shutil.copytree(Path(recognizer.__file__).parent, home, ignore=shutil.ignore_patterns("__pycache__"))
    (home / "dtw/outer.py").write_text(KERNEL)
    (home / "dtw/inner.py").write_text(INNER.format(3))
    return home


def call(package, **environment):
    environment = os.environ | {"NUMBA_CACHE_DIR": "", "PYTHONDONTWRITEBYTECODE": "1"} | environment
    command = [sys.executable, "-c", CALL]
    return subprocess.check_output(command, cwd=package.parent, env=environment, text=True).split()


def test_an_edit_to_an_inlined_function_compiles_the_kernel_again(package):
    assert [call(package), call(package)] == [["6", "0"], ["6", "1"]]
    (package / "dtw/inner.py").write_text(INNER.format(5))
    assert call(package) == ["10", "0"]


def test_a_kernel_runs_where_no_folder_can_be_written(package):
    blocked = package / "dtw/__pycache__"
    blocked.write_text("A file in a folder's place stops root too.")
    assert call(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["6", "0"]
