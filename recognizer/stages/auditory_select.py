"""Choosing the statics whose distances follow those of an auditory model. It needs no labels."""

from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from recognizer.audio.masking import distortion
from recognizer.data.frames import Clip
from recognizer.digests import seeded
from recognizer.errors import SpecError
from recognizer.quantities import Decibels, Matrix, Seconds
from recognizer.stages import STAGES, Training, Transform
from recognizer.stages.learning.projection import Reduction, keeping
from recognizer.stages.learning.sampling import drawn

RECORDINGS = 100
PERTURBATION_SNR: Decibels = 60
FRAME: Seconds = 0.025
OUTLIERS = 0.05
"""The share of frames left out. A front end's decisions can flip, and the change is then not small."""


@STAGES.register("auditory-select", "auditory selection")
@dataclass(frozen=True)
class AuditorySelect(Reduction):
    """Keep the statics whose distances between slightly perturbed frames best follow an auditory model's."""

    def reduce(self, training: Training, names: tuple[str, ...]) -> Transform:
        audible, squares = _perturbations(training)
        # The model judges a change against the frame's own level, so it has no say about the energy.
        fixed = [i for i, name in enumerate(names) if name == "energy" and self.dims > 1]
        free = [i for i in range(len(names)) if i not in fixed]
        chosen = best_following(audible, squares[:, free], self.dims - len(fixed))
        return keeping(names, fixed + [free[i] for i in chosen])


def best_following(target: Matrix, squares: Matrix, wanted: int) -> list[int]:
    """Return the `wanted` columns whose sum Γ gives the least Σ(target - λΓ)², by backward elimination.

    At the best scale λ, that is the sum with the largest (Σ target·Γ)² / ΣΓ².
    """
    products, gram = target @ squares, squares.T @ squares
    kept = list(range(squares.shape[1]))[::-1]  # On a tie the later one goes.
    while len(kept) > wanted:
        own = gram[np.ix_(kept, kept)]
        norms = own.sum() - 2 * own.sum(axis=1) + own.diagonal()
        fits = (products[kept].sum() - products[kept]) ** 2 / np.where(norms > 0, norms, np.inf)
        del kept[fits.argmax()]
    return sorted(kept)


def _perturbations(training: Training) -> tuple[Matrix, Matrix]:
    """Add faint noise to some recordings. Return each frame's distortion and squared changes of statics."""
    if training.clips is None or training.analyse is None:
        raise SpecError("auditory-select needs the audio of the training recordings")
    random, audible, squares = seeded(training.seed), [], []
    for _, run in groupby(drawn(training, RECORDINGS), key=lambda i: training.examples[i].speaker):
        clips = training.clips(list(run))
        changed = [_perturbed(clip, random) for clip in clips]
        rows = zip(clips, changed, training.analyse(clips), training.analyse(changed), strict=True)
        for clip, other, before, after in rows:
            _, here, there = np.intersect1d(before.times[before.keep], after.times, return_indices=True)
            before = before.kept()
            clean, perturbed = (_frames_at(each, before.times) for each in (clip, other))
            audible.append(distortion(clean, perturbed, clip.rate)[here])
            squares.append((after.values[there] - before.values[here]).astype(np.float64) ** 2)
    distortions, changes = np.concatenate(audible), np.concatenate(squares)
    # Frames differ in both measures by orders of magnitude, and a few would decide a plain least squares.
    sizes = changes.sum(axis=1)
    small = (sizes <= np.quantile(sizes, 1 - OUTLIERS)) & (
        distortions <= np.quantile(distortions, 1 - OUTLIERS)
    )
    return distortions[small], changes[small]


def _perturbed(clip: Clip, random: np.random.Generator) -> Clip:
    """Add white noise that stays `PERTURBATION_SNR` under the clip's short-time level."""
    length = round(FRAME * clip.rate)
    power = np.convolve(clip.samples**2, np.ones(length) / length)[length // 2 :][: len(clip.samples)]
    noise = np.sqrt(power) * 10 ** (-PERTURBATION_SNR / 20) * random.standard_normal(len(power))
    return replace(clip, samples=(clip.samples + noise).astype(np.float32))


def _frames_at(clip: Clip, times: Matrix) -> Matrix:
    length = round(FRAME * clip.rate)
    places = np.round(times * clip.rate).astype(np.intp)[:, None] + np.arange(length) - length // 2
    return clip.samples.take(places, mode="clip").astype(np.float64)
