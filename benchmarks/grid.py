"""Seconds for every feature and every protocol with each matcher, on FSDD in memory, with all cores."""

import time
from functools import partial

import recognizer
from benchmarks.harness import best_time, print_table, public_audio
from recognizer.features import FRONT_ENDS
from recognizer.matchers import MATCHERS

PROTOCOLS = ("takes:4", "takes:1", "pooled", "loso", "split:5")

if __name__ == "__main__":
    corpus = recognizer.load_corpus(public_audio("corpora", "fsdd"))
    features, matchers = (
        sorted(set(FRONT_ENDS.parts) - {"whisper"}),
        sorted(set(MATCHERS.parts) - {"spotter"}),
    )
    recognizer.evaluate(corpus.select(lambda r: r.take < 2), features, matchers)  # loads the kernels

    def seconds(feature: str, matcher: str | None, protocol: str) -> str:
        work = partial(recognizer.evaluate, corpus, [feature], matcher and [matcher], protocol)
        return f"{best_time(work, repeats=1, clock=time.perf_counter):.1f}"

    print_table(
        ["Under `loo`", *matchers], ([f, *(seconds(f, m, "loo") for m in matchers)] for f in features)
    )
    rows = (
        [p, *(seconds("mfcc", m, p) for m in matchers), seconds("recommended", None, p)]
        for p in ("loo", *PROTOCOLS)
    )
    print_table(["With `mfcc`", *matchers, "recommended recipe"], rows)
