"""How often the check for "one word for every prompt" catches that, and how often it accuses honest takes."""

from collections import defaultdict
from itertools import product

import recognizer
from benchmarks.harness import print_table, public_audio
from recognizer.audio.endpoints import Adaptive
from recognizer.data.frames import Clip
from recognizer.suspects.one_word import is_one_word

SHAPES = ((10, 1), (5, 2), (2, 5))
"""Words, and takes of each."""


def clips_by_speaker() -> list[list[list[Clip]]]:
    """Return up to twenty takes of each word of each speaker."""
    speakers = []
    for name in ("fsdd", "arabic", "speech-commands"):
        corpus = recognizer.load_corpus(public_audio("corpora", name))
        found = defaultdict(lambda: defaultdict(list))
        for recording in corpus.recordings:
            if len(own := found[recording.speaker][recording.words]) < 20:
                [samples] = corpus.audio([recording])
                own.append(Clip(samples, *Adaptive().find(samples)))
        speakers += [list(words.values()) for words in found.values()]
    return speakers


def measure(speakers: list[list[list[Clip]]], words: int, takes: int) -> list[object]:
    labels = [str(word) for word, _ in product(range(words), range(takes))]
    honest, cheating = [], []
    for own in speakers:
        cheating += [is_one_word(clips[: len(labels)], labels) for clips in own if len(clips) >= len(labels)]
        usable = [clips for clips in own if len(clips) >= takes]
        for first in range(0, len(usable) - words + 1, words):
            for take in range(0, min(map(len, usable[first : first + words])) - takes + 1, takes):
                chosen = [
                    clip for clips in usable[first : first + words] for clip in clips[take : take + takes]
                ]
                honest.append(is_one_word(chosen, labels))
    return [f"{words} × {takes}", f"{sum(cheating)} of {len(cheating)}", f"{sum(honest)} of {len(honest)}"]


def main() -> None:
    speakers = clips_by_speaker()
    header = ["Words × takes", "One word: caught", "Honest: accused"]
    print_table(header, (measure(speakers, *shape) for shape in SHAPES))


if __name__ == "__main__":
    main()
