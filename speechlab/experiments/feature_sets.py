"""Stores each speaker's features, so that no process computes them a second time."""

import io
from contextlib import suppress
from zipfile import BadZipFile

import numpy as np

from recognizer.data.frames import Frames
from recognizer.data.speakers import Speaker
from speechlab.corpus import erasure, events, files
from speechlab.corpus.models import Recording, Study
from speechlab.experiments.models import FeatureSet

VERSIONS_KEPT = 2
"""Of one speaker and front end: as curated and as collected."""
_ARRAYS = ("values", "times", "energy", "keep")


class StoredFeatures:
    """The `FeatureStore` of a study."""

    def __init__(self, study: Study) -> None:
        self.study = study

    def _path(self, key: str) -> str:
        return files.study_path(self.study, "template-sets", f"{key}.npz")

    def load(self, key: str) -> list[Frames] | None:
        with (
            suppress(FileNotFoundError, BadZipFile, EOFError),
            np.load(io.BytesIO(files.read(self._path(key)))) as kept,
        ):
            names, cuts = tuple(kept["names"].tolist()), kept["ends"][:-1]
            columns = (np.split(kept[name], cuts) for name in _ARRAYS)
            return [Frames(values, names, *rest) for values, *rest in zip(*columns, strict=True)]
        return None

    def save(self, key: str, speaker: Speaker, kind: tuple[str, str], statics: list[Frames]) -> None:
        arrays = {name: np.concatenate([getattr(frames, name) for frames in statics]) for name in _ARRAYS}
        arrays |= {
            "names": np.array(statics[0].names),
            "ends": np.cumsum([len(frames) for frames in statics]),
        }
        np.savez(packed := io.BytesIO(), allow_pickle=False, **arrays)
        files.write(path := self._path(key), packed.getvalue())
        ids = {int(recording.id) for recording in speaker.recordings}
        with events.locked(self.study):
            owner = self.study.speakers.filter(name=speaker.name).first()
            if not owner or not _all_exist(ids, owner.pk):  # erased while the features were being computed
                erasure.delete_files([path])
                return
            which = {"speaker": owner, "features": kind[0], "endpoints": kind[1]}
            FeatureSet.objects.get_or_create(
                key=key, defaults={**which, "recordings": len(ids), "path": path}
            )
            discard(list(FeatureSet.objects.filter(**which).order_by("-pk")[VERSIONS_KEPT:]))


def _all_exist(ids: set[int], speaker_id: int) -> bool:
    """Return whether none of these recordings is gone. Most are still filed under this speaker."""
    moved = ids.difference(Recording.objects.filter(speaker=speaker_id).values_list("pk", flat=True))
    return sum(rows.count() for rows in Recording.objects.in_chunks(moved)) == len(moved)


def discard(feature_sets: list[FeatureSet]) -> None:
    if feature_sets:
        erasure.delete_files([feature_set.path for feature_set in feature_sets])
        FeatureSet.objects.filter(pk__in=[feature_set.pk for feature_set in feature_sets]).delete()
