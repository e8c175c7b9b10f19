"""The mel-cepstrum front end of ETSI ES 201 108."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from recognizer.audio.spectra import power_spectra
from recognizer.data.frames import Clip, Frames
from recognizer.features import FRONT_ENDS, FrontEnd
from recognizer.features.steps import etsi_cepstrum as etsi
from recognizer.features.steps.derivatives import regression, weighted_neighbours, with_derivatives
from recognizer.imports import IMPORT_LOCK
from recognizer.quantities import Matrix

OFFSET_POLE = 0.999
PRE_EMPHASIS = 0.97
WINDOW = np.hamming(etsi.LENGTH)


@FRONT_ENDS.register("etsi-basic", "ETSI basic front end")
@dataclass(frozen=True)
class EtsiBasic(FrontEnd):
    """12 mel cepstra and log energy after ETSI ES 201 108, with no defence against noise."""

    def extract(self, clips: Sequence[Clip]) -> list[Frames]:
        return [etsi.word_frames(clip, statics) for clip in clips]

    def derive(self, statics: Frames) -> Frames:
        velocity = weighted_neighbours(statics.values, regression(3))
        return with_derivatives(statics, velocity, weighted_neighbours(velocity, regression(2)))


def statics(signal: Matrix) -> tuple[Matrix, NDArray[np.bool_]]:
    """c1 to c12 and the log energy of every frame, all of which count as speech."""
    with IMPORT_LOCK:
        from scipy.signal import lfilter

    frames = etsi.frames_with_history(lfilter([1, -1], [1, -OFFSET_POLE], signal))
    magnitudes = np.sqrt(power_spectra(frames[:, 1:] - PRE_EMPHASIS * frames[:, :-1], WINDOW))
    cepstra = etsi.cepstrum(magnitudes, etsi.LEAST_LOG)
    return np.column_stack([cepstra[:, 1:], etsi.log_energy(frames[:, 1:])]), np.ones(len(frames), bool)
