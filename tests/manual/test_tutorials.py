"""Follows each tutorial on an empty instance, by running the `sh` and `python` blocks of its page in turn.

A `console` block needs a person, or something that a person has done in the browser, and is not run.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.manual.pages import blocks, stand_in_checkout
from tests.support.instance import CHECKOUT

INTERPRETERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


@pytest.fixture
def follow(instance, tmp_path):
    """Return a function that runs a page's blocks, and returns what each printed."""
    stand_in_checkout(tmp_path)
    activated = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(CHECKOUT),
    }

    def run(language, code):
        command, environment = [*INTERPRETERS[language], code], instance.environment | activated
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{code}\n{done.stderr}"
        return done.stdout

    return lambda page: [run(*block) for block in blocks(CHECKOUT / page) if block[0] in INTERPRETERS]


def wers(printed):
    """Return the first percentage on each line of a report."""
    return [float(wer) for wer in re.findall(r"^.*?([\d.]+)%", printed, re.MULTILINE)]


def test_a_class_compares_four_systems_and_a_feature_of_its_own(follow):
    _, grid, own = follow("docs/tutorial-class.md")
    assert len(wers(grid)) == 4
    loudness, mfcc = wers(own)[:2]
    assert loudness > mfcc


def test_a_spotter_finds_a_take_that_it_has_not_heard(follow):
    _, heard = follow("docs/tutorial-web-page.md")
    assert [line.split("\t")[-1] for line in heard.splitlines()] == ["3"]


def test_a_strangers_pin_is_recognised_from_single_digits(follow):
    *_, heard = follow("docs/tutorial-telephone.md")
    assert heard.split()[-4:] == ["4", "0", "7", "1"]


def test_a_benchmark_has_its_baseline_and_scores_an_entry(follow, tmp_path):
    _, _, baseline, _, _, entry = follow("docs/tutorial-benchmark.md")
    assert f"{wers(baseline)[0]:.2f}%" in (tmp_path / "digits-v1/README.md").read_text()
    assert wers(entry)[0] < 50
