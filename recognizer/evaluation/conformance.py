"""What every front end, stage and matcher promises. It is checked for plug-ins and built-in parts alike."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from recognizer.corpora.corpus import Corpus
from recognizer.data.checks import BadOutput, check_frames, check_hypothesis
from recognizer.data.examples import Example, Hypothesis
from recognizer.data.frames import Clip, Frames
from recognizer.data.speakers import by_speaker
from recognizer.errors import SpecError
from recognizer.evaluation.evaluate import evaluate
from recognizer.features import FrontEnd
from recognizer.matchers import Matcher
from recognizer.quantities import RATE, Matrix
from recognizer.registry import Part
from recognizer.stages import Stage
from recognizer.systems.fitted_chain import FittedChain
from recognizer.systems.fitting import fit_pool
from recognizer.systems.pool import Pool
from recognizer.systems.recipes import DEFAULT_FEATURE, DEFAULT_MATCHER
from recognizer.systems.recogniser import Recogniser
from recognizer.systems.system import System
from recognizer.systems.training import train
from recognizer.systems.workspace import Workspace

WORDS, TAKES, SPEAKERS = 4, 3, 3
"""How much of the corpus the checks use."""
LEAST_WER_BY_CHANCE = 0.4
"""Guessing among four words gives 75%, and remembering earlier folds gives about 25%."""
TOLERANCE = 1e-3


class Finding(NamedTuple):
    promise: str
    failure: str = ""
    """What went wrong, or nothing if the part kept the promise."""


def check_part(part: Part, corpus: Corpus) -> Iterator[Finding]:
    """Yield a finding for each promise of a registered front end, stage or matcher.

    Args:
        part: The part, with the options to check.
        corpus: Clear speech: at least three speakers with three takes of four words.
    """
    kind = next((kind for base, kind in _CHECKS.items() if isinstance(part, base)), None)
    if not kind:
        raise SpecError(f"{part.name} is not a feature, a stage or a matcher, so it has no checks")
    for check in kind(part, corpus).every_check():
        try:
            check()
        except Exception as error:
            cause = (
                str(error)
                if isinstance(error, BadOutput | ValueError)
                else f"{type(error).__name__}: {error}"
            )
            yield Finding(check.__doc__ or "", cause)
        else:
            yield Finding(check.__doc__ or "")


def _require(condition: object, failure: str) -> None:
    if not condition:
        raise BadOutput(failure)


def _same_frames(first: Frames, second: Frames) -> bool:
    a, b = first.values, second.values
    return a.shape == b.shape and np.allclose(a, b, TOLERANCE, TOLERANCE * np.abs(a).max())


def _same_hypotheses(first: Sequence[Hypothesis], second: Sequence[Hypothesis]) -> bool:
    a, b = ([cost for one in hypotheses for _, cost in one.costs] for hypotheses in (first, second))
    same_words = [one.words for one in first] == [one.words for one in second]
    return same_words and len(a) == len(b) and np.allclose(a, b, TOLERANCE, TOLERANCE)


class _Checks:
    """The promises of any part. Each docstring of a check is the sentence that its finding shows."""

    def __init__(self, part: Part, corpus: Corpus) -> None:
        words = sorted({recording.words for recording in corpus})[:WORDS]
        chosen = [
            recording
            for speaker in by_speaker(corpus.recordings)[:SPEAKERS]
            for recording, rank in zip(speaker.recordings, speaker.ranks, strict=True)
            if recording.words in words and rank < TAKES
        ]
        self.part, self.corpus = part, replace(corpus, recordings=chosen)
        self.pool = Pool(by_speaker(chosen), Workspace(self.corpus))

    def every_check(self) -> list[Callable[[], None]]:
        """The check for leaks comes first, before any other fit could fill a part's memory."""
        return [self.learns_nothing_of_its_tests, *self.checks(), self.survives_saving]

    def checks(self) -> list[Callable[[], None]]:
        raise NotImplementedError

    @cached_property
    def system(self) -> System:
        spec = self.part.spec
        features = {FrontEnd: spec, Stage: f"{DEFAULT_FEATURE}+{spec}", Matcher: DEFAULT_FEATURE}
        feature = next(text for base, text in features.items() if isinstance(self.part, base))
        return System.parse(feature, spec if isinstance(self.part, Matcher) else DEFAULT_MATCHER)

    def fitted(self, learn: slice = slice(None)) -> FittedChain:
        return train(self.system, self.pool, np.arange(len(self.pool.recordings))[learn]).chains[0]

    def learns_nothing_of_its_tests(self) -> None:
        """With labels that say nothing about the sound, it does no better than chance."""
        words = sorted({recording.words for recording in self.corpus})
        speakers = [speaker.name for speaker in self.pool.speakers]
        # Each speaker's takes of a word get different labels, and other speakers' get them in another order.
        relabelled = [
            replace(
                r, words=words[(words.index(r.words) * (1 + speakers.index(r.speaker)) + r.take) % len(words)]
            )
            for r in self.corpus
        ]
        system = self.system.features, self.system.matcher
        report = evaluate(replace(self.corpus, recordings=relabelled), *system, "loso", threads=1)
        wer = report.results[0].wer or 0
        failure = f"its WER was only {wer:.0%}, so it carries something from one fit to the next"
        _require(wer >= LEAST_WER_BY_CHANCE, failure)

    def survives_saving(self) -> None:
        """If it can be saved, it says the same after loading."""
        model = fit_pool(self.system, self.pool)
        try:
            data = model.to_bytes()
        except SpecError:
            return
        audio = self.corpus.audio(self.corpus.recordings[:WORDS])
        before, after = (
            [Hypothesis(one.words, one.candidates) for one in each.recognise_batch(audio, rate=RATE)]
            for each in (model, Recogniser.from_bytes(data))
        )
        _require(_same_hypotheses(before, after), "the loaded recogniser gave other words or costs")


class _FrontEndChecks(_Checks):
    part: FrontEnd

    def checks(self) -> list[Callable[[], None]]:
        return [self.takes_any_clip, self.keeps_clips_apart]

    @cached_property
    def clips(self) -> dict[str, Clip]:
        rate, endpointer = self.part.rate, self.system.chains[0].endpointer
        word = self.pool.workspace.clips(self.pool.speakers[0], endpointer, rate=rate)[0]
        middle, seconds = (word.start + word.end) // 2, np.arange(7 * rate) / rate
        sounds: dict[str, Matrix] = {
            "12 ms of a word": word.samples[middle : middle + rate // 80],
            "digital silence": np.zeros(rate // 3),
            "a pure tone at full scale": np.sin(2 * np.pi * 1000 * seconds[: rate // 3]),
            "7 s of noise": np.random.default_rng(0).normal(0, 0.03, len(seconds)),
        }
        whole = {name: Clip(x.astype(np.float32), 0, len(x), rate) for name, x in sounds.items()}
        return {"a word": word, "one sample of speech": replace(word, start=middle, end=middle + 1)} | whole

    def takes_any_clip(self) -> None:
        """Any clip gives finite frames in order of time, and those of a word lie within it."""
        for name, clip in self.clips.items():
            try:
                [statics] = self.part.run([clip])
                for frames in statics, self.part.derive(statics).kept():
                    check_frames(frames)
                    _require(frames.values.dtype == np.float32, "its values are not float32")
                    _require(np.isfinite(frames.energy).all(), "its energy is not finite")
                    _require((np.diff(frames.times) > 0).all(), "its times do not rise")
            except (BadOutput, ValueError) as error:
                raise BadOutput(f"for {name}, {error}") from error
        word = self.clips["a word"]
        times = self.part.run([word])[0].kept().times * word.rate
        _require(word.start <= times[0] <= times[-1] <= word.end, "it keeps frames outside the endpoints")

    def keeps_clips_apart(self) -> None:
        """No clip affects another, or is changed."""
        clips = self.pool.workspace.clips(
            self.pool.speakers[0], self.system.chains[0].endpointer, rate=self.part.rate
        )
        before, together = [clip.samples.copy() for clip in clips], self.part.extract(clips)
        _require(all(map(np.array_equal, before, (clip.samples for clip in clips))), "it changed the samples")
        alone = [self.part.extract([clip])[0] for clip in reversed(clips)][::-1]
        _require(all(map(_same_frames, together, alone)), "a clip gave other frames in other company")


class _StageChecks(_Checks):
    part: Stage

    def checks(self) -> list[Callable[[], None]]:
        return [self.keeps_times_and_input, self.keeps_recordings_apart]

    @cached_property
    def statics(self) -> list[Frames]:
        return self.pool.workspace.statics(self.pool.speakers[0], self.system.chains[0])

    def keeps_times_and_input(self) -> None:
        """It gives finite frames at times that it was given, and leaves its input as it was."""
        copies = [frames.values.copy() for frames in self.statics]
        for before, copy, after in zip(
            self.statics, copies, self.fitted().transform(self.statics), strict=True
        ):
            check_frames(after)
            _require(np.array_equal(before.values, copy), "it changed the frames that it was given")
            _require(after.values.dtype == np.float32, "its values are not float32")
            _require(np.isin(after.times, before.times).all(), "it moved frames in time")

    def keeps_recordings_apart(self) -> None:
        """A second fit gives the same frames, and other recordings matter only if it says so."""
        together = self.fitted().transform(self.statics)[-1]
        again = self.fitted().transform(self.statics if self.part.per_speaker else self.statics[-1:])[-1]
        _require(_same_frames(together, again), "a recording gave other frames the second time")


class _MatcherChecks(_Checks):
    part: Matcher

    def checks(self) -> list[Callable[[], None]]:
        return [self.ranks_known_words, self.keeps_tests_apart, self.takes_odd_recordings]

    @cached_property
    def examples(self) -> list[Example]:
        pairs = zip(self.pool.training(self.system.chains[0]), self.pool.recordings, strict=True)
        return [Example(frames, recording.words, recording.speaker) for frames, recording in pairs]

    @cached_property
    def tests(self) -> list[Frames]:
        return [example.frames for example in self.examples[1::TAKES]]

    def _check_answers(self, hypotheses: Sequence[Hypothesis]) -> None:
        vocabulary = {example.words[0] for example in self.examples}
        for one in hypotheses:
            check_hypothesis(one)
            words, costs = [word for word, _ in one.costs], [cost for _, cost in one.costs]
            _require({*one.words, *words} <= vocabulary, f"it said {one.words}, which it was not taught")
            _require(
                costs == sorted(costs) and len(set(words)) == len(words), "its candidates are out of order"
            )
            _require(not words or tuple(words[:1]) == one.words, "its first candidate is not its answer")

    def ranks_known_words(self) -> None:
        """It answers with words that it was taught, and its candidates are finite and in order."""
        self._check_answers(self.fitted(slice(None, None, TAKES)).match(self.tests))

    def keeps_tests_apart(self) -> None:
        """A second fit gives the same answers, in any order, batch or thread, unless it adapts."""
        first, second = (self.part.fit(self.examples[::TAKES]) for _ in range(2))
        expected = first.recognise(self.tests)
        batches = [self.tests] if self.part.adapts else [[frames] for frames in self.tests]
        with ThreadPoolExecutor(3) as threads:
            answers = list(threads.map(second.recognise, batches[::-1]))[::-1]
        same = _same_hypotheses(expected, [one for hypotheses in answers for one in hypotheses])
        _require(same, "a test got another answer the second time")

    def takes_odd_recordings(self) -> None:
        """It survives one frame, constant frames and a long recording, as tests and as examples."""
        like = self.tests[0]
        for count, value in (1, 1.0), (30, 0.0), (900, 1e4):
            values = np.full((count, len(like.names)), value, np.float32)
            odd = Frames(values, like.names, np.arange(count) / 100, np.zeros(count), np.ones(count, bool))
            model = self.part.fit([replace(self.examples[0], frames=odd), *self.examples])
            self._check_answers(model.recognise([odd, like]))


_CHECKS: dict[type[Part], type[_Checks]] = {
    FrontEnd: _FrontEndChecks,
    Stage: _StageChecks,
    Matcher: _MatcherChecks,
}
