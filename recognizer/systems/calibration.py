"""Gives a recogniser its verifier, its default threshold and its bandwidth, from its training recordings."""

from dataclasses import replace
from functools import partial

import numpy as np

from recognizer.audio.endpoints import Adaptive
from recognizer.audio.wideband import is_narrowband
from recognizer.data.examples import Indices, codes
from recognizer.data.frames import Clip
from recognizer.data.recording import Recording
from recognizer.digests import seeded
from recognizer.features import FrontEnd
from recognizer.imports import IMPORT_LOCK
from recognizer.quantities import RATE, WIDEBAND_RATE, Seconds
from recognizer.systems.pool import Pool
from recognizer.systems.recogniser import Recogniser
from recognizer.systems.sounds import Sound
from recognizer.systems.verification import verifying_front_end
from recognizer.systems.verifier_training import Take, fit_verifier, takes_to_learn

DEFAULT_THRESHOLD = 0.5
"""The score at the verifier's boundary."""
COPIES_PER_TAKE, FEWEST_COPIES, MOST_COPIES = 4, 10, 600
"""The last two count the words in all copies together."""
MARGIN: Seconds = 0.25
"""The background on each side of a copy's speech."""


def calibrated(recogniser: Recogniser, pool: Pool, learnt: Indices) -> Recogniser:
    """Return the recogniser with a verifier of some of the recordings that it has learnt from."""
    chosen = learnt[takes_to_learn([pool.recordings[index] for index in learnt])].tolist()
    recordings = [pool.recordings[index] for index in chosen]

    def clips(rate: int) -> list[Clip]:
        how = Adaptive(), pool.conditions.training, rate
        return list(pool.each_speaker(chosen, lambda speaker: pool.workspace.clips(speaker, *how)).values())

    narrowband = all(is_narrowband(clip.samples) for clip in clips(WIDEBAND_RATE))
    front_end = verifying_front_end(encoder := recogniser.system.pretrained_front_end)
    said = sum(len(recording.words) for recording in recordings)
    copies = min(max(COPIES_PER_TAKE, FEWEST_COPIES // said), max(round(MOST_COPIES / said), 1))
    # The copies of narrowband takes are made at 8 kHz, so that their noise is narrowband too.
    originals = zip(clips(front_end.rate), clips(RATE if narrowband else WIDEBAND_RATE), strict=True)
    sources, takes = codes([recording.content for recording in recordings]).tolist(), []
    for recording, source, (clip, to_copy) in zip(recordings, sources, originals, strict=True):
        key = recording, pool.conditions.training, front_end, narrowband, copies, pool.seed
        make = partial(_with_copies, recording, clip, to_copy, front_end, copies, pool.seed)
        takes += [replace(take, source=source) for take in pool.workspace.verifier_takes(key, make)]
    verifier = fit_verifier(encoder, takes)
    return replace(recogniser, verifier=verifier, threshold=DEFAULT_THRESHOLD, narrowband=narrowband)


def _with_copies(
    recording: Recording, clip: Clip, to_copy: Clip, front_end: FrontEnd, copies: int, seed: int
) -> list[Take]:
    """Return a take, then copies of it at other speeds, in rooms, in noise, through calls and clipped."""
    with IMPORT_LOCK:
        from recognizer.audio.augmentation import SPEED, at_speed, degraded

    takes = [Take(front_end.run([clip])[0], recording.words, recording.speaker)]
    rate, margin = to_copy.rate, round(MARGIN * to_copy.rate)
    scene = np.pad(to_copy.samples, margin)[to_copy.start : to_copy.end + 2 * margin]
    backwards, random = scene[margin:-margin][::-1], seeded(seed, recording.content, "verifier")
    for _ in range(copies if np.ptp(backwards) else 0):
        speed = random.uniform(*SPEED)
        heard = degraded(at_speed(scene, speed), backwards, (), random, rate)
        statics = Sound(heard / np.abs(heard).max(), rate).statics(Adaptive(), front_end)
        speech = MARGIN / speed, (MARGIN + len(backwards) / rate) / speed
        takes.append(replace(takes[0], statics=statics, speech=speech))
    return takes
