import contextlib
import io
import struct
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import wavfile

from recognizer.audio import decode as decoding
from recognizer.audio.decode import decode
from recognizer.audio.preprocess import preprocess
from recognizer.audio.telephone import from_pcm, to_pcm, to_wav
from recognizer.data.examples import Example
from recognizer.data.frames import Clip
from recognizer.errors import AudioError
from recognizer.systems.system import System
from tests.audio.sounds import encode, noise, silence, sphere, spoken, tone, vowel

FORMATS = [
    ("wav", "pcm_s16le", 44_100),
    ("wav", "pcm_s24le", 96_000),
    ("wav", "pcm_f32le", 22_050),
    ("wav", "pcm_mulaw", 8000),
    ("aiff", "pcm_s16be", 11_025),
    ("flac", "flac", 16_000),
    ("mp3", "libmp3lame", 44_100),
    ("ogg", "libopus", 48_000),
    ("webm", "libopus", 48_000),
    ("ipod", "aac", 44_100),
    ("adts", "aac", 32_000),
    ("sphere", "pcm", 16_000),
]


def saved(samples, container, codec, rate):
    samples = soxr.resample(samples, 8000, rate)
    return sphere(to_pcm(samples), rate) if container == "sphere" else encode(samples, rate, container, codec)


def wav(data, *, channels=1, rate=8000, encoding=1):
    form = struct.pack("<IHHIIHH", 16, encoding, channels, rate, rate * channels * 2, channels * 2, 16)
    body = b"WAVEfmt " + form + b"data" + struct.pack("<I", len(data)) + data
    return b"RIFF" + struct.pack("<I", len(body)) + body


@pytest.fixture(scope="module")
def recognise():
    chain = System.parse("mfcc", "dtw").chains[0]

    def frames(samples):
        return chain.prepare(chain.front_end.extract([Clip(samples, *chain.endpointer.find(samples))]))

    takes = [(str(digit), take) for digit in range(10) for take in (1, 2, 3)]
    model = chain.matcher.fit([Example(*frames(spoken(f"{w}_synth-a_{t}")), (w,), "a") for w, t in takes])
    return lambda samples: model.recognise(frames(samples))[0].words


@pytest.mark.parametrize(("container", "codec", "rate"), FORMATS)
def test_a_take_is_the_same_word_in_every_format(recognise, container, codec, rate):
    for word in "167":
        take = spoken(f"{word}_synth-a_0")
        clip = preprocess(saved(take, container, codec, rate))
        assert (clip.rate, recognise(from_pcm(clip.pcm))) == (rate, (word,))
        assert clip.duration == pytest.approx(len(take) / 8000, abs=0.07)


@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
def test_wav_samples_are_what_scipy_reads(shared):
    paths = sorted((shared / "formats/scipy").glob("*.wav"))
    assert paths
    for path in paths:
        rate, values = wavfile.read(path)
        if values.dtype.kind != "f":
            limits = np.iinfo(values.dtype)
            values = 2 * (values.astype(float) - limits.min) / (limits.max - limits.min + 1) - 1
        if "-be-" in path.name:
            with pytest.raises(AudioError, match="big-endian"):
                decode(path.read_bytes())
            continue
        decoded = decode(path.read_bytes())
        assert decoded.rate == rate
        np.testing.assert_allclose(decoded.samples, np.atleast_2d(values.T), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "shape", "rate"),
    [
        ("lhotse/stereo.sph", (2, 8000), 8000),
        ("music-metadata/Apple  voice memo.m4a", (1, 49_152), 48_000),
        ("music-metadata/alaw.wav", (2, 4410), 44_100),
        ("music-metadata/mulaw.wav", (2, 4410), 44_100),
        ("music-metadata/dvi_adpcm.wav", (2, 5085), 44_100),
        ("music-metadata/ffmpeg-missing-chunksize.wav", (2, 27_648), 44_100),
        ("music-metadata/no-duration.webm", (1, 1_224_000), 48_000),
    ],
)
def test_other_programs_files_have_the_length_that_the_ffmpeg_command_finds(shared, name, shape, rate):
    decoded = decode((shared / "formats" / name).read_bytes())
    assert (decoded.samples.shape, decoded.rate) == (shape, rate)


def test_padding_after_an_mp3_is_ignored():
    whole = saved(vowel(0.3), "mp3", "libmp3lame", 44_100)
    [plain], [padded] = decode(whole).samples, decode(whole + bytes(700)).samples
    assert np.array_equal(padded[: len(plain)], plain)
    assert len(padded) < len(plain) + 1152  # The encoder fills up its last frame.


PCM = to_pcm(vowel(0.3))
ID3_TAG = b"ID3\3\0\0\0\0\1\0" + bytes(128)


def with_sizes(data, size):
    return data[:4] + struct.pack("<I", size + 36) + data[8:40] + struct.pack("<I", size) + data[44:]


@pytest.mark.parametrize(
    "data",
    [
        ID3_TAG + wav(PCM),
        wav(PCM) + ID3_TAG,
        wav(PCM) + b"TAG" + bytes(125),
        wav(PCM) + b"cue " + struct.pack("<I", 28) + bytes(28),
        *(with_sizes(wav(PCM), size) for size in (0, 2, 1024, len(PCM) - 100, 0x7FFF_F000)),
        ID3_TAG + with_sizes(wav(PCM), 1024),
    ],
    ids=lambda data: str(len(data)),
)
def test_a_wav_has_all_its_samples_whatever_its_tags_and_unfinished_sizes(data):
    assert to_pcm(decode(data).samples[0]) == PCM


@pytest.mark.parametrize(
    "form",
    ["RF64", "CAF", "AIFF", "AU", "W64", "MP3", "OGG", "FLAC", "webm libopus", "wv wavpack", "sphere pcm"],
)
def test_a_file_cut_to_half_is_refused(form):
    samples, file = noise(3, -20), io.BytesIO()
    if form.isupper():
        soundfile.write(file, samples, 8000, format=form)
    whole = file.getvalue() or saved(samples, *form.split(), 48_000)
    decoded = decode(whole)
    assert decoded.samples.shape[1] / decoded.rate == pytest.approx(3, abs=0.03)
    with pytest.raises(AudioError, match=r"damaged|no samples"):
        decode(whole[: len(whole) // 2])


def test_the_pauses_of_an_amr_file_keep_their_length(shared):
    speech = (shared / "layouts/amr/7_lucas_1.amr").read_bytes()
    comfort_noise, nothing = b"\x44" + bytes(5), b"\x7c"
    paused = decode(speech + comfort_noise + nothing * 9 + speech.removeprefix(b"#!AMR\n"))
    assert (paused.rate, paused.samples.size) == (8000, 2 * decode(speech).samples.size + 10 * 160)


REFUSALS = {
    "the file is empty$": b"",
    "no samples": wav(b""),
    "not audio": b"speaker,word\n" * 100,
    "damaged": wav(PCM)[:30],
    "wholly silent$": to_wav(silence(1) + 0.08),
    "silent in the telephone band": encode(1e-7 * tone(440, 1), 8000),
    "not finite": encode([0, 0.5, np.nan, 0.1], 8000),
    "too short": encode([0.5, -0.5], 96_000),
    "9 channels": wav(PCM, channels=9),
    "rate is 100 Hz": wav(PCM, rate=100),
    "rate is 1000000 Hz": wav(PCM, rate=1_000_000),
    "unknown encoding": wav(PCM, encoding=0x7777),
    "cut short": wav(PCM)[:2000],
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_an_unusable_file_is_refused_with_its_cause(cause):
    with pytest.raises(AudioError, match=cause):
        preprocess(REFUSALS[cause])


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("MAX_BYTES", 1 << 20, "larger than 1 MB"),
        ("MAX_SECONDS", 9, "than 9 s"),
        ("MAX_VALUES", 16_000, "than 2 s"),
    ],
)
def test_a_file_past_a_limit_is_refused(monkeypatch, limit, value, cause):
    monkeypatch.setattr(decoding, limit, value)
    with pytest.raises(AudioError, match=cause):
        decode(to_wav(noise(70, -20)))


@pytest.mark.parametrize(
    "script",
    [
        "ffconcat version 1.0\nfile take.wav\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\ntake.wav\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_cannot_bring_in_another_file(tmp_path, monkeypatch, script):
    (tmp_path / "take.wav").write_bytes(wav(PCM))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(AudioError, match="not audio"):
        decode(script.encode())


@pytest.mark.parametrize("form", [FORMATS[i] for i in (3, 5, 6, 7, 8, 9, 11)], ids=lambda form: form[0])
def test_a_damaged_file_gives_audio_or_a_refusal(form):
    whole = saved(vowel(0.2), *form)

    @given(st.integers(0, len(whole)), st.dictionaries(st.integers(0, 200), st.integers(0, 255), max_size=3))
    def check(cut, changes):
        data = bytearray(whole)
        for place, value in changes.items():
            data[place] = value
        with contextlib.suppress(AudioError):
            assert np.isfinite(preprocess(bytes(data[: len(data) - cut])).quality[:4]).all()

    check()


def test_stored_audio_is_handled_without_the_heavy_libraries():
    code = "import sys, recognizer.audio.preprocess; print({'av', 'scipy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
