"""`dtw_matrix` against dtaidistance's C code, one thread each.

For AVX2 alone on a processor with AVX-512, set both `NUMBA_CPU_NAME=haswell` and `NUMBA_CPU_FEATURES=`.
Without the second, numba still uses every instruction that the processor has.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from dtaidistance import dtw_ndim

import recognizer
from benchmarks.harness import best_in_turn, best_time, print_table, public_audio
from recognizer.data.frames import Clip
from recognizer.dtw.packing import Joined, Packed
from recognizer.dtw.rules import Rules
from recognizer.features import FRONT_ENDS

Sequences = list[np.ndarray]
TOLERANCE = 1e-5


def fsdd_cepstra(count: int) -> Sequences:
    corpus = recognizer.load_corpus(public_audio("corpora", "fsdd"))
    audio = corpus.audio(corpus.recordings[:: len(corpus.recordings) // count])
    statics = FRONT_ENDS.parse("mfcc").extract([Clip(samples, 0, len(samples)) for samples in audio])
    return [frames.values.astype(np.float64) for frames in statics]


def cases() -> Iterator[tuple[str, Sequences, Sequences | None]]:
    speech, rng = fsdd_cepstra(500), np.random.default_rng(0)
    width = speech[0].shape[1]
    yield f"500 FSDD sequences, {width} dimensions", speech, None
    for dimensions, stride in ((2, 1), (39, 2), (64, 2)):
        mixing = rng.normal(size=(width, dimensions))
        yield (
            f"{500 // stride} of them, {dimensions} dimensions",
            [one @ mixing for one in speech[::stride]],
            None,
        )
    frames = np.concatenate(speech)
    yield "500 sequences of 10 frames", np.split(frames[:5000], 500), None
    yield "20 sequences of 1,000 frames", np.split(np.resize(frames, (20_000, width)), 20), None
    yield "One query of median length against 50", [sorted(speech[::10], key=len)[25]], speech[5::10]


def peer(sequences: Sequences, others: Sequences | None) -> np.ndarray:
    """Its distances, which are square roots of costs: the upper triangle, or the block asked for."""
    everything = sequences + (others or [])
    block = ((0, len(sequences)), (len(sequences), len(everything))) if others else None
    return dtw_ndim.distance_matrix(everything, block=block, compact=True, use_c=True, parallel=False)


def measure(name: str, sequences: Sequences, others: Sequences | None) -> list[str]:
    costs = recognizer.dtw_matrix(sequences, others)
    costs = costs.ravel() if others else costs[np.triu_indices(len(costs), 1)]
    results = []
    theirs, ours = best_in_turn(
        lambda: best_time(lambda: results.append(peer(sequences, others)), repeats=100 if others else 1),
        lambda: best_time(lambda: recognizer.dtw_matrix(sequences, others), repeats=100 if others else 3),
    )
    error = np.abs(np.sqrt(costs) / results[0] - 1).max()
    if not error < TOLERANCE:
        raise SystemExit(f"{name}: the distances differ by {error:.1e}")
    return [name, f"{1000 * theirs:.2f}", f"{1000 * ours:.2f}", f"{theirs / ours:.1f}x", f"{error:.0e}"]


def rounding(speech: Sequences, dimensions: int) -> list[object]:
    """Time the kernel on frames of 16 bits, as the matcher `dtw` runs it, against the same in 32."""
    mixing = np.random.default_rng(0).normal(size=(speech[0].shape[1], dimensions))
    frames, rules = Joined.of([one @ mixing for one in speech]), Rules("cosine", "symmetric2", normalize=True)
    kernels = [partial(Packed(frames, rules, rounded=choice).costs, frames) for choice in (False, True)]
    exact, rounded = best_in_turn(*(partial(best_time, kernel) for kernel in kernels))
    return [dimensions, f"{exact / rounded:.2f}x", f"{np.abs(kernels[0]() - kernels[1]()).max():.0e}"]


if __name__ == "__main__":
    header = ["Work", "dtaidistance, ms", "dtw_matrix, ms", "Ratio", "Largest relative difference"]
    print_table(header, (measure(*case) for case in cases()))
    print()
    header = ["Dimensions", "Speed in 16 bits", "Largest difference"]
    print_table(header, map(partial(rounding, fsdd_cepstra(200)), (13, 25, 385)))
