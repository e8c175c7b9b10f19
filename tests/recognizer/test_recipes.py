import pytest

import recognizer
from recognizer.evaluation.protocols import PROTOCOLS
from recognizer.evaluation.settings import Settings
from tests.audio.sounds import SAMPLE


@pytest.mark.parametrize("strings", [False, True])
@pytest.mark.parametrize("protocol", PROTOCOLS.parts)
def test_every_protocol_has_one_recipe_that_can_apply(protocol, strings):
    [system] = Settings(protocol=protocol).systems(strings=strings)
    assert system.ensemble.decodes_strings or not strings


@pytest.mark.parametrize("protocol", ["takes:1", "loso"])
def test_the_recommended_recipe_halves_the_errors_of_system_a_on_the_sample(protocol):
    report = recognizer.evaluate(
        recognizer.load_corpus(SAMPLE), ["recommended", "system-a"], protocol=protocol
    )
    ours, published = report.to_dict()["results"]
    assert ours["errors"] < published["errors"] / 2


@pytest.mark.parametrize(("protocol", "limit"), [("takes:1", 0.026), ("loso:folds=2", 0.045)])
def test_the_recommended_recipe_is_accurate_on_real_speech(shared, protocol, limit):
    corpus = recognizer.load_corpus(shared / "corpora/arabic")
    [result] = recognizer.evaluate(corpus, protocol=protocol).to_dict()["results"]
    assert result["words"] == 1500
    assert result["wer"] <= limit
