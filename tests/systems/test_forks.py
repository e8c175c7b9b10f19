"""A fit shares its work among forks where that is safe, and gets what one process would."""

import shutil
import subprocess
import sys

import pytest

import recognizer
from tests.audio.sounds import SAMPLE
from tests.support.needs import need

SYSTEM = "mfcc16k+augment & fbank+augment+rocket:kernels=16", "hmm & ridge"
FIT = f"""
import os, sys, recognizer
os.cpu_count, forks = lambda: 3, []
corpus = recognizer.load_corpus(sys.argv[1]).select(lambda r: r.take < 2)
os.register_at_fork(before=lambda: forks.append(1))
heard = recognizer.fit(corpus, *{SYSTEM}).recognise(sys.argv[2])
print(bool(forks), heard.score, heard.candidates)
"""
DYING = """
import os
from recognizer.forks import map_in_forks
os.cpu_count, parent = lambda: 2, os.getpid()
print(map_in_forks(lambda a, b: (a * b, os.getpid() == parent), range(3), [4, 5, 6]))
map_in_forks(lambda _: os.getpid() == parent or os._exit(1), range(2))
"""


def run(program, *arguments):
    need(sys.platform == "linux", "Linux")
    return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("packed", [False, True])
def test_forks_change_no_fit_and_never_share_an_archive(packed, tmp_path, monkeypatch):
    monkeypatch.setattr("recognizer.systems.fitting.may_fork", lambda: False)
    corpus, word = recognizer.load_corpus(SAMPLE), SAMPLE / "7_synth-d_3.flac"
    heard = recognizer.fit(corpus.select(lambda r: r.take < 2), *SYSTEM).recognise(word)
    done = run(FIT, shutil.make_archive(tmp_path / "sample", "zip", SAMPLE) if packed else SAMPLE, word)
    assert done.stdout == f"{not packed} {heard.score} {heard.candidates}\n", done.stderr


def test_results_keep_their_order_and_the_death_of_a_fork_is_reported():
    done = run(DYING)
    assert done.stdout == "[(0, True), (5, False), (12, True)]\n"
    assert "RecognizerError: A process that shared the work died" in done.stderr
