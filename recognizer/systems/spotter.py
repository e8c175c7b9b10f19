"""The recogniser of the preset `spotter`, which is one ONNX graph."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import exp

import numpy as np
import soxr

from recognizer.data.examples import Indices
from recognizer.data.frames import Clip
from recognizer.errors import RecognizerError
from recognizer.imports import IMPORT_LOCK
from recognizer.quantities import WIDEBAND_RATE, Samples
from recognizer.spotting import file
from recognizer.spotting.model import SpotterModel
from recognizer.systems import training_digests
from recognizer.systems.conditions import CLEAN
from recognizer.systems.fitted_chain import FittedChain
from recognizer.systems.pool import Pool
from recognizer.systems.recogniser import Length, Recogniser, Recognition
from recognizer.systems.sounds import Audio, Chunk, Sound, stream_samples
from recognizer.systems.system import System, resolve


@dataclass(eq=False, repr=False)
class SpottingRecogniser(Recogniser):
    model: SpotterModel = field(kw_only=True)

    def recognise_batch(
        self, recordings: Iterable[Audio], *, rate: int | None = None, length: Length | None = None
    ) -> list[Recognition]:
        """Recognise each recording as one word. It is not sure of one in which it finds several."""
        self._lengths(length)
        heard = []
        for audio in recordings:
            samples = Sound(audio, rate).clip(WIDEBAND_RATE, (0, 1)).samples
            best, detections = self.model.hear(samples, self.threshold)
            score = exp(-best.costs[0][1])
            sure = self.accepts(score) and (len(detections) <= 1 or not self.threshold)
            heard.append(Recognition(best.words, sure, best.costs, None, score))
        return heard

    def listen(
        self, chunks: Iterable[Chunk], rate: int, *, length: Length | None = None
    ) -> Iterator[Recognition]:
        """Yield each word of a long or endless stream within 0.7 s of its end. Words need no pauses."""
        self._lengths(length)
        for found, _ in self.model.hops(_wideband(stream_samples(chunks, rate), rate), self.threshold):
            if found:
                yield Recognition((found.word,), True, (), None, found.score, found.start, found.end)

    def to_bytes(self) -> bytes:
        """Return an `.onnx` file with the encoder, the words and the threshold inside."""
        return file.write(self.model.graph, self.threshold, training_digests=self.training_digests)


def train_spotter(system: System, pool: Pool, learn: Indices) -> SpottingRecogniser:
    """Fit a spotter to the clean takes `learn`. The pool's training noises join its filler."""
    with IMPORT_LOCK:  # Listening needs neither scikit-learn nor SciPy's filters.
        from recognizer.spotting.training import fit_spotter

    how = system.chains[0].endpointer, CLEAN, WIDEBAND_RATE
    takes: dict[str, list[Clip]] = {}
    for index, clip in pool.each_speaker(learn.tolist(), lambda own: pool.workspace.clips(own, *how)).items():
        takes.setdefault(pool.recordings[index].words[0], []).append(clip)
    # Babble and speech are made of the study's own words, so they are no filler.
    noises = [noise for noise in pool.conditions.training.noises if noise.added and not noise.voices]
    sounds = [
        noise.sound("training", "", pool.workspace.source, pool.seed, wideband=True) for noise in noises
    ]
    ids = [pool.recordings[index].id for index in learn.tolist()]
    strangers = len({pool.recordings[index].speaker for index in learn.tolist()}) > 1
    model = fit_spotter(takes, sounds, pool.seed, strangers=strangers, mapper=pool.map)
    return _recogniser(system, model, ids)


def read_spotter(data: bytes) -> SpottingRecogniser:
    """Return the spotter in an `.onnx` file, once it has run. Any fault in it raises RecognizerError."""
    [system] = resolve(preset="spotter", protocol="")
    try:
        model = SpotterModel(file.read(data))
        best, _ = model.hear(np.zeros(1, np.float32), 0)
        scores_each_word = best.all_costs is not None and best.all_costs.shape == (len(model.words),)
        if not (0 <= model.threshold <= 1 and scores_each_word and best.words):
            raise ValueError("its threshold or scores are out of range")
        training_digests.unpacked(digests := file.metadata(model.graph).get("training_digests", ""))
    except RecognizerError:
        raise
    except Exception as error:  # The parser and the runtime each have their own kinds.
        raise RecognizerError("the file is damaged, or is not a spotter") from error
    return replace(_recogniser(system, model), training_digests=digests)


def _recogniser(system: System, model: SpotterModel, ids: Sequence[str] = ()) -> SpottingRecogniser:
    [chain] = system.chains
    fitted = FittedChain(chain, [chain.untrained(step) for step in chain.steps], model)
    return SpottingRecogniser(
        system, [fitted], model.words, [1.0], threshold=model.threshold, ids=ids, model=model
    )


def _wideband(chunks: Iterable[Samples], rate: int) -> Iterator[Samples]:
    if rate == WIDEBAND_RATE:
        yield from chunks
        return
    resampler = soxr.ResampleStream(rate, WIDEBAND_RATE, 1)
    yield from map(resampler.resample_chunk, chunks)
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True)
