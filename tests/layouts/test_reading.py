import subprocess
import sys

from recognizer import load_corpus
from tests.support.corpora import fsdd_names, make_folder
from tests.support.needs import need

# In a process of its own, since workers are forked only where there is a single thread.
SCRIPT = """
import os, sys
from recognizer.corpora import corpus
from recognizer.corpora.readers import reading
from recognizer.corpora.readers.layouts import read_layout

reading.BATCH_FILES = corpus.BATCH_FILES = 2, 2
os.cpu_count = lambda: 2
loaded = corpus.load_corpus(sys.argv[1])
print(loaded.recordings, loaded.refused)

def die(data):
    os._exit(1)

with corpus.forked_decoders(2) as decoders:
    list(reading.process_files(read_layout(sys.argv[1]), die, print, decoders=decoders))
"""


def test_workers_give_what_one_process_does_and_their_death_is_reported(tmp_path):
    need(sys.platform == "linux", "Linux")
    corpus = load_corpus(make_folder(tmp_path, dict.fromkeys(fsdd_names()) | {"1_ann_7.wav": b"text"}))
    done = subprocess.run([sys.executable, "-c", SCRIPT, tmp_path], capture_output=True, text=True)
    assert done.stdout == f"{corpus.recordings} {corpus.refused}\n"
    assert "CorpusError: A process died while decoding 0_ann_0.wav" in done.stderr
