"""From FSDD's folder to a report, as whole processes, against a librosa and dtaidistance script."""

import os
import sys
import tempfile
from collections.abc import Iterator

from benchmarks.harness import best_in_turn, print_table, public_audio, whole_process
from recognizer.evaluation.settings import CORE
from tests.support.instance import Instance

LIBRARY = (
    "import recognizer as r, sys; print(r.evaluate(r.load_corpus(sys.argv[1]), ['mfcc'], ['dtw'], 'loo'))"
)


def timings() -> Iterator[tuple[str, float]]:
    fsdd = public_audio("corpora", "fsdd")

    def library(**environment: str) -> float:
        return whole_process([sys.executable, "-c", LIBRARY, fsdd], os.environ | environment)[0]

    def commands(*choices: object) -> tuple[float, float]:
        with tempfile.TemporaryDirectory() as folder:
            app = Instance(folder, SPEECHLAB_WORKERS=str(os.cpu_count()))
            steps = (["import_corpus", fsdd], ["evaluate", *choices])
            first, second = (
                whole_process(app.command(*s, "--study", "fsdd"), app.environment)[0] for s in steps
            )
            return first + second, second

    def first_run() -> float:
        with tempfile.TemporaryDirectory() as empty:
            return library(NUMBA_CACHE_DIR=empty)

    one = ("--features", "mfcc", "--matchers", "dtw")
    twelve = ("--features", *CORE.features, "--matchers", *CORE.matchers)
    timers = {
        "the script": lambda: whole_process([sys.executable, "-m", "benchmarks.peer_script", fsdd])[0],
        "library, `mfcc` × `dtw`": library,
        "the same on a first run, compiling the kernel": first_run,
        "`import_corpus` into an empty instance, then `evaluate`": lambda: commands(*one)[0],
        "`evaluate` of all twelve core combinations": lambda: commands(*twelve)[1],
    }
    yield from zip(timers, best_in_turn(*timers.values()), strict=True)


def rows() -> Iterator[list[str]]:
    script = 0.0
    for work, seconds in timings():
        script = script or seconds
        yield [work, f"{seconds:.1f}", f"{script / seconds:.1f}×"]


if __name__ == "__main__":
    print_table(["FSDD, `loo`", "seconds", "speed against the script"], rows())
