import numpy as np
import pytest

from recognizer import RecognizerError, dtw_matrix, dtw_path

SEQUENCES = [np.random.default_rng(size).normal(size=(size, 3)) for size in (9, 1, 14, 30)]
GOOD = np.ones((4, 3))


def test_a_textbook_pair():
    warping = dtw_path([1, 3, 4, 9, 8], [1, 4, 8, 7], "cityblock")
    assert warping.cost == 3
    assert warping.path.tolist() == [[0, 0], [1, 1], [2, 1], [3, 2], [4, 3]]
    assert warping.accumulated[:, 0].tolist() == [0, 2, 5, 13, 20]
    assert warping.local[3].tolist() == [8, 5, 1, 2]


@pytest.mark.parametrize("options", [{}, {"step": "asymmetric"}, {"band": 2, "slanted": True}, {"relax": 2}])
def test_every_way_of_asking_gives_the_same_costs(options):
    many = SEQUENCES * 9
    square = dtw_matrix(many, normalize=True, **options)
    assert np.array_equal(dtw_matrix(many, many, normalize=True, **options), square)
    assert np.array_equal(dtw_matrix(iter(many), many[:2], normalize=True, **options), square[:, :2])


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float16, ">f8", bool])
def test_any_real_type_and_layout_will_do(dtype):
    arrays = [np.asfortranarray((10 * abs(one)).astype(dtype))[::-1] for one in SEQUENCES]
    assert dtw_matrix(arrays) == pytest.approx(dtw_matrix([one.astype(float).tolist() for one in arrays]))


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e3), (1, 1e9), (1e30, 0), (1e-30, 0), (1e100, 0)])
def test_large_offsets_and_extreme_scales_lose_no_accuracy(scale, offset):
    moved = dtw_matrix(
        SEQUENCES + [one * scale + offset for one in SEQUENCES]
        if offset
        else [one * scale for one in SEQUENCES]
    )
    assert moved[-4:, -4:] / scale**2 == pytest.approx(dtw_matrix(SEQUENCES), rel=1e-5)


def test_no_sequences_give_an_empty_matrix():
    shapes = [dtw_matrix(*groups).shape for groups in (([],), ([], SEQUENCES), (SEQUENCES, []))]
    assert shapes == [(0, 0), (0, 4), (4, 0)]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (np.ones((0, 3)), "some of each"),
        (np.ones((2, 2, 3)), "frames, dimensions"),
        (5, "frames, dimensions"),
        (GOOD.T, "4 dimensions"),
        (GOOD * np.nan, "NaN"),
        (GOOD * -np.inf, "infinity"),
        (GOOD * 1j, "real numbers"),
        (GOOD.astype(str), "real numbers"),
        ([[1, 2, 3], [1]], "differ in size"),
    ],
)
def test_a_bad_sequence_is_named(bad, cause):
    with pytest.raises(RecognizerError, match=cause) as error:
        dtw_matrix([GOOD], [GOOD, bad])
    assert "others[1]" in str(error.value)


@pytest.mark.parametrize(
    "options", [{"metric": "l2"}, {"step": "x"}, {"band": -1}, {"relax": 0.5}, {"slanted": True}]
)
def test_a_bad_option_is_named(options):
    with pytest.raises(RecognizerError, match=next(iter(options))):
        dtw_matrix([GOOD], **options)
