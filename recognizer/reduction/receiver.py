"""The server of a distributed recogniser: feature streams in, words out."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from recognizer.data.examples import Hypothesis
from recognizer.data.frames import Frames
from recognizer.data.recording import Recording
from recognizer.data.speakers import by_speaker
from recognizer.errors import SpecError
from recognizer.reduction.codec import Codec
from recognizer.stages.coding.stream import unpack
from recognizer.stages.learning.projection import Reduction
from recognizer.stages.quantise import USUAL_HOP, Link, Quantising
from recognizer.stages.select import Drop
from recognizer.systems.fitting import trainable
from recognizer.systems.pool import Pool
from recognizer.systems.recogniser import Recogniser
from recognizer.systems.system import System
from recognizer.systems.training import train
from recognizer.systems.workspace import Workspace
from recognizer.threads import one_thread


@dataclass(frozen=True)
class Receiver:
    codec: Codec
    names: tuple[str, ...]
    """Of the statics that a stream carries."""
    recogniser: Recogniser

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
        speakers = by_speaker(recordings)
        pool = Pool(speakers, workspace)
        strings = any(len(recording.words) > 1 for recording in pool.recordings)
        system = System.parse(features, matcher, endpoints)
        system = system.for_strings() if strings else system
        chain, sent = system.chains[0], client_steps(system)
        with one_thread(learning=True):  # The number of threads changes the rounding, and so the codec's id.
            recogniser = train(system, pool, trainable(system, pool))
        *reducing, coding = recogniser.chains[0].transforms[:sent]

        # The reducing stages are linear, so what they do to the identity is their product.
        names = workspace.statics(speakers[0], chain)[0].names
        probe = _frames(np.eye(len(names)), names, np.ones(len(names), bool))
        for transform in reducing:
            (probe,) = transform.apply([probe])
        assert isinstance(coding.apply, Link)
        codec = Codec(chain.endpointer, chain.front_end, probe.values, coding.apply.quantiser)
        return cls(codec, probe.names, recogniser)

    def recognise(self, data: bytes) -> tuple[Hypothesis, int]:
        """Return what a stream says, and how many of its packets had to be concealed."""
        received = unpack(self.codec.quantiser, data, self.codec.id)
        values, keep = self.codec.quantiser.decode(received.codes, received.frames)
        [fitted], sent = self.recogniser.chains, client_steps(self.recogniser.system)
        frames = fitted.transform([_frames(values, self.names, keep)], done=sent)
        return self.recogniser.match([frames])[0], received.lost_packets


def client_steps(system: System) -> int:
    """Return how many stages a client runs, the quantiser last. Raises SpecError if it could not run them."""
    if system.fuses:
        raise SpecError("a stream carries one feature to one matcher, so it cannot serve fused systems")
    if system.adapts:
        raise SpecError("a stream is recognised on its own, so nothing can be normalised by its speaker")
    for place, step in enumerate(system.chains[0].steps, start=1):
        if isinstance(step, Quantising):
            return place
        if not (isinstance(step, Drop) or (isinstance(step, Reduction) and step.linear)):
            break
    raise SpecError(
        "a stream needs a feature with vq or tc, after only stages that select or project statics linearly"
    )


def _frames(values: np.ndarray, names: tuple[str, ...], keep: np.ndarray) -> Frames:
    """A stream carries neither times nor levels."""
    times = USUAL_HOP * np.arange(len(values))
    return Frames(values.astype(np.float32), names, times, np.zeros(len(values), np.float32), keep)
