from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from recognizer.data.sampling import balanced_sample
from recognizer.hmm.baum_welch import expect, maximise
from recognizer.matchers import MATCHERS
from recognizer.matchers.hmm import Hmm, state_labels
from tests.matchers.toy_speech import WORDS, strings, takes


def recognised(matcher, examples, tests):
    return [one.words for one in matcher.fit(examples).recognise([test.frames for test in tests])]


def test_auroras_models_have_its_published_size():
    models = MATCHERS.parse("hmm:aurora").fit(takes(5))
    assert np.diff(models.gaussians.first).tolist() == [6] * 3 + [3] * 16 * len(WORDS)


def test_the_default_grows_with_the_data():
    few, many = Hmm().fit(takes(1, frames=(12, 13))), Hmm().fit(takes(150))
    assert few.topology.count < many.topology.count
    assert np.diff(few.gaussians.first)[-1] == 1 < np.diff(many.gaussians.first)[-1]


@pytest.mark.parametrize("topology", ["auto", "aurora"])
def test_words_shorter_than_their_models_are_learnt_and_recognised(topology):
    tests = takes(3, seed=1, frames=(8, 13))
    assert recognised(Hmm(topology), takes(6, frames=(12, 13)), tests) == [test.words for test in tests]


@pytest.mark.parametrize("topology", ["auto", "aurora"])
@pytest.mark.parametrize("examples", [strings(40, pause=8), takes(10, pause=8)], ids=["strings", "words"])
def test_the_loop_recognises_strings(topology, examples):
    tests = strings(10, seed=1, pause=15)
    assert recognised(Hmm(topology).for_strings(), examples, tests) == [test.words for test in tests]


def test_no_pass_lowers_the_likelihood():
    models, examples = Hmm(gaussians=2).fit(takes(2)), strings(20, pause=4)
    groups = [(models.topology.transcripts([e.words]), [models.standardise(e.frames, 0)]) for e in examples]
    history = []
    for _ in range(5):
        seen = expect(models, groups)
        history.append(seen.log_likelihood)
        models = maximise(models, seen, floor=0.01, prior=0)
    assert history == sorted(set(history))


def test_state_labels_find_the_silence_and_keep_words_apart():
    examples = takes(10, pause=8) + takes(1, frames=(3, 4))
    labels = state_labels(examples)
    assert [len(states) for states in labels] == [len(example.frames) for example in examples]
    assert all(states[:7].max() <= 2 < states[10:25].min() for states in labels[:40])
    assert set(labels[0]) & set(labels[1]) <= {0, 1, 2}


def test_a_large_corpus_is_thinned_evenly_over_speakers_and_keeps_rare_words():
    one, two = takes(1)[:2]
    crowd = [one] * 50 + [replace(one, speaker="ben")] * 4 + [two]
    kept = Counter((crowd[index].words[0], crowd[index].speaker) for index in balanced_sample(crowd, 6))
    assert kept == {("one", "anna"): 3, ("one", "ben"): 3, ("two", "anna"): 1}


def test_pauses_that_differ_from_the_edges_of_the_examples_are_not_heard_as_words():
    examples, tests = takes(3, pause=1), strings(10, seed=1, pause=60)
    for test in tests:
        test.frames.values[test.frames.values[:, 0] < -5, 1:] += 1.5
    assert recognised(Hmm(loop=True), examples, tests) == [test.words for test in tests]
