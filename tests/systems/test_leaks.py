"""A prediction depends on the protocol's training recordings and the one test recording, and nothing else."""

import ast
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import recognizer
from recognizer.audio.telephone import fingerprint, to_pcm
from recognizer.data.speakers import by_speaker
from recognizer.errors import SpecError
from recognizer.evaluation.folds import held_out, safe_folds
from recognizer.evaluation.planning import Unit, plan
from recognizer.evaluation.protocols import LeaveOneSpeakerOut
from recognizer.evaluation.runner import run_unit
from recognizer.evaluation.settings import Settings
from recognizer.systems.workspace import Workspace

MAY_MEET = {
    "loo": lambda test, other: test.speaker == other.speaker,
    "takes:1": lambda test, other: test.speaker == other.speaker and other.take == test.take ^ 1,
    "cross-sitting": lambda test, other: test.speaker == other.speaker and test.sitting != other.sitting,
    "pooled": lambda test, other: True,
    "loso": lambda test, other: test.speaker != other.speaker,
    "split:2": lambda test, other: other.take >= 2,
}


def predict(recordings, corpus, protocol, test, preset="recommended"):
    asked = Settings(preset, protocol=protocol)
    units = plan(recordings, corpus, asked, asked.setups()).units
    [unit] = (unit for unit in units if any(speaker.name == test.speaker for speaker in unit.tested))
    return next(p for p in run_unit(unit, Workspace(corpus))[0].predictions if p.recording == test.id)


def with_other_tests_changed(sample, protocol, seed):
    """A test, its corpus, and that corpus with all that it may not meet replaced by a stranger's takes."""
    random = np.random.default_rng(seed)
    kept = sample.select(lambda r: r.words[0] in "159" and r.take < 4 and r.speaker < "synth-d")
    before = [replace(r, sitting=str(r.take % 2)) for r in kept]
    test = random.choice([r for r in before if r.take < 2])
    spare = iter(random.permutation([r for r in sample if r.speaker == "synth-d"]))
    after = []
    for recording in before:
        if recording != test and not MAY_MEET[protocol](test, recording):
            if protocol in ("loo", "loso", "cross-sitting") and random.random() < 0.5:
                continue  # Elsewhere, removing a take would change the ranks, and so the training set.
            other = next(spare)
            recording = replace(recording, content=other.content, speech=other.speech)
        after.append(recording)
    return test, before, after


@pytest.mark.parametrize("protocol", sorted(set(MAY_MEET) - {"pooled"}))
@settings(max_examples=2)
@given(seed=st.integers(0, 1000))
def test_other_tests_change_no_recommended_prediction(sample, protocol, seed):
    test, before, after = with_other_tests_changed(sample, protocol, seed)
    first, second = (predict(each, sample, protocol, test) for each in (before, after))
    assert not first.untested
    assert (first.words, first.runner_up) == (second.words, second.runner_up)
    assert first.cost == pytest.approx(second.cost, rel=1e-4)


@pytest.mark.parametrize("features", ["mfcc", "mfcc+lda:dims=4"])
def test_a_unit_may_test_other_recordings_of_the_speakers_that_it_trains_on(few, features):
    [whole, *others] = plan(few.recordings, few, Settings(features, "dtw", "split:1")).units
    workspace = Workspace(few)
    expected = [p for unit in (whole, *others) for p in run_unit(unit, workspace)[0].predictions]
    sides = (tuple(by_speaker(r for r in few if (r.take == 0) == tested)) for tested in (True, False))
    apart = Unit(whole.system, LeaveOneSpeakerOut(), *sides, whole.conditions, whole.seed)
    found = run_unit(apart, workspace)[0].predictions
    assert [(p.recording, p.words, p.template) for p in found] == [
        (p.recording, p.words, p.template) for p in expected
    ]


def test_they_do_change_an_adapted_one(sample):
    test, before, after = with_other_tests_changed(sample, "takes:1", 0)
    first, second = (predict(each, sample, "takes:1", test, "adapted") for each in (before, after))
    assert first.cost != pytest.approx(second.cost, rel=1e-2)


@pytest.mark.parametrize("matcher", ["dtw", "hmm"])
@pytest.mark.parametrize("protocol", ["loo", "loso"])
def test_a_quieter_padded_copy_is_not_its_originals_template(few, protocol, matcher):
    corpus = replace(few, recordings=list(few), pcm=dict(few.pcm))
    for recording, samples in zip(few, few.audio(few.recordings), strict=True):
        copy = np.pad(-0.9 * samples, (333, 1000))
        corpus.pcm[content := fingerprint(to_pcm(copy))] = to_pcm(copy)
        speaker = recording.speaker if protocol == "loo" else f"{recording.speaker} again"
        changed = {"id": f"{recording.id} again", "speaker": speaker, "take": recording.take + 5}
        corpus.recordings.append(replace(recording, content=content, speech=None, **changed))
    # Labels that say nothing about the sound can be got right only from a copy.
    corpus.recordings = [replace(r, words=(str((int(r.words[0]) + r.take) % 5 % 3),)) for r in corpus]
    [result] = recognizer.evaluate(
        corpus, "mfcc", "dtw:k=1" if matcher == "dtw" else matcher, protocol
    ).results
    assert result.total.words == 72
    assert result.wer > 0.3
    assert not any(p.template and p.template.split()[0] == p.recording.split()[0] for p in result.predictions)


@pytest.mark.parametrize("protocol", ["loo", "takes:1", "loso", "loso:folds=2", "split:2"])
def test_training_babble_holds_no_recording_under_test(sample, protocol):
    units = plan(
        sample.recordings, sample, Settings("mfcc", protocol=protocol, training_noise="babble")
    ).units
    for unit in units:
        [babble] = unit.conditions.training.noises
        assert babble.voices
        assert not set(babble.voices) & {unit.recordings[index] for index in held_out(safe_folds(unit))}


def test_training_babble_is_refused_where_every_recording_is_a_test(sample):
    with pytest.raises(SpecError, match="pooled leaves none"):
        recognizer.evaluate(sample, "mfcc", protocol="pooled", training_noise="babble")


def test_threads_take_turns_at_importing():
    """Two threads that enter numba or SciPy at once can be handed a half-built module."""
    unguarded = []
    for folder in ("audio", "dtw", "features", "hmm", "matchers", "stages", "systems"):
        for path in (Path(recognizer.__file__).parent / folder).rglob("*.py"):
            tree = ast.parse(path.read_text(encoding="utf-8"))
            functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
            locked = [
                n
                for n in ast.walk(tree)
                if isinstance(n, ast.With) and "IMPORT_LOCK" in ast.unparse(n.items[0])
            ]
            inside = [{node for each in nodes for node in ast.walk(each)} for nodes in (functions, locked)]
            imports = (
                node for node in inside[0] - inside[1] if isinstance(node, ast.Import | ast.ImportFrom)
            )
            unguarded += [f"{path.name}: {ast.unparse(node)}" for node in imports]
    assert not unguarded
