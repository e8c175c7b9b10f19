"""Inputs past the real limits, given to the real command under a cap on memory and CPU time."""

import json
import resource
import subprocess
import wave
import zipfile

import av
import numpy as np
import pytest

from tests.support.instance import Instance
from tests.support.studies import clip

MEMORY, CPU_SECONDS = 2**30, 30


@pytest.fixture(scope="module")
def capped_import(tmp_path_factory):
    instance = Instance(tmp_path_factory.mktemp("capped"))

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))

    def run(path):
        command = instance.command("import_corpus", path, "--study", path.stem, "--json")
        done = subprocess.run(
            command, env=instance.environment, preexec_fn=cap, capture_output=True, text=True
        )
        assert done.returncode in (0, 1) and "Traceback" not in done.stderr, done.stderr
        return done

    return run


def write_wav(path, channels, rate):
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, 2, rate, 0, "NONE", ""))
        file.writeframes(np.arange(800 * channels, dtype="<i2").tobytes())


def write_tiny_file_of_many_hours(path):
    with av.open(path, "w", format="flac") as file:
        stream = file.add_stream(
            "flac", 8000, {"frame_size": "32768", "compression_level": "0"}, layout="mono"
        )
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 32768), np.int16), "s16", "mono")
        frame.sample_rate = 8000
        (packet, *_) = [*stream.encode(frame), *stream.encode(None)]
        file.mux(packet)
    data = path.read_bytes()
    last_frame = data[data.rindex(b"\xff\xf8") :]
    path.write_bytes(data + last_frame * 100_000)  # nearly five days, which would take 13 GB


def test_audio_past_each_limit_is_refused_by_name_and_the_rest_goes_in(capped_import, tmp_path):
    (tmp_path / "0_ann_0.flac").write_bytes(clip())
    write_wav(tmp_path / "0_ann_1.wav", 24, 8000)
    write_wav(tmp_path / "0_ann_2.wav", 1, 768_000)
    write_tiny_file_of_many_hours(tmp_path / "0_ann_3.flac")
    with (tmp_path / "0_ann_4.wav").open("wb") as sparse:
        sparse.truncate(20 * 2**30)
    outcome = json.loads(capped_import(tmp_path).stdout)
    assert outcome["imported"] == 1
    causes = ["24 channels", "768000 Hz", "longer than 1200 s", "256 MB"]
    for refusal, cause in zip(outcome["refused"], causes, strict=True):
        assert cause in refusal["reason"]


def test_a_zip_that_swells_is_refused_unread(capped_import, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "swelling.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for take in range(3):
            archive.writestr(f"0_ann_{take}.wav", bytes(100 * 2**20))
    assert "100 times" in capped_import(path).stderr


def test_a_zip_of_too_many_files_is_refused(capped_import, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "many.zip", "w") as archive:
        for number in range(250_001):
            archive.writestr(zipfile.ZipInfo(f"0_a_{number}.wav"), b"")
    assert "250,000" in capped_import(path).stderr


def test_too_many_words_and_too_deep_a_path_are_refused(capped_import, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "wordy.zip", "w") as archive:
        for number in range(2002):
            archive.writestr(f"word{number // 2}_speaker1_take{number % 2}.wav", b"x")
    assert "1,000" in capped_import(path).stderr
    with zipfile.ZipFile(path := tmp_path / "deep.zip", "w") as archive:
        archive.writestr("0_ann_0.flac", clip())
        archive.writestr("a/" * 100 + "0_ann_1.flac", clip(take=1))
    (refusal,) = json.loads(capped_import(path).stdout)["refused"]
    assert "20" in refusal["reason"]
