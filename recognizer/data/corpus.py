"""A corpus in memory: its recordings and their telephone-band audio."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from pathlib import Path

from recognizer.audio.activity import find_activity
from recognizer.audio.decode import decode
from recognizer.audio.preprocess import decode_take
from recognizer.audio.telephone import fingerprint, from_pcm, to_pcm, to_telephone
from recognizer.data.readers import Refusal, read_layout
from recognizer.data.readers.reading import process_files
from recognizer.data.recording import Recording
from recognizer.errors import AudioError, CorpusError
from recognizer.quantities import Samples, Span


@dataclass
class Corpus:
    recordings: list[Recording] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)
    duplicates: int = 0
    """Files left out because an earlier one has the same bytes."""
    pcm: dict[str, bytes] = field(default_factory=dict, repr=False)
    """The 16-bit audio of each `Recording.content`."""

    def __len__(self) -> int:
        return len(self.recordings)

    def __iter__(self) -> Iterator[Recording]:
        return iter(self.recordings)

    def __repr__(self) -> str:
        speakers = len({recording.speaker for recording in self})
        return f"<Corpus: {len(self)} recordings, {speakers} speakers, {len(self.refused)} files refused>"

    def select(self, keep: Callable[[Recording], bool]) -> "Corpus":
        """The recordings for which `keep` is true. The audio is shared, not copied."""
        return replace(self, recordings=[recording for recording in self if keep(recording)])

    def audio(self, recordings: Sequence[Recording]) -> list[Samples]:
        return [from_pcm(self.pcm[recording.content]) for recording in recordings]

    def noise(self, name: str) -> Samples:
        try:
            return to_telephone(decode(Path(name).read_bytes()))
        except (OSError, AudioError) as error:
            raise AudioError(f"The noise file {name!r} cannot be used: {error}") from error


def load_corpus(path: str | os.PathLike[str], pattern: str | None = None) -> Corpus:
    """Read a folder, a zip or a table of files. Known layouts need no pattern."""
    listing = read_layout(path, pattern)
    corpus, seen = Corpus(refused=listing.refused), set()
    for batch in process_files(listing, _prepare, corpus.refused.append, workers=os.cpu_count() or 1):
        for entry, data, (content, pcm, speech) in batch:
            if (digest := sha256(data).digest()) in seen:
                corpus.duplicates += 1
                continue
            seen.add(digest)
            corpus.pcm[content] = pcm
            about = entry.speaker, entry.words, entry.take, content, entry.path, entry.sitting
            corpus.recordings.append(Recording(entry.path, *about, speech=speech))
    corpus.refused.sort()
    if not corpus.recordings:
        raise CorpusError("No file holds usable audio. {}: {}.".format(*corpus.refused[0]))
    return corpus


def _prepare(data: bytes) -> tuple[str, bytes, Span]:
    """Endpoints are found here, in processes: an evaluation's threads would take turns at it."""
    samples = to_telephone(decode_take(data))
    return fingerprint(samples), to_pcm(samples), find_activity(samples).span
