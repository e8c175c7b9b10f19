"""Recognises a word at once, against a speaker's accepted recordings as they are now."""

import threading
from collections import OrderedDict
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.dispatch import receiver

from recognizer.errors import RecognizerError
from speechlab.corpus import events
from speechlab.corpus.models import Recording, Speaker
from speechlab.corpus.source import Plain, StudyAudio, as_curated
from speechlab.experiments.compiling import load_kernel
from speechlab.experiments.template_sets import StoredFeatures

if TYPE_CHECKING:
    from recognizer.systems.recogniser import Recognition
    from recognizer.systems.template_set import TemplateSet

SPEAKERS_KEPT = 32

_kept: OrderedDict[int, tuple[list[Plain], "TemplateSet"]] = OrderedDict()
_lock = threading.Lock()


class NoTemplates(RecognizerError):
    """There is nothing to match against."""


def template_set(speaker: Speaker) -> "TemplateSet":
    """The speaker's templates or, after a merge, those of the speaker they became.

    Any process may change a recording, so each call reads the rows and compares them with those that the
    kept set was built from.
    """
    from recognizer.systems.template_set import TemplateSet

    owner = Speaker.objects.filter(pk=speaker.pk).values_list("merged_into", flat=True).first() or speaker.pk
    rows = Recording.objects.analysable().filter(speaker=owner)
    recordings = as_curated(rows.order_by("pk"))
    with _lock:
        if (kept := _kept.get(owner)) and kept[0] == recordings:
            _kept.move_to_end(owner)
            return kept[1]
        _kept.pop(owner, None)
    if not any(len(recording.words) == 1 for recording in recordings):
        raise NoTemplates(f"{speaker} has no accepted recording of a single word that may be analysed.")
    try:
        built = TemplateSet.build(recordings, StudyAudio(speaker.study), store=StoredFeatures(speaker.study))
    except FileNotFoundError:
        if as_curated(rows.order_by("pk")) == recordings:
            raise
        return template_set(speaker)  # a take was erased meanwhile
    with _lock:
        _kept[owner] = recordings, built
        if len(_kept) > SPEAKERS_KEPT:
            _kept.popitem(last=False)
    return built


def recognise(speaker: Speaker, data: bytes) -> "Recognition":
    """The word in an audio file. Raises `NoTemplates`, or `AudioError` with the cause."""
    return template_set(speaker).recognise(data)


@receiver(events.erasing)
def _forget(speaker_ids: set[int], **_: Any) -> None:
    with _lock:
        for speaker_id in speaker_ids:
            _kept.pop(speaker_id, None)


def warm_up() -> None:
    """Load the decoder and the kernels, so that the first recognition waits for neither. Uses no database."""
    from recognizer.data.corpus import load_corpus
    from recognizer.systems.template_set import TemplateSet

    load_kernel()
    folder = settings.PACKAGE / "sample"
    sample = load_corpus(folder)
    own = [recording for recording in sample.recordings if recording.speaker == sample.recordings[0].speaker]
    TemplateSet.build(own, sample).recognise(folder / own[0].path)
