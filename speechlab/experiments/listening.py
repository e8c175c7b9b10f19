"""Deals takes to people who listen blind, and makes a result of their answers."""

import random
import uuid
from collections import defaultdict
from dataclasses import asdict
from datetime import timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from recognizer.data.scoring import NONE
from recognizer.data.speakers import by_speaker
from recognizer.errors import SpecError
from recognizer.evaluation.listeners import Agreement, by_majority
from recognizer.evaluation.outcome import MemoryResult, Outcome
from recognizer.evaluation.provenance import PEOPLE
from recognizer.evaluation.settings import Settings
from recognizer.quantities import WIDEBAND_RATE, Decibels, Samples
from recognizer.systems.conditions import DISTORTIONS, OF_VOICES, Condition, named_condition
from speechlab.corpus import events
from speechlab.corpus.models import Recording, Study
from speechlab.corpus.source import StudyAudio, as_curated
from speechlab.experiments import freezing, outcomes, outside
from speechlab.experiments.models import ListeningTest, Result, Run, Trial
from speechlab.jobs.queueing import task

MOST_LISTENERS, MOST_TRIALS = 100, 20_000
HELD_FOR = timedelta(minutes=5)
"""After this long without an answer, a take may be dealt to someone else."""

scored = Signal()
"""Sent with `study` and `speaker_ids` when answers about their takes have become a result."""


def ask(
    study: Study,
    title: str,
    *,
    takes: int,
    listeners: int,
    noise: str = "",
    snr: Decibels | None = None,
    author: Any = None,
) -> ListeningTest:
    """Ask for `listeners` answers on each of some takes of single words, which are drawn at random."""
    snr = None if not noise or noise in DISTORTIONS else snr
    test = ListeningTest(study=study, title=outside.checked_name(title), author=author, noise=noise, snr=snr)
    if noise and noise not in DISTORTIONS and snr is None:
        raise SpecError(f"{noise} needs an SNR")
    with events.locked(study):
        single = study.recordings.analysable().filter(transcript__in=study.labels)
        if not (ids := list(single.values_list("pk", flat=True))):
            raise SpecError("there is no take of a single word whose speaker has agreed to analysis")
        if (wanted := min(takes, len(ids)) * listeners) > MOST_TRIALS:
            raise SpecError(f"that is {wanted:,} answers, and a test takes at most {MOST_TRIALS:,}")
        # Trials are dealt in the order of their rows, so each listener meets the takes in another order.
        order = random.sample(random.sample(ids, wanted // listeners) * listeners, wanted)
        test.save()
        Trial.objects.bulk_create(Trial(test=test, recording_id=pk) for pk in order)
        _condition(test)
    return test


def playable(test: ListeningTest) -> QuerySet[Trial]:
    """Return the trials whose takes may be heard today."""
    return test.trials.filter(Exists(Recording.objects.analysable().filter(pk=OuterRef("recording"))))


def held_by(test: ListeningTest, listener: Any) -> QuerySet[Trial]:
    """Return the trial that waits for this listener's answer, if there is one."""
    return playable(test).filter(listener=listener, answer="", test__ended=None)


def deal(test: ListeningTest, listener: Any) -> Trial | None:
    """Return the listener's next trial, or None if no take that is new to them needs another listener.

    The test ends once it has every answer.
    """
    with events.locked(test.study):
        if trial := held_by(test, listener).first():
            return trial
        waiting, now = playable(test).filter(answer="", test__ended=None), timezone.now()
        free = waiting.filter(Q(dealt=None) | Q(dealt__lt=now - HELD_FOR))
        heard = test.trials.filter(listener=listener).values("recording")
        if trial := free.exclude(recording__in=heard).order_by("pk").first():
            trial.listener, trial.token, trial.dealt = listener, uuid.uuid4(), now
            trial.save()
        elif not waiting.exists():
            end(test)
    return trial


def answer(test: ListeningTest, listener: Any, token: uuid.UUID, word: str) -> None:
    """Keep a listener's first answer to the trial that they hold. Any other changes nothing."""
    if word not in (*test.study.labels, NONE):
        raise SpecError(f"{word!r:.80} is not one of the study's words")
    with events.locked(test.study):
        held_by(test, listener).filter(token=token).update(answer=word)


def sound(trial: Trial) -> Samples:
    """Return the take at 16 kHz, under the test's condition."""
    take = as_curated(Recording.objects.filter(pk=trial.recording_id))
    return _condition(trial.test).as_cropped(take, StudyAudio(trial.test.study), WIDEBAND_RATE)[0]


def _condition(test: ListeningTest) -> Condition:
    takes = Recording.objects.filter(pk__in=playable(test).values("recording")).order_by("pk")
    voices = as_curated(takes) if test.noise in OF_VOICES else []
    return named_condition(test.noise, test.snr, voices, StudyAudio(test.study))


def end(test: ListeningTest) -> None:
    """Take no more answers, and have a worker score those that there are."""
    with events.locked(test.study):
        if ListeningTest.objects.filter(pk=test.pk, ended=None).update(ended=timezone.now()):
            score.enqueue(tenant=test.study.folder.hex, test_id=test.pk)
    test.refresh_from_db(fields=["ended"])


def answers_in(trials: QuerySet[Trial]) -> dict[str, list[str]]:
    """Return what was heard in each recording, by its id, earliest first."""
    answers = defaultdict(list)
    for pk, word in trials.exclude(answer="").order_by("dealt", "pk").values_list("recording", "answer"):
        answers[str(pk)].append(word)
    return answers


@task()
def score(test_id: int) -> None:
    unscored = ListeningTest.objects.filter(pk=test_id, run=None)
    while test := unscored.select_related("study").first():
        study, heard = test.study, answers_in(test.trials.all())
        if not heard:
            test.delete()
            return
        settings = Settings(noise=test.noise or None, snr=test.snr)  # type: ignore[arg-type]
        run = Run(study=study, title=test.title, author=test.author, origin_name=PEOPLE.name)
        run.settings_json, run.revision = asdict(settings), study.revision
        recordings = freezing.chosen_recordings(run)
        predictions = by_majority(recordings, heard)
        outcome = Outcome(predictions, facts=[Agreement.among(predictions, heard).to_dict()])
        result = MemoryResult(outcome, acoustics=test.acoustics, origin=PEOPLE, name=test.title)
        with events.locked(study):
            if events.erasure_count(study) == study.erasures and unscored.exists():
                outcomes.store_finished(run, by_speaker(recordings), [result])
                unscored.update(run=run)
                test.trials.filter(answer="").delete()
                speakers = set(test.trials.values_list("recording__speaker", flat=True))
                scored.send(Study, study=study, speaker_ids=speakers)


def count_again(run_ids: set[int]) -> None:
    """Work out the agreement in these runs again, once an erasure has taken some of their predictions."""
    for result in Result.objects.filter(run__in=run_ids, run__listening_test__isnull=False):
        heard = answers_in(Trial.objects.filter(test__run=result.run_id))
        result.facts = [Agreement.among(result.predictions, heard).to_dict()]
        result.save(update_fields=["facts"])
