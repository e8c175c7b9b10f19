"""The server of a distributed recogniser: feature streams in, words out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from recognizer.data.examples import Hypothesis
from recognizer.data.frames import Frames
from recognizer.data.recording import Recording
from recognizer.data.speakers import by_speaker
from recognizer.errors import CorpusError, SpecError
from recognizer.evaluation.folds import Trainer
from recognizer.evaluation.planning import Unit
from recognizer.evaluation.protocols import Scope
from recognizer.matchers import Model
from recognizer.reduction.codec import Codec
from recognizer.stages import Training, Transform
from recognizer.stages.coding.stream import unpack
from recognizer.stages.learning.projection import Reduction
from recognizer.stages.quantise import USUAL_HOP, Link, Quantising
from recognizer.stages.select import Drop
from recognizer.stages.snr_select import SnrSelect
from recognizer.systems.chain import Chain, System
from recognizer.systems.conditions import CLEAN, Conditions
from recognizer.systems.workspace import Workspace


@dataclass(frozen=True)
class Receiver:
    codec: Codec
    names: tuple[str, ...]
    """Of the statics that a stream carries."""
    finish: Sequence[Transform]
    model: Model

    @classmethod
    def train(
        cls,
        recordings: Iterable[Recording],
        workspace: Workspace,
        features: str,
        matcher: str,
        endpoints: str,
    ) -> "Receiver":
        """Fit a quantised feature, such as `etsi-afe+tc`, and a matcher on all these recordings."""
        system = System(features, matcher, "loso", endpoints)
        chain, sent = system.chain, client_steps(system.chain) + 1
        speakers = tuple(by_speaker(recordings))
        scope = Scope((), speakers)
        strings = any(len(recording.words) > 1 for recording in scope.recordings)
        trainer = Trainer(Unit(system, scope, Conditions(CLEAN, ()), strings, 0), workspace)
        if not speakers or not (trainer.matcher.trains_on_strings or trainer.isolated.any()):
            raise CorpusError(f"there are no recordings that {matcher} can be trained on")
        with threadpool_limits(1):  # The number of threads changes the rounding, and so the codec's id.
            fit, model = trainer.fit_all()
        fixed = [step.fit(Training((), chain.front_end, chain.matcher)) for step in chain.fixed]
        *reducing, coding = (transforms := fixed + fit.transforms)[:sent]

        # The reducing stages are linear, so what they do to the identity is their product.
        names = workspace.statics(speakers[0], chain)[0].names
        probe = _frames(np.eye(len(names)), names, np.ones(len(names), bool))
        for transform in reducing:
            (probe,) = transform.apply([probe])
        assert isinstance(coding.apply, Link)
        codec = Codec(chain.endpointer, chain.front_end, probe.values, coding.apply.quantiser)
        return cls(codec, probe.names, transforms[sent:], model)

    def recognise(self, data: bytes) -> tuple[Hypothesis, int]:
        """What a stream says, and how many of its packets had to be concealed."""
        received = unpack(self.codec.quantiser, data, self.codec.id)
        values, keep = self.codec.quantiser.decode(received.codes, received.frames)
        frames = [_frames(values, self.names, keep)]
        for transform in self.finish:
            frames = transform.apply(frames)
        return self.model.recognise(frames)[0], received.lost_packets


def client_steps(chain: Chain) -> int:
    """How many stages come before the quantiser, or SpecError if a client could not run them."""
    if chain.uses_speaker:
        raise SpecError("a stream is recognised on its own, so nothing can be normalised by its speaker")
    for place, step in enumerate(chain.steps):
        if isinstance(step, Quantising):
            return place
        if not isinstance(step, Drop | Reduction) or isinstance(step, SnrSelect):
            break
    raise SpecError(
        "a stream needs a feature with vq or tc, after only stages that select or project statics"
    )


def _frames(values: np.ndarray, names: tuple[str, ...], keep: np.ndarray) -> Frames:
    """A stream carries neither times nor levels."""
    times = USUAL_HOP * np.arange(len(values))
    return Frames(values.astype(np.float32), names, times, np.zeros(len(values), np.float32), keep)
