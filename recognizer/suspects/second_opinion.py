"""Asks the pretrained encoder about the takes whose word the cepstra leave in doubt."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from recognizer.data.frames import Frames
from recognizer.data.recording import AudioSource, Recording
from recognizer.data.speakers import Speaker
from recognizer.features.whisper import Whisper
from recognizer.matchers.dtw import Dtw
from recognizer.suspects.evidence import Costs
from recognizer.systems.system import System
from recognizer.systems.workspace import Workspace

NEIGHBOURS = 5
WEIGHT = 3
"""How many votes on cepstra it counts for."""


class SecondOpinion:
    """It compares takes with other speakers' templates. It never downloads the model."""

    def __init__(self, templates: Sequence[Recording], source: AudioSource) -> None:
        self._templates, self._workspace = templates, Workspace(source)
        self._chain = System.parse(Whisper.name, Dtw.name).chains[0]

    def costs(self, takes: Sequence[Recording], asked: NDArray[np.bool_], words: list[str]) -> Costs:
        """Return the costs of one speaker's takes. Those that are not `asked` about get no trust."""
        distances = np.full((len(takes), len(self._templates)), np.inf, np.float32)
        own = np.array([template.speaker == takes[0].speaker for template in self._templates], bool)
        if asked.any() and not own.all() and Whisper().available:
            doubtful = [take for take, wanted in zip(takes, asked, strict=True) if wanted]
            distances[asked] = Dtw().distances(self._encode(doubtful), self._encoded_templates)
            distances[:, own] = np.inf
        labels = np.searchsorted(words, [template.words[0] for template in self._templates])
        found = Costs.of(distances, labels, len(words), NEIGHBOURS)
        return Costs(found.cost, WEIGHT * found.trust)

    @cached_property
    def _encoded_templates(self) -> list[Frames]:
        return self._encode(self._templates)

    def _encode(self, recordings: Sequence[Recording]) -> list[Frames]:
        return self._workspace.prepared(Speaker("", tuple(recordings)), self._chain)
