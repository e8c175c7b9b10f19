"""The Whisper encoder against the published network, and the ways in which its model is found."""

import json
import os
import socket
import subprocess
import sys

import numpy as np
import pytest
import soxr
from librosa import filters
from safetensors.numpy import save_file
from scipy.signal import ShortTimeFFT
from scipy.special import erf, softmax

from recognizer.data.frames import Clip
from recognizer.errors import SpecError
from recognizer.features import FRONT_ENDS, whisper
from recognizer.features.steps import whisper_weights
from recognizer.features.steps.whisper_encoder import load_encoder
from recognizer.features.steps.whisper_weights import DEFAULT_MODEL, FOLDER_VARIABLE, load_weights
from tests.audio.sounds import spoken

WORD = soxr.resample(spoken("7_synth-b_0"), 8000, 16_000)
WORD = WORD[: len(WORD) // 320 * 320]
CLIP = Clip(WORD, 1800, len(WORD) - 1400, 16_000)


@pytest.fixture(scope="module")
def weights():
    return load_weights(DEFAULT_MODEL)


def published_encoder(w, mel):
    """The encoder of the paper, in floating point, on a spectrogram of shape (frames, bands)."""

    def gelu(x):
        return x * (1 + erf(x / 2**0.5)) / 2

    def linear(x, name):
        return x @ w[f"{name}.weight"].T + w.get(f"{name}.bias", 0)

    def norm(x, name):
        standard = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return standard * w[f"{name}.weight"] + w[f"{name}.bias"]

    x = mel
    for name, stride in ("conv1", 1), ("conv2", 2):
        padded = np.pad(x, [(1, 1), (0, 0)])
        taps = (padded[k : k + len(x) : stride] @ w[f"{name}.weight"][:, :, k].T.copy() for k in range(3))
        x = gelu(sum(taps) + w[f"{name}.bias"])
    x = x + w["embed_positions.weight"][: len(x)]
    for layer in (f"layers.{n}" for n in range(4)):
        h = norm(x, f"{layer}.self_attn_layer_norm")
        q, k, v = (np.hsplit(linear(h, f"{layer}.self_attn.{part}_proj"), 6) for part in "qkv")
        heads = [softmax(q[n] @ k[n].T / 8, axis=1) @ v[n] for n in range(6)]
        x = x + linear(np.hstack(heads), f"{layer}.self_attn.out_proj")
        x = x + linear(gelu(linear(norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1")), f"{layer}.fc2")
    return norm(x, "layer_norm")


def test_the_spectrogram_is_librosa_s_on_whisper_s_scale():
    powers = ShortTimeFFT.from_window("hann", 16_000, 400, 240).spectrogram(WORD, p0=0, p1=len(WORD) // 160)
    mel = (filters.mel(sr=16_000, n_fft=400, n_mels=80) @ powers).T
    expected = (np.log10(10 * mel / mel.max()).clip(-6) + 4) / 4
    np.testing.assert_allclose(load_encoder(DEFAULT_MODEL).spectrogram(WORD), expected, atol=1e-3)


def test_frames_are_near_those_of_the_published_network_on_30_seconds(weights):
    encoder = load_encoder(DEFAULT_MODEL)
    mel, ours = encoder.spectrogram(WORD), encoder.encode(WORD)
    padded = np.pad(mel, [(0, 3000 - len(mel)), (0, 0)], constant_values=mel.min())
    expected = published_encoder(weights, padded)[: len(ours)]
    error = np.linalg.norm(ours - expected)
    assert error < 0.6 * np.linalg.norm(expected - expected.mean(axis=0))
    assert error < 0.6 * np.linalg.norm(published_encoder(weights, mel) - expected)


def test_frames_line_up_with_the_speech_across_pieces(monkeypatch):
    monkeypatch.setattr(
        load_encoder(DEFAULT_MODEL), "encode", lambda audio, kept: audio.reshape(-1, 320)[kept]
    )
    samples = np.random.default_rng(0).random(400_000, np.float32)
    [frames] = whisper.Whisper().extract([Clip(samples, 100, 384_100, 16_000)])
    assert len(frames) > 2 * whisper.PIECE
    assert np.array_equal(frames.values.ravel(), samples[100:384_100])


def save(folder, weights, kind="whisper"):
    (folder / "config.json").write_text(json.dumps({"model_type": kind}))
    save_file({f"model.encoder.{name}": one for name, one in weights.items()}, folder / "model.safetensors")
    return folder


def test_a_folder_gives_another_model_with_its_own_revision(weights, tmp_path):
    one_layer = {n: w.astype(np.float16) for n, w in weights.items() if "layers." not in n or ".0." in n}
    other = FRONT_ENDS.parse(f"whisper:model={save(tmp_path, one_layer)}")
    assert other.available
    assert other.revision != whisper.Whisper().revision
    [ours], [theirs] = whisper.Whisper().extract([CLIP]), other.extract([CLIP])
    assert ours.values.shape == theirs.values.shape
    assert not np.allclose(ours.values, theirs.values, atol=1)


def test_a_supplied_copy_must_be_the_pinned_model(weights, tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(save(tmp_path, weights)))
    assert whisper_weights.digest(load_weights(DEFAULT_MODEL)) == whisper.Whisper().revision
    save(tmp_path, weights | {"conv1.bias": weights["conv1.bias"] + 1})
    with pytest.raises(SpecError, match="is not revision 169d4a"):
        load_weights(DEFAULT_MODEL)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: (folder / "config.json").unlink(), "config.json"),
        (lambda folder: (folder / "model.safetensors").unlink(), "no model.safetensors"),
        (lambda folder: (folder / "model.safetensors").write_text("a Git LFS pointer"), "header"),
        (lambda folder: save(folder, {}, "wav2vec2"), "another kind of model"),
        (lambda folder: None, "lacks the tensor"),
    ],
)
def test_an_unusable_folder_is_refused_with_the_cause(tmp_path, spoil, cause):
    spoil(save(tmp_path, {"conv1.bias": np.zeros(64, np.float32)}))
    with pytest.raises(SpecError, match=cause):
        FRONT_ENDS.parse(f"whisper:model={tmp_path}").extract([CLIP])


def test_without_a_network_the_first_use_says_how_to_supply_the_model(tmp_path):
    script = (
        "from recognizer.features.whisper import Whisper\n"
        "print(Whisper().available, Whisper().revision)\n"
        "Whisper()._encoder()"
    )
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{unanswered.getsockname()[1]}", "NO_PROXY": "127.0.0.1"}
        environment = os.environ | hub | {"HF_HUB_CACHE": str(tmp_path), FOLDER_VARIABLE: ""}
        ended = subprocess.run(
            [sys.executable, "-c", script], env=environment, capture_output=True, text=True
        )
    assert ended.stdout.split() == ["False", whisper_weights.DEFAULT_DIGEST]
    assert "SpecError" in ended.stderr
    assert f"into a folder, and set {FOLDER_VARIABLE}=FOLDER" in ended.stderr
