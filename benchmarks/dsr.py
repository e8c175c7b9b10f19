"""The claims of distributed recognition, as 0-20 dB means with clean training and 95% intervals."""

import argparse

import recognizer
from benchmarks.harness import public_audio
from recognizer.reduction import scored, summarise, systems
from recognizer.systems.conditions import MEAN_LEVELS

PROTOCOLS = {"fsdd": "split:5", "arabic": "loso:folds=5"}
NOISES = ("coffee-shop.ogg", "city.ogg", "train.ogg", "dishes.flac")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", choices=PROTOCOLS, default="fsdd")
    parser.add_argument("--all", action="store_true", help="run the whole reduction study")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()

    claimed = [features for claim in systems.CLAIMS for features in (claim.baseline, claim.features)]
    report = recognizer.evaluate(
        recognizer.load_corpus(public_audio("corpora", options.corpus)),
        systems.FEATURES if options.all else claimed,
        [systems.MATCHER],
        PROTOCOLS[options.corpus],
        endpoints=systems.ENDPOINTS,
        noise=[public_audio("noise", name) for name in NOISES],
        snr=MEAN_LEVELS,
        threads=options.threads,
    )
    print(summarise(scored(report.results)))
    for features, facts in {result.system.features: result.facts for result in report.results}.items():
        if dropped := [" ".join(fold["dropped"]) for fold in facts if "dropped" in fold]:
            print(f"{features} dropped, by fold: {'; '.join(dropped)}")


if __name__ == "__main__":
    main()
