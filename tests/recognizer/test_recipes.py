import pytest

import recognizer
from recognizer.evaluation.protocols import PROTOCOLS
from recognizer.evaluation.settings import Settings
from tests.audio.sounds import SAMPLE


@pytest.mark.parametrize("strings", [False, True])
@pytest.mark.parametrize("protocol", PROTOCOLS.parts)
@pytest.mark.parametrize("preset", ["recommended", "pretrained"])
def test_every_protocol_has_one_recipe_that_can_apply_and_does_not_adapt(preset, protocol, strings):
    [(system, _)] = Settings(preset=preset, protocol=protocol).setups(strings=strings)
    assert system.decodes_strings or not strings
    assert not system.adapts
    assert any(chain.front_end.pretrained for chain in system.chains) == (preset == "pretrained")


@pytest.mark.parametrize("protocol", ["takes:1", "loso"])
def test_the_recommended_recipe_halves_the_errors_of_system_a_on_the_sample(protocol):
    report = recognizer.evaluate(
        recognizer.load_corpus(SAMPLE), ["recommended", "system-a"], protocol=protocol
    )
    ours, published = report.to_dict()["results"]
    assert ours["errors"] < published["errors"] / 2


@pytest.mark.parametrize(
    ("preset", "protocol", "limit"),
    [
        ("recommended", "takes:1", 0.024),
        ("recommended", "loo", 0.0055),
        ("recommended", "loso:folds=2", 0.03),
        ("pretrained", "loso:folds=2", 0.0025),
    ],
)
def test_the_recipes_are_accurate_on_real_speech(arabic, preset, protocol, limit):
    [result] = recognizer.evaluate(arabic, protocol=protocol, preset=preset).to_dict()["results"]
    assert result["words"] == 1500
    assert result["wer"] <= limit


@pytest.fixture(scope="module")
def arabic(shared):
    return recognizer.load_corpus(shared / "corpora/arabic")
