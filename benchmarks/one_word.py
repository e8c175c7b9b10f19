"""How often the check for "one word for every prompt" catches that, and how often it accuses honest takes."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import recognizer
from benchmarks.harness import print_table, public_audio
from recognizer.audio.endpoints import Adaptive
from recognizer.data.frames import Clip
from recognizer.suspects.one_word import is_one_word

SHAPES = ((10, 1), (5, 2), (2, 5))
"""Words, and takes of each."""
COHORT = 4

Takes = dict[str, list[Clip]]


def speakers_of(name: str) -> list[Takes]:
    """Return up to twenty takes of each word of each speaker."""
    corpus = recognizer.load_corpus(public_audio("corpora", name))
    found = defaultdict(lambda: defaultdict(list))
    for recording in corpus.recordings:
        if len(own := found[recording.speaker][recording.words[0]]) < 20:
            [samples] = corpus.audio([recording])
            own.append(Clip(samples, *Adaptive().find(samples)))
    return list(map(dict, found.values()))


def visits(own: Takes, words: int, takes: int) -> Iterator[tuple[str, list[str], list[Clip]]]:
    """Yield the kind, the prompts and the takes of each visit that one speaker's recordings can make up."""
    usable = [word for word, clips in own.items() if len(clips) >= takes]
    groups = [usable[first : first + words] for first in range(0, len(usable) - words + 1, words)]
    for group in groups:
        labels = [word for word in group for _ in range(takes)]
        for take in range(0, min(len(own[word]) for word in group) - takes + 1, takes):
            yield "honest", labels, [clip for word in group for clip in own[word][take : take + takes]]
    for number, clips in enumerate(own.values()):
        if groups and len(clips) >= words * takes:
            labels = [word for word in groups[number % len(groups)] for _ in range(takes)]
            yield "one word", labels, clips[: len(labels)]


def measure(corpora: list[list[Takes]], words: int, takes: int) -> list[object]:
    tried, found = Counter(), Counter()
    for speakers in corpora:
        for number, own in enumerate(speakers):
            others = speakers[number + 1 :] + speakers[:number]
            for kind, labels, clips in visits(own, words, takes):
                cohort = [{w: each[w][0] for w in labels} for each in others if each.keys() >= set(labels)]
                tried[kind] += 1
                for size in (0, COHORT):
                    found[kind, size] += is_one_word(clips, labels, cohort[:size])
    counts = (
        f"{found[kind, size]} of {tried[kind]}" for size in (0, COHORT) for kind in ("one word", "honest")
    )
    return [f"{words} × {takes}", *counts]


def main() -> None:
    corpora = [speakers_of(name) for name in ("fsdd", "arabic", "speech-commands")]
    header = [
        "Words × takes",
        "Alone: caught",
        "Alone: accused",
        "With others: caught",
        "With others: accused",
    ]
    print_table(header, (measure(corpora, *shape) for shape in SHAPES))


if __name__ == "__main__":
    main()
