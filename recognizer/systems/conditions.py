"""The acoustic conditions of an evaluation: what is done to the audio before anything else sees it."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING, Literal

import numpy as np

from recognizer.audio.telephone import fingerprint, to_pcm
from recognizer.audio.wideband import aligned, upsampled
from recognizer.data.recording import AudioSource, Recording
from recognizer.digests import seeded
from recognizer.errors import AudioError, RecognizerError, SpecError
from recognizer.imports import IMPORT_LOCK
from recognizer.quantities import LEAD_IN, RATE, Decibels, Samples

if TYPE_CHECKING:
    from recognizer.audio.noise import Mixer

COLOURS = ("white", "pink", "car")
GENERATED = (*COLOURS, "babble")
SPEECH = "speech"
OF_VOICES = ("babble", SPEECH)
DISTORTIONS = {"room": "in a room", "call": "through a telephone call", "clipping": "with clipping"}
"""The conditions that change the speech itself and so have no SNR, each with a phrase that describes it."""
BUILT_IN = (*GENERATED, SPEECH, *DISTORTIONS)
NO_NOISE = "no added noise"
CHANNELS = ("none", "g712", "mirs")
"""`g712` filters all audio. `mirs` is the mismatch: training goes through G.712 and tests through MIRS."""

LADDER: tuple[Decibels | None, ...] = (None, 20, 15, 10, 5, 0, -5)
"""Aurora's test levels. None is clean."""
TRAINING_LEVELS = LADDER[:5]
MEAN_LEVELS = LADDER[1:6]

SHORTEST_NOISE = RATE
LOWEST_SNR, HIGHEST_SNR = -40, 100
MAX_CONDITIONS = 500
_BABBLE_CLIPS = 96

Mixers = dict[Hashable, "Mixer"]


@dataclass(frozen=True)
class Noise:
    """A built-in kind of noise or distortion, or a file that the source knows by name."""

    name: str
    content: str
    """A file's fingerprint, or a built-in kind's name."""
    voices: tuple[Recording, ...] = ()
    """What babble or speech is made of."""

    @property
    def label(self) -> str:
        return PurePath(self.name).name

    @property
    def added(self) -> bool:
        """Whether it is a sound that is added at an SNR, which a distortion is not."""
        return self.content not in DISTORTIONS

    def sound(
        self, part: str, speaker: str, source: AudioSource, seed: int, wideband: bool = False
    ) -> Samples:
        """Return the noise for `training` or for `test`. The two never share a stretch.

        The wideband noise is the same sound at 16 kHz.
        """
        with IMPORT_LOCK:
            from recognizer.audio import noise

        random = seeded(seed, self.content, part)
        if self.name in COLOURS:
            return noise.coloured(self.name, random, wideband=wideband)
        if self.voices:
            others = [voice for voice in self.voices if voice.speaker != speaker]
            return noise.babble(source.audio(others), random, _wideband(others, source) if wideband else None)
        telephone = source.noise(self.name)
        samples = aligned(source.wideband_noise(self.name), telephone) if wideband else telephone
        middle = -(-len(telephone) // 2) * len(samples) // len(telephone)
        return samples[middle:] if part == "test" else samples[:middle]


def _wideband(recordings: Sequence[Recording], source: AudioSource) -> list[Samples]:
    return list(map(aligned, source.wideband(recordings), source.audio(recordings)))


@dataclass(frozen=True)
class Condition:
    """Its fields are hashed into cache keys, so they determine all that `apply` does."""

    noises: tuple[Noise, ...] = ()
    levels: tuple[Decibels | None, ...] = (None,)
    """Each recording draws one of the noises and one of the levels. In training, None leaves it clean."""
    part: Literal["training", "test"] = "test"
    channel: str = "none"
    seed: int = 0

    @property
    def noise(self) -> str | None:
        return self.noises[0].label if len(self.noises) == 1 else None

    @property
    def snr(self) -> Decibels | None:
        return self.levels[0] if len(self.levels) == 1 else None

    @property
    def lead_in(self) -> int:
        """How many samples of noise `apply` puts before each recording. They are no part of the word."""
        return LEAD_IN if any(noise.added for noise in self.noises) else 0

    def apply(
        self,
        recordings: Sequence[Recording],
        source: AudioSource,
        rate: int = RATE,
        mixers: Mixers | None = None,
    ) -> list[Samples]:
        """Return the audio of one speaker's recordings under this condition, at 8 or 16 kHz.

        Both rates get the same stretch of noise at the same gain. A telephone channel leaves nothing above
        4 kHz at either. `mixers` keeps the prepared noises between calls.
        """
        wideband = rate != RATE
        if wideband and self.channel != "none":
            return list(map(upsampled, self.apply(recordings, source, RATE, mixers)))
        audio = _wideband(recordings, source) if wideband else source.audio(recordings)
        if self == CLEAN:
            return audio
        with IMPORT_LOCK:
            from recognizer.audio import channels

        if self.noises:
            scene = _Scene(self, source, rate, {} if mixers is None else mixers)
            audio = list(map(scene.heard, recordings, source.audio(recordings) if wideband else audio, audio))
        if self.channel != "none":
            audio = list(map(channels.FILTERS[self.channel], audio))
        # Turning an overflow down keeps the SNR, which clipping would not.
        return [samples / max(1, np.abs(samples).max()) for samples in audio]

    def as_cropped(
        self, recordings: Sequence[Recording], source: AudioSource, rate: int, mixers: Mixers | None = None
    ) -> list[Samples]:
        """Like `apply`, but cut at any crop, for a listener or a recogniser that takes no endpoints."""
        sounds = self.apply(recordings, source, rate, mixers)
        return [
            sound[slice(*((self.lead_in + point) * rate // RATE for point in r.crop))] if r.crop else sound
            for r, sound in zip(recordings, sounds, strict=True)
        ]


class _Scene:
    """Puts one speaker's recordings into the noises of a condition, and prepares each noise only once."""

    def __init__(self, condition: Condition, source: AudioSource, rate: int, shared: Mixers) -> None:
        with IMPORT_LOCK:
            from recognizer.audio import distortions, noise

        self._distorted, self._noise = distortions.distorted, noise
        self._condition, self._source, self._rate, self._wideband = condition, source, rate, rate != RATE
        self._shared: Mixers = shared
        self._babble: Mixers = {}  # It differs for each speaker, since it leaves out their own voice.
        self._words: dict[Recording, tuple[Samples, Samples]] = {}

    def heard(self, recording: Recording, telephone: Samples, speech: Samples) -> Samples:
        """Return `speech`, which is the recording at the scene's rate, in the noise that it draws."""
        condition = self._condition
        random = seeded(condition.seed, recording.content, condition.part)
        noise = condition.noises[random.integers(len(condition.noises))]
        snr = condition.levels[random.integers(len(condition.levels))]
        if noise.added and snr is not None:
            if noise.content == SPEECH:
                mixer = self._talker(noise, recording, condition.lead_in + len(telephone), random)
            else:
                mixer = self._mixer(noise, recording.speaker)
            return mixer.mix(telephone, snr, random, condition.lead_in, speech if self._wideband else None)
        if snr is not None or condition.part == "test":
            speech = self._distorted(noise.content, speech, self._rate, random)
        return np.pad(speech, (condition.lead_in * self._rate // RATE, 0))

    def _mixer(self, noise: Noise, speaker: str) -> "Mixer":
        part, seed = self._condition.part, self._condition.seed
        kept = self._babble if noise.voices else self._shared
        if (key := (noise, part, seed, self._wideband)) not in kept:
            sound = partial(noise.sound, part, speaker, self._source, seed)
            kept[key] = self._noise.Mixer(sound(), sound(wideband=True) if self._wideband else None)
        return kept[key]

    def _talker(
        self, noise: Noise, recording: Recording, length: int, random: np.random.Generator
    ) -> "Mixer":
        """Return other people's reversed words, in a row. If possible, none is the recording's word."""
        others = [voice for voice in noise.voices if voice.speaker != recording.speaker]
        others = [voice for voice in others if voice.words != recording.words] or others
        words = []
        for index in random.permutation(len(others)):
            words.append(self._word(others[index]))
            if (length := length - len(words[-1][0])) <= 0:
                break
        telephone, at_rate = (np.concatenate(each) for each in zip(*words, strict=True))
        return self._noise.Mixer(telephone, at_rate if self._wideband else None)

    def _word(self, voice: Recording) -> tuple[Samples, Samples]:
        if voice not in self._words:
            (telephone,) = self._source.audio([voice])
            at_rate = _wideband([voice], self._source)[0] if self._wideband else telephone
            self._words[voice] = self._noise.reversed_word(telephone, at_rate)
        return self._words[voice]


CLEAN = Condition()


@dataclass(frozen=True)
class Conditions:
    training: Condition
    tests: tuple[Condition, ...]
    """Each gives one result per system, named by its `noise` and `snr`."""
    noises: tuple[Noise, ...] = ()
    """Every added noise that was named for tests, even if speech is tested only clean."""

    def noisy(self, snr: Decibels) -> Condition:
        """Return a condition for choices made in training: the training noises, or else generated ones."""
        noises = self.training.noises or tuple(Noise(kind, kind) for kind in COLOURS)
        return replace(self.training, noises=noises, levels=(snr,), part="training")

    def trained_without(
        self, contents: Collection[str], speakers: Sequence[str], protocol: str
    ) -> "Conditions":
        """Return the conditions with these recordings taken out of the babble that `speakers` train in."""
        noises = []
        for noise in self.training.noises:
            voices = tuple(voice for voice in noise.voices if voice.content not in contents)
            if noise.voices and any(all(voice.speaker == name for voice in voices) for name in speakers):
                raise SpecError(
                    f"training {noise.name} is made of other speakers' recordings that are not tested, and "
                    f"{protocol} leaves none here; train in a noise file instead"
                )
            noises.append(replace(noise, voices=voices))
        return replace(self, training=replace(self.training, noises=tuple(noises)))


def plan_conditions(
    recordings: Sequence[Recording],
    source: AudioSource,
    *,
    noise: Sequence[str | os.PathLike[str]] = (),
    snr: Sequence[Decibels | str | None] = (),
    training_noise: Sequence[str | os.PathLike[str]] = (),
    channel: str = "none",
    seed: int = 0,
) -> Conditions:
    """Validate and return an evaluation's conditions: each noise at each level, and the training condition.

    `recordings` lend their voices to babble and speech, and `source` has the noise files. The other
    parameters are those of `recognizer.evaluate`.
    """
    if channel not in CHANNELS:
        raise SpecError(f"channel must be one of {', '.join(CHANNELS)}, not {channel!r}")
    levels = list(dict.fromkeys(map(read_level, snr)))
    if (count := len(noise) * len(levels or LADDER) + len(training_noise)) > MAX_CONDITIONS:
        raise SpecError(f"an evaluation takes at most {MAX_CONDITIONS} noise conditions, not {count}")

    def find(names: Sequence[str | os.PathLike[str]], part: str) -> tuple[Noise, ...]:
        found: dict[str, Noise] = {}
        for each in (_find_noise(os.fspath(name), part, recordings, source) for name in names):
            if found.setdefault(each.label, each).content != each.content:
                raise SpecError(f"two different noises are called {each.label!r}; rename one")
        return tuple(found.values())

    training = Condition(channel="none" if channel == "none" else "g712")
    if training_noise:
        noises = tuple(sorted(find(training_noise, "training"), key=lambda found: found.content))
        training = Condition(noises, TRAINING_LEVELS, "training", training.channel, seed)
    noises = find(noise, "test")
    added = tuple(found for found in noises if found.added)
    snrs = [level for level in levels or (LADDER if added else ()) if level is not None]
    if snrs and not added:
        raise SpecError(f"an SNR needs a noise: name a file or one of {', '.join((*GENERATED, SPEECH))}")
    clean = [Condition(channel=channel)] if None in levels or not levels else []
    degraded = [
        Condition((found,), (level,), "test", channel, seed)
        for found in noises
        for level in (snrs if found.added else [None])
    ]
    return Conditions(training, (*clean, *degraded), added)


def named_condition(
    name: str,
    snr: Decibels | str | None,
    recordings: Sequence[Recording],
    source: AudioSource,
    channel: str = "none",
    seed: int = 0,
) -> Condition:
    """Return the one test condition of a noise at an SNR, or of a distortion. No name means clean speech.

    Its `apply` puts sounds under it, exactly as a run on `recordings` does.
    """
    noise = [name] if name else []
    return plan_conditions(recordings, source, noise=noise, snr=[snr], channel=channel, seed=seed).tests[-1]


def condition_name(noise: str | None, snr: Decibels | None) -> str:
    """Describe a test condition in a phrase, such as `car noise at 5 dB` or `in a room`."""
    if snr is None:
        return DISTORTIONS.get(noise or "", NO_NOISE)
    sound = "other people's speech" if noise == SPEECH else f"{noise} noise"
    return f"{sound} at {snr:g} dB".replace(" at -", " at −")


def read_level(snr: Decibels | str | None) -> Decibels | None:
    """Read an SNR as people write it: `10`, `-5 dB`, or `clean`, which gives None."""
    text = str(snr).lower().replace("−", "-").strip().removesuffix("db")
    if text in ("none", "clean", "inf"):
        return None
    try:
        level = float(text)
    except ValueError:
        level = math.nan
    if not LOWEST_SNR <= level <= HIGHEST_SNR:
        raise SpecError(f"an SNR must be 'clean' or from {LOWEST_SNR} to {HIGHEST_SNR} dB, not {snr!r}")
    return int(level) if level.is_integer() else level


def check_noise(name: str, samples: Samples) -> None:
    """Refuse a file that cannot give one stretch to training and another to tests."""
    if PurePath(name).name.strip().lower() in GENERATED:
        raise AudioError(f"{name!r} is the name of a generated noise; rename the file")
    if len(samples) < SHORTEST_NOISE:
        raise AudioError(
            f"noise {name!r} lasts {len(samples) / RATE:.2f} s; it needs at least {SHORTEST_NOISE / RATE:g} s"
        )
    for half, which in zip(np.array_split(samples, 2), ("first", "second"), strict=True):
        if np.ptp(half) < 2**-15:
            raise AudioError(f"the {which} half of noise {name!r} is silent; cut the silence off")


def _find_noise(name: str, part: str, recordings: Sequence[Recording], source: AudioSource) -> Noise:
    kind = name.strip().lower()
    if kind in COLOURS:
        return Noise(kind, kind)
    if kind != "babble":
        try:
            samples = source.noise(name)
        except RecognizerError:
            if kind not in BUILT_IN:
                raise
        else:  # A file may be called `room` or `speech`, and is then what the name means.
            check_noise(name, samples)
            return Noise(name, fingerprint(to_pcm(samples)))
    return Noise(kind, kind, _voices(recordings, kind)[part == "test" :: 2] if kind in OF_VOICES else ())


def _voices(recordings: Sequence[Recording], kind: str) -> tuple[Recording, ...]:
    """Return a few recordings of each speaker, chosen by content so that names and order do not matter.

    A sound that is stored under two speakers is left out, or it could be added to itself.
    """
    owners = Counter(content for content, _ in {(r.content, r.speaker) for r in recordings})
    spoken = defaultdict(list)
    for recording in sorted(recordings, key=lambda r: r.content):
        if owners[recording.content] == 1:
            spoken[recording.speaker].append(recording)
    each = max(2, _BABBLE_CLIPS // max(len(spoken), 1))
    voices = tuple(voice for own in spoken.values() for voice in own[:each])[:_BABBLE_CLIPS]
    if any(len({voice.speaker for voice in voices[half::2]}) < 2 for half in (0, 1)):
        raise SpecError(
            f"{kind} is made from other speakers, so it needs two speakers with two recordings each"
        )
    return voices
