"""WER of the recipes and the published systems. Exits with 1 if a target is missed."""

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
    preset: str | None = None


TARGETS = {
    ("fsdd", "loo"): (0.3, 0.3),
    ("fsdd", "takes:1"): (1.8, 1.3),
    ("fsdd", "loso"): (7.0, 1.5),
    ("arabic", "loo"): (0.55, 0.55),
    ("arabic", "takes:1"): (2.4, 0.6),
    ("arabic", "loso"): (2.5, 0.25),
    ("speech-commands", "loo"): (100, 100),
    ("speech-commands", "takes:1"): (100, 100),
    ("speech-commands", "loso"): (6.0, 3.0),
    ("an4-digits", "loso:folds=5"): (100, 100),
}
"""The highest WER allowed to `recommended` and to `pretrained`."""


def recommended() -> Iterator[Case]:
    yield from (Case(*key, high=limit) for key, (limit, _) in TARGETS.items())


def pretrained() -> Iterator[Case]:
    yield from (Case(*key, high=limit, preset="pretrained") for key, (_, limit) in TARGETS.items())


def adapted() -> Iterator[Case]:
    yield from (Case(*key, high=2.0 if key == ("fsdd", "loso") else 100, preset="adapted") for key in TARGETS)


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


GROUPS = {group.__name__: group for group in (recommended, pretrained, adapted, core, published)}


@cache
def corpus(name: str) -> "recognizer.Corpus":
    return recognizer.load_corpus(public_audio("corpora", name))


def measure(case: Case, threads: int | None) -> list[object]:
    report = recognizer.evaluate(
        corpus(case.corpus),
        case.features,
        case.matcher,
        case.protocol,
        preset=case.preset,
        endpoints=case.endpoints,
        threads=threads,
    )
    [result] = report.to_dict()["results"]
    wer = 100 * result["wer"]
    verdict = "" if case.high == 100 else "met" if case.low <= round(wer, 9) <= case.high else "MISSED"
    system = result["recipe"] or f"{result['features']} × {result['matcher']}"
    plain = f"{100 * result['unadapted']['wer']:.2f}" if result["unadapted"] else ""
    return [case.corpus, f"`{case.protocol}`", system, result["words"], f"{wer:.2f}", plain, verdict]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    verdicts = []

    def rows() -> Iterator[list[object]]:
        for group in options.groups:
            for case in GROUPS[group]():
                row = measure(case, options.threads)
                verdicts.append(row[-1])
                yield row

    print_table(["Corpus", "Protocol", "System", "Words", "WER %", "Unadapted", "Target"], rows())
    sys.exit("MISSED" in verdicts)


if __name__ == "__main__":
    main()
