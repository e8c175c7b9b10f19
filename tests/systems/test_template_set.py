import io
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest

import recognizer
from recognizer import RecognizerError, TemplateSet
from recognizer.audio.decode import decode
from recognizer.systems import model_file

SAMPLE = Path(__file__).parents[2] / "speechlab" / "sample"
SEVEN = SAMPLE / "7_synth-a_4.flac"


@pytest.fixture(scope="module")
def corpus():
    return recognizer.load_corpus(SAMPLE)


def enrol(corpus, words="0123456789", takes=4, **system):
    chosen = [
        r for r in corpus.recordings if r.speaker == "synth-a" and r.take < takes and r.words[0] in words
    ]
    return TemplateSet.build(chosen, corpus, **system)


@pytest.fixture(scope="module")
def digits(corpus):
    return enrol(corpus)


def test_a_path_its_bytes_and_its_samples_give_one_answer(digits):
    heard, decoded = digits.recognise(SEVEN), decode(SEVEN.read_bytes())
    assert (heard.word, heard.sure, len(heard.candidates)) == ("7", True, 5)
    assert digits.ids[heard.template].startswith("7_")
    assert digits.recognise(str(SEVEN)) == digits.recognise(SEVEN.read_bytes()) == heard
    assert digits.recognise(decoded.samples[0], rate=decoded.rate) == heard


@pytest.mark.parametrize(
    "system",
    [
        {"matcher": "dtw:k=1"},
        {"features": "mfcc+cmvn", "matcher": "dtw-basic"},
        {"features": "ar16", "matcher": "aligned"},
    ],
)
def test_a_saved_set_hears_a_clip_as_it_heard_its_templates(corpus, system, tmp_path):
    built = enrol(corpus, **system)
    built.save(tmp_path / "mine.npz")
    loaded = TemplateSet.load(tmp_path / "mine.npz")
    assert loaded.recognise(SEVEN) == built.recognise(SEVEN)
    (_, own), (_, other) = loaded.recognise(SAMPLE / "3_synth-a_0.flac").candidates[:2]
    assert own < other / 1000


def test_the_file_names_nobody(digits):
    data = digits.to_bytes()
    assert b"synth" not in data
    assert "synth".encode("utf-32-le") not in data


@pytest.mark.parametrize("words", ["7", "27", "0123456789"])
def test_sets_of_any_size_accept_their_word_and_not_a_noise(corpus, words):
    known = enrol(corpus, words)
    burst = np.random.default_rng(0).normal(0, 0.1, 4000) * np.hanning(4000)
    assert known.recognise(SEVEN).word == "7"
    assert known.recognise(burst, rate=8000).word is None
    assert known.recognise(burst, rate=8000).candidates


def test_a_word_without_templates_is_not_named(corpus):
    assert not enrol(corpus, "012345689").recognise(SEVEN).sure


def rewritten(data, **changes):
    file = io.BytesIO()
    with np.load(io.BytesIO(data)) as old:
        np.savez(file, **{name: changes.get(name, lambda same: same)(old[name]) for name in old})
    return file.getvalue()


def spoilt(data, part, change):
    """Change the array that the first chain keeps under a name: its probe, or a column of its templates."""
    with np.load(io.BytesIO(data)) as file:
        chain = json.dumps(json.loads(file["about"].item())["chains"][0])
    return rewritten(data, **{re.search(rf'"{part}"[,:] {{"array": "(\w+)"', chain)[1]: change})


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"", "not a recogniser"),
        (lambda data: data[:5000], "damaged"),
        (lambda data: spoilt(data, "lengths", lambda old: old + 1), "damaged"),
        (lambda data: spoilt(data, "values", lambda old: old[:, 1:]), "damaged"),
        (lambda data: spoilt(data, "values", lambda old: old.astype(object)), "damaged"),
        (lambda data: rewritten(data, about=lambda old: '{"version": 99}'), "format 99"),
        (lambda data: spoilt(data, "probe", lambda old: old * 1.1), "mfcc has changed"),
    ],
)
def test_an_unusable_file_is_refused_with_the_cause(digits, spoil, cause):
    with pytest.raises(RecognizerError, match=cause):
        TemplateSet.from_bytes(spoil(digits.to_bytes()))


def test_a_file_that_unpacks_too_far_is_refused(monkeypatch):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("values.npy", bytes(2**21))
    monkeypatch.setattr(model_file, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(RecognizerError, match="at most 1 MB"):
        TemplateSet.from_bytes(file.getvalue())


def test_a_set_needs_a_recording(corpus):
    with pytest.raises(RecognizerError, match="at least one"):
        enrol(corpus, takes=0)


def test_several_speakers_are_refused(corpus):
    with pytest.raises(RecognizerError, match="4 speakers"):
        TemplateSet.build(corpus.recordings, corpus)


@pytest.mark.parametrize("samples", [np.zeros(800), np.ones((800, 2)), [], [0.1, np.nan]])
def test_unusable_samples_are_refused(digits, samples):
    with pytest.raises(RecognizerError):
        digits.recognise(samples, rate=8000)


def test_samples_need_a_rate_and_a_clear_scale(digits):
    decoded = decode(SEVEN.read_bytes())
    whole = np.rint(decoded.samples[0] * 2**15)
    assert digits.recognise(whole.astype(np.int16), rate=decoded.rate) == digits.recognise(SEVEN)
    with pytest.raises(RecognizerError, match="samples need their rate"):
        digits.recognise(decoded.samples[0])
    with pytest.raises(TypeError, match="rate"):
        digits.listen([decoded.samples[0]])
    for kind in (np.int8, np.uint8, np.uint16, np.int32, np.int64):
        with pytest.raises(RecognizerError, match=f"scale of {kind.__name__} samples is unclear"):
            digits.recognise(whole.astype(np.int16).astype(kind), rate=decoded.rate)
