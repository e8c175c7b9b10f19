import recognizer
from recognizer.evaluation.open_set import TRAINED_ON


def test_a_saved_spotter_is_tested_without_its_training_recordings(saved, sample, tmp_path):
    (path := tmp_path / "words.onnx").write_bytes(saved)
    own = sample.select(lambda r: r.speaker == "synth-b" and r.words[0] in "157" and r.take in (2, 3))
    [result] = recognizer.evaluate(own, recogniser=path).results
    assert (result.words, result.errors, result.total.untested_reasons) == (3, 0, {TRAINED_ON: 3})
