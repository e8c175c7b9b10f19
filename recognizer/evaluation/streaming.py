"""Runs a fold of the protocol `listening`. Its streams follow from the seed, so none of them is stored."""

import time
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import soxr

from recognizer.audio import channels
from recognizer.audio.distortions import distorted
from recognizer.audio.endpoints import Adaptive
from recognizer.audio.wideband import upsampled
from recognizer.data.frames import Clip
from recognizer.data.recording import Recording
from recognizer.data.scoring import OTHER, Prediction
from recognizer.data.speakers import by_speaker
from recognizer.digests import digest, seeded
from recognizer.errors import RecognizerError
from recognizer.evaluation.listening import REVERSED, THRESHOLDS, FalseAccept, StreamScores
from recognizer.evaluation.outcome import Outcome
from recognizer.evaluation.planning import Unit
from recognizer.quantities import RATE, WIDEBAND_RATE, Samples, Seconds
from recognizer.spotting.streams import LATE, Event, Stream, cut, levelled, stream_of, tally
from recognizer.systems.conditions import COLOURS, SPEECH, Condition, Noise
from recognizer.systems.recogniser import Recogniser
from recognizer.systems.workspace import Workspace

TAKES_PER_STREAM = 25
"""Few enough that a stream can be made again while someone waits to hear it."""
LONGEST_DISTRACTOR: Seconds = 600
"""What one recogniser hears of the noise files."""
CONTEXT: Seconds = 0.8
"""What is played before and after a miss or a false accept."""

Takes = Sequence[Recording]


class Streams:
    """The streams of one fold's tests. Each holds some of one speaker's takes, in a seeded order."""

    def __init__(self, unit: Unit, tests: Sequence[int], workspace: Workspace) -> None:
        self._unit, self._workspace = unit, workspace
        self._files = [n for n in unit.conditions.noises if not n.voices and n.content not in COLOURS]
        self.groups: list[Takes] = []
        for speaker in by_speaker(unit.recordings[index] for index in tests):
            takes = sorted(speaker.recordings, key=lambda take: digest(unit.seed, take.content))
            self.groups += [
                takes[at : at + TAKES_PER_STREAM] for at in range(0, len(takes), TAKES_PER_STREAM)
            ]
        self.first = self.groups[0][0]

    def of_words(self, takes: Takes, condition: Condition, together: int = 1) -> Stream:
        """Return one speaker's takes under a condition, with a pause after every `together` of them."""
        random = seeded(self._unit.seed, "stream", takes[0].content)
        said = [(take.words[0], clip) for take, clip in zip(takes, self._clips(takes), strict=True)]
        stream = stream_of(said, random, together)
        for noise in condition.noises:
            if condition.snr is not None:
                stream = stream.over(self._background(noise, takes[0].speaker), condition.snr, random)
            else:
                stream = Stream(distorted(noise.content, stream.samples, WIDEBAND_RATE, random), stream.said)
        return Stream(self._received(stream.samples), stream.said)

    @property
    def distractor_name(self) -> str:
        return " and ".join(noise.label for noise in self._files) or REVERSED

    @cached_property
    def distractor(self) -> Samples:
        """Sound at the words' level that holds none of them: the noise files, or else reversed takes."""
        if not self._files:
            return self._received(self._reversed([take for takes in self.groups for take in takes]))
        random = seeded(self._unit.seed, "distractor", self.first.content)
        length, stretches = round(LONGEST_DISTRACTOR * WIDEBAND_RATE / len(self._files)), []
        for sound in (self._workspace.noise(noise, self._unit.seed) for noise in self._files):
            start = random.integers(max(len(sound) - length, 0) + 1)
            stretches.append(levelled(sound[start : start + length]))
        return self._received(np.concatenate(stretches))

    def _clips(self, takes: Takes) -> list[Clip]:
        clips: dict[Recording, Clip] = {}
        for speaker in by_speaker(takes):
            own = self._workspace.clips(speaker, Adaptive(), rate=WIDEBAND_RATE)
            clips.update(zip(speaker.recordings, own, strict=True))
        return [clips[take] for take in takes]

    def _reversed(self, takes: Takes) -> Samples:
        return np.concatenate([cut(clip)[::-1] for clip in self._clips(takes)])

    def _background(self, noise: Noise, speaker: str) -> Samples:
        if noise.content == SPEECH:
            return self._reversed([voice for voice in noise.voices if voice.speaker != speaker])
        if noise.voices:
            return noise.sound("test", speaker, self._workspace.source, self._unit.seed, wideband=True)
        return self._workspace.noise(noise, self._unit.seed)

    def _received(self, samples: Samples) -> Samples:
        """Return audio through the run's telephone channel, and turned down if it would overflow."""
        if (channel := self._unit.conditions.tests[0].channel) != "none":
            samples = upsampled(channels.FILTERS[channel](soxr.resample(samples, WIDEBAND_RATE, RATE)))
        return (samples / max(1, np.abs(samples).max())).astype(np.float32)


def listened(recogniser: Recogniser, streams: Streams, conditions: Sequence[Condition]) -> Iterator[Outcome]:
    """Yield what one recogniser makes of its streams under each condition."""
    overheard = scored_reports(recogniser, streams.distractor)
    common = {
        "threshold": recogniser.threshold,
        "distractor": streams.distractor_name,
        "seconds": len(streams.distractor) / WIDEBAND_RATE,
        "in_distractor": [FalseAccept(streams.first.id, *report, s) for report, s in overheard.items()],
    }
    for condition in conditions:
        outcome, false_accepts = Outcome(), []
        for takes in streams.groups:
            stream, started = streams.of_words(takes, condition), time.thread_time()
            scores = scored_reports(recogniser, stream.samples)
            outcome.seconds += time.thread_time() - started
            found = tally(stream.said, scores)
            hits = dict(found.hits)
            for take, said in zip(takes, stream.said, strict=True):
                during = [report for report in found.false_accepts if not distance(report, said)]
                outcome.predictions.append(_prediction(recogniser, take, hits.get(said), during, scores))
            for report in found.false_accepts:
                nearest = takes[int(np.argmin([distance(report, said) for said in stream.said]))]
                false_accepts.append(FalseAccept(nearest.id, *report, scores[report]))
        outcome.facts.append(recogniser.facts | {StreamScores.key: common | {"among_words": false_accepts}})
        yield outcome


def replayed(
    units: Sequence[Unit],
    condition: Condition | None,
    take_id: str,
    workspace: Workspace,
    span: tuple[Seconds, Seconds] | None = None,
) -> Samples:
    """Return 16 kHz audio as a recogniser heard it.

    Args:
        units: One system's, under the protocol `listening`.
        condition: That of the stream of words, or None for the distractor.
        take_id: The id of a missed recording, or the `take` of a false accept.
        workspace: Where the audio is.
        span: The times of a false accept. Without them, it is the take itself that is heard.
    """
    unit = next(one for one in units if any(r.id == take_id for s in one.tested for r in s.recordings))
    for fold in unit.protocol.cut(unit):
        streams = Streams(unit, fold.test.tolist(), workspace)
        for takes in streams.groups:
            if take_id in (ids := [take.id for take in takes]):
                stream = streams.of_words(takes, condition) if condition else Stream(streams.distractor)
                start, end = span or stream.said[ids.index(take_id)][1:]
                first, last = (round(max(at, 0) * WIDEBAND_RATE) for at in (start - CONTEXT, end + CONTEXT))
                return stream.samples[first:last]
    raise RecognizerError(f"recording {take_id} is in no stream of this evaluation")


def scored_reports(recogniser: Recogniser, samples: Samples) -> dict[Event, float]:
    """Return the reports with their scores, best first, down to the lowest threshold of the curve."""

    def listen(threshold: float) -> dict[Event, float]:
        return {
            Event(" ".join(one.words), one.start or 0, one.end or 0): 1 if one.score is None else one.score
            for one in recogniser.with_threshold(threshold).listen([samples], WIDEBAND_RATE)
        }

    found = listen(min(THRESHOLDS[0], recogniser.threshold))
    weak = {report: score for report, score in found.items() if not recogniser.accepts(score)}
    if weak and recogniser.system.spots:  # A weak report can hide a strong one that overlaps it.
        found = weak | listen(recogniser.threshold)
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def distance(report: Event, said: Event) -> Seconds:
    """Return how far a report's middle is from the time in which it would count for a word."""
    middle = (report.start + report.end) / 2
    return max(said.start - middle, middle - said.end - LATE, 0)


def _prediction(
    recogniser: Recogniser,
    take: Recording,
    hit: Event | None,
    wrong: Sequence[Event],
    scores: dict[Event, float],
) -> Prediction:
    """A word that was not enrolled is `OTHER`, and so is the silence that rightly answers it."""
    enrolled = take.words[0] in recogniser.words
    candidates = [*filter(None, [hit]), *wrong]
    accepted = next(((one.word,) for one in candidates if recogniser.accepts(scores[one])), ())
    scored = hit if enrolled else next(iter(wrong), None)
    reference, words = (take.words, accepted) if enrolled else ((OTHER,), accepted or (OTHER,))
    return Prediction(take.id, take.speaker, reference, words, score=scores[scored] if scored else None)
