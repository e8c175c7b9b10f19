"""The training recordings that take part when a stage cannot afford all of them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from recognizer.data.examples import Example
from recognizer.digests import seeded
from recognizer.features import FrontEnd
from recognizer.quantities import Decibels
from recognizer.stages import Training

MOST_RECORDINGS = 1000


def drawn(training: Training, most: int = MOST_RECORDINGS) -> list[int]:
    """Return the ascending places of at most `most` examples, drawn from each speaker in turn.

    Augmented copies are left out. A speaker's draw does not depend on who else is there, so folds share the
    features of its noisy copies.
    """
    examples, spoken = training.examples, defaultdict(list)
    for place, example in enumerate(examples):
        if not example.copy:
            spoken[example.speaker].append(place)
    turns: list[tuple[int, int]] = []
    for places in spoken.values():
        random = seeded(training.seed, sum(len(examples[place].frames) for place in places))
        turns += zip(random.permutation(len(places)).tolist(), places, strict=True)
    turns.sort()
    # An unfinished turn is left out, unless it is the first.
    whole = [place for turn, place in turns[:most] if len(turns) <= most or turn < max(turns[most][0], 1)]
    return sorted(whole)


def in_noise(training: Training, snr: Decibels, places: Sequence[int]) -> Sequence[Example]:
    """Return these examples with training noise, or as they are if there is no audio to add it to."""
    return training.noisy(snr, places) if training.noisy else [training.examples[place] for place in places]


def as_matched(examples: Sequence[Example], front_end: FrontEnd) -> list[Example]:
    """Return the examples with derivatives, after frame dropping."""
    return [replace(example, frames=front_end.derive(example.frames).kept()) for example in examples]
