"""MFCCs of every FSDD clip, against librosa clip by clip with the same frames and bands."""

import librosa
from threadpoolctl import threadpool_limits

import recognizer
from benchmarks.harness import best_in_turn, best_time, print_table, public_audio
from recognizer.data.frames import Clip
from recognizer.features import mfcc
from recognizer.features.steps.mel_bands import BANDS, HOP, LENGTH
from recognizer.quantities import RATE


def main() -> None:
    corpus = recognizer.load_corpus(public_audio("corpora", "fsdd"))
    audio = corpus.audio(corpus.recordings)
    clips = [Clip(samples, 0, len(samples)) for samples in audio]
    settings = {"sr": RATE, "n_mfcc": 13, "n_mels": BANDS[RATE][0], "n_fft": 256}
    framing = {"win_length": LENGTH, "hop_length": HOP}
    with threadpool_limits(1):
        ours, peer = best_in_turn(
            lambda: best_time(lambda: mfcc.Mfcc().extract(clips), repeats=1),
            lambda: best_time(
                lambda: [librosa.feature.mfcc(y=y, **settings, **framing) for y in audio], repeats=1
            ),
        )
    print_table(
        ["Clips", "SpeechLab, s", "librosa, s", "Ratio"],
        [[len(clips), f"{ours:.3f}", f"{peer:.2f}", f"{peer / ours:.1f}"]],
    )


if __name__ == "__main__":
    main()
