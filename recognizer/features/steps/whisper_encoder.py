"""From 16 kHz audio to the frames of Whisper's encoder, one every 20 ms.

Whisper was trained on 30 s of audio, padded with silence, and its frames are much worse without that padding.
The padding is the same for every word, so it is encoded once, and each word attends to a sample of it.
A word then costs only its own frames.
"""

import threading
from functools import lru_cache

import numpy as np

from recognizer.audio.spectra import SILENCE, frame, padded, power_spectra
from recognizer.errors import SpecError
from recognizer.features.steps.whisper_network import Network
from recognizer.features.steps.whisper_weights import Weights, digest, load_weights
from recognizer.quantities import Matrix, Samples

NYQUIST = 8000
LENGTH, HOP = 400, 160
WINDOW = np.hanning(LENGTH + 1)[:-1].astype(np.float32)
LOUDEST, FLOOR = 1.0, -6.0
"""The common logarithms of the mel powers to which the loudest band is scaled, and of silence."""
PADDING_SAMPLES, LAST_FRAMES = 96, 4
"""How many evenly spaced frames stand for the padding. Its last frames draw much attention, so all stay."""

_loading = threading.Lock()


class Encoder:
    def __init__(self, weights: Weights) -> None:
        self.digest = digest(weights)
        self._network = Network(weights)
        self._filters = mel_filters(self._network.bands)
        window = self._network.window
        spacing = (window - LAST_FRAMES) / PADDING_SAMPLES
        sampled = (spacing * (np.arange(PADDING_SAMPLES) + 0.5)).astype(int)
        self._places = np.concatenate([sampled, np.arange(window - LAST_FRAMES, window)])
        self._log_weights = np.log(np.repeat([spacing, 1], [PADDING_SAMPLES, LAST_FRAMES]))
        silence = np.full((2 * window, self._network.bands), scaled(FLOOR))
        self.padding = [layer.take(self._places, axis=2) for layer in self._network.memory(silence)]
        """For each layer, the keys and values that stand for the padding."""

    def spectrogram(self, samples: Samples) -> Matrix:
        """Return the network's input, of shape (len(samples) // 160, bands), whatever the audio's level."""
        windows = frame(padded(samples, LENGTH // 2, LENGTH // 2), LENGTH, HOP)[: len(samples) // HOP]
        powers = power_spectra(windows, WINDOW, LENGTH) @ self._filters
        powers *= 10**LOUDEST / max(powers.max(), SILENCE)
        return scaled(np.log10(np.maximum(powers, 10**FLOOR)))

    def encode(self, samples: Samples, kept: slice = slice(None)) -> Matrix:
        """Return the `kept` frames, of shape (frames, width), of whole frames of at most 30 s."""
        mel = self.spectrogram(samples)
        return self._network.frames(mel, self.padding, self.attention_bias(len(mel) // 2), kept)

    def attention_bias(self, count: int) -> Matrix:
        """Return what is added to the logits of the padding, and then of `count` frames of audio."""
        # A sample weighs as much as the frames that it stands for, unless the audio takes their place.
        padding = np.where(self._places >= count, self._log_weights, -np.inf)
        return np.concatenate([padding, np.zeros(count)], dtype=np.float32)


def load_encoder(model: str) -> Encoder:
    """Return the encoder of a folder or a Hugging Face name. It is built once in a process."""
    with _loading:
        return _load(model)


@lru_cache(maxsize=2)
def _load(model: str) -> Encoder:
    weights = load_weights(model)
    try:
        return Encoder(weights)
    except KeyError as error:
        raise SpecError(f"The model {model} lacks the tensor {error} of a Whisper encoder.") from None


def mel_filters(bands: int) -> Matrix:
    """Return triangles of equal area, of shape (201, bands), on Slaney's scale, which is linear to 1 kHz."""
    knee, knee_mels, mels_per_neper = 1000, 15, 27 / np.log(6.4)
    mels = np.linspace(0, knee_mels + mels_per_neper * np.log(NYQUIST / knee), bands + 2)
    corners = knee * np.where(mels < knee_mels, mels / knee_mels, np.exp((mels - knee_mels) / mels_per_neper))
    frequencies = np.linspace(0, NYQUIST, LENGTH // 2 + 1)
    heights = 2 / (corners[2:] - corners[:-2])
    triangles = [np.interp(frequencies, corners[k : k + 3], [0, heights[k], 0]) for k in range(bands)]
    return np.stack(triangles, axis=1).astype(np.float32)


def scaled(log_power: Matrix | float) -> Matrix:
    """Return the common logarithms of mel powers in the range that the network expects."""
    return (np.asarray(log_power, np.float32) + 4) / 4
