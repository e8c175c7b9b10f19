"""A spotter's file opens with nothing else, and a foreign or edited one is refused."""

import hashlib
import os
import subprocess
import sys

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from recognizer import Recogniser, RecognizerError
from recognizer.spotting import file, training
from recognizer.spotting.decoder import Classifier
from recognizer.spotting.encoder import WIDE_BAND
from recognizer.spotting.filler import shipped_filler
from recognizer.spotting.graph import LEAD_IN, build
from recognizer.systems.model_file import with_threshold
from tests.audio.sounds import SAMPLE

WORD = SAMPLE / "7_synth-b_4.flac"


def test_a_file_of_standard_operators_says_the_same_without_the_pretrained_model(spotter, tmp_path):
    spotter.save(path := tmp_path / "words.onnx")
    onnx.checker.check_model(path)
    assert [each.domain for each in onnx.load(path).opset_import] == [""]
    assert b"synth" not in path.read_bytes()
    program = "import sys, recognizer; print(recognizer.load(sys.argv[1]).recognise(sys.argv[2]))"
    without = os.environ | {"SPEECHLAB_WHISPER": str(tmp_path / "nothing"), "HF_HUB_OFFLINE": "1"}
    printed = subprocess.check_output([sys.executable, "-c", program, path, WORD], env=without, text=True)
    assert printed.strip() == str(spotter.recognise(WORD))


def test_the_threshold_is_kept_in_the_file(spotter, saved):
    assert with_threshold(saved, 0.9) == spotter.with_threshold(0.9).to_bytes()
    assert Recogniser.from_bytes(with_threshold(saved, 0.9)).threshold == 0.9


def test_the_largest_spotter_fits_the_limits_of_the_file():
    filler = shipped_filler(WIDE_BAND)
    width, words = len(filler.covariance), sorted(map(str, range(training.MAX_WORDS)))
    states = [np.ones((round(training.LONGEST_WORD * 25) + LEAD_IN // 2, 1, width))] * len(words)
    graph = build(
        words, filler, Classifier(np.eye(width), states, np.ones((600, width))), np.zeros(len(words))
    )
    assert file.metadata(file.read(file.write(graph, 0.5))) == file.metadata(graph)


def test_a_foreign_cut_or_edited_file_is_refused(saved):
    foreign = helper.make_model(helper.make_graph([], "other", [], [])).SerializeToString()
    for data in foreign, saved[:-1], saved[: len(saved) // 2], saved.replace(b'["1", "5"', b'["0", "5"'):
        with pytest.raises(RecognizerError, match="not a spotter that SpeechLab saved"):
            Recogniser.from_bytes(data)
    with pytest.raises(RecognizerError, match="at most 15 MB"):
        Recogniser.from_bytes(saved * 3)


def custom_operator(model):
    model.graph.node[0].domain = "ai.onnx.contrib"


def loop(model):
    model.graph.node.append(helper.make_node("Loop", ["", ""], ["endless"], body=onnx.GraphProto()))


def external_data(model):
    model.graph.initializer[0].data_location = onnx.TensorProto.EXTERNAL
    model.graph.initializer[0].external_data.add(key="location", value="weights.bin")


def huge_tensor(model):
    model.graph.initializer.append(numpy_helper.from_array(np.zeros((10**5, 1), np.float32), "tall"))
    model.graph.node.append(helper.make_node("Add", ["tall", "state"], ["huge"]))


def changed(**metadata):
    return lambda model: helper.set_model_props(model, file.metadata(model) | metadata)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (custom_operator, "operator"),
        (loop, "operator 'Loop'"),
        (external_data, "other files"),
        (huge_tensor, "computes far more"),
        (changed(format="speechlab-spotter-99"), "this release reads"),
        (changed(words='["1", "5"]'), "damaged"),
        (changed(words="[1, 5, 7]"), "damaged"),
        (changed(state_size="1000000000000"), "damaged"),
    ],
)
def test_a_new_checksum_does_not_let_an_edit_in(saved, edit, cause):
    model = onnx.load_from_string(saved)
    del model.metadata_props[-1]
    edit(model)
    checksum = hashlib.sha256(model.SerializeToString()).hexdigest()
    model.metadata_props.add(key="sha256", value=checksum)
    with pytest.raises(RecognizerError, match=cause):
        Recogniser.from_bytes(model.SerializeToString())
