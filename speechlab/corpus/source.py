"""A study as the recogniser sees it: plain recordings, and a source of their audio."""

from collections.abc import Sequence
from pathlib import PurePath

from django.db.models import QuerySet, Value
from django.db.models.fields import IntegerField

import recognizer.data.recording
from recognizer.audio.telephone import fingerprint, to_pcm, to_telephone
from recognizer.audio.wideband import to_wideband
from recognizer.errors import AudioError, SpecError
from recognizer.quantities import Samples
from recognizer.systems.conditions import BUILT_IN, check_noise
from speechlab.corpus import events, files
from speechlab.corpus.models import Noise, Recording, ReleaseItem, Study

Plain = recognizer.data.recording.Recording
_NO_CROP = Value(None, IntegerField())


class StudyAudio:
    """The `AudioSource` of a study."""

    def __init__(self, study: Study) -> None:
        self.study = study

    def audio(self, recordings: Sequence[Plain]) -> list[Samples]:
        return [files.read_telephone(self.study, recording.content) for recording in recordings]

    def wideband(self, recordings: Sequence[Plain]) -> list[Samples]:
        digests: dict[int, str] = {}
        for rows in Recording.objects.in_chunks(int(recording.id) for recording in recordings):
            digests.update(rows.values_list("pk", "sha256"))
        if len(digests) < len({recording.id for recording in recordings}):
            raise FileNotFoundError("The recording has been erased.")
        return [self._wideband(digests[int(recording.id)]) for recording in recordings]

    def noise(self, name: str) -> Samples:
        return files.read_telephone(self.study, self._noise(name).fingerprint)

    def wideband_noise(self, name: str) -> Samples:
        return self._wideband(self._noise(name).sha256)

    def _wideband(self, digest: str) -> Samples:
        from recognizer.audio.decode import decode

        if files.sha256(data := files.read_original(self.study, digest)) != digest:
            raise AudioError("a stored original is damaged; `speechlab audit` names it")
        return to_wideband(decode(data))

    def _noise(self, name: str) -> Noise:
        if not (noise := self.study.noises.filter(name=name).first()):
            known = ", ".join(noise_names(self.study))
            raise SpecError(
                f"{self.study} has no noise called {name!r}, and no such file was given; it has {known}"
            )
        return noise


def as_curated(recordings: QuerySet[Recording]) -> list[Plain]:
    """These rows with their present labels and crops. An id is the row's, as text."""
    return _plain(recordings, "", "transcript", "crop_start", "crop_end")


def as_collected(recordings: QuerySet[Recording]) -> list[Plain]:
    return _plain(recordings, "", "original_transcript", _NO_CROP, _NO_CROP)


def as_released(items: QuerySet[ReleaseItem]) -> list[Plain]:
    return _plain(items, "recording__", "transcript", "crop_start", "crop_end")


def _plain(rows: QuerySet, via: str, *decided: str | Value) -> list[Plain]:
    fixed = ("pk", "fingerprint", "source_path", "sitting__name", "start", "end")
    listed = rows.values_list(*(via + field for field in fixed), "speaker__name", "take", *decided)
    columns = listed.iterator(5000)
    return [
        Plain(
            str(pk),
            speaker,
            tuple(words.split(" ")),
            take,
            content,
            path,
            sitting,
            crop=(crop_start, crop_end) if crop_end else None,
            speech=(start, end),
        )
        for pk, content, path, sitting, start, end, speaker, take, words, crop_start, crop_end in columns
    ]


def noise_names(study: Study) -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *study.noises.order_by("name").values_list("name", flat=True)]))


def add_noise(study: Study, file_name: str, data: bytes) -> Noise:
    """Keep a noise file under its name without folders. The same file again changes nothing."""
    from recognizer.audio.decode import decode

    name, digest = PurePath(file_name).name[-200:], files.sha256(data)
    if known := study.noises.filter(name=name).first():
        if known.sha256 != digest:
            raise AudioError(f"{study} already has a different noise called {name!r}; rename the file")
        return known
    check_noise(name, samples := to_telephone(decode(data)))
    pcm = to_pcm(samples)
    erasures = events.erasure_count(study)
    files.save_originals(study, {digest: data})
    files.save_telephone(study, content := fingerprint(pcm), pcm)
    with events.locked(study):
        files.save_again_if_swept(study, {digest: data}, erasures)
        return study.noises.create(name=name, sha256=digest, fingerprint=content, length=len(samples))
