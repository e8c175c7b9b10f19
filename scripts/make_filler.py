"""Regenerate the spotter's fillers from a folder of running speech: `python -m scripts.make_filler FOLDER`.

The shipped ones are from `corpora/running-speech/fit` in the public test audio.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.linalg import eigh

from recognizer.audio.augmentation import SPEED, at_speed, degraded
from recognizer.audio.decode import decode
from recognizer.audio.wideband import to_wideband
from recognizer.quantities import WIDEBAND_RATE, Matrix
from recognizer.spotting.encoder import FRAME, TELEPHONE_BAND, WIDE_BAND, encode
from recognizer.spotting.filler import cluster, filler_path, residuals, scatter
from recognizer.spotting.streams import levelled

DIMENSIONS, CLUSTERS = 112, 256
SCENE = 4 * WIDEBAND_RATE
RIDGE = 0.01
QUIET_SCENES = 12
"""Scenes of noise or of silence alone, which the filler must know too."""


def make_filler(folder: Path, highest: int) -> dict[str, Matrix]:
    random = np.random.default_rng(0)
    files = sorted(folder.iterdir())
    speech = np.concatenate([levelled(to_wideband(decode(path.read_bytes()))) for path in files])
    scenes, sources = [], []
    for start in range(0, len(speech) - SCENE, SCENE):
        scene = at_speed(speech[start : start + SCENE], speed := random.uniform(*SPEED))
        count = len(scene) // FRAME
        scenes.append(degraded(scene[: count * FRAME], speech, [], random))
        sources.append(start // FRAME + ((np.arange(count) + 0.5) * speed).astype(int))
    augmented = encode(np.concatenate(scenes), highest)
    clean = encode(speech, highest)[np.concatenate(sources)]

    mean = (augmented.mean(axis=0) + clean.mean(axis=0)) / 2
    nuisance = scatter(augmented - clean) / 2
    nuisance += RIDGE * nuisance.diagonal().mean() * np.eye(len(nuisance))
    _, axes = eigh((scatter(augmented - mean) + scatter(clean - mean)) / 2, nuisance)
    projection = axes[:, ::-1][:, :DIMENSIONS].astype(np.float32)

    hiss = random.standard_normal((QUIET_SCENES, SCENE), np.float32)
    quiet = encode(
        np.concatenate([np.zeros(3 * SCENE), *(degraded(each, each, [], random) for each in hiss)]), highest
    )
    frames = (np.concatenate([augmented, clean[::2], quiet]) - mean) @ projection
    clusters = cluster(frames, CLUSTERS, seed=0)
    covariance = scatter(residuals(frames, clusters)).astype(np.float32)
    return {"mean": mean, "projection": projection, "clusters": clusters, "covariance": covariance}


if __name__ == "__main__":
    for band in (TELEPHONE_BAND, WIDE_BAND):
        np.savez(filler_path(band), allow_pickle=False, **make_filler(Path(sys.argv[1]), band))
