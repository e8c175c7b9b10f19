"""`listen` on a pipe and on a microphone."""

import io
import json
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
import soundfile
import soxr
from django.core.management import CommandError, call_command

import recognizer
from recognizer.audio.telephone import to_wav
from tests.audio.sounds import spoken
from tests.support.instance import CHECKOUT
from tests.support.webdrivers import sound_server

WORDS = ["7", "1", "5"]


@pytest.fixture(scope="module")
def model(sample, tmp_path_factory):
    own = sample.select(lambda r: r.speaker == "synth-b" and r.words[0] in WORDS and r.take < 4)
    recognizer.fit(own, "mfcc", "dtw").save(path := tmp_path_factory.mktemp("model") / "model.npz")
    return path


def speech(rate):
    samples = np.concatenate([np.pad(spoken(f"{word}_synth-b_4"), 6000) for word in WORDS])
    return soxr.resample(samples + np.random.default_rng(0).normal(0, 1e-4, len(samples)), 8000, rate)


def on_a_pipe(model, data, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    call_command("listen", model, "-", stdout=(printed := io.StringIO()))
    return printed.getvalue()


@contextmanager
def listening(model, *arguments, **options):
    command = [sys.executable, CHECKOUT / "manage.py", "listen", model, "--json", *arguments]
    # A shell's background job ignores Ctrl-C, and the command would inherit that.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def next_words(process):
    return [json.loads(process.stdout.readline())["word"] for _ in WORDS]


@pytest.mark.parametrize(
    ("rate", "channels", "kind", "encoding"),
    [
        (8000, 1, "WAV", "PCM_16"),
        (8000, 1, "WAV", "ULAW"),
        (44_100, 2, "WAV", "PCM_24"),
        (48_000, 1, "WAVEX", "FLOAT"),
        (22_050, 1, "FLAC", "PCM_16"),
        (48_000, 1, "OGG", "VORBIS"),
    ],
)
def test_a_pipe_is_read_by_its_header(model, tmp_path, monkeypatch, rate, channels, kind, encoding):
    soundfile.write(
        path := tmp_path / "sound", np.c_[*[speech(rate)] * channels], rate, encoding, format=kind
    )
    call_command("listen", model, path, stdout=(from_file := io.StringIO()))
    assert from_file.getvalue().split()[2::3] == WORDS
    assert on_a_pipe(model, path.read_bytes(), monkeypatch) == from_file.getvalue()


@pytest.mark.parametrize("size", [0, 0x7FFF_FFFF, 0xFFFF_FFFF])
def test_a_recorders_header_need_not_know_the_length(model, monkeypatch, size):
    wav, unknown = to_wav(speech(8000)), size.to_bytes(4, "little")
    heard = on_a_pipe(model, wav[:4] + unknown + wav[8:40] + unknown + wav[44:], monkeypatch)
    assert heard.split()[2::3] == WORDS


def test_a_damaged_header_or_no_one_input_is_refused(model, monkeypatch):
    with pytest.raises(CommandError, match="damaged"):
        on_a_pipe(model, to_wav(speech(8000))[:20], monkeypatch)
    for arguments in ([], ["-", "--microphone"]):
        with pytest.raises(CommandError, match="Name one thing"):
            call_command("listen", model, *arguments)


def test_words_are_printed_while_the_pipe_is_still_open(model):
    wav = to_wav(speech(8000))
    with listening(model, "-", stdin=subprocess.PIPE) as process:
        process.stdin.write(wav[:40] + b"\xff" * 4 + wav[44:])
        process.stdin.flush()
        assert next_words(process) == WORDS


def alsa(folder, configuration):
    """The variable that gives ALSA these devices and no others."""
    (path := folder / "alsa.conf").write_text(configuration)
    return {"ALSA_CONFIG_PATH": str(path)}


@pytest.mark.real_time
def test_it_hears_the_microphone_until_it_is_interrupted(model, tmp_path):
    (path := tmp_path / "speech.wav").write_bytes(to_wav(speech(48_000), 48_000))
    with sound_server() as server:
        environment = server.environment | alsa(tmp_path, "pcm.default { type pulse }")
        with listening(model, "--microphone", env=environment) as process:
            assert b"Press Ctrl-C" in process.stderr.readline()
            with server.play(path):
                assert next_words(process) == WORDS
            process.send_signal(signal.SIGINT)
            assert process.wait() == 0


def test_it_says_when_there_is_no_microphone(model, tmp_path):
    with listening(model, "--microphone", env=alsa(tmp_path, "pcm.unusable { type plug }")) as process:
        assert b"There is no microphone" in process.stderr.read()
        assert process.wait() == 1
