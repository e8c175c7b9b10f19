"""Everything that is worked out once about an uploaded or imported file."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from recognizer.audio.activity import find_activity
from recognizer.audio.limits import MAX_TAKE_SECONDS
from recognizer.audio.quality import Quality, measure
from recognizer.audio.telephone import fingerprint, to_telephone
from recognizer.errors import AudioError
from recognizer.imports import IMPORT_LOCK
from recognizer.quantities import Samples, Seconds

if TYPE_CHECKING:
    from recognizer.audio.decode import Decoded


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


def decode_take(data: bytes) -> "Decoded":
    """Decode a file that is to be recognised, and refuse one that is too long for a take."""
    with IMPORT_LOCK:
        from recognizer.audio.decode import decode

    decoded = decode(data)
    if (seconds := decoded.samples.shape[1] / decoded.rate) > MAX_TAKE_SECONDS:
        raise AudioError(
            f"it lasts {seconds:.0f} s, and one word or string may last {MAX_TAKE_SECONDS} s; "
            "to split it into words, import it alone and give its words"
        )
    return decoded


def preprocess(data: bytes) -> Preprocessed:
    """Raises `AudioError` with the cause if the file holds no usable sound."""
    return preprocess_decoded(decode_take(data))


def preprocess_decoded(decoded: "Decoded") -> Preprocessed:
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
