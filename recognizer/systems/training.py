"""Fits a recogniser to some recordings. Evaluation and `fit` both come through here."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from recognizer.data.checks import blaming, naming
from recognizer.data.examples import Example, ExclusionMask, Hypothesis, Indices, codes
from recognizer.data.frames import Clip, Frames
from recognizer.imports import IMPORT_LOCK
from recognizer.matchers import Model, may_hold_tests
from recognizer.quantities import Decibels
from recognizer.stages import Stage, Training, Transform
from recognizer.systems import fusion
from recognizer.systems.chain import Chain
from recognizer.systems.fitted_chain import FittedChain
from recognizer.systems.pool import Pool
from recognizer.systems.recogniser import Recogniser
from recognizer.systems.system import System

MARGIN_TRIALS = 31
"""How many training recordings are recognised to find the scale of each fused system's costs."""
MANY_EXAMPLES = 1000
"""With fewer, a fit from nothing is as quick as one from shared sums."""

ByIndex = dict[int, Frames]
"""Recordings by their index in the pool, in ascending order."""


def train(system: System, pool: Pool, learn: Indices, examples: Indices | None = None) -> Recogniser:
    """Return a recogniser fitted to the pool's recordings `learn`, with no threshold for rejection.

    `examples` gives the matchers more recordings than those. It is for leave-one-out with matchers that may
    hold tests, where a mask later keeps each test from its own.
    """
    if system.spots:
        with IMPORT_LOCK:
            from recognizer.systems.spotter import train_spotter

        return train_spotter(system, pool, learn)
    examples = learn if examples is None else examples
    recordings = [pool.recordings[index] for index in examples.tolist()]
    words = sorted({word for recording in recordings for word in recording.words})

    def fitted(chain: Chain) -> tuple[FittedChain, float]:
        batches = [{index: whole[index] for index in examples.tolist()} for whole in pool.with_copies(chain)]
        trained = _train_chain(chain, pool, learn, examples, batches)
        scale = _margin(trained, pool, learn, batches[0], words) if system.scales_costs else 1.0
        return trained, scale

    chains, margins = zip(*map(fitted, system.chains), strict=True)
    return Recogniser(system, list(chains), words, list(margins), pool.seed, ids=[r.id for r in recordings])


def _train_chain(
    chain: Chain, pool: Pool, learn: Indices, examples: Indices, batches: Sequence[ByIndex]
) -> FittedChain:
    transforms = [chain.untrained(step, pool.seed) for step in chain.fixed]
    for step in chain.fitted:
        seen = _examples(pool, learn, batches) if step.learns else []
        noisy = partial(_noisy_examples, chain, pool, learn, transforms[len(chain.fixed) :])
        audio = partial(_clips, chain, pool, learn), partial(_analyse, chain, list(transforms))
        with blaming(step):
            transform = step.fit(Training(seen, chain.front_end, chain.matcher, pool.seed, noisy, *audio))
        transforms.append(transform)
        needed = len(batches) if chain.matcher.uses_copies or len(transforms) < len(chain.steps) else 1
        batches = [_transformed(pool, step, transform, batch) for batch in batches[:needed]]
    with blaming(chain.matcher):
        model = _from_shared_sums(chain, pool, examples)
        model = model or chain.matcher.fit(_examples(pool, examples, batches))
    return FittedChain(chain, transforms, model)


def _from_shared_sums(chain: Chain, pool: Pool, examples: Indices) -> Model | None:
    """Where a fold leaves out a little of much, take that out of the sums of the whole pool."""
    if pool.workspace.one_fit or chain.fitted or chain.matcher.is_outside:
        return None
    whole = np.arange(len(pool.recordings))
    left_out = np.setdiff1d(whole, examples)
    if len(examples) * (1 + chain.copies) < MANY_EXAMPLES or not 0 < len(left_out) <= len(examples) / 4:
        return None
    batches = pool.with_copies(chain)
    key = tuple(speaker.digest for speaker in pool.speakers), chain, pool.conditions.training, pool.seed
    [sums] = pool.workspace.sums(key, lambda: [chain.matcher.sums(_examples(pool, whole, batches))])
    return sums.without(_examples(pool, left_out, batches)).model() if sums else None


def _examples(pool: Pool, indices: Indices, batches: Sequence[ByIndex | list[Frames]]) -> list[Example]:
    """Return the recordings as they are, followed by each set of their augmented copies."""
    rows = [(index, pool.recordings[index]) for index in indices.tolist()]
    return [
        Example(batch[index], r.words, r.speaker, copy)
        for copy, batch in enumerate(batches)
        for index, r in rows
    ]


def _transformed(pool: Pool, step: Stage, transform: Transform, batch: ByIndex) -> ByIndex:
    transformed: ByIndex = {}
    for run in pool.by_speaker(batch):
        with naming(pool.recordings[index].id for index in run):
            transformed.update(
                zip(run, step.run(transform.for_references, [batch[i] for i in run]), strict=True)
            )
    return transformed


def _noisy_examples(
    chain: Chain,
    pool: Pool,
    learn: Indices,
    so_far: Sequence[Transform],
    snr: Decibels,
    chosen: Sequence[int],
) -> list[Example]:
    indices = learn[np.asarray(chosen, np.intp) % len(learn)]  # An augmented copy stands for its original.
    batch = pool.prepared(np.unique(indices).tolist(), chain, pool.conditions.noisy(snr))
    for step, transform in zip(chain.fitted, so_far, strict=False):
        batch = _transformed(pool, step, transform, batch)
    return _examples(pool, indices, [batch])


def _clips(chain: Chain, pool: Pool, learn: Indices, chosen: Sequence[int]) -> list[Clip]:
    indices = learn[np.asarray(chosen, np.intp) % len(learn)].tolist()
    how = chain.endpointer, pool.conditions.training, chain.front_end.rate
    clips = pool.each_speaker(sorted(set(indices)), lambda speaker: pool.workspace.clips(speaker, *how))
    return [clips[index] for index in indices]


def _analyse(chain: Chain, so_far: Sequence[Transform], clips: Sequence[Clip]) -> list[Frames]:
    frames = chain.front_end.run(clips)
    for step, transform in zip(chain.steps, so_far, strict=False):
        frames = step.run(transform.for_references, frames)
    return frames


def _margin(fitted: FittedChain, pool: Pool, learn: Indices, examples: ByIndex, words: list[str]) -> float:
    """Recognise some training recordings, each without its own template, and return their typical margin."""
    chain, heard = fitted.chain, []
    trials = np.unique(learn[np.linspace(0, len(learn) - 1, MARGIN_TRIALS).astype(int)])
    contents = codes([recording.content for recording in pool.recordings])
    # Examples that are held only for leave-one-out must not shape the scale.
    labels = np.column_stack([contents, ~np.isin(np.arange(len(contents)), learn)])
    for run in pool.by_speaker(trials.tolist()) if chain.adapts else [trials.tolist()]:
        frames = fitted.transform([examples[index] for index in run], done=len(chain.fixed))
        own = np.column_stack([contents[run], np.ones(len(run), np.intp)])
        heard += fitted.match(
            frames, ExclusionMask(own, labels[list(examples)]) if may_hold_tests(chain.matcher) else None
        )
    return fusion.typical_margin(Hypothesis.cost_matrix(heard, words))
