"""The takes that a verifier keeps of each word, and what a sound costs against them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from recognizer.audio.spectra import SILENCE
from recognizer.audio.wideband import OVERSAMPLING
from recognizer.data.examples import Example
from recognizer.data.frames import Clip, Frames
from recognizer.features import FrontEnd
from recognizer.features.mfcc import WidebandMfcc
from recognizer.features.steps.mel_bands import HOP, LENGTH, mel_spectra
from recognizer.matchers.dtw import Dtw
from recognizer.matchers.templates import TemplateModel
from recognizer.quantities import WIDEBAND_RATE, Matrix, Words
from recognizer.registry import saveable
from recognizer.stages.cmvn import MeanAndVariance, Normalisation

MATCHER = Dtw(k=5)
CEPSTRA = WidebandMfcc(floor=50.0, count=16, exponent=0.1)
"""A high floor hides a faint background."""

WHITENING_PAIRS, SHRINKAGE = 50, 0.1
"""The shrinkage is added to the variance in every direction, as a share of the mean variance."""

MARGIN_FRAMES, FADING_FRAMES, FEWEST_BACKGROUND_FRAMES = 20, 3, 5
"""The background is measured in a margin on each side of the speech, apart from the frames next to it."""
NOISIER_TAKES, HEADROOM = 0.9, 2
"""Only what exceeds this quantile of the templates' own backgrounds, by this factor, counts as noise."""
FAINTEST_NOISE, LOUDEST_NOISE = 1e-4, 0.1
"""As shares of the power of the loudest frame. More noise would hide enough to make any sound a word."""


@saveable("encoded-templates")
@dataclass(eq=False)
class EncodedTemplates:
    """A pretrained encoder's frames. They have too many dimensions to whiten, and do not need it."""

    front_end: FrontEnd
    examples: Sequence[Example]
    model: TemplateModel = field(init=False)

    def __post_init__(self) -> None:
        self.model = TemplateModel(MATCHER, self.examples)

    @classmethod
    def of(cls, front_end: FrontEnd, statics: Sequence[Frames], words: Sequence[Words]) -> Self:
        return cls(front_end, _examples([front_end.derive(each).kept() for each in statics], words))

    def costs(self, statics: Frames) -> Matrix:
        """Return the sound's cost as each word."""
        return _word_costs(self.model, self.front_end.derive(statics).kept())


@dataclass(frozen=True)
class SpectraWithMargins(FrontEnd):
    """The mel powers of the speech, between frames of its background that are not kept."""

    name: ClassVar[str] = "spectra-with-margins"
    rate: ClassVar[int] = WIDEBAND_RATE

    def extract(self, clips: Sequence[Clip]) -> list[Frames]:
        hop, length = OVERSAMPLING * HOP, OVERSAMPLING * LENGTH
        before = [min(clip.start // hop, MARGIN_FRAMES) for clip in clips]
        widened = [
            replace(clip, start=clip.start - count * hop, end=clip.end + MARGIN_FRAMES * hop)
            for clip, count in zip(clips, before, strict=True)
        ]
        found = []
        for clip, first, spectra in zip(clips, before, mel_spectra(widened, self.rate), strict=True):
            keep, first = np.zeros(len(spectra), bool), min(first, len(spectra) - 1)
            keep[first : first + 1 + max(clip.end - clip.start - length, 0) // hop] = True
            loudest = max(spectra.values[keep].sum(axis=1).max(), SILENCE)
            found.append(replace(spectra.with_values(spectra.values / loudest), keep=keep))
        return found


@saveable("spectral-templates")
@dataclass(eq=False)
class SpectralTemplates:
    """Mel powers, which are compared as whitened cepstra.

    Against takes from a quiet room, any word from a noisy one would cost too much. So the sound's own
    background is first added to every template.
    """

    spectra: Sequence[Example]
    background: Matrix
    """The power in each band up to which a sound's background is like that of the templates."""
    whitening: Normalisation
    model: TemplateModel = field(init=False)

    front_end: ClassVar[FrontEnd] = SpectraWithMargins()

    def __post_init__(self) -> None:
        if self.background.shape != self.spectra[0].frames.values.shape[1:]:
            raise ValueError("the verifier's arrays do not fit together")
        self.model = self._model(0)

    @classmethod
    def of(cls, statics: Sequence[Frames], words: Sequence[Words]) -> Self:
        speech = [each.kept() for each in statics]
        whitening = _whitening([_cepstra(each, 0) for each in speech], words)
        background = HEADROOM * np.quantile(list(map(_background, statics)), NOISIER_TAKES, axis=0)
        return cls(_examples(speech, words), background.astype(np.float32), whitening)

    def costs(self, statics: Frames) -> Matrix:
        """Return the sound's cost as each word."""
        noise = (_background(statics) - self.background).clip(0)
        if noise.max() < FAINTEST_NOISE:
            return _word_costs(self.model, *self.whitening([_cepstra(statics.kept(), 0)]))
        noise *= min(LOUDEST_NOISE / noise.sum(), 1)
        # The sound has its noise already. Both get as much again, which hides how the noise fluctuates.
        noisy = self._model(2 * noise)
        costs = _word_costs(noisy, *self.whitening([_cepstra(statics.kept(), noise)]))
        # A shared noise makes all frames more alike, and would lower the cost of a wrong word too.
        return costs * max(self._quiet_spread / _spread(noisy), 1)

    @cached_property
    def _quiet_spread(self) -> float:
        return _spread(self.model)

    def _model(self, noise: Matrix | int) -> TemplateModel:
        frames = self.whitening([_cepstra(example.frames, noise) for example in self.spectra])
        return TemplateModel(MATCHER, _examples(frames, [example.words for example in self.spectra]))


def _examples(frames: Sequence[Frames], words: Sequence[Words]) -> list[Example]:
    return [Example(*each, "") for each in zip(frames, words, strict=True)]


def _word_costs(model: TemplateModel, frames: Frames) -> Matrix:
    [(_, distances)] = model.templates.distances([frames])
    return model.word_costs(distances)[0]


def _spread(model: TemplateModel) -> float:
    """Return the mean cosine distance between any two frames of the templates."""
    frames = np.concatenate([example.frames.values for example in model.examples])
    centre = (frames / np.linalg.norm(frames, axis=1, keepdims=True).clip(SILENCE)).mean(axis=0)
    return max(float(1 - centre @ centre), SILENCE)


def _cepstra(spectra: Frames, noise: Matrix | int) -> Frames:
    return CEPSTRA.derive(CEPSTRA.from_spectra(spectra.with_values(spectra.values + noise)))


def _background(spectra: Frames) -> Matrix:
    """Return the usual power in each band around the speech, or zeros if too little was recorded."""
    first, last = np.flatnonzero(spectra.keep)[[0, -1]]
    around = np.delete(spectra.values, slice(max(first - FADING_FRAMES, 0), last + 1 + FADING_FRAMES), axis=0)
    if len(around) < FEWEST_BACKGROUND_FRAMES:
        return np.zeros(around.shape[1], np.float32)
    return np.median(around, axis=0)


def _whitening(frames: Sequence[Frames], words: Sequence[Words]) -> Normalisation:
    """Return the map that shrinks the directions in which takes of the same word differ."""
    standardise, earlier, pairs = MeanAndVariance().measure(frames), dict[Words, int](), []
    for index, word in enumerate(words):
        if word in earlier:
            pairs.append((earlier[word], index))
        earlier[word] = index
    scatter = np.zeros((len(standardise.scale),) * 2)
    for first, second in ((frames[a], frames[b]) for a, b in pairs[:: 1 + len(pairs) // WHITENING_PAIRS]):
        mine, theirs = MATCHER.alignment(first, second).path.T
        differences = (first.values[mine] - second.values[theirs]) * standardise.scale
        scatter += differences.T @ differences
    variances, axes = np.linalg.eigh(scatter)
    variances = variances / variances.mean() + SHRINKAGE if variances.any() else np.ones_like(variances)
    whitening = (axes / np.sqrt(variances)) @ axes.T * standardise.scale[:, None]
    return Normalisation(np.zeros_like(standardise.mean), whitening.astype(np.float32))
