"""Recognises a word at once, against a speaker's accepted recordings as they are now."""

import threading
from typing import TYPE_CHECKING, Any

from cachetools import LRUCache
from django.conf import settings
from django.dispatch import receiver

from recognizer.errors import RecognizerError
from recognizer.systems.recipes import DEFAULT_FEATURE
from recognizer.systems.system import resolve
from speechlab.corpus import events
from speechlab.corpus.models import Recording, Speaker
from speechlab.corpus.source import as_curated
from speechlab.experiments import recognisers
from speechlab.experiments.compiling import load_kernel

if TYPE_CHECKING:
    from recognizer.systems.recogniser import Recogniser, Recognition

SPEAKERS_KEPT = 32

_kept: LRUCache[int, tuple[object, dict[str, "Recogniser"]]] = LRUCache(SPEAKERS_KEPT)
"""For each speaker, their recordings and the set that each preset has made of them."""
_lock = threading.Lock()


class NoTemplates(RecognizerError):
    """There is nothing to match against."""


def template_set(speaker: Speaker, preset: str | None = None) -> "Recogniser":
    """Return the speaker's recogniser or, after a merge, that of the speaker whom they became.

    It is `mfcc` with `dtw`, which needs no training, unless `preset` names a recipe for one speaker.
    Any process may change a recording, so each call reads the rows and compares them with those that the
    kept set was built from.
    """
    from recognizer.systems.pool import QUIET

    system = resolve(() if preset else [DEFAULT_FEATURE], preset=preset, protocol="takes")[0]
    owner = Speaker.objects.filter(pk=speaker.pk).values_list("merged_into", flat=True).first() or speaker.pk
    rows = Recording.objects.analysable().filter(speaker=owner)
    recordings = as_curated(rows.order_by("pk"))
    with _lock:
        if owner not in _kept or _kept[owner][0] != recordings:
            _kept[owner] = recordings, {}
        by_preset = _kept[owner][1]
    if system.preset in by_preset:
        return by_preset[system.preset]
    if not any(len(recording.words) == 1 for recording in recordings):
        raise NoTemplates(f"{speaker} has no accepted recording of a single word that may be analysed.")
    try:
        built = recognisers.fit(speaker.study, system, recordings, QUIET, seed=0)
    except FileNotFoundError:
        if as_curated(rows.order_by("pk")) == recordings:
            raise
        return template_set(speaker, preset)  # A take was erased meanwhile.
    by_preset[system.preset] = built
    return built


def recognise(speaker: Speaker, data: bytes, preset: str | None = None) -> "Recognition":
    """Return the word in an audio file. Raises `NoTemplates`, or `AudioError` with the cause."""
    return template_set(speaker, preset).recognise(data)


@receiver(events.erasing)
def _forget(speaker_ids: set[int], **_: Any) -> None:
    with _lock:
        for speaker_id in speaker_ids:
            _kept.pop(speaker_id, None)


def warm_up() -> None:
    """Load the decoder and the kernels, so that the first recognition waits for neither. Uses no database."""
    from recognizer.corpora.corpus import load_corpus
    from recognizer.systems.fitting import fit

    load_kernel()
    folder = settings.PACKAGE / "sample"
    fit(load_corpus(folder, "{word}_synth-a_0"), DEFAULT_FEATURE).recognise(folder / "0_synth-a_0.flac")
