"""What the built-in matchers promise beyond the checks that `check_part` gives any matcher."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from recognizer.data.examples import ExclusionMask
from recognizer.matchers import MATCHERS, may_hold_tests
from tests.matchers.toy_speech import WIDTH, WORDS, as_frames, strings, takes

EXAMPLES, TESTS = takes(4, pause=2), takes(3, seed=1, pause=2)
FRAMES = [test.frames for test in TESTS]
ALL = [part() for part in MATCHERS.parts.values() if not part().spots]
LOOPS = [matcher.for_strings() for matcher in ALL if matcher.decodes_strings]


def each(matchers):
    return pytest.mark.parametrize("matcher", matchers, ids=lambda matcher: matcher.spec)


@each(ALL + LOOPS)
@pytest.mark.parametrize("count", [1, 4])
def test_it_recognises_clear_words_from_few_takes(matcher, count):
    heard = matcher.fit(EXAMPLES[: count * len(WORDS)]).recognise(FRAMES)
    assert [one.words for one in heard] == [test.words for test in TESTS]


@each(ALL)
def test_candidates_are_finite_and_ranked(matcher):
    for heard in matcher.fit(EXAMPLES).recognise(FRAMES):
        words, costs = zip(*heard.costs, strict=True)
        assert words[:1] == heard.words
        assert len(set(words)) == len(words) > 1
        assert heard.all_costs[sorted(WORDS).index(words[0])] == costs[0] == heard.all_costs.min()
        assert list(costs) == sorted(filter(math.isfinite, costs))
        assert not may_hold_tests(matcher) or EXAMPLES[heard.template].words == heard.words


@each(ALL + LOOPS)
def test_results_depend_on_neither_the_fit_nor_the_batch_nor_the_thread(matcher):
    expected, model = matcher.fit(EXAMPLES).recognise(FRAMES), matcher.fit(EXAMPLES)
    batches = [FRAMES] if matcher.adapts else [[frames] for frames in FRAMES]
    with ThreadPoolExecutor(3) as pool:
        assert [one for heard in pool.map(model.recognise, batches) for one in heard] == expected
    assert model.recognise([]) == []


@each(ALL + LOOPS)
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [np.ones((1, WIDTH)), np.zeros((30, WIDTH)), np.full((900, WIDTH), 1e4)])
def test_odd_recordings_are_survived_as_tests_and_as_examples(matcher, values):
    odd = replace(EXAMPLES[0], frames=as_frames(values))
    for examples in ([odd], [odd, *EXAMPLES]):
        for heard in matcher.fit(examples).recognise([odd.frames, FRAMES[0]]):
            assert set(heard.words) <= set(WORDS)
            assert all(math.isfinite(cost) for _, cost in heard.costs)


@each(ALL + LOOPS)
def test_frames_of_another_width_are_refused(matcher):
    with pytest.raises(ValueError, match=r"\d"):
        matcher.fit(EXAMPLES).recognise([as_frames(np.ones((30, WIDTH + 1)))])


@each([matcher for matcher in ALL + LOOPS if may_hold_tests(matcher)])
def test_examples_that_are_kept_apart_are_not_used(matcher):
    labels = np.array([[WORDS.index(example.words[0])] for example in EXAMPLES])
    model, own = matcher.fit(EXAMPLES), [example.frames for example in EXAMPLES]
    for example, heard in zip(EXAMPLES, model.recognise(own, ExclusionMask(labels, labels)), strict=True):
        assert example.words[0] not in heard.words
    assert {heard.words for heard in model.recognise(own, ExclusionMask(0 * labels, 0 * labels))} == {()}


@each(LOOPS)
def test_it_decodes_strings_if_it_says_so(matcher):
    tests = strings(5, pause=6)
    assert [one.words for one in matcher.fit(EXAMPLES).recognise([t.frames for t in tests])] == [
        t.words for t in tests
    ]
