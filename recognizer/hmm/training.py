"""From examples to word models: their size, the flat start and the rounds of splitting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from recognizer.data.examples import Example
from recognizer.data.sampling import balanced_sample
from recognizer.hmm.baum_welch import Group, expect, maximise
from recognizer.hmm.design import MAX_GAUSSIANS, Design
from recognizer.hmm.gaussians import Gaussians
from recognizer.hmm.graphs import JUMP, SILENCE, Topology
from recognizer.hmm.model import Standardiser, WordModels, by_transcript
from recognizer.quantities import Matrix

AURORA_STATES, AURORA_GAUSSIANS, AURORA_FLOOR = 16, 3, 0.01
AURORA_PASSES, AURORA_LAST_PASSES = 3, 7
JUMP_CHANCE = 0.2

FRAMES_PER_STATE = 3
STATES = (3, 24)
FRAMES_PER_GAUSSIAN = 100
FLOOR, PRIOR = 0.1, 50.0
FIRST_PASSES, PASSES = 5, 3
MAX_SAYINGS = 400
"""Of each word. The largest models that `auto` makes have no use for more."""
BATCHES = 4
"""With `batch`, it learns from this many batches of each word instead."""
BACKGROUND_WEIGHT, BACKGROUND_VARIANCE = 0.1, 0.3
"""Of a broad Gaussian that silence gets for strings: the edges of cropped words show little of pauses."""
QUIET_SHARE = 0.05
"""The share of each recording's frames, the quietest, from which silence starts."""


@dataclass(frozen=True)
class MixtureStep:
    word_gaussians: int
    silence_gaussians: int
    passes: int


def train(design: Design, examples: Sequence[Example]) -> WordModels:
    aurora = design.topology == "aurora"
    if not aurora and design.gaussians <= MAX_GAUSSIANS:
        sayings = BATCHES * design.batch or MAX_SAYINGS
        examples = [examples[index] for index in balanced_sample(examples, sayings)]
    fixed = design.states or (AURORA_STATES if aurora else 0)
    durations = _durations(examples)
    sizes = {word: fixed or _states(frames) for word, frames in durations.items()}
    topology = Topology(sizes, design.silence)
    standardise = _standardiser(examples)
    recordings = {
        words: [standardise(examples[index].frames, topology.shortest(words)) for index in members]
        for words, members in by_transcript([example.words for example in examples]).items()
    }
    gaussians = Gaussians.flat(topology.count - 1, len(standardise.mean))
    quiet = (_quiet_mean(examples) - standardise.mean) / standardise.deviation
    if not aurora:
        gaussians.means[SILENCE] = quiet
    models = WordModels(
        topology, standardise, gaussians, topology.initial_transitions(), design.loop, design.penalty
    )

    frames_per_state = sum(len(example.frames) for example in examples) // sum(sizes.values())
    affordable = int(np.clip(frames_per_state // FRAMES_PER_GAUSSIAN, 1, MAX_GAUSSIANS))
    most = design.gaussians or (AURORA_GAUSSIANS if aurora else affordable)
    floor, prior = (AURORA_FLOOR, 0.0) if aurora else (FLOOR, PRIOR)
    groups: list[Group] = []
    steps = _aurora_rounds(most) if aurora else rounds(most)
    remaining = sum(step.passes for step in steps)
    for number, step in enumerate(steps):
        if number < 2:  # Pauses and jumps wait for the second round, when silence has a shape.
            groups = [
                (topology.transcripts([words], pauses=number > 0), own) for words, own in recordings.items()
            ]
        if number == 1:
            models = _with_jumps(models)
        wanted = np.full(topology.count - 1, step.word_gaussians)
        wanted[SILENCE] = step.silence_gaussians
        models = replace(models, gaussians=models.gaussians.split_to(wanted))
        for _ in range(step.passes):
            remaining -= 1
            some = _batch(groups, design.batch, remaining) if design.batch and remaining else groups
            models = maximise(models, expect(models, some), floor=floor, prior=prior)
    if aurora or not design.loop:
        return models
    return replace(
        models, gaussians=models.gaussians.joined_by(SILENCE, BACKGROUND_WEIGHT, quiet, BACKGROUND_VARIANCE)
    )


def _batch(groups: Sequence[Group], size: int, turn: int) -> list[Group]:
    """Return up to `size` of each transcript's recordings, evenly spread. The next turn gives others."""
    strides = (ceil(len(own) / size) for _, own in groups)
    return [(graph, own[turn % n :: n]) for (graph, own), n in zip(groups, strides, strict=True)]


def _aurora_rounds(most: int) -> list[MixtureStep]:
    growing = [MixtureStep(count, count + 1, AURORA_PASSES) for count in range(1, most)]
    return [MixtureStep(1, 1, AURORA_PASSES), *growing, MixtureStep(most, 2 * most, AURORA_LAST_PASSES)]


def rounds(most: int) -> list[MixtureStep]:
    counts = [min(2**doublings, most) for doublings in range((most - 1).bit_length() + 1)]
    return [MixtureStep(1, 1, FIRST_PASSES), *(MixtureStep(count, 2 * count, PASSES) for count in counts)]


def _durations(examples: Sequence[Example]) -> dict[str, list[float]]:
    """The frames in each saying of each word. The words of a string are taken to be equally long."""
    durations: dict[str, list[float]] = {}
    for example in examples:
        for word in example.words:
            durations.setdefault(word, []).append(len(example.frames) / len(example.words))
    return dict(sorted(durations.items()))


def _states(durations: list[float]) -> int:
    return int(np.clip(round(np.median(durations) / FRAMES_PER_STATE), *STATES))


def _standardiser(examples: Sequence[Example]) -> Standardiser:
    frames = np.concatenate([example.frames.values for example in examples])
    mean = frames.mean(axis=0, dtype=np.float64).astype(np.float32)
    frames -= mean
    deviation = np.sqrt(np.einsum("ij,ij->j", frames, frames, dtype=np.float64) / len(frames))
    return Standardiser(mean, np.where(deviation > 0, deviation, 1).astype(np.float32))


def _quiet_mean(examples: Sequence[Example]) -> Matrix:
    recordings = (example.frames for example in examples)
    quiet = [f.values[f.energy.argsort(kind="stable")[: 1 + int(QUIET_SHARE * len(f))]] for f in recordings]
    return np.concatenate(quiet).mean(axis=0, dtype=np.float64)


def _with_jumps(models: WordModels) -> WordModels:
    transitions, ends = models.transitions.copy(), [SILENCE[0], SILENCE[-1]]
    transitions[ends] *= 1 - JUMP_CHANCE
    transitions[ends, JUMP] = JUMP_CHANCE
    return replace(models, transitions=transitions)
