"""Who is tested against whom, checked against the definitions written out pair by pair."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recognizer import evaluate
from recognizer.data.examples import Hypothesis
from recognizer.data.frames import Frames
from recognizer.errors import SpecError
from recognizer.features import FRONT_ENDS, FrontEnd
from recognizer.matchers import MATCHERS, Matcher
from recognizer.matchers.templates import TemplateMatcher
from recognizer.stages import STAGES, Stage, Transform
from tests.support.made_up import MadeUpCorpus, grid, recording


class NumberedCorpus(MadeUpCorpus):
    """Each recording's first sample is its number, which the front end `number` passes on."""

    def audio(self, recordings):
        return [np.r_[np.float32(self.recordings.index(r)), 1e4 * self._sound(r.content)] for r in recordings]


@dataclass(frozen=True)
class Number(FrontEnd):
    name = "number"

    def extract(self, clips):
        return [
            Frames(c.samples[:1, None], ("n",), np.zeros(1), np.zeros(1), np.ones(1, bool)) for c in clips
        ]


def numbers(frames):
    return [int(each.values[0, 0]) for each in frames]


@dataclass(frozen=True)
class Telltale(Matcher):
    """Answers with the numbers of the examples that it was given. It claims not to learn, in vain."""

    name = "telltale"
    learns = False

    def fit(self, examples):
        known = tuple(map(str, numbers(example.frames for example in examples)))
        return SimpleNamespace(recognise=lambda tests: [Hypothesis(known) for _ in tests])


@dataclass(frozen=True)
class Masked(Matcher):
    """Answers with the numbers of the examples that the mask allows, as a checked matcher would use them."""

    name = "masked"

    def fit(self, examples):
        known = np.array(numbers(example.frames for example in examples))

        def recognise(tests, mask=None):
            allowed = mask.allowed() if mask else np.ones((len(tests), len(known)), bool)
            return [Hypothesis(tuple(map(str, known[row]))) for row in allowed]

        return SimpleNamespace(recognise=recognise)

    fit.__module__ = TemplateMatcher.__module__


@dataclass(frozen=True)
class Spy(Stage):
    """Appends what it was fitted on to every recording."""

    name = "spy"
    learns = True

    def fit(self, training):
        seen = numbers(example.frames for example in training.examples)
        names = ("own", *map(str, seen))
        return Transform(
            lambda frames: [f.with_values(np.array([[*numbers([f]), *seen]]), names) for f in frames]
        )


@dataclass(frozen=True)
class Confessor(Matcher):
    """Answers with what the spy saw."""

    name = "confessor"

    def fit(self, examples):
        return self

    def recognise(self, tests):
        return [Hypothesis(tuple(str(int(n)) for n in test.values[0, 1:])) for test in tests]


@pytest.fixture(autouse=True, scope="module")
def _instruments():
    with pytest.MonkeyPatch.context() as patch:
        for registry, part in (
            (FRONT_ENDS, Number),
            (MATCHERS, Telltale),
            (MATCHERS, Masked),
            (MATCHERS, Confessor),
            (STAGES, Spy),
        ):
            patch.setitem(registry.parts, part.name, part)
        yield


def met(recordings, protocol, features="number", matcher="masked"):
    """The ids that each tested recording met, and the ids of the untested."""
    report = evaluate(
        NumberedCorpus(recordings), [features], [matcher], protocol, endpoints="none", threads=1
    )
    predictions = list(report.results[0].predictions)
    assert len({p.recording for p in predictions}) == len(predictions)
    tested = {p.recording: {recordings[int(n)].id for n in p.words} for p in predictions if not p.untested}
    return tested, {p.recording for p in predictions if p.untested}


def by_definition(recordings, protocol):
    takes = Counter((r.speaker, r.words) for r in recordings)
    rank = {
        r: sum((o.speaker, o.words) == (r.speaker, r.words) and o.take < r.take for o in recordings)
        for r in recordings
    }
    may_meet = {
        "loo": lambda a, b: a.speaker == b.speaker,
        "takes:2": lambda a, b: (
            a.speaker == b.speaker and rank[a] // 3 == rank[b] // 3 and rank[a] != rank[b]
        ),
        "cross-sitting": lambda a, b: a.speaker == b.speaker and a.sitting != b.sitting,
        "pooled": lambda a, b: True,
        "loso": lambda a, b: a.speaker != b.speaker,
        "split:2": lambda a, b: rank[b] >= 2,
    }[protocol]
    tested, untested = {}, set()
    for test in (r for r in recordings if protocol != "split:2" or rank[r] < 2):
        others = [
            r for r in recordings if may_meet(test, r) and r.content != test.content and len(r.words) == 1
        ]
        left_over = protocol == "takes:2" and rank[test] >= takes[test.speaker, test.words] // 3 * 3
        if left_over or test.words not in {r.words for r in others}:
            untested.add(test.id)
        else:
            tested[test.id] = {r.id for r in others}
    return tested, untested


@st.composite
def untidy_corpora(draw):
    """Missing words, gaps in take numbers, strings, and the same audio stored twice."""
    keys = st.tuples(st.sampled_from("abc"), st.sampled_from(["x", "x", "y", "x y"]), st.integers(0, 14))
    chosen = draw(st.lists(keys, unique=True, min_size=draw(st.sampled_from([0, 10, 30])), max_size=60))
    copies = st.sampled_from([None] * 8 + ["copy 1", "copy 2"])
    return [recording(*key, content=draw(copies), sitting=draw(st.sampled_from("12"))) for key in chosen]


PROTOCOLS = st.sampled_from(["loo", "takes:2", "cross-sitting", "pooled", "loso", "split:2"])


@given(untidy_corpora(), PROTOCOLS)
def test_each_recording_meets_exactly_the_templates_that_its_protocol_defines(recordings, protocol):
    assert met(recordings, protocol) == by_definition(recordings, protocol)


@pytest.mark.parametrize("system", [("number", "telltale"), ("number+spy", "confessor")])
@given(recordings=untidy_corpora(), protocol=PROTOCOLS)
def test_nothing_fitted_sees_a_test_or_a_copy_of_it(system, recordings, protocol):
    allowed, _ = by_definition(recordings, protocol)
    for test, seen in met(recordings, protocol, *system)[0].items():
        assert seen <= allowed[test]


def test_fitting_on_folds_tests_everything_and_says_so():
    recordings = grid(takes=5)
    assert len(met(recordings, "loo", matcher="telltale")[0]) == len(recordings)
    report = evaluate(NumberedCorpus(recordings), "number", "telltale", endpoints="none")
    assert "not once per recording" in report.results[0].notes[0]


def test_speaker_folds_hold_out_whole_speakers_by_the_seed():
    recordings = grid("abcdefg", "x", 2)

    def groups(seed):
        report = evaluate(
            NumberedCorpus(recordings), "number", "telltale", "loso:folds=3", endpoints="none", seed=seed
        )
        held_out = defaultdict(set)
        for prediction in report.results[0].predictions:
            held_out[frozenset(recordings[int(n)].speaker for n in prediction.words)].add(prediction.speaker)
        assert all(known == set("abcdefg") - group for known, group in held_out.items())
        return sorted(map(sorted, held_out.values()))

    assert sorted(map(len, groups(0))) == [2, 2, 3]
    assert groups(0) == groups(0) != groups(1)


def test_results_depend_on_neither_order_ids_nor_threads():
    recordings = grid()
    renamed = [replace(r, id=str(n)) for n, r in enumerate(reversed(recordings))]
    first = evaluate(MadeUpCorpus(recordings), "mfcc", "dtw", "pooled", threads=1).to_dict()
    assert first == evaluate(MadeUpCorpus(renamed), "mfcc", "dtw", "pooled", threads=3).to_dict()
    assert sum(map(len, first["results"][0]["speaker_confusion"].values())) >= 2


def test_with_nothing_tested_there_is_no_wer():
    (result,) = evaluate(MadeUpCorpus(grid(takes=1)), "mfcc", "dtw").to_dict()["results"]
    assert (result["wer"], result["words"], result["untested"]) == (None, 0, 6)
    assert result["untested_reasons"] == {"its word has no template": 6}


def test_normalising_by_speaker_is_refused_where_the_speaker_is_scored():
    with pytest.raises(SpecError, match="give the answer away"):
        evaluate(MadeUpCorpus(grid()), "mfcc+cmvn", "dtw", "pooled")
