"""The claims of distributed recognition, as 0-20 dB means with 95% intervals."""

import argparse

import recognizer
from benchmarks.harness import public_audio
from recognizer.reduction import summarise, systems
from recognizer.systems.conditions import MEAN_LEVELS

PROTOCOLS = {"fsdd": "split:15", "arabic": "loso:folds=5", "an4-digits": "loso:folds=5"}
NOISES = ("coffee-shop.ogg", "city.ogg", "train.ogg", "dishes.flac")
PUBLISHED = [(systems.TRUNCATION, 10), ("greedy", 10), (systems.TRUNCATION, 9), ("hlda", 9)]
FEATURES = {
    "published": [systems.ADVANCED, *(systems.REDUCED[key] for key in PUBLISHED)],
    "methods": [systems.ADVANCED, *(systems.REDUCED[method, 10] for method in systems.METHODS)],
    "coding": [systems.ADVANCED, systems.BASIC, systems.FULL_RATE, systems.HALF_RATE, systems.QUARTER_RATE],
    "all": list(systems.FEATURES),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", choices=PROTOCOLS, default="fsdd")
    parser.add_argument("--systems", nargs="+", choices=FEATURES, default=["published"])
    parser.add_argument("--protocol")
    parser.add_argument("--multi-condition", action="store_true", help="train in the noises too")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()

    noises = [public_audio("noise", name) for name in NOISES]
    report = recognizer.evaluate(
        recognizer.load_corpus(public_audio("corpora", options.corpus)),
        [features for group in options.systems for features in FEATURES[group]],
        [systems.MATCHER],
        options.protocol or PROTOCOLS[options.corpus],
        endpoints=systems.ENDPOINTS,
        noise=noises,
        snr=MEAN_LEVELS,
        training_noise=noises if options.multi_condition else None,
        threads=options.threads,
    )
    summary = summarise(report.results)
    print(summary, *summary.against_truncation, sep="\n")
    for features, facts in {result.system.features: result.facts for result in report.results}.items():
        if dropped := [" ".join(fold["dropped"]) for fold in facts if "dropped" in fold]:
            print(f"{features} dropped, by fold: {'; '.join(dropped)}")


if __name__ == "__main__":
    main()
