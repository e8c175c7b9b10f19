"""The advanced front end of ETSI ES 202 050."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from recognizer.audio.spectra import power_spectra
from recognizer.data.frames import Clip, Frames
from recognizer.features import FRONT_ENDS, FrontEnd
from recognizer.features.steps import etsi_cepstrum as etsi
from recognizer.features.steps.derivatives import weighted_neighbours, with_derivatives
from recognizer.imports import IMPORT_LOCK
from recognizer.quantities import Matrix
from recognizer.registry import option

PRE_EMPHASIS = 0.9
WINDOW = 0.54 - 0.46 * np.cos(2 * np.pi * (np.arange(etsi.LENGTH) + 0.5) / etsi.LENGTH)
LEAST_LOG_BAND = -10
VELOCITY = np.arange(-4, 5, dtype=np.float32) / 4
ACCELERATION = np.array([28, 7, -8, -17, -20, -17, -8, 7, 28], np.float32) / 28


@FRONT_ENDS.register("etsi-afe", "ETSI advanced front end")
@dataclass(frozen=True)
class EtsiAdvanced(FrontEnd):
    """12 mel cepstra and energy after ETSI ES 202 050, which reduces noise first (system C)."""

    dropping: bool = option(True, "Drop the frames that the voice detector takes for background.")

    def extract(self, clips: Sequence[Clip]) -> list[Frames]:
        return [etsi.word_frames(clip, partial(statics, dropping=self.dropping)) for clip in clips]

    def derive(self, statics: Frames) -> Frames:
        derivatives = (weighted_neighbours(statics.values, weights) for weights in (VELOCITY, ACCELERATION))
        return with_derivatives(statics, *derivatives)


def statics(signal: Matrix, *, dropping: bool = True) -> tuple[Matrix, NDArray[np.bool_]]:
    """c1 to c12 and the combined energy term of every frame, and which frames hold speech."""
    with IMPORT_LOCK:
        from recognizer.features.kernels.equaliser import equalise
        from recognizer.features.kernels.voice import speech_frames
        from recognizer.features.kernels.waveform import stress_pitch_pulses
        from recognizer.features.kernels.wiener import reduce_noise

    denoised, first_stage = reduce_noise(signal)
    frames = etsi.frames_with_history(denoised).copy()
    stress_pitch_pulses(frames[:, 1:])
    spectra = power_spectra(frames[:, 1:] - PRE_EMPHASIS * frames[:, :-1], WINDOW)
    cepstra, log_energy = etsi.cepstrum(spectra, LEAST_LOG_BAND), etsi.log_energy(frames[:, 1:])
    energy = 0.6 * cepstra[:, 0] / etsi.BANDS + 0.4 * log_energy
    speech = speech_frames(first_stage, len(frames)) if dropping else np.ones(len(frames), bool)
    return np.column_stack([equalise(cepstra[:, 1:], log_energy), energy]), speech
