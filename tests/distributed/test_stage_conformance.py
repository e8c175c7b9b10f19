"""What the built-in stages must do beyond the checks that `check_part` gives any stage."""

import json
from dataclasses import replace

import numpy as np
import pytest

import recognizer
from recognizer.features import FRONT_ENDS
from recognizer.stages import STAGES
from recognizer.stages.learning.sampling import as_matched
from recognizer.systems.arrays import Packer, Unpacker

pytestmark = pytest.mark.parametrize("name", sorted(STAGES.parts))


def fitted(name, training):
    stage = STAGES.parse(name)
    return stage.fit(training if stage.learns else replace(training, examples=()))


@pytest.fixture
def few(name, training):
    examples = (
        as_matched(training.examples, training.front_end)
        if STAGES.parts[name].after_derivatives
        else training.examples
    )
    return replace(
        training, examples=examples[::6], clips=lambda places: training.clips([6 * p for p in places])
    )


def test_what_it_learns_survives_saving(name, few):
    stage, given, packer = STAGES.parse(name), [few.examples[0].frames], Packer()
    transform = fitted(name, few)
    json.dumps(transform.facts, allow_nan=False)
    for apply in (transform.apply, transform.for_references) if stage.learns else ():
        packed = json.loads(json.dumps(packer.pack(apply, stage)))
        loaded = Unpacker(packer.arrays).unpack(packed, stage)
        assert (loaded(given)[0].values == apply(given)[0].values).all()


@pytest.mark.parametrize("length", [1, 30])
def test_one_constant_recording_is_enough_to_fit(name, training, length):
    example = training.examples[0]
    frames = replace(example.frames, keep=np.arange(len(example.frames)) < length).kept()
    frames = frames.with_values(np.ones_like(frames.values))
    transform = fitted(name, replace(training, examples=[replace(example, frames=frames)]))
    assert np.isfinite(transform.apply([training.examples[1].frames])[0].values).all()


def test_it_follows_every_front_end(name, digits):
    corpus = digits.select(lambda r: r.speaker == digits.recordings[0].speaker and r.words[0] in "01")
    front_ends = sorted(set(FRONT_ENDS.parts) - {"whisper"})
    if name == "drop":  # Its default names a cepstrum.
        front_ends = ["etsi-afe", "etsi-basic", "lpcc", "mfcc", "plp"]
    features = [f"{front_end}+{name}" for front_end in front_ends]
    report = recognizer.evaluate(corpus, features, ["dtw"], "split:1", threads=1)
    assert [result.total.words for result in report.results] == [2] * len(features)
    assert all(p.words for result in report.results for p in result.predictions)
