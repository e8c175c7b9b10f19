"""How well the review queue finds faults planted in public corpora. One setting serves them all.

`python -m benchmarks.suspects` changes 2% of the labels. With `--others` it plants other faults instead.
"""

import argparse
import io
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import av
import numpy as np
import soxr

from benchmarks.harness import print_table, public_audio
from recognizer.audio.preprocess import preprocess
from recognizer.audio.telephone import to_wav
from recognizer.corpora.corpus import Corpus, load_corpus
from recognizer.data.recording import Recording
from recognizer.quantities import RATE, Samples
from recognizer.suspects import reasons
from recognizer.suspects.screen import find_suspects

CORPORA = {"fsdd": None, "arabic": "{word}/{speaker}_NO_{take}", "speech-commands": None}
SEEDS, PLANTED, HEARD = 5, 0.02, 0.03


class Trial:
    """A corpus with the quality flags that an import would give it."""

    def __init__(self, name: str) -> None:
        folder = public_audio("corpora", name)
        self.name, self.corpus = name, load_corpus(folder, CORPORA[name])
        self.flags = {r.id: preprocess(Path(folder, r.path).read_bytes()).quality.flags for r in self.corpus}

    def pick(self, random: np.random.Generator) -> list[int]:
        return random.choice(len(self.corpus), round(PLANTED * len(self.corpus)), replace=False).tolist()

    def wrong_labels(self, pretrained: bool) -> list[object]:
        words = sorted({recording.words for recording in self.corpus})
        heard, total = round(HEARD * len(self.corpus)), Counter[str]()
        for seed in range(SEEDS):
            random, recordings, truth = np.random.default_rng(seed), list(self.corpus), {}
            for index in self.pick(random):
                right = recordings[index]
                wrong = [word for word in words if word != right.words][random.integers(len(words) - 1)]
                recordings[index], truth[right.id] = replace(right, words=wrong), right.words[0]
            queue = find_suspects(recordings, self.corpus, self.flags, pretrained=pretrained)
            total["planted"] += len(truth)
            total["found"] += len(truth.keys() & list(queue)[:heard])
            total["named"] += sum(r.word == word for pk, word in truth.items() for r in queue.get(pk, ()))
        shares = (f"{total[key]} ({total[key] / total['planted']:.1%})" for key in ("found", "named"))
        return [self.name, "yes" if pretrained else "no", total["planted"], *shares]

    def other_faults(self) -> list[list[object]]:
        untouched = find_suspects(self.corpus, self.corpus, self.flags)
        faults: dict[str, tuple[str, Callable[[Samples], bytes] | None]] = {
            "filed under another speaker": (reasons.SPEAKER, None),
            "copy, padded and quieter": (reasons.DUPLICATE, lambda x: to_wav(np.pad(x / 2, (1234, 777)))),
            "copy, through MP3": (reasons.DUPLICATE, lambda x: _encoded(x, "mp3", "libmp3lame")),
            "copy, through Opus": (reasons.DUPLICATE, lambda x: _encoded(x, "ogg", "libopus")),
            "low-passed at 2 kHz": ("narrow-band", _muffled),
            "clipped by 12 dB": ("clipped", lambda x: to_wav((4 * x / np.abs(x).max()).clip(-1, 1))),
        }
        rows = []
        for title, (kind, spoil) in faults.items():
            corpus, flags, planted = self._plant(spoil, as_copy=kind == reasons.DUPLICATE)
            queue = find_suspects(corpus, corpus, flags)
            listed = sum(pk in queue for pk in planted)
            named = sum(reason.kind == kind for pk in planted for reason in queue.get(pk, ()))
            usual = sum(reason.kind == kind for found in untouched.values() for reason in found)
            rows.append([self.name, title, len(planted), listed, named, f"{usual} of {len(self.corpus)}"])
        return rows

    def _plant(self, spoil: Callable[[Samples], bytes] | None, *, as_copy: bool) -> tuple[Corpus, dict, list]:
        corpus = Corpus(list(self.corpus), pcm=dict(self.corpus.pcm))
        random, flags, planted = np.random.default_rng(0), dict(self.flags), []
        speakers = sorted({recording.speaker for recording in corpus})
        for index in self.pick(random):
            old = corpus.recordings[index]
            if spoil:
                found = preprocess(spoil(*corpus.audio([old])))
                new: Recording = replace(old, id=f"spoilt {old.id}", take=10**6, content=found.fingerprint)
                corpus.pcm[new.content], flags[new.id] = found.pcm, found.quality.flags
            else:
                new = replace(old, speaker=str(random.choice([s for s in speakers if s != old.speaker])))
            if as_copy:
                corpus.recordings.append(new)
            else:
                corpus.recordings[index] = new
            planted.append(new.id)
        return corpus, flags, planted


def _muffled(samples: Samples) -> bytes:
    return to_wav(soxr.resample(soxr.resample(samples, RATE, 4000), 4000, RATE))


def _encoded(samples: Samples, container: str, codec: str) -> bytes:
    with av.open(file := io.BytesIO(), "w", format=container) as output:
        stream = output.add_stream(codec, rate=48_000, layout="mono", bit_rate=32_000)
        frame = av.AudioFrame.from_ndarray(soxr.resample(samples, RATE, 48_000)[None], "flt", "mono")
        frame.sample_rate = 48_000
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=list(CORPORA))
    parser.add_argument("--others", action="store_true")
    options = parser.parse_args()
    trials = map(Trial, options.corpora)
    if options.others:
        header = ["Corpus", "Fault", "Planted", "In the queue", "With that reason", "Reason given before"]
        print_table(header, (row for trial in trials for row in trial.other_faults()))
    else:
        header = ["Corpus", "Pretrained", "Planted in five seeds", "In the top 3%", "Right word suggested"]
        print_table(
            header, (trial.wrong_labels(pretrained) for trial in trials for pretrained in (False, True))
        )


if __name__ == "__main__":
    main()
