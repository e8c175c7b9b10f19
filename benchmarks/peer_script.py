"""The peer: leave-one-out on FSDD as a notebook does it, with librosa and dtaidistance's C code."""

import sys
from collections import defaultdict
from pathlib import Path

import librosa
import numpy as np
from dtaidistance import dtw_ndim


def main(folder: Path) -> None:
    speakers = defaultdict(list)
    for path in sorted(folder.glob("*.wav")):
        word, speaker, _ = path.stem.split("_")
        samples, rate = librosa.load(path, sr=8000)
        mfcc = librosa.feature.mfcc(
            y=samples, sr=rate, n_mfcc=13, n_fft=256, win_length=200, hop_length=80, n_mels=23
        )
        speakers[speaker].append((word, np.ascontiguousarray(mfcc.T, dtype=np.float64)))
    errors = 0
    for takes in speakers.values():
        distances = dtw_ndim.distance_matrix_fast([frames for _, frames in takes], ndim=13, parallel=False)
        np.fill_diagonal(distances, np.inf)
        errors += sum(
            takes[nearest][0] != word
            for (word, _), nearest in zip(takes, distances.argmin(axis=1), strict=True)
        )
    print(errors, "errors")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
