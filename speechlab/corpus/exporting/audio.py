"""The forms in which a recording's audio can leave."""

from dataclasses import dataclass

from recognizer.audio.limits import MAX_RATE, MIN_RATE
from recognizer.corpora.writers.dataset import AudioFile
from recognizer.corpora.writers.sound import converted, lossless_copy, mono_file
from recognizer.errors import CorpusError
from recognizer.quantities import RATE, Span
from speechlab.corpus import files
from speechlab.corpus.models import Study


@dataclass(frozen=True)
class AudioFormat:
    """By default, this is the telephone-band audio that the recognisers hear."""

    rate: int | None = RATE
    """None keeps each recording's own."""
    codec: str = "wav"
    original: bool = False
    """Keep every sample of every channel, whatever the fields above say."""

    def __post_init__(self) -> None:
        if self.rate is not None and not MIN_RATE <= self.rate <= MAX_RATE:
            raise CorpusError(f"The rate must be from {MIN_RATE} to {MAX_RATE} Hz, not {self.rate}.")

    def __str__(self) -> str:
        if self.original:
            return "The audio has every sample and channel as it was received, uncropped and without tags."
        band = "telephone-band " if self.rate == RATE else ""
        return f"The audio is mono 16-bit {band}{self.codec.upper()}, cut only where a curator cropped it."

    def load(self, study: Study, digest: str, fingerprint: str, crop: Span | None) -> AudioFile:
        """Make the file for the recording that has this original and this telephone-band audio."""
        if self.rate == RATE and not self.original:
            samples = files.read_telephone(study, fingerprint)
            return mono_file(samples[slice(*crop)] if crop else samples, RATE, self.codec)
        from recognizer.audio.decode import decode

        if files.sha256(data := files.read_original(study, digest)) != digest:
            raise CorpusError(
                f"The stored file {digest} is damaged. Run `audit`, and restore it from a backup."
            )
        decoded = decode(data)
        if self.original:
            return lossless_copy(decoded)
        rate = self.rate or decoded.rate
        return mono_file(converted(decoded, rate, crop), rate, self.codec)
