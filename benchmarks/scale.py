"""Ten times FSDD's speakers against FSDD itself, and two workers against one.

The larger corpus is FSDD played at ten speeds, in a temporary folder. `--loso` adds speaker-independent runs.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import soxr

import recognizer
from benchmarks.harness import print_table, public_audio, whole_process
from recognizer.audio.telephone import to_wav
from recognizer.quantities import RATE
from tests.support.instance import Instance

SPEEDS = [0.91 + 0.02 * step for step in range(10)]
MFCC_DTW = ("--features", "mfcc", "--matchers", "dtw")


def write_larger(fsdd: Path, folder: Path) -> None:
    corpus = recognizer.load_corpus(fsdd)
    folder.mkdir()
    for r, samples in zip(corpus.recordings, corpus.audio(corpus.recordings), strict=True):
        for number, speed in enumerate(SPEEDS):
            played = soxr.resample(0.8 * samples, RATE * speed, RATE)
            (folder / f"{r.words[0]}_{r.speaker}{number}_{r.take}.wav").write_bytes(to_wav(played))


def rows(folder: Path) -> Iterator[list[str]]:
    fsdd = public_audio("corpora", "fsdd")
    # A process starts with its parent's peak memory, so this one must stay small.
    whole_process([sys.executable, "-m", "benchmarks.scale", "--write", larger := folder / "larger"])
    small, large = (Instance(folder / name) for name in ("small", "large"))

    def run(app: Instance, *arguments: object, workers: int = 2) -> tuple[float, float]:
        environment = app.environment | {"SPEECHLAB_WORKERS": str(workers)}
        return whole_process(app.command(*arguments, "--study", "digits"), environment)

    def row(work: str, seconds: float, megabytes: float, ratio: str = "") -> list[str]:
        return [work, f"{seconds:.1f}", f"{megabytes:.0f}", ratio]

    totals = []
    for app, corpus, size in ((small, fsdd, "3,000"), (large, larger, "30,000")):
        imported, evaluated = run(app, "import_corpus", corpus), run(app, "evaluate", *MFCC_DTW)
        totals.append(imported[0] + evaluated[0])
        ratio = f"{totals[1] / totals[0]:.1f}× FSDD's time" if app is large else ""
        yield row(f"import and `loo`, {size} recordings", totals[-1], max(imported[1], evaluated[1]), ratio)
        yield row(
            f"export for Kaldi, {size}", *run(app, "export_corpus", app.data / "out", "--format", "kaldi")
        )
    # Another seed shares no result with an earlier run.
    heavier = ("evaluate", "--features", "mfcc", "--matchers", "dtw", "dtw-basic", "dtw:k=1")
    one, two = (run(large, *heavier, "--seed", workers, workers=workers) for workers in (1, 2))
    yield row("three matchers on 30,000, one worker", *one)
    yield row("the same, two workers", *two, f"{one[0] / two[0]:.2f}× one worker's speed")
    if "--loso" in sys.argv:
        yield row("recommended `loso` recipe, 30,000", *run(large, "evaluate", "--protocol", "loso"))
        yield row("`mfcc` × `dtw` `loso`, 30,000", *run(large, "evaluate", *MFCC_DTW, "--protocol", "loso"))


if __name__ == "__main__":
    if "--write" in sys.argv:
        write_larger(public_audio("corpora", "fsdd"), Path(sys.argv[-1]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            print_table(["Work", "seconds", "peak MB of one process", "ratio"], rows(Path(scratch)))
