from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recognizer.audio.endpoints import ENDPOINTERS
from recognizer.errors import SpecError
from recognizer.evaluation.protocols import PROTOCOLS
from recognizer.evaluation.settings import Settings
from recognizer.evaluation.system import System
from recognizer.features import FRONT_ENDS
from recognizer.matchers import MATCHERS
from recognizer.stages import STAGES
from recognizer.systems.chain import Chain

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
        Chain.parse(f"mfcc+{text}", "dtw")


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
        System(features, "dtw", protocol, "adaptive").ensemble.learns  # noqa: B018


def test_a_preset_brings_its_endpointer_and_protocol_unless_others_are_given():
    published = [System(feature, "dtw-basic", "takes:4", "none") for feature in ("linear17", "bark17")]
    assert Settings(["system-b"]).systems() == Settings().with_preset("system-b").systems() == published
    assert Settings("system-a", protocol="loo").systems() == [
        System("ar16", "aligned", "loo", "attack-decay")
    ]
