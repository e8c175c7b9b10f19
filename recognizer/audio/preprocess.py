"""Everything that is worked out once about an uploaded or imported file."""

from dataclasses import dataclass

from recognizer.audio.activity import find_activity
from recognizer.audio.quality import Quality, measure
from recognizer.audio.telephone import fingerprint, to_telephone
from recognizer.quantities import Samples, Seconds


@dataclass(frozen=True, slots=True, eq=False)
class Preprocessed:
    samples: Samples
    """Uncropped telephone-band audio. The adaptive endpointer puts the speech at `samples[start:end]`."""
    fingerprint: str
    start: int
    end: int
    quality: Quality
    rate: int
    """Of the original, like the fields below."""
    channels: int
    container: str
    duration: Seconds


def preprocess(data: bytes) -> Preprocessed:
    """Raises `AudioError` with the cause if the file holds no usable sound."""
    from recognizer.audio.decode import decode

    decoded = decode(data)
    samples = to_telephone(decoded)
    activity = find_activity(samples)
    channels, length = decoded.samples.shape
    return Preprocessed(
        samples,
        fingerprint(samples),
        *activity.span,
        measure(decoded, samples, activity),
        decoded.rate,
        channels,
        decoded.container,
        length / decoded.rate,
    )
