"""Gives a recogniser its verifier, its default threshold and its bandwidth, from its training recordings."""

from dataclasses import replace
from functools import cache, partial
from itertools import chain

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
from recognizer.systems.system import System
from recognizer.systems.verification import verifying_front_end
from recognizer.systems.verifier_training import Take, fit_verifier, takes_to_learn

DEFAULT_THRESHOLD = 0.5
"""The score at the verifier's boundary."""
COPIES_PER_TAKE, ENOUGH_COPIES = (2, 10), 400
"""Within that range, each take has so many copies that the words in all of them reach this number."""
MARGIN: Seconds = 0.25
"""The background on each side of a copy's speech."""


def calibrated(recogniser: Recogniser, pool: Pool, learnt: Indices) -> Recogniser:
    """Return the recogniser with a verifier of some of the recordings that it has learnt from."""
    front_end = verifying_front_end(encoder := recogniser.system.pretrained_front_end)
    chosen = learnt[takes_to_learn(encoder, [pool.recordings[index] for index in learnt])].tolist()
    recordings = [pool.recordings[index] for index in chosen]

    @cache
    def clips(rate: int) -> list[Clip]:
        how = Adaptive(), pool.conditions.training, rate
        return list(pool.each_speaker(chosen, lambda speaker: pool.workspace.clips(speaker, *how)).values())

    narrowband = all(is_narrowband(clip.samples) for clip in clips(WIDEBAND_RATE))
    strangers = len({recording.speaker for recording in recordings}) > 1
    said = sum(len(recording.words) for recording in recordings)
    copies = int(np.clip(round(ENOUGH_COPIES / said), *COPIES_PER_TAKE))

    def heard(recording: Recording, source: int, clip: Clip, to_copy: Clip) -> list[Take]:
        key = recording, pool.conditions.training, front_end, narrowband, copies, strangers, pool.seed
        make = partial(_with_copies, recording, clip, to_copy, front_end, copies, strangers, pool.seed)
        return [replace(take, source=source) for take in pool.workspace.verifier_takes(key, make)]

    sources = codes([recording.content for recording in recordings]).tolist()
    # The copies of narrowband takes are made at 8 kHz, so that their noise is narrowband too.
    audio = clips(front_end.rate), clips(RATE if narrowband else WIDEBAND_RATE)
    verifier = fit_verifier(encoder, list(chain.from_iterable(pool.map(heard, recordings, sources, *audio))))
    verifier = replace(verifier, lead=_lead(recogniser.system, strangers))
    return replace(recogniser, verifier=verifier, threshold=DEFAULT_THRESHOLD, narrowband=narrowband)


def _lead(system: System, strangers: bool) -> str:
    """The costs of fused systems add to what cepstra tell a verifier, but not to what an encoder does."""
    if not system.fuses or system.pretrained_front_end or strangers != system.scales_costs:
        return ""
    return "margin" if strangers else "ratio"


def _with_copies(
    recording: Recording,
    clip: Clip,
    to_copy: Clip,
    front_end: FrontEnd,
    copies: int,
    strangers: bool,
    seed: int,
) -> list[Take]:
    """Return a take, then copies of it at other speeds, in rooms, in noise, through calls and clipped."""
    with IMPORT_LOCK:
        from recognizer.audio.augmentation import degraded, respoken

    takes = [Take(front_end.run([clip])[0], recording.words, recording.speaker)]
    rate, margin = to_copy.rate, round(MARGIN * to_copy.rate)
    scene = np.pad(to_copy.samples, margin)[to_copy.start : to_copy.end + 2 * margin]
    backwards, random = scene[margin:-margin][::-1], seeded(seed, recording.content, "verifier")
    for _ in range(copies if np.ptp(backwards) else 0):
        heard = degraded(respoken(scene, random, rate, strangers=strangers), backwards, (), random, rate)
        speed = len(scene) / len(heard)
        statics = Sound(heard / np.abs(heard).max(), rate).statics(Adaptive(), front_end)
        speech = MARGIN / speed, (MARGIN + len(backwards) / rate) / speed
        takes.append(replace(takes[0], statics=statics, speech=speech))
    return takes
