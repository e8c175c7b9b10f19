"""Where a study's files are kept. Everything lies under the study's own folder."""

import hashlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import chain

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from recognizer.audio.telephone import from_pcm, to_pcm, to_telephone
from recognizer.errors import AudioError
from recognizer.quantities import Samples
from speechlab.corpus import events
from speechlab.corpus.models import Study

STUDIES, ORIGINALS, TELEPHONE = "studies", "originals", "telephone"


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def study_path(study: Study, *parts: str) -> str:
    return "/".join([STUDIES, study.folder.hex, *parts])


def original_path(study: Study, digest: str) -> str:
    return study_path(study, ORIGINALS, digest[:2], digest)


def telephone_path(study: Study, fingerprint: str) -> str:
    return study_path(study, TELEPHONE, fingerprint[:2], fingerprint)


def read(path: str) -> bytes:
    return default_storage.read(path)  # type: ignore[attr-defined]


def write(path: str, data: bytes) -> None:
    """Store something that can be rebuilt."""
    default_storage.save(path, ContentFile(data))


def _add(path: str, data: bytes) -> None:
    """Store a file that is named by its checksum."""
    getattr(default_storage, "add", write)(path, data)


def walk(folder: str) -> Iterator[str]:
    """Yield the path of every file under a folder."""
    return default_storage.walk(folder)  # type: ignore[attr-defined]


def delete_folder(folder: str) -> None:
    for path in list(walk(folder)):
        default_storage.delete(path)


def save_originals(study: Study, originals: Mapping[str, bytes]) -> None:
    """Store files, given by their SHA-256, durably."""
    paths = {original_path(study, digest): data for digest, data in originals.items()}
    for path, data in paths.items():
        _add(path, data)
    with suppress(FileNotFoundError):  # taken for an orphan, which `save_again_if_swept` makes good
        flush(paths)


def save_again_if_swept(study: Study, originals: Mapping[str, bytes], erasures: int) -> None:
    """Make sure of files that were saved before their rows, since an erasure may have taken them for orphans.

    Call it under the lock that the rows are added under, with the study's count of `erasures` as read there.
    `study` holds the count from before the files were saved.
    """
    if erasures != study.erasures:
        save_originals(study, originals)


def flush(paths: Collection[str]) -> None:
    """A folder buffers its writes. An object store answers only once a file is durable."""
    if hasattr(default_storage, "flush"):
        default_storage.flush(paths)


def read_original(study: Study, digest: str) -> bytes:
    return read(original_path(study, digest))


def save_telephone(study: Study, fingerprint: str, pcm: bytes) -> None:
    _add(telephone_path(study, fingerprint), pcm)


def read_telephone(study: Study, fingerprint: str) -> Samples:
    """Return telephone-band audio. If it is missing or damaged, it is made again from the original."""
    with suppress(FileNotFoundError):
        if sha256(pcm := read(telephone_path(study, fingerprint))) == fingerprint:
            return from_pcm(pcm)
    owners = (
        rows.filter(fingerprint=fingerprint).values_list("sha256", flat=True)
        for rows in (study.recordings, study.noises)
    )
    if not (digest := next(chain.from_iterable(owners), None)):
        raise FileNotFoundError("The recording has been erased.")
    samples = decode_original(study, digest)
    if sha256(pcm := to_pcm(samples)) != fingerprint:
        events.decoder_changed.send(Study, study=study, fingerprint=fingerprint)
        raise AudioError(
            "some audio had to be made again from its original, and this version's decoder gives other "
            "samples; it is being preprocessed again, so repeat this in a moment"
        )
    save_telephone(study, fingerprint, pcm)
    return samples


def decode_original(study: Study, digest: str) -> Samples:
    from recognizer.audio.decode import decode

    return to_telephone(decode(read_original(study, digest)))
