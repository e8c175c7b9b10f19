import numpy as np
import pytest

import recognizer
from recognizer.evaluation.learning_curve import LearningCurve, training_sizes


def drawn(random, speakers, sizes, exponent):
    """Speakers of unequal difficulty, whose 100 words each follow a power law with a floor."""
    rates = (0.01 + 0.3 * np.array(sizes)[:, None] ** -exponent) * random.gamma(2, 0.5, speakers)
    return (random.random((speakers, 100)) < rates[:, :, None]).sum(axis=2)


@pytest.mark.parametrize(("speakers", "exponent"), [(6, 0.5), (15, 0.2), (40, 0.8)])
def test_the_interval_holds_the_wer_of_twice_the_speakers_about_four_times_in_five(speakers, exponent):
    random, sizes, held = np.random.default_rng(0), training_sizes(speakers - 1), []
    for _ in range(200):
        errors = drawn(random, 2 * speakers, [*sizes, 2 * speakers - 1], exponent)
        curve = LearningCurve(sizes, errors[:-1, :speakers], np.full(speakers, 100))
        predicted = curve.wer_at(2 * speakers - 1)
        held.append(predicted.low <= errors[-1].mean() / 100 <= predicted.high)
    assert 0.75 < np.mean(held) < 0.99


def test_an_exact_power_law_is_continued_but_only_to_twice_the_data():
    errors = np.tile([[8000], [4000], [2000]], 17)
    curve = LearningCurve([1, 4, 16], errors, np.full(17, 20_000))
    assert curve.wer_at(25).value == pytest.approx(0.08, rel=1e-3)
    needed = curve.needed_for(0.0801)
    assert needed.fewest < needed.likely == 25 and needed.most is None
    assert curve.needed_for(0.01) == (None, None, None)
    with pytest.raises(ValueError, match="16 to 34"):
        curve.wer_at(35)


def test_no_errors_promise_no_certainty():
    predicted = LearningCurve([1, 2, 3], np.zeros((3, 4), int), np.full(4, 50)).wer_at(8)
    assert predicted.value == predicted.low == 0 < 0.01 < predicted.high


def test_each_fold_trains_on_as_many_speakers_and_takes_as_were_asked_for(sample):
    corpus = sample.select(lambda r: r.words[0] in "0123" and r.take < 2)
    by_id = {recording.id: recording for recording in corpus}

    def templates(protocol):
        [result] = recognizer.evaluate(corpus, ["linear17"], ["aligned"], protocol).results
        assert result.words == len(corpus)
        return {(p.speaker, by_id[p.template].speaker, by_id[p.template].take) for p in result.predictions}

    pairs = {(tested, known) for tested, known, _ in templates("loso:speakers=1")}
    assert len(pairs) == len(dict(pairs)) and all(tested != known for tested, known in pairs)
    assert {take for *_, take in templates("loso:takes=1")} == {0}
    assert templates("loso:speakers=99") == templates("loso")
