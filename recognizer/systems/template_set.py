"""One speaker's recogniser."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Self

from recognizer.data.recording import AudioSource, Recording
from recognizer.data.speakers import by_speaker
from recognizer.errors import RecognizerError
from recognizer.systems.fitting import fit_pool
from recognizer.systems.pool import Pool
from recognizer.systems.recipes import DEFAULT_ENDPOINTS
from recognizer.systems.recogniser import Recogniser
from recognizer.systems.system import System
from recognizer.systems.workspace import FeatureStore, Workspace


class TemplateSet(Recogniser):
    """A `Recogniser` of single words, fitted to one speaker."""

    @classmethod
    def build(
        cls,
        recordings: Sequence[Recording],
        source: AudioSource,
        *,
        features: str = "mfcc",
        matcher: str = "dtw",
        endpoints: str = DEFAULT_ENDPOINTS,
        store: FeatureStore | None = None,
    ) -> Self:
        """Fit a recogniser to one speaker's recordings.

        Args:
            recordings: The speaker's recordings.
            source: Where their audio is, such as their corpus.
            features: A front end and its stages.
            matcher: A matcher.
            endpoints: An endpointer.
            store: Where features are kept between processes, if anywhere.
        """
        if len(speakers := by_speaker(recordings)) > 1:
            raise RecognizerError(f"a template set is one speaker's, and these are {len(speakers)} speakers'")
        system = System.parse(features, matcher, endpoints)
        fitted = fit_pool(system, Pool(speakers, Workspace(source, store)))
        return cls(*(getattr(fitted, field.name) for field in fields(fitted)))
