"""The reduction study: how few coefficients, and how few bits, a client can send.

It is one ordinary evaluation of many features (`systems`) and a reading of its results (`summary`).
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from recognizer.quantities import Decibels
from recognizer.reduction import systems
from recognizer.reduction.summary import Summary, summarise

if TYPE_CHECKING:
    from recognizer.corpora.corpus import Corpus


def study(
    corpus: "Corpus",
    noise: Sequence[str | Path] = systems.NOISE,
    *,
    snr: Sequence[Decibels] | None = None,
    training_noise: Sequence[str | Path] | None = None,
    matcher: str = systems.MATCHER,
    protocol: str = systems.PROTOCOL,
    endpoints: str = systems.ENDPOINTS,
    threads: int | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Summary:
    """Run the whole study in this process.

    Args:
        corpus: The recordings to train and test on.
        noise: The test noises: audio files, or the names of generated kinds.
        snr: The test levels in dB; by default clean and 20 to -5 dB.
        training_noise: The noises of multi-condition training; by default training is clean.
        matcher: The matcher that every feature is tested with.
        protocol: How recordings are held out.
        endpoints: The endpointer.
        threads: How many threads to use; by default one per core.
        progress: Called with the amount of work done and its total.
    """
    from recognizer.evaluation.evaluate import evaluate

    report = evaluate(
        corpus,
        systems.FEATURES,
        [matcher],
        protocol,
        endpoints=endpoints,
        noise=noise,
        snr=snr,
        training_noise=training_noise,
        threads=threads,
        progress=progress,
    )
    return summarise(report.results)
