"""An explanation must give what the evaluation gave, whatever the system and protocol."""

from dataclasses import replace

import numpy as np
import pytest

from recognizer import RecognizerError, load_corpus
from recognizer.evaluation.explanation import explain
from recognizer.evaluation.planning import plan
from recognizer.evaluation.runner import run_unit
from recognizer.evaluation.settings import Settings
from recognizer.systems.workspace import Workspace
from tests.support.studies import SAMPLE


@pytest.fixture(scope="module")
def corpus():
    return load_corpus(SAMPLE).select(lambda r: r.words[0] in "159" and r.take < 4 and r.speaker < "synth-d")


@pytest.fixture(scope="module")
def workspace(corpus):
    return Workspace(corpus)


def explained(corpus, workspace, recordings=None, **options):
    """Some of the last unit's predictions under its last condition, each with its explanation."""
    recordings = recordings or [replace(r, sitting=str(r.take % 2)) for r in corpus.recordings]
    unit = plan(
        recordings,
        corpus,
        settings := Settings(**options),
        settings.setups(strings=any(len(r.words) > 1 for r in recordings)),
    ).units[-1]
    outcome = run_unit(unit, workspace)[-1]
    tested = [p for p in outcome.predictions if not p.untested]
    assert tested
    return [
        (p, explain(unit, unit.conditions.tests[-1], p.recording, workspace)) for p in (tested[0], tested[-1])
    ]


@pytest.mark.parametrize(
    "options",
    [
        *({"protocol": p} for p in ("loo", "takes:1", "cross-sitting", "pooled", "loso", "split:2")),
        {"features": "system-a"},
        {"features": "system-b", "protocol": "takes:3"},
        {"features": "mfcc", "matchers": "aligned:align=peak"},
        {"features": "mfcc+cmvn", "matchers": "dtw:step=symmetric-p1,skip=false", "protocol": "loso"},
        {"features": "mfcc+pca:dims=4+cmvn", "protocol": "takes:1"},
        {"features": "mfcc+lda:dims=4", "noise": "white", "snr": 5},
        {"features": "mfcc+cmvn", "noise": "babble", "snr": 0, "training_noise": "pink", "channel": "mirs"},
        {"features": "mfcc+vq:bits=12,loss=0.3", "protocol": "split:2"},
        {"features": "mfcc", "matchers": "one-pass"},
        {"features": "mfcc", "matchers": "hmm", "protocol": "loso"},
        {"features": "mfcc+cmvn", "matchers": "hmm:adapt=true", "protocol": "loso:folds=2"},
        {"features": "ar16", "matchers": "hmm:states=60,silence=false", "protocol": "split:1"},
    ],
    ids=lambda options: " ".join(map(str, options.values())),
)
def test_what_is_drawn_has_the_costs_that_the_evaluation_stored(corpus, workspace, options):
    for stored, why in explained(corpus, workspace, **options):
        assert why.heard.words == stored.words == why.matches[0].words
        best = list(why.costs.items())[:2]
        assert [word for word, _ in best] == [stored.words[0], stored.runner_up]
        assert [cost for _, cost in best] == pytest.approx([stored.cost, stored.runner_up_cost], rel=1e-4)
        for match in why.matches:
            [word] = match.words
            drawn = why.distances[word][0][1] if match.template else why.costs[word]
            assert match.warping.cost == pytest.approx(drawn, rel=1e-4)
            assert match.warping.local.shape[0] == len(match.rows)
        assert (why.matches[0].template and why.matches[0].template.recording.id) == stored.template


def test_the_local_costs_along_the_path_add_up_to_the_stored_cost(corpus, workspace):
    for stored, why in explained(corpus, workspace, features="bark17", matchers="dtw-basic"):
        warping = why.matches[0].warping
        assert warping.local[*warping.path.T].sum() == pytest.approx(stored.cost, rel=1e-4)
        assert warping.accumulated[-1, -1] == pytest.approx(stored.cost, rel=1e-4)


def test_the_map_holds_just_the_templates_that_the_protocol_allows(corpus, workspace):
    for _, why in explained(corpus, workspace, protocol="cross-sitting"):
        test, met = why.test.recording, [r for row in why.distances.values() for r, _ in row]
        assert len(met) == 6
        assert all(r.speaker == test.speaker and r.sitting != test.sitting for r in met)


def test_an_error_is_set_against_the_best_correct_template(corpus, workspace):
    wrong = [replace(r, words=("1",)) if r.words == ("9",) and r.take == 3 else r for r in corpus.recordings]
    unit = plan(wrong, corpus, Settings()).units[0]
    mislabelled = next(r for r in unit.recordings if r not in corpus.recordings)
    why = explain(unit, unit.conditions.training, mislabelled.id, workspace)
    assert [match.template.recording.words for match in why.matches] == [("9",), ("1",)]
    assert why.matches[1].template.recording == why.distances["1"][0][0] != mislabelled


def test_the_test_is_shown_with_its_noise_and_the_template_without(corpus, workspace):
    _, why = explained(corpus, workspace, noise="white", snr=0)[0]
    template = why.matches[0].template
    clean_test, clean_template = corpus.audio([why.test.recording, template.recording])
    assert np.array_equal(template.clip.samples, clean_template)
    assert np.std(why.test.clip.samples[why.test.lead_in :] - clean_test) > clean_test.std() / 2


@pytest.mark.parametrize(("matcher", "paths"), [("hmm", True), ("one-pass", False)])
def test_a_string_is_explained_as_far_as_its_matcher_allows(corpus, workspace, matcher, paths):
    recordings = [
        replace(r, words=("9", "9")) if r.words == ("9",) and r.take == 3 else r for r in corpus.recordings
    ]
    stored, why = explained(corpus, workspace, recordings, matchers=matcher, protocol="loso")[-1]
    assert (stored.reference, why.heard.words, bool(why.matches)) == (("9", "9"), stored.words, paths)
    for match in why.matches:
        assert tuple(word for word, _ in match.states if word) == match.words
        assert sum(size for _, size in match.states) == match.warping.local.shape[1]


def test_a_recording_that_was_not_tested_has_no_explanation(corpus, workspace):
    unit = plan(corpus.recordings, corpus, Settings(protocol="takes:2")).units[0]
    with pytest.raises(RecognizerError, match="is not tested"):
        explain(unit, unit.conditions.training, unit.recordings[3].id, workspace)
