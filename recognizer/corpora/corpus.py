"""A corpus in memory: its recordings and their telephone-band audio."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from recognizer.audio.decode import Decoded, decode
from recognizer.audio.preprocess import Endpointed
from recognizer.audio.telephone import fingerprint, from_pcm, to_pcm, to_telephone, to_wav
from recognizer.audio.wideband import to_wideband, upsampled
from recognizer.corpora.readers.duplicates import remove_duplicates
from recognizer.corpora.readers.files import Files, Folder, Refusal
from recognizer.corpora.readers.layouts import read_layout
from recognizer.corpora.readers.listing import Consent, Listing
from recognizer.corpora.readers.reading import BATCH_FILES, forked_decoders, process_files
from recognizer.data.recording import Recording
from recognizer.errors import AudioError, CorpusError
from recognizer.quantities import WIDEBAND_RATE, Samples, Span


class _OriginalFile(NamedTuple):
    files: Files
    path: str
    digest: bytes

    def read(self) -> bytes:
        try:
            data = self.files.read(self.path)
        except CorpusError as error:
            raise CorpusError(f"{self.path} is needed again, but {error}.") from None
        if sha256(data).digest() != self.digest:
            raise CorpusError(f"{self.path} has changed since the corpus was loaded. Load it again.")
        return data


@dataclass
class Corpus:
    """Labelled recordings with their audio. Make one with `load_corpus`.

    Example:
        >>> import recognizer
        >>> corpus = recognizer.load_corpus("speechlab/sample")
        >>> corpus.select(lambda recording: recording.take == 0)
        <Corpus: 40 recordings, 4 speakers, 0 files refused>
    """

    recordings: list[Recording] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)
    """Each file or piece that stayed out, with the reason."""
    twins: dict[str, str] = field(default_factory=dict)
    """Each copy that was left out, with the recording that has the same bytes and labels."""
    layout: str = ""
    """The pattern, tables or label files that gave the labels."""
    notes: list[str] = field(default_factory=list)
    """What a person should check about the labels."""
    pcm: dict[str, bytes] = field(default_factory=dict, repr=False)
    """The 16-bit audio of each `Recording.content`."""
    originals: dict[str, _OriginalFile | bytes] = field(default_factory=dict, repr=False, compare=False)
    """The file of each `Recording.content`. A piece is slow to cut again, so it is kept at 16 kHz."""

    @property
    def duplicates(self) -> int:
        return len(self.twins)

    @property
    def holds_archive(self) -> bool:
        """Whether some originals are read from an archive that stays open."""
        sources = (each.files for each in self.originals.values() if isinstance(each, _OriginalFile))
        return not all(isinstance(files, Folder) for files in sources)

    def __len__(self) -> int:
        return len(self.recordings)

    def __iter__(self) -> Iterator[Recording]:
        return iter(self.recordings)

    def __repr__(self) -> str:
        speakers = len({recording.speaker for recording in self})
        return f"<Corpus: {len(self)} recordings, {speakers} speakers, {len(self.refused)} files refused>"

    def select(self, keep: Callable[[Recording], bool]) -> "Corpus":
        """Return the recordings for which `keep` is true. The audio is shared, not copied."""
        return replace(self, recordings=[recording for recording in self if keep(recording)])

    def audio(self, recordings: Sequence[Recording]) -> list[Samples]:
        """Return the telephone-band audio of each recording."""
        return [from_pcm(self.pcm[recording.content]) for recording in recordings]

    def wideband(self, recordings: Sequence[Recording]) -> list[Samples]:
        """Return each recording at 16 kHz, from its original. Raise `CorpusError` if that has changed."""
        return [self._wideband(recording.content) for recording in recordings]

    def noise(self, name: str) -> Samples:
        """Return the telephone-band audio of the noise file at the path `name`."""
        return _noise(name, to_telephone)

    def wideband_noise(self, name: str) -> Samples:
        """Return the noise file at the path `name` at 16 kHz."""
        return _noise(name, to_wideband)

    def _wideband(self, content: str) -> Samples:
        if (original := self.originals.get(content)) is None:  # The corpus was made from samples.
            return upsampled(from_pcm(self.pcm[content]))
        return to_wideband(decode(original if isinstance(original, bytes) else original.read()))


def load_corpus(
    path: str | os.PathLike[str], pattern: str | None = None, *, encoding: str | None = None
) -> Corpus:
    """Read a folder, a zip or tar file, a table of files, or a recording with its label file.

    `pattern` describes the end of each path, such as `{speaker}/{word}_{take}`. It is needed only where
    the layout is unclear, and the `RecognizerError` raised then offers some. `encoding` overrules the
    detected one for text and names that are not Unicode. What stays out is named in `Corpus.refused`.

    Example:
        >>> import recognizer
        >>> recognizer.load_corpus("speechlab/sample", "{word}_{speaker}_{take}")
        <Corpus: 200 recordings, 4 speakers, 0 files refused>
    """
    listing = read_layout(path, pattern, encoding=encoding)
    if not listing.entries and not listing.refused:
        raise CorpusError(f"There are no audio files in {str(path)!r}, only a table of consent.")
    remove_duplicates(listing)
    _refuse_without_consent(listing)
    corpus = Corpus(refused=listing.refused, twins=listing.twins, layout=listing.layout, notes=listing.notes)
    with forked_decoders(min(os.cpu_count() or 1, len(listing.entries) // BATCH_FILES[0])) as decoders:
        batches = process_files(listing, _prepare, corpus.refused.append, decoders=decoders)
        for entry, data, (content, pcm, speech) in chain.from_iterable(batches):
            corpus.pcm[content] = pcm
            corpus.originals[content] = (
                to_wav(to_wideband(decode(data)), WIDEBAND_RATE)
                if entry.segment
                else _OriginalFile(listing.files, entry.path, sha256(data).digest())
            )
            about = entry.speaker, entry.words, entry.take, content, entry.name, entry.sitting
            corpus.recordings.append(Recording(entry.name, *about, speech=speech, split=entry.split))
    corpus.refused.sort()
    if not corpus.recordings:
        raise CorpusError("No file holds usable audio. {}: {}.".format(*corpus.refused[0]))
    return corpus


def _refuse_without_consent(listing: Listing) -> None:
    entries, listing.entries = listing.entries, []
    for entry in entries:
        if listing.consent.get(entry.speaker, Consent()).analysis is False:
            listing.refuse(entry.name, "the corpus says that its speaker has not agreed to analysis")
        else:
            listing.entries.append(entry)


def _prepare(take: Endpointed) -> tuple[str, bytes, Span]:
    return fingerprint(pcm := to_pcm(take.samples)), pcm, take.activity.span


def _noise(name: str, convert: Callable[[Decoded], Samples]) -> Samples:
    try:
        return convert(decode(Path(name).read_bytes()))
    except (OSError, AudioError) as error:
        raise AudioError(f"The noise file {name!r} cannot be used: {error}") from error
