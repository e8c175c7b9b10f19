import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import recognizer
from recognizer.errors import SpecError
from recognizer.reduction.codec import Codec
from recognizer.reduction.receiver import Receiver
from recognizer.stages import STAGES
from recognizer.stages.coding import stream
from recognizer.stages.coding.stream import StreamError
from recognizer.stages.quantise import Link
from recognizer.systems.workspace import Workspace

ID = b"abcd"


@pytest.fixture(scope="module")
def coded(training):
    return STAGES.parse("vq").fit(training)


@pytest.fixture(scope="module")
def quantiser(coded):
    return coded.apply.quantiser


@pytest.fixture(scope="module")
def receiver(digits):
    return Receiver.train(digits, Workspace(digits), "etsi-afe+drop:c12+pca:9+tc", "dtw", "none")


def some_codes(quantiser, frames):
    return np.random.default_rng(frames).integers(2 ** np.array(quantiser.widths), size=(frames, 8))


def distortion(transform, training):
    given = [example.frames for example in training.examples]
    before, after = (np.vstack([f.values for f in side]) for side in (given, transform.apply(given)))
    return np.mean((after - before).var(axis=0) / before.var(axis=0))


def test_44_bits_make_etsis_rates(coded, quantiser):
    assert coded.facts["bit_rate"] == 4400
    assert len(stream.pack(quantiser, some_codes(quantiser, 100), 100, ID)) == stream.HEADER_BYTES + 4600 / 8


def test_transform_coding_beats_pairs_at_a_quarter_of_the_rate(coded, training):
    pairs, transform = (STAGES.parse(spec).fit(training) for spec in ("vq:11", "tc:11,block=4"))
    assert transform.facts["bit_rate"] == pytest.approx(pairs.facts["bit_rate"], rel=0.05)
    assert distortion(coded, training) < distortion(transform, training) < distortion(pairs, training) / 2


@given(frames=st.integers(1, 300))
def test_codes_survive_packing(quantiser, frames):
    codes = some_codes(quantiser, frames)
    received = stream.unpack(quantiser, stream.pack(quantiser, codes, frames, ID), ID)
    assert (received.codes.tolist(), received.frames, received.lost_packets) == (codes.tolist(), frames, 0)


@given(bits=st.lists(st.integers(0, 1), min_size=1, max_size=100))
def test_crc_is_the_remainder_of_long_division(bits):
    rest = np.array([*bits, 0, 0, 0, 0])
    for i in range(len(bits)):
        rest[i : i + 5] ^= rest[i] * np.array([1, 0, 0, 1, 1])
    assert stream.crc(np.array([bits]))[0].tolist() == rest[-4:].tolist()


def test_every_flipped_bit_is_noticed(quantiser):
    data = stream.pack(quantiser, some_codes(quantiser, 4), 4, ID)
    for bit in range(8 * len(data)):
        damaged = (int.from_bytes(data, "little") ^ 1 << bit).to_bytes(len(data), "little")
        if bit < 8 * stream.HEADER_BYTES:
            with pytest.raises(StreamError):
                stream.unpack(quantiser, damaged, ID)
        else:
            assert stream.unpack(quantiser, damaged, ID).lost_packets == 1


def test_zeroed_packets_are_concealed_from_both_sides(quantiser):
    codes = some_codes(quantiser, 12)
    data, gap = bytearray(stream.pack(quantiser, codes, 12, ID)), stream.HEADER_BYTES + 23
    data[gap : gap + 23] = bytes(23)
    received = stream.unpack(quantiser, bytes(data), ID)
    assert (received.codes == codes[[0, 1, 2, 3, 3, 3, 8, 8, 8, 9, 10, 11]]).all()


@given(start=st.integers(0, 80), length=st.integers(0, 80), junk=st.binary(max_size=80), same=st.booleans())
def test_any_damage_is_refused_or_decodes(quantiser, start, length, junk, same):
    data = bytearray(stream.pack(quantiser, some_codes(quantiser, 11), 11, ID))
    data[start : start + (len(junk) if same else length)] = junk
    try:
        received = stream.unpack(quantiser, bytes(data), ID)
    except StreamError:
        return
    values, keep = quantiser.decode(received.codes, received.frames)
    assert values.shape == (11, 13)
    assert np.isfinite(values).all()
    assert keep.any()


def test_a_stream_from_another_codec_is_refused(quantiser):
    with pytest.raises(StreamError, match="another codec"):
        stream.unpack(quantiser, stream.pack(quantiser, some_codes(quantiser, 4), 4, b"else"), ID)


def test_packets_are_lost_at_the_asked_rate_and_in_bursts(quantiser):
    lost = Link(quantiser, 0.2, 3).losses(50_000, np.random.default_rng(0))
    assert lost.mean() == pytest.approx(0.2, abs=0.01)
    assert lost.sum() / (lost[1:] & ~lost[:-1]).sum() == pytest.approx(3, abs=0.15)


def test_only_tests_lose_packets(training):
    lossy = STAGES.parse("vq:22,loss=0.3").fit(training)
    assert distortion(lossy, training) > 1.5 * distortion(replace(lossy, apply=lossy.references), training)


@pytest.mark.parametrize("matcher", ["dtw", "hmm"])
def test_streams_are_recognised_exactly_as_an_evaluation_says(digits, matcher):
    features = "etsi-afe+drop:c12+pca:9+tc"
    known = digits.select(lambda r: r.take > 0)
    receiver = Receiver.train(known, Workspace(digits), features, matcher, "adaptive")
    client = Codec.from_dict(json.loads(json.dumps(receiver.codec.to_dict())))
    (result,) = recognizer.evaluate(digits, [features], [matcher], "split:1", endpoints="adaptive").results
    audio = dict(zip((r.id for r in digits), digits.audio(digits.recordings), strict=True))
    assert result.total.words == 16
    for prediction in result.predictions:
        heard, _ = receiver.recognise(client.encode(audio[prediction.recording]))
        assert heard.words == prediction.words
        assert heard.costs[0][1] == pytest.approx(prediction.cost, rel=1e-4)


@pytest.mark.parametrize("junk", [7, "x", [], [[]], [[1, 2]], [[[1]]], [["a"]], {}])
def test_a_damaged_codec_is_refused(receiver, junk):
    fields = receiver.codec.to_dict()
    for name in set(fields) - {"synthesis"}:
        with pytest.raises(StreamError):
            Codec.from_dict(fields | {name: junk})


@pytest.mark.parametrize(
    "features", ["etsi-afe", "etsi-afe+vq+cmvn", "etsi-afe+snr-select+vq", "etsi-afe+eigenmaps+vq"]
)
def test_features_that_a_client_cannot_send_are_refused(digits, features):
    with pytest.raises(SpecError, match="stream"):
        Receiver.train(digits, Workspace(digits), features, "dtw", "none")
