"""Tests a recogniser as it will be used: fitted as `fit` does it, and given sound that is new to it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from recognizer.data.examples import codes
from recognizer.data.recording import Recording
from recognizer.data.speakers import by_speaker
from recognizer.digests import seeded
from recognizer.errors import AudioError
from recognizer.evaluation.folds import safe_folds, untested_in
from recognizer.evaluation.held_out_scores import NEVER, HeldOutScores
from recognizer.evaluation.planning import Unit
from recognizer.evaluation.protocols import Fold, LeaveOneSpeakerOut, Pooled
from recognizer.evaluation.streaming import Streams, distance, scored_reports
from recognizer.evaluation.wording import counted
from recognizer.quantities import WIDEBAND_RATE as RATE
from recognizer.quantities import Decibels, Samples, Words
from recognizer.spotting.streams import Stream, tally
from recognizer.systems.conditions import CLEAN, Condition, condition_name, plan_conditions
from recognizer.systems.fitting import fit_pool
from recognizer.systems.pool import Pool
from recognizer.systems.recogniser import Recogniser
from recognizer.systems.system import System

FOLDS = 3
MOST_TESTS = 100
"""Of each fold."""
NOISES = ("pink", "room", "call")
SNR: Decibels = 10
JOINED_WORDS = 4
FEW_TESTS, FEW_SPEAKERS = 50, 6

ScorePair = tuple[float, float]
"""The best scores of a right and of a wrong report of one thing that was said."""


@dataclass(frozen=True)
class _HeldOutTakes(Pooled):
    """Everyone's takes in a few groups: by sitting if that leaves every word an example, or else by rank."""

    rejects = True

    def cut(self, unit: Unit) -> Iterator[Fold]:
        everything = np.arange(len(unit.recordings))
        if _has_sittings(unit.recordings):
            groups = np.concatenate([codes([r.sitting for r in each.recordings]) for each in unit.speakers])
        else:  # Most strings are said only once, so their ranks would put them all in one group.
            groups = np.where([len(r.words) == 1 for r in unit.recordings], unit.ranks, everything)
        yield Fold(everything, everything, groups % FOLDS)


class _Trial(NamedTuple):
    """What one fit learns from, and what it then hears."""

    unit: Unit
    train: Sequence[int]
    tests: Sequence[int]
    of_other_words: bool


def held_out_test(
    system: System,
    pool: Pool,
    *,
    strangers: bool,
    listening: bool,
    progress: Callable[[float], None] = lambda _: None,
) -> HeldOutScores:
    """Return the scores that the system gets on the pool's recordings, each in a fit that left it out.

    Args:
        system: What to fit.
        pool: All that the recogniser itself learns from. Its mapper shares out the fits.
        strangers: Whether its users are other people, so that whole speakers are held out.
        listening: Whether the words come in a stream, and not each in a recording of its own.
        progress: Is told the share of the fits that are done.
    """
    new_speakers = strangers and len(pool.speakers) > 1
    trials = _trials(system, pool, new_speakers)
    joins = system.strings and all(len(r.words) == 1 for r in pool.recordings)
    source, scores = pool.workspace.source, HeldOutScores()
    conditions = plan_conditions(pool.recordings, source, noise=NOISES, snr=[None, SNR], seed=pool.seed).tests
    done: list[int] = []

    def tried(number: int, trial: _Trial) -> dict[Condition, list[ScorePair]]:
        progress(len(done) / len(trials))
        learnt = by_speaker(pool.recordings[index] for index in trial.train)
        model = fit_pool(system, Pool(learnt, pool.workspace, pool.conditions, pool.seed))
        tests = seeded(pool.seed, "held out", number).permutation(trial.tests)[:MOST_TESTS].tolist()
        streams = Streams(trial.unit, tests, pool.workspace)
        found = {}
        for condition in [CLEAN] if trial.of_other_words else conditions:
            if listening:
                heard = (streams.of_words(takes, condition) for takes in streams.groups)
                found[condition] = [pair for stream in heard for pair in _listened(model, stream)]
            else:
                sounds = _joined(streams, condition) if joins else _alone(streams, condition, pool)
                found[condition] = [_recognised(model.with_threshold(0), *sound) for sound in sounds]
        done.append(number)
        return found

    for trial, found in zip(trials, pool.map(tried, range(len(trials)), trials), strict=True):
        for condition, pairs in found.items():
            if trial.of_other_words:
                scores.other_words += map(max, pairs)
            else:
                name = condition_name(condition.noise, condition.snr) if condition.noises else "quiet"
                scores.said.setdefault(name, []).extend(pairs)
    held = "speakers" if new_speakers else "sittings" if _has_sittings(pool.recordings) else "takes"
    scores.method += _method(scores, held, listening=listening, joins=joins) if scores.said else ()
    scores.warnings += _warnings(scores, held, len(pool.speakers) if strangers else None)
    return scores


def _trials(system: System, pool: Pool, new_speakers: bool) -> list[_Trial]:
    """Return the folds of the whole vocabulary, and then fits that each go without a part of it."""
    protocol = LeaveOneSpeakerOut(folds=FOLDS) if new_speakers else _HeldOutTakes()
    sides = protocol.sides(pool.speakers, pool.seed)
    units = [Unit(system, protocol, tested, known, pool.conditions, pool.seed) for tested, known in sides]
    utterances = pool.utterances(np.arange(len(pool.recordings)))
    trials = []
    for unit in units:
        for fold in safe_folds(unit, utterances):
            # Under a protocol that rejects, a test without an example would count as another word.
            untested = untested_in(replace(unit, protocol=Pooled()), [fold])
            tests = [index for index in fold.test.tolist() if index not in untested]
            trials.append(_Trial(unit, fold.train.tolist(), tests, of_other_words=False))
    said = [recording.words for recording in pool.recordings]
    vocabulary = sorted({words[0] for words in said if len(words) == 1})
    for number in range(FOLDS):
        unit, left_out = units[number % len(units)], set(vocabulary[number::FOLDS])
        train = [index for index in unit.spoken_by(unit.known) if left_out.isdisjoint(said[index])]
        tests = [i for i in unit.spoken_by(unit.tested) if len(said[i]) == 1 and said[i][0] in left_out]
        trials.append(_Trial(unit, train, tests, of_other_words=True))
    return [trial for trial in trials if trial.train and trial.tests]


def _has_sittings(recordings: Sequence[Recording]) -> bool:
    sittings = defaultdict(set)
    for recording in recordings:
        for word in recording.words:
            sittings[recording.speaker, word].add(recording.sitting)
    return all(len(own) > 1 for own in sittings.values())


def _alone(streams: Streams, condition: Condition, pool: Pool) -> Iterator[tuple[Samples, Words]]:
    for takes in streams.groups:
        for take, samples in zip(takes, condition.apply(takes, pool.workspace.source, RATE), strict=True):
            yield samples, take.words


def _joined(streams: Streams, condition: Condition) -> Iterator[tuple[Samples, Words]]:
    """Yield strings of one speaker's takes. The last is filled up with their first takes."""
    for takes in streams.groups:
        for first in range(0, len(takes), JOINED_WORDS):
            chosen = [takes[place % len(takes)] for place in range(first, first + JOINED_WORDS)]
            stream = streams.of_words(chosen, condition, together=JOINED_WORDS)
            yield stream.samples, tuple(event.word for event in stream.said)


def _recognised(model: Recogniser, samples: Samples, said: Words) -> ScorePair:
    with suppress(AudioError):  # The condition has left nothing to hear.
        if (heard := model.recognise(samples, rate=RATE)).sure:
            score = 1.0 if heard.score is None else heard.score
            return (score, NEVER) if heard.words == said else (NEVER, score)
    return NEVER, NEVER


def _listened(model: Recogniser, stream: Stream) -> list[ScorePair]:
    """A stray report counts against the nearest word."""
    found = tally(stream.said, reports := scored_reports(model, stream.samples))
    right = {event: reports[report] for event, report in found.hits}
    wrong = dict.fromkeys(stream.said, NEVER)
    for report in found.false_accepts:
        nearest = min(stream.said, key=partial(distance, report))
        wrong[nearest] = max(wrong[nearest], reports[report])
    return [(right.get(event, NEVER), wrong[event]) for event in stream.said]


def _method(scores: HeldOutScores, held: str, *, listening: bool, joins: bool) -> Iterator[str]:
    yield (
        f"It was fitted again without some of the {held} in turn, and had {counted(scores.tests, 'test')} "
        "from those in each condition. The recogniser itself learns from all, which usually does better."
    )
    if listening:
        yield (
            "It listened to streams of the words, with a pause after each. To count false accepts in "
            "conversation, run the protocol listening with a recording of speech as its noise."
        )
    if joins:
        yield (
            f"Each string was joined from {JOINED_WORDS} single takes, and is right only if every word is. "
            "Real strings run together, and are harder."
        )
    yield (
        "For other words, it was fitted without up to a third of its own in turn, and heard those in quiet."
        if scores.other_words
        else "Other words could not be tried: that needs takes of two different single words."
    )


def _warnings(scores: HeldOutScores, held: str, voices_for_strangers: int | None) -> Iterator[str]:
    if voices_for_strangers == 1:
        yield (
            "Only one person is in it, so no stranger could be tested. Any figure here holds for that voice "
            "alone, and strangers will fare worse. Record more people."
        )
    elif voices_for_strangers and voices_for_strangers < FEW_SPEAKERS:
        yield f"With only {voices_for_strangers} people, this says little about the next stranger."
    if not scores.tests:
        needs = "two people who said the same word" if held == "speakers" else "two takes of a word"
        yield f"Nothing could be held out for a test: that needs {needs}."
    elif scores.tests < FEW_TESTS:
        yield f"With only {counted(scores.tests, 'test')}, these figures are rough. Record more takes."
    if scores.tests and held == "takes":
        yield "Takes from one sitting are much alike. Expect worse on another day or with another microphone."
