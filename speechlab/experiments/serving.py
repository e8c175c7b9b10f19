"""Recognises audio with stored recognisers, which each web process holds in memory.

A file is found through its row, which the caller has just read. So one that any process has stopped is never
served again, whatever is still in memory.
"""

import logging
import threading
from typing import TYPE_CHECKING

from cachetools import LRUCache, cached
from django.db import Error, connection

from recognizer.errors import RecognizerError
from recognizer.quantities import WIDEBAND_RATE
from speechlab.experiments import recognisers
from speechlab.experiments.compiling import load_kernel
from speechlab.experiments.models import StoredRecogniser

if TYPE_CHECKING:
    from recognizer.systems.recogniser import Length, Recogniser, Recognition

logger = logging.getLogger(__name__)

MOST_IN_MEMORY = 32

_in_memory: LRUCache[str, "Recogniser"] = LRUCache(MOST_IN_MEMORY)
_loading = threading.Condition()


class NotReady(RecognizerError):
    """The recogniser is being fitted, and a later attempt will find it."""


def loaded(stored: StoredRecogniser) -> "Recogniser":
    """Return the recogniser, at its kept threshold. Raises RecognizerError if it has no file."""
    if stored.error and not stored.ready:
        raise RecognizerError(f"{stored} could not be fitted: {stored.error}")
    return _load(stored).with_threshold(stored.threshold)


@cached(_in_memory, key=lambda stored: stored.path, condition=_loading)
def _load(stored: StoredRecogniser) -> "Recogniser":
    """Reading a file also tries it on a sound, which loads whatever its first recognition would."""
    from recognizer.systems.recogniser import Recogniser

    if not (data := recognisers.read(stored)):
        raise NotReady(f"{stored} is being fitted. Try again in a moment.")
    load_kernel()
    return Recogniser.from_bytes(data)


def recognise(
    stored: StoredRecogniser, audio: bytes, threshold: float | None = None, length: "Length | None" = None
) -> list["Recognition"]:
    """Return the one answer to an audio file or, from a spotter, each word that it finds there."""
    from recognizer.systems.sounds import Sound

    model = loaded(stored) if threshold is None else loaded(stored).with_threshold(threshold)
    if not model.system.spots:
        return [model.recognise(audio, length=length)]
    samples = Sound(audio).clip(WIDEBAND_RATE, (0, 1)).samples
    return list(model.listen([samples], WIDEBAND_RATE, length=length))


def warm(tried: set[str]) -> None:
    """Forget discarded recognisers, and load the named ones whose files are not among those `tried`."""
    ready = StoredRecogniser.objects.exclude(path="")
    try:
        with _loading:
            held = set(_in_memory)
        for path in held - set(ready.filter(path__in=held).values_list("path", flat=True)):
            with _loading:
                _in_memory.pop(path, None)
        for pk, path in ready.exclude(name="").values_list("pk", "path")[:MOST_IN_MEMORY]:
            if path not in tried:
                tried.add(path)
                _load(ready.get(pk=pk))
    except Error:  # The database is away, which requests report.
        connection.close()
    except Exception as error:  # The next call goes on with the others.
        logger.warning("A kept recogniser could not be loaded: %s", error)
