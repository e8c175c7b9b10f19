"""Fits a spotter to takes of its words, in closed form.

Augmented copies of each take are cut evenly into states. The frames are whitened within states, so that what
the copies vary in counts little. The filler is clusters of running speech, both as they are and moved towards
the speakers' own voices: otherwise any word in those voices would beat it.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans

from recognizer.audio.augmentation import at_speed, degraded, respoken
from recognizer.audio.wideband import is_narrowband
from recognizer.data.frames import Clip
from recognizer.digests import seeded
from recognizer.errors import CorpusError
from recognizer.features.steps.onnx_graph import Graph, session
from recognizer.quantities import WIDEBAND_RATE as RATE
from recognizer.quantities import Matrix, Samples, Seconds
from recognizer.spotting.decoder import FRAMES_PER_STATE, HOP, Classifier, State, add_alignment
from recognizer.spotting.encoder import FRAME, TELEPHONE_BAND, WIDE_BAND
from recognizer.spotting.filler import Filler, cluster, residuals, scatter, shipped_filler
from recognizer.spotting.graph import EDGE, LEAD_IN, build
from recognizer.spotting.model import SpotterModel
from recognizer.spotting.streams import cut, laid_out
from recognizer.threads import Mapper

MAX_WORDS = 100
LONGEST_WORD: Seconds = 3.0
FEWEST_STATES = 4
FEWEST_COPIES, MOST_COPIES = 50, 400
"""Of each word. Between these, each take has four."""
TAKES_PER_VARIANT, MOST_VARIANTS, MOST_STATES = 10, 3, 7500
"""With many takes, a state has a variant for each way of saying its word, as far as the file has room."""
PRIOR_COPIES = 10
TAKES_IN_A_SCENE, SCENES_AT_ONCE = 3, 50
LONGEST_PAUSE: Seconds = 0.5
TALKER_TAKES, TALKER_SPEED = 150, (0.75, 1.35)
"""The background speech is reversed takes, at speeds that make other voices of them."""
NOISE_CLUSTERS, LONGEST_NOISE = 64, 600 * RATE
OWN_COVARIANCE = 0.6
"""The takes' share in the covariance. The filler has the rest."""
END_TOLERANCE = 8
"""How many frames from a copy's end its score is sought."""

# A word's boundary is the alignment score that it must reach. The manual says how these were chosen.
BOUNDARY_OF_TEN, BOUNDARY_PER_DECADE = -0.185, 0.08
"""For a vocabulary of ten. With fewer words, fewer can be mistaken for something else."""
ENOUGH_STATES, BOUNDARY_PER_STATE = 11, 0.016
"""Running speech resembles a short word more often, so each state that it lacks raises its boundary."""
FOLLOWING, EASING = 0.6, 0.52
"""How far a word's boundary follows its copies' lead over the other words', and a low score of all copies."""


class Copy(NamedTuple):
    """An augmented take, and where it lies among the training frames."""

    word: int
    start: float
    end: float


def fit_spotter(
    takes: Mapping[str, Sequence[Clip]],
    noises: Sequence[Samples],
    seed: int,
    *,
    strangers: bool,
    mapper: Mapper = map,
) -> SpotterModel:
    """Return a spotter of some words.

    Args:
        takes: The 16 kHz takes of each word.
        noises: Sounds in which no word is said. They join the filler, and the takes are heard over them.
        seed: Decides the augmentation.
        strangers: Whether it may hear other voices than those of the takes.
        mapper: Runs the encoder and the decoder on the parts of the training audio.
    """
    _check_size(takes)
    words, random = sorted(takes), seeded(seed, "spotter")
    filler = shipped_filler(WIDE_BAND if strangers and _mostly_wideband(takes) else TELEPHONE_BAND)
    encoded, copies = [], []
    scenes = _scenes([takes[word] for word in words], noises, random, strangers)
    while batch := list(islice(scenes, SCENES_AT_ONCE)):
        encoded.append(filler.frames(np.concatenate([samples for samples, _ in batch]), mapper))
        copies += [copy for _, spoken in batch for copy in spoken]
    frames = np.concatenate(encoded)
    variants = min(1 + min(map(len, takes.values())) // TAKES_PER_VARIANT, MOST_VARIANTS)
    classifier = _classifier(filler, frames, copies, _noise_clusters(filler, noises, seed), variants, seed)
    boundaries = _boundaries(classifier, _typical_scores(classifier, encoded, copies, mapper))
    return SpotterModel(build(words, filler, classifier, boundaries))


def _check_size(takes: Mapping[str, Sequence[Clip]]) -> None:
    if len(takes) > MAX_WORDS:
        raise CorpusError(f"a spotter takes at most {MAX_WORDS} words, not {len(takes)}")
    for word, clips in takes.items():
        if (seconds := np.median([clip.end - clip.start for clip in clips]) / RATE) > LONGEST_WORD:
            raise CorpusError(
                f"a spotter's words last at most {LONGEST_WORD:g} s, and {word!r} lasts {seconds:.1f} s"
            )


def _mostly_wideband(takes: Mapping[str, Sequence[Clip]]) -> bool:
    return bool(np.mean([is_narrowband(clip.samples) for clips in takes.values() for clip in clips]) < 0.5)


def _scenes(
    takes: Sequence[Sequence[Clip]], noises: Sequence[Samples], random: np.random.Generator, strangers: bool
) -> Iterator[tuple[Samples, list[Copy]]]:
    """Yield scenes of a few takes each, and where those lie once the scenes are joined. A tenth are clean."""
    chosen: list[tuple[int, Samples]] = []
    for word, clips in enumerate(takes):
        count = min(max(4 * len(clips), FEWEST_COPIES), MOST_COPIES)
        drawn = np.resize(random.permutation(len(clips)), count).tolist()
        chosen += [(word, cut(clips[index])) for index in drawn]
    reversed_takes = (chosen[index][1][::-1] for index in random.integers(len(chosen), size=TALKER_TAKES))
    talkers = np.concatenate([at_speed(take, random.uniform(*TALKER_SPEED)) for take in reversed_takes])
    order, elapsed = random.permutation(len(chosen)), 0
    for number, group in enumerate(np.array_split(order, -(-len(order) // TAKES_IN_A_SCENE))):
        sounds = [respoken(chosen[index][1], random, RATE, strangers=strangers) for index in group]
        scene, spans = laid_out(sounds, random.uniform(0, LONGEST_PAUSE, len(group) + 1))
        scene = np.pad(scene, (0, -len(scene) % FRAME))
        places = elapsed + spans * RATE / FRAME
        spoken = [Copy(chosen[index][0], *place) for index, place in zip(group, places, strict=True)]
        yield degraded(scene, talkers, noises, random) if number % 10 else scene, spoken
        elapsed += len(scene) // FRAME


def _noise_clusters(filler: Filler, noises: Sequence[Samples], seed: int) -> list[Matrix]:
    if not noises:
        return []
    frames = filler.frames(np.concatenate([noise[: LONGEST_NOISE // len(noises)] for noise in noises]))
    return [cluster(frames, min(NOISE_CLUSTERS, len(frames) // HOP), seed)]


def _classifier(
    filler: Filler, frames: Matrix, copies: Sequence[Copy], noise: list[Matrix], variants: int, seed: int
) -> Classifier:
    words = sorted({copy.word for copy in copies})
    by_word = [_state_frames(frames, [copy for copy in copies if copy.word == word]) for word in words]
    spoken = np.concatenate([np.concatenate(each) for each in by_word])
    own = scatter(np.concatenate([np.concatenate(each - each.mean(axis=0)) for each in by_word]))
    variances, axes = np.linalg.eigh(OWN_COVARIANCE * own + (1 - OWN_COVARIANCE) * filler.covariance)
    whitening = (axes / np.sqrt(variances)).astype(np.float32)
    speech = filler.clusters @ whitening
    voice = residuals(spoken[::3] @ whitening, speech).mean(axis=0)
    clusters = np.concatenate([speech, speech + voice, *(centres @ whitening for centres in noise)])
    variants = min(variants, max(MOST_STATES // (len(words) * max(each.shape[1] for each in by_word)), 1))
    states = [_variants(each @ whitening, variants, seed) for each in by_word]
    return Classifier(whitening, states, _directions(clusters))


def _variants(copies: Matrix, count: int, seed: int) -> Matrix:
    """Return the states of `count` clusters of a word's copies, each drawn a little towards all of them."""
    labels = KMeans(count, n_init=1, random_state=seed).fit_predict(
        _directions(copies).reshape(len(copies), -1)
    )
    sums = [
        copies[labels == label].sum(axis=0) + PRIOR_COPIES * copies.mean(axis=0) for label in range(count)
    ]
    return _directions(np.stack(sums, axis=1))


def _state_frames(frames: Matrix, copies: Sequence[Copy]) -> Matrix:
    """Return the frames around each state of one word, of shape (2 * copies, states, width)."""
    starts, ends = np.array([(copy.start, copy.end) for copy in copies]).T
    count = max(FEWEST_STATES, round((np.median(ends - starts) - 1) / FRAMES_PER_STATE))
    centres = np.linspace(starts + EDGE - LEAD_IN, ends - EDGE, count + LEAD_IN // FRAMES_PER_STATE, axis=1)
    return frames.take(np.concatenate([centres - 0.5, centres + 0.5]).astype(int), axis=0, mode="clip")


def _directions(rows: Matrix) -> Matrix:
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def _typical_scores(
    classifier: Classifier, batches: Sequence[Matrix], copies: Sequence[Copy], mapper: Mapper
) -> Matrix:
    """Return the mean alignment score of each word's copies. No copy spans two `batches` of frames."""
    graph = Graph()
    aligned, _ = add_alignment(graph, state := State(graph), "frames", classifier)
    state.finish()
    inputs = {"frames": [HOP, width := batches[0].shape[1]], "state": [state.size]}
    decoder = session(graph.model(inputs, dict.fromkeys([aligned, "next_state"])))

    def decoded(frames: Matrix) -> Matrix:
        feed, hops = {"state": np.zeros(state.size, np.float32)}, []
        for feed["frames"] in np.resize(frames, (len(frames) // HOP + 1, HOP, width)):
            scores, feed["state"] = decoder.run(None, feed)
            hops.append(scores)
        return np.concatenate(hops, axis=1)[:, : len(frames)]

    scores, words = np.concatenate([*mapper(decoded, batches)], axis=1), [copy.word for copy in copies]
    best = [
        scores[c.word, max(int(c.end) - END_TOLERANCE, 0) : int(c.end) + END_TOLERANCE].max() for c in copies
    ]
    return np.bincount(words, best) / np.bincount(words)


def _boundaries(classifier: Classifier, typical: Matrix) -> Matrix:
    """Return each word's boundary. Copies of few takes fit their own states too well to raise them all."""
    general = BOUNDARY_OF_TEN + BOUNDARY_PER_DECADE * np.log10(min(len(typical), 10) / 10)
    short = BOUNDARY_PER_STATE * np.maximum(ENOUGH_STATES - np.array(list(map(len, classifier.states))), 0)
    return general + short + FOLLOWING * (typical - typical.mean()) + EASING * min(typical.mean(), 0)
