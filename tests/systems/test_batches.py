"""How a plan is cut into batches. No audio is read."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from recognizer.data.recording import Recording
from recognizer.evaluation import planning
from recognizer.evaluation.settings import CORE, Settings


def units(sizes, asked):
    recordings = [
        Recording(
            id=f"{speaker}-{n}", speaker=str(speaker), words=(str(n % 10),), take=n, content=f"{speaker}-{n}"
        )
        for speaker, size in enumerate(sizes)
        for n in range(size)
    ]
    return planning.plan(recordings, None, asked).units


def test_one_system_on_a_large_speaker_is_split_for_several_workers():
    shares = [share for share, _ in planning.batches(units([3000], Settings("mfcc", "dtw")))]
    assert shares == [(number, 8) for number in range(8)]


def test_a_grid_on_a_large_speaker_gives_each_system_a_batch_and_splits_none():
    batches = planning.batches(units([3000], Settings(CORE.features, CORE.matchers)))
    assert [(share, len(own)) for share, own in batches] == [(planning.WHOLE, 1)] * 12


def test_a_grid_on_small_speakers_gives_each_speaker_one_batch():
    batches = planning.batches(units([500] * 6, Settings(CORE.features, CORE.matchers)))
    assert [(share, len(own)) for share, own in batches] == [(planning.WHOLE, 12)] * 6


@settings(max_examples=15)
@given(
    st.lists(st.integers(10, 5000), min_size=2, max_size=3),
    st.sampled_from(["loo", "loso", "pooled", "takes:1"]),
    st.lists(st.sampled_from(["dtw", "aligned", "hmm"]), min_size=1, unique=True),
)
def test_the_batches_hold_every_test_of_every_unit_once(sizes, protocol, matchers):
    planned = units(sizes, Settings(("mfcc", "ar16"), tuple(matchers), protocol))
    tested = {unit: Counter() for unit in planned}
    for share, own in planning.batches(planned):
        for unit in own:
            tested[unit].update(share.of(range(unit.test_count)))
    assert all(counts == Counter(range(unit.test_count)) for unit, counts in tested.items())


def test_the_folds_of_many_small_speakers_share_batches_and_those_of_a_few_large_ones_do_not():
    many = planning.batches(units([10] * 64, Settings(protocol="loso")))
    assert [len(own) for _, own in many] == [8] * 8
    few = planning.batches(units([500] * 6, Settings(protocol="loso")))
    assert [len(own) for _, own in few] == [1] * 6
