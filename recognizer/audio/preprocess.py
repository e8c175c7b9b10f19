"""Everything that is worked out once about an uploaded or imported file."""

from typing import TYPE_CHECKING, NamedTuple

from recognizer.audio.activity import Activity, find_activity
from recognizer.audio.limits import MAX_TAKE_SECONDS
from recognizer.audio.quality import Quality, measure
from recognizer.audio.telephone import SAMPLE_BYTES, fingerprint, to_pcm, to_telephone
from recognizer.errors import AudioError
from recognizer.imports import IMPORT_LOCK
from recognizer.quantities import Samples, Seconds

if TYPE_CHECKING:
    from recognizer.audio.decode import Decoded


class Preprocessed(NamedTuple):
    pcm: bytes
    """Uncropped telephone-band audio. The adaptive endpointer puts the speech from `start` to `end`."""
    fingerprint: str
    start: int
    end: int
    quality: Quality
    rate: int
    """Of the original, like the fields below."""
    channels: int
    container: str
    duration: Seconds

    @property
    def length(self) -> int:
        return len(self.pcm) // SAMPLE_BYTES


class Endpointed(NamedTuple):
    decoded: "Decoded"
    samples: Samples
    """In the telephone band."""
    activity: Activity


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
    return measure_take(endpoint_take(decode_take(data)))


def endpoint_take(decoded: "Decoded") -> Endpointed:
    return Endpointed(decoded, samples := to_telephone(decoded), find_activity(samples))


def measure_take(take: Endpointed) -> Preprocessed:
    decoded, samples, activity = take
    channels, length = decoded.samples.shape
    return Preprocessed(
        pcm := to_pcm(samples),
        fingerprint(pcm),
        *activity.span,
        measure(decoded, samples, activity),
        decoded.rate,
        channels,
        decoded.container,
        length / decoded.rate,
    )
