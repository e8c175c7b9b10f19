from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import recognizer
from recognizer.audio.endpoints import ENDPOINTERS
from recognizer.errors import SpecError
from recognizer.evaluation.protocols import PROTOCOLS
from recognizer.evaluation.settings import Settings
from recognizer.features import FRONT_ENDS
from recognizer.matchers import MATCHERS
from recognizer.stages import STAGES
from recognizer.systems.system import System

REGISTRIES = [FRONT_ENDS, STAGES, MATCHERS, PROTOCOLS, ENDPOINTERS]
PIECES = sorted(
    {name for registry in REGISTRIES for name in registry.parts}
    | {
        option.name
        for registry in REGISTRIES
        for part in registry.parts.values()
        for option in part.options()
    }
)
specs = st.lists(
    st.sampled_from(PIECES)
    | st.sampled_from([*":=,+ ", "1", "-1", "nan", "inf", "1e999", "true"])
    | st.text(max_size=3),
    max_size=9,
).map("".join)


@settings(max_examples=400)
@given(specs, st.sampled_from(REGISTRIES), st.data())
def test_any_text_is_refused_with_a_reason_or_gives_a_part_that_spells_itself(text, registry, data):
    name = data.draw(st.sampled_from(sorted(registry.parts)))
    for spec in (text, f"{name}:{text}"):
        try:
            part = registry.parse(spec)
        except SpecError:
            continue
        assert registry.parse(part.spec) == part
    with suppress(SpecError):
        System.parse(f"mfcc+{text}", "dtw")


@pytest.mark.parametrize("typed", ["takes:3", "Takes : 3", "takes:k=3", " TAKES:K = 3 "])
def test_case_and_spaces_do_not_matter(typed):
    assert PROTOCOLS.parse(typed).k == 3


@pytest.mark.parametrize(
    ("features", "protocol", "message"),
    [
        ("mfc", "loo", "unknown feature 'mfc' .did you mean mfcc"),
        ("mfcc+", "loo", "unknown stage ''"),
        ("linear17:fold=maybe", "loo", "fold must be true or false, not 'maybe'"),
        ("linear17:size=3", "loo", "no option 'size'"),
        ("mfcc", "takes:0", "k must be from 1 to 1000, not 0"),
        ("mfcc", "takes:two", "whole number, not 'two'"),
        ("mfcc", "loso:folds=1", "every speaker at once"),
        ("mfcc" + "+pca" * 9, "loo", "at most 8 stages"),
        ("mfcc+stc+pca", "loo", "must come before stc"),
        ("m" * 501, "loo", "at most 500 characters"),
    ],
)
def test_a_bad_spec_names_its_fault(features, protocol, message):
    with pytest.raises(SpecError, match=message):
        Settings(features, "dtw", protocol).setups()


def written(settings):
    return [(s.features, s.matcher, s.endpoints, str(protocol)) for s, protocol in settings.setups()]


def test_a_preset_brings_its_endpointer_and_protocol_unless_others_are_given():
    published = [(feature, "dtw-basic", "none", "takes:4") for feature in ("linear17", "bark17")]
    assert written(Settings(["system-b"])) == written(Settings(preset="system-b")) == published
    assert written(Settings("system-a", protocol="loo")) == [("ar16", "aligned", "attack-decay", "loo")]


def test_a_preset_beside_features_runs_whole_and_the_matchers_go_to_the_features():
    assert written(Settings("mfcc", "hmm", "loso", preset="system-a")) == [
        ("ar16", "aligned", "attack-decay", "loso"),
        ("mfcc", "hmm", "adaptive", "loso"),
    ]


@pytest.mark.parametrize("call", ["fit", "evaluate"])
@pytest.mark.parametrize(
    ("features", "matcher", "preset", "message"),
    [
        (None, "hmm:loop=true", "pretrained", "pretrained has its own matcher"),
        (None, "dtw", "pretrained", "pretrained has its own matcher"),
        ("recommended", "dtw", None, "recommended has its own matcher"),
        ("mfcc & plp", "hmm:loop=true", None, "gives a string without costs"),
        ("mfcc", "dtw & one-pass:loop=true", None, "gives a string without costs"),
        ("adapted+pca", "dtw", None, "takes no stages"),
        (None, None, "best", "unknown preset"),
    ],
)
def test_a_system_that_makes_no_sense_is_refused(few, call, features, matcher, preset, message):
    with pytest.raises(SpecError, match=message):
        getattr(recognizer, call)(few, features, matcher, preset=preset)


def test_a_stored_system_whose_part_is_gone_keeps_its_title_and_cannot_run():
    system = System.stored("gone:size=2+pca", "dtw")
    assert system.title == "Gone (size=2) + principal components × time warping"
    with pytest.raises(SpecError, match="unknown feature 'gone'"):
        system.checked()
