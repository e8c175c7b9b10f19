"""How many times faster than real time the ETSI front ends run, on one core."""

import sys

import numpy as np
from threadpoolctl import threadpool_limits

import recognizer
from benchmarks.harness import best_time, print_table, public_audio
from recognizer.data.frames import Clip
from recognizer.features import FRONT_ENDS
from recognizer.quantities import RATE, Samples

REQUIRED = 300


def speed(name: str, audio: list[Samples]) -> float:
    """Only the audio given counts as real time, not the lead-in that a trimmed clip gets."""
    front_end, clips = FRONT_ENDS.parse(name), [Clip(samples, 0, len(samples)) for samples in audio]
    front_end.extract(clips[:1])
    return sum(map(len, audio)) / RATE / best_time(lambda: front_end.extract(clips))


def main() -> None:
    words, strings = (
        recognizer.load_corpus(public_audio("corpora", name)) for name in ("fsdd", "an4-digits")
    )
    inputs = {
        "FSDD, trimmed words": words.audio(words.recordings[::3]),
        "AN4, digit strings": strings.audio(strings.recordings),
        "one clip of 60 s": [np.concatenate(strings.audio(strings.recordings))[: 60 * RATE]],
    }
    with threadpool_limits(1):
        speeds = {
            label: [speed(name, audio) for name in ("etsi-afe", "etsi-basic")]
            for label, audio in inputs.items()
        }
    print_table(
        ["Input", "etsi-afe", "etsi-basic"],
        ([label, *(f"{s:,.0f}x" for s in row)] for label, row in speeds.items()),
    )
    if min(afe for afe, _ in speeds.values()) < REQUIRED:
        sys.exit(f"etsi-afe must run at least {REQUIRED} times faster than real time.")


if __name__ == "__main__":
    main()
