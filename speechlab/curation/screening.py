"""Works out the review queue in the background, for the speakers who have changed."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from django.conf import settings
from django.db.models import Count, F, QuerySet

from recognizer.data.speakers import Speaker as Takes
from recognizer.data.speakers import by_speaker
from recognizer.evaluation.listeners import agreed_answer
from recognizer.suspects import reasons
from recognizer.suspects.reasons import Reason
from speechlab.corpus import events
from speechlab.corpus.models import Recording, Speaker, Study
from speechlab.corpus.source import StudyAudio, as_curated
from speechlab.curation.models import Screening, Suspicion
from speechlab.experiments.listening import answers_in
from speechlab.experiments.models import Trial
from speechlab.jobs.queueing import task

if TYPE_CHECKING:
    from recognizer.suspects.screen import Screen

RECORDINGS_PER_JOB = 5000


def ask(study: Study, speaker_ids: Iterable[int]) -> None:
    """Have these speakers checked again, with anyone whose suspicion points at their recordings."""
    ids = set(speaker_ids)
    ids.update(Suspicion.objects.filter(like__speaker__in=ids).values_list("recording__speaker", flat=True))
    Screening.objects.bulk_create([Screening(speaker_id=pk) for pk in ids], ignore_conflicts=True)
    Screening.objects.filter(speaker__in=ids).update(asked=F("asked") + 1)
    _enqueue(study, settings.SETTLE_SECONDS)


def waiting(study: Study) -> QuerySet[Screening]:
    return Screening.objects.filter(speaker__study=study, answered__lt=F("asked"))


def _enqueue(study: Study, delay: float) -> None:
    screen_study.enqueue(key=f"screen-{study.pk}", delay=delay, priority=2, study_id=study.pk)


@task()
def screen_study(study_id: int) -> None:
    from recognizer.suspects.screen import Screen, choose_cohort
    from speechlab.experiments.feature_sets import StoredFeatures

    study = Study.objects.filter(pk=study_id).first()
    if not study or not waiting(study).exists():
        return
    analysed = study.recordings.analysable()
    counts = analysed.values_list("speaker__name").annotate(Count("transcript", distinct=True), Count("pk"))
    names = choose_cohort({name: (words, size) for name, words, size in counts})
    # Those who came first were judged against few others, so they are judged again as the cohort doubles.
    outgrown = Screening.objects.filter(speaker__study=study, cohort__gt=0, cohort__lte=len(names) // 2)
    outgrown.update(asked=F("asked") + 1, cohort=0)
    batch = list(waiting(study).select_related("speaker").order_by("answered", "pk"))
    cohort = {takes.name: takes for takes in by_speaker(as_curated(analysed.filter(speaker__name__in=names)))}
    screen = None
    if cohort:
        screen = Screen(
            [cohort[name] for name in names if name in cohort], StudyAudio(study), StoredFeatures(study)
        )
    twins, done = _twins(analysed), 0
    for screening in batch:
        if done >= RECORDINGS_PER_JOB:
            _enqueue(study, 0)
            return
        found, size = _check(screening.speaker, screen, twins)
        _store(study, screening, found, len(cohort))
        done += size


def _twins(recordings: QuerySet[Recording]) -> dict[str, list[str]]:
    repeated = recordings.values("fingerprint").annotate(n=Count("pk")).filter(n__gt=1).values("fingerprint")
    twins = defaultdict(list)
    for content, pk in (
        recordings.filter(fingerprint__in=repeated).order_by("pk").values_list("fingerprint", "pk")
    ):
        twins[content].append(str(pk))
    return twins


def _check(
    speaker: Speaker, screen: "Screen | None", twins: dict[str, list[str]]
) -> tuple[dict[str, list[Reason]], int]:
    """Without consent to analysis, no recogniser hears the speaker, and only the flags count."""
    rows = Recording.objects.filter(speaker=speaker).accepted()
    takes: Takes | None = next(iter(by_speaker(as_curated(rows))), None)
    if not takes:
        return {}, 0
    heard = next(iter(by_speaker(as_curated(rows.analysable()))), None)
    found = screen.check(heard, twins) if screen and heard else {}
    answers = answers_in(Trial.objects.filter(recording__in=rows.analysable(), test__run__isnull=False))
    agreed = {pk: agreed_answer(own) for pk, own in answers.items()}
    found = reasons.with_listeners(takes.recordings, found, agreed)
    flags = {str(pk): raised.split() for pk, raised in rows.values_list("pk", "flags")}
    return reasons.with_flags(takes.recordings, found, flags), len(takes.recordings)


def _store(study: Study, screening: Screening, found: dict[str, list[Reason]], cohort: int) -> None:
    """A rejected recording keeps its reasons, so that undoing puts it straight back in the queue."""
    with events.locked(study):
        unanswered = Screening.objects.filter(pk=screening.pk, answered__lt=screening.asked)
        if not unanswered.update(answered=screening.asked, cohort=cohort):
            return
        named = {*found, *(reason.like for each in found.values() for reason in each if reason.like)}
        chunks = Recording.objects.in_chunks(map(int, named))
        existing = {str(pk) for rows in chunks for pk in rows.values_list("pk", flat=True)}
        own = Suspicion.objects.filter(recording__speaker=screening.pk)
        own.exclude(recording__status=Recording.Status.REJECTED).delete()
        rows = [_suspicion(study, pk, each, existing) for pk, each in found.items() if pk in existing]
        Suspicion.objects.bulk_create(rows, ignore_conflicts=True)


def _suspicion(study: Study, pk: str, found: list[Reason], existing: set[str]) -> Suspicion:
    copy_first = sorted(found, key=lambda reason: reason.kind != reasons.DUPLICATE)
    return Suspicion(
        study=study,
        recording_id=int(pk),
        score=reasons.score(found),
        kinds=" ".join(reason.kind for reason in found),
        word=next((reason.word for reason in found if reason.word), ""),
        like_id=next((int(reason.like) for reason in copy_first if reason.like in existing), None),
    )
