import numpy as np
import pytest

from recognizer import dtw_matrix
from recognizer.data.examples import Example, ExclusionMask
from recognizer.matchers import MATCHERS, templates
from tests.matchers.toy_speech import as_frames, takes


def example(word, values):
    return Example(as_frames(np.reshape(values, (-1, 1))), (word,), "anna")


@pytest.mark.parametrize(
    "spec", ["aligned", "aligned:align=peak", "dtw-basic", "dtw:k=3", "dtw:step=asymmetric"]
)
def test_symmetry_row_blocks_and_shards_change_no_hypothesis(spec, monkeypatch):
    examples = takes(count=15)
    model = MATCHERS.parse(spec).fit(examples)
    labels = np.arange(len(examples))[:, None] % 7
    apart = ExclusionMask(labels[::-1], labels)
    own = [one.frames for one in examples]
    plain = model.recognise([as_frames(frames.values) for frames in own], apart)
    assert model.recognise(own, apart) == plain
    monkeypatch.setattr(templates, "MAX_BLOCK_CELLS", 500)
    assert model.recognise(own, apart) == plain
    monkeypatch.setattr(templates, "SHARD_TEMPLATES", 25)
    assert MATCHERS.parse(spec).fit(examples).recognise(own, apart) == plain


def test_a_tie_goes_to_the_word_with_the_lowest_sum():
    examples = [example("a", [1]), example("a", [9]), example("b", [-1]), example("b", [2])]
    [found] = MATCHERS.parse("dtw-basic").fit(examples).recognise([as_frames([[0]])])
    assert (found.words, found.template, found.costs) == (("b",), 2, (("b", 1), ("a", 1)))


def test_a_word_costs_the_mean_of_its_nearest_templates():
    examples = [example("a", [1]), example("a", [9]), example("a", [50]), example("b", [3])]
    matcher = MATCHERS.parse("dtw:k=2,metric=cityblock,normalise=false")
    assert matcher.fit(examples).recognise([as_frames([[0]])])[0].costs == (("b", 3), ("a", 5))


def test_a_recording_that_no_path_reaches_gets_no_word():
    model = MATCHERS.parse("dtw-basic:itakura=true").fit([example("a", range(30))])
    assert model.recognise([as_frames([[0], [1]])])[0].words == ()


def test_aligned_sums_squared_differences_over_twenty_frames():
    a, b = np.random.default_rng(0).normal(size=(2, 39, 4))
    [[distance]] = MATCHERS.parse("aligned").distances([as_frames(a)], [as_frames(b[:20])])
    assert distance == pytest.approx(((a[::2] - b[:20]) ** 2).sum(), rel=1e-5)


def test_peak_alignment_undoes_a_shift():
    early, late = (as_frames(np.roll([1, 5, 2] + [0] * 17, shift)[:, None]) for shift in (3, 9))
    assert MATCHERS.parse("aligned:align=peak").distances([early], [late]) == 0
    assert MATCHERS.parse("aligned").distances([early], [late]) == 60


@pytest.mark.parametrize("spec", ["aligned", "aligned:align=peak", "dtw-basic", "one-pass"])
def test_the_alignment_explains_the_distance(spec):
    matcher, (a, b) = MATCHERS.parse(spec), [one.frames for one in takes(count=1)[:2]]
    warping = matcher.alignment(a, b)
    assert warping.cost == matcher.distances([a], [b])[0, 0]
    assert warping.local.shape == (len(a), len(b))
    assert warping.path[-1].tolist() == [len(a) - 1, len(b) - 1]


@pytest.mark.parametrize("options", [{}, {"band": 3}, {"relax": 2, "metric": "cosine"}])
def test_a_distance_does_not_depend_on_its_neighbours_in_the_lanes(options):
    sequences = [one.frames.values for one in takes(count=10)]
    alone = [[dtw_matrix([a], [b], **options)[0, 0] for b in sequences] for a in sequences[:4]]
    assert dtw_matrix(sequences, **options)[:4].tolist() == alone
