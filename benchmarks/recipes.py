"""The time and memory of the recommended recipes. Each figure is from a process of its own.

Name some rows to run only those. With `--against FOLDER`, the checkout in that folder runs them as well.
The corpora of `growth` and `large` are FSDD played at ten speeds, as 60 speakers, in a temporary folder.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.harness import print_table, public_audio, whole_process

HERE = Path(__file__).parents[1]
SAMPLING_SECONDS = 0.2
LOSO, FIT = "recognizer.evaluate({}, protocol='loso')", "recognizer.fit(corpus, preset='{}')"
TWO_TAKES = "corpus.select(lambda r: r.take < 2)"
SIX_SPEAKERS = "corpus.select(lambda r: r.take < 2 and r.speaker.endswith('4'))"
ROWS = {
    "loso": [("`loso`, Speech Commands", "speech-commands", LOSO.format("corpus"))],
    "growth": [
        ("`loso`, 120 recordings of 6 speakers", "larger", LOSO.format(SIX_SPEAKERS)),
        ("`loso`, 1,200 recordings of 60 speakers", "larger", LOSO.format(TWO_TAKES)),
    ],
    "fit": [("`fit`, FSDD", "fsdd", FIT.format("recommended"))],
    "memory": [("`loso`, FSDD", "fsdd", LOSO.format("corpus"))],
    "large": [
        (f"`fit` of `{preset}`, 30,000 recordings", "larger", FIT.format(preset))
        for preset in ("recommended", "pretrained")
    ],
}
PROGRAM = """
import os, resource, sys, time
import recognizer

corpus = recognizer.load_corpus(sys.argv[1])
cpu, wall = sum(os.times()[:4]), time.perf_counter()
{}
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 2**10)
print([sum(os.times()[:4]) - cpu, time.perf_counter() - wall, peak])
"""


def measured(checkout: Path, corpus: Path, work: str) -> list[float]:
    """Return the CPU seconds and the seconds of the work, and the peak megabytes with the corpus loaded.

    CPU time and memory include those of any forks.
    """
    command = [sys.executable, "-c", PROGRAM.format(work), str(corpus)]
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    process, together = psutil.Popen(command, cwd=checkout, env=environment, stdout=subprocess.PIPE), 0
    while process.poll() is None:
        time.sleep(SAMPLING_SECONDS)
        with suppress(psutil.Error):
            if forks := process.children():
                own = sum(fork.memory_full_info().uss for fork in forks)
                together = max(together, process.memory_info().rss + own)
    cpu, wall, alone = json.loads(process.communicate()[0])
    return [cpu, wall, max(alone, together) / 2**20]


def rows(names: list[str], checkouts: list[Path], scratch: Path) -> Iterator[list[str]]:
    for title, name, work in (row for each in names for row in ROWS[each]):
        corpus = scratch / name if name == "larger" else public_audio("corpora", name)
        if not corpus.exists():  # A process starts with its parent's peak memory, so this one stays small.
            whole_process([sys.executable, "-m", "benchmarks.scale", "--write", corpus])
        for checkout in checkouts:
            cpu, wall, peak = measured(checkout, corpus, work)
            yield [title, checkout.name, f"{cpu:.1f}", f"{wall:.1f}", f"{peak:,.0f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"some of {', '.join(ROWS)}")
    parser.add_argument("--against", type=Path, metavar="FOLDER")
    given = parser.parse_args()
    if unknown := set(given.rows) - set(ROWS):
        parser.error(f"there is no row {unknown.pop()}")
    checkouts = [HERE, given.against.resolve()] if given.against else [HERE]
    with tempfile.TemporaryDirectory() as folder:
        header = ["Work", "Checkout", "CPU seconds", "Seconds", "Peak MB"]
        print_table(header, rows(given.rows or list(ROWS), checkouts, Path(folder)))
