"""WER of the recommended recipes and the published systems. Exits with 1 if a target is missed."""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import recognizer
from benchmarks.harness import print_table, public_audio

PROTOCOLS = ("loo", "takes:4", "takes:1", "loso")
PUBLISHED_TOLERANCE = 2.0


@dataclass(frozen=True)
class Case:
    corpus: str
    protocol: str
    features: str | None = None
    matcher: str | None = None
    endpoints: str | None = None
    low: float = 0
    high: float = 100


def recommended() -> Iterator[Case]:
    for corpus, limits in {"fsdd": (0.3, 0.6, 2.0, 7.0), "arabic": (1.0, 0.7, 2.5, 4.5)}.items():
        for protocol, limit in zip(PROTOCOLS, limits, strict=True):
            yield Case(corpus, protocol, high=limit)
    yield from (Case("fsdd", "split:5"), Case("arabic", "split:2"), Case("arabic", "pooled"))
    yield from (Case("speech-commands", protocol) for protocol in ("loo", "takes:1", "loso"))
    yield Case("an4-digits", "loso:folds=5")


def core() -> Iterator[Case]:
    for corpus, protocol, limit in ("fsdd", "loo", 0.4), ("fsdd", "takes:4", 1.0), ("arabic", "loo", 1.4):
        yield Case(corpus, protocol, "mfcc", "dtw", high=limit)
    yield from (Case(corpus, "loso", "mfcc", "dtw") for corpus in ("fsdd", "arabic", "speech-commands"))


def published() -> Iterator[Case]:
    references = {
        ("ar16", "aligned"): (1.60, 4.73, 13.7, 33.4),
        ("linear17", "dtw-basic"): (4.83, 10.4, 20.5, 40.3),
        ("bark17", "dtw-basic"): (4.57, 9.67, 20.5, 39.8),
    }
    for system, figures in references.items():
        for protocol, wer in zip(PROTOCOLS, figures, strict=True):
            yield Case(
                "fsdd", protocol, *system, "none", wer - PUBLISHED_TOLERANCE, wer + PUBLISHED_TOLERANCE
            )


def pretrained() -> Iterator[Case]:
    yield Case("fsdd", "loso", "whisper", "dtw", high=3.0)
    yield Case("fsdd", "loso", "whisper+pca:dims=48+wccn", "dtw", high=3.0)


GROUPS = {group.__name__: group for group in (recommended, core, published, pretrained)}


@cache
def corpus(name: str) -> "recognizer.Corpus":
    return recognizer.load_corpus(public_audio("corpora", name))


def percent(speakers: list[dict]) -> float:
    return 100 * sum(one["errors"] for one in speakers) / sum(one["words"] for one in speakers)


def measure(case: Case, threads: int | None) -> list[object]:
    report = recognizer.evaluate(
        corpus(case.corpus),
        case.features,
        case.matcher,
        case.protocol,
        endpoints=case.endpoints,
        threads=threads,
    )
    [result] = report.to_dict()["results"]
    everyone = sorted({recording.speaker for recording in corpus(case.corpus)})
    halves = [[result["speakers"][s] for s in everyone[i::2] if s in result["speakers"]] for i in (0, 1)]
    wer = 100 * result["wer"]
    verdict = "" if case.high == 100 else "met" if case.low <= round(wer, 9) <= case.high else "MISSED"
    system = f"`{result['features']}` x `{result['matcher']}`"
    figures = [f"{figure:.2f}" for figure in (wer, *map(percent, halves))]
    return [case.corpus, f"`{case.protocol}`", system, result["words"], *figures, verdict]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=["recommended", "core", "published"])
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    verdicts = []

    def rows() -> Iterator[list[object]]:
        for group in options.groups:
            for case in GROUPS[group]():
                row = measure(case, options.threads)
                verdicts.append(row[-1])
                yield row

    print_table(
        ["Corpus", "Protocol", "System", "Words", "WER %", "Odd speakers", "Even speakers", "Target"], rows()
    )
    sys.exit("MISSED" in verdicts)


if __name__ == "__main__":
    main()
