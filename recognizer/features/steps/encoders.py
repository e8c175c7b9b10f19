"""Pretrained speech encoders, as functions from telephone-band audio to a vector every 20 ms.

Only safetensors weights are read, and no code that comes with a model is run.
"""

import threading
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import soxr
import torch
from transformers import AutoConfig, AutoFeatureExtractor, AutoModel

from recognizer.errors import SpecError
from recognizer.quantities import RATE, Matrix, Samples

ENCODER_RATE = 16_000
WHISPER_WINDOW = 3 * ENCODER_RATE
"""Whisper was trained on 30 s. This much serves a word at a tenth of the cost."""
WAVEFORM_MODELS = ("wav2vec2", "hubert", "wavlm")
WORD_DEPTH = 0.75
"""How far up a waveform model its frames say most about the word. The top layers serve its training task."""

_loading = threading.Lock()


def load_encoder(name: str) -> Callable[[Samples], Matrix]:
    with _loading:
        try:
            return _load(str(Path(name).expanduser()) if name.startswith("~") else name)
        except (OSError, ValueError) as error:
            raise SpecError(f"{name!r} is neither a usable model's folder nor its name: {error}") from None


@lru_cache(maxsize=1)
def _load(name: str) -> Callable[[Samples], Matrix]:
    kind = AutoConfig.from_pretrained(name, trust_remote_code=False).model_type
    if kind not in ("whisper", *WAVEFORM_MODELS):
        raise ValueError(f"it is a {kind} model, not whisper, {', '.join(WAVEFORM_MODELS)}")
    torch.set_num_threads(1)  # Evaluations already use one thread or process for each core.
    model = AutoModel.from_pretrained(
        name, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
    )
    extractor = AutoFeatureExtractor.from_pretrained(name, trust_remote_code=False)
    prepare = partial(extractor, sampling_rate=ENCODER_RATE, return_tensors="pt")
    run = partial(_whisper, model.encoder) if kind == "whisper" else partial(_waveform_model, model)

    def encode(samples: Samples) -> Matrix:
        with torch.inference_mode():
            return run(prepare, soxr.resample(samples, RATE, ENCODER_RATE))[0].numpy()

    return encode


def _whisper(encoder: Any, prepare: Callable[..., Any], samples: Samples) -> torch.Tensor:
    """The encoder's own forward pass, which would insist on 30 s of input."""
    mel = prepare(samples, max_length=max(len(samples), WHISPER_WINDOW)).input_features
    gelu = torch.nn.functional.gelu
    hidden = gelu(encoder.conv2(gelu(encoder.conv1(mel)))).transpose(1, 2)
    hidden = hidden + encoder.embed_positions.weight[: hidden.shape[1]]
    for layer in encoder.layers:
        hidden = layer(hidden, None)
    return encoder.layer_norm(hidden)


def _waveform_model(model: Any, prepare: Callable[..., Any], samples: Samples) -> torch.Tensor:
    layers = model(prepare(samples).input_values, output_hidden_states=True).hidden_states
    return layers[int(WORD_DEPTH * (len(layers) - 1))]
