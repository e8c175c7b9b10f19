"""The reduction study: how few coefficients, and how few bits, a client can send.

It is one ordinary evaluation of many features (`systems`) and a reading of its results (`summary`).
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from recognizer.evaluation.noise_scores import scored
from recognizer.quantities import Decibels
from recognizer.reduction import systems
from recognizer.reduction.summary import Summary, summarise

if TYPE_CHECKING:
    from recognizer.data.corpus import Corpus


def study(
    corpus: "Corpus",
    noise: Sequence[str | Path] = systems.NOISE,
    *,
    snr: Sequence[Decibels] | None = None,
    matcher: str = systems.MATCHER,
    protocol: str = systems.PROTOCOL,
    endpoints: str = systems.ENDPOINTS,
    threads: int | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Summary:
    """Run the whole study in this process, with clean training."""
    from recognizer.evaluation.evaluate import evaluate

    report = evaluate(
        corpus,
        systems.FEATURES,
        [matcher],
        protocol,
        endpoints=endpoints,
        noise=noise,
        snr=snr,
        threads=threads,
        progress=progress,
    )
    return summarise(scored(report.results))
