"""The example clients of a spotter: the Python client's start and memory, and the page's speed on one thread.

The spotter knows ten digits, from five takes each of one synthetic voice.
Usage: python -m benchmarks.clients
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import print_table, whole_process
from recognizer.audio.telephone import to_wav
from recognizer.quantities import WIDEBAND_RATE as RATE
from tests.support.spotter_page import EXAMPLE, ROOT, spotter_page

SECONDS, REPEATS = 60, 3
# A child's peak memory starts from its parent's, so this process fits nothing itself.
FIT = """
import sys, recognizer
own = recognizer.load_corpus(sys.argv[1]).select(lambda take: take.speaker == "synth-b")
recognizer.fit(own, preset="spotter").save(sys.argv[2])
"""
LISTEN = """async (seconds) => {
  const spotter = await (await import("./spotter.js")).load(await (await fetch("words.onnx")).arrayBuffer());
  const samples = Float32Array.from({ length: seconds * spotter.rate }, () => Math.random() / 10);
  const started = performance.now();
  await spotter.stream(() => {})(samples);
  return (performance.now() - started) / 1000;
}"""


def python_client(model: Path, seconds: float) -> tuple[float, float]:
    """The least time that the whole process takes on so much noise, and its megabytes."""
    wav = model.with_suffix(".wav")
    wav.write_bytes(to_wav(np.random.default_rng(0).random(round(seconds * RATE), np.float32) / 10, RATE))
    return min(whole_process([sys.executable, EXAMPLE / "listen.py", model, wav]) for _ in range(REPEATS))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        model = Path(folder, "words.onnx")
        subprocess.run([sys.executable, "-c", FIT, ROOT / "speechlab" / "sample", model], check=True)
        (start, _), (whole, megabytes) = python_client(model, 0.1), python_client(model, SECONDS)
        with spotter_page(Path(folder)) as page:
            in_browser = min(page.evaluate(LISTEN, SECONDS) for _ in range(REPEATS))
    print_table(
        ["Client", "Start, s", "Memory, MB", "Times real time"],
        [
            ["`listen.py`", f"{start:.2f}", f"{megabytes:.0f}", f"{SECONDS / (whole - start):.0f}"],
            ["`spotter.js` in Chromium", "", "", f"{SECONDS / in_browser:.0f}"],
        ],
    )
