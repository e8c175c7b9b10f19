"""The released reduction study's own systems, in that release and in this checkout, as whole processes.

They run on FSDD under `split:15`, in two recorded noises at 0, 10 and 20 dB.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import print_table, public_audio, whole_process
from benchmarks.instances import checkouts

FEATURES = "from recognizer.reduction.systems import FEATURES; print(*FEATURES)"
STUDY = """
import numba, scipy.linalg, scipy.signal  # In the release, threads that import these at once can fail.
import sys, recognizer
corpus, first, second, *features = sys.argv[1:]
conditions = {"endpoints": "none", "noise": [first, second], "snr": [0, 10, 20]}
recognizer.evaluate(recognizer.load_corpus(corpus), features, ["hmm"], "split:15", **conditions)
"""


def environment(checkout: Path) -> dict[str, str]:
    return os.environ | {"PYTHONPATH": str(checkout), "PYTHONSAFEPATH": "1"}


def rows() -> Iterator[list[object]]:
    audio = public_audio("corpora", "fsdd"), *(public_audio("noise", n) for n in ("city.ogg", "dishes.flac"))
    with checkouts() as versions:
        listing = [sys.executable, "-c", FEATURES]
        features = subprocess.check_output(listing, env=environment(versions["released"]), text=True).split()
        for version, checkout in versions.items():
            study = [sys.executable, "-c", STUDY, *audio]
            whole_process([*study, "etsi-afe+tc:bits=10"], environment(checkout))  # compiles the kernels
            yield [
                version,
                len(features),
                f"{whole_process([*study, *features], environment(checkout))[0]:.0f}",
            ]


if __name__ == "__main__":
    print_table(["Version", "Systems", "Seconds"], rows())
