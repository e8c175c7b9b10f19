"""Fits a recogniser for use, with a threshold for rejection."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from recognizer.corpora.corpus import Corpus, load_corpus
from recognizer.data.examples import Indices
from recognizer.data.recording import Recording
from recognizer.data.speakers import by_speaker
from recognizer.errors import CorpusError, SpecError
from recognizer.forks import map_in_forks, may_fork
from recognizer.systems.calibration import calibrated
from recognizer.systems.conditions import plan_conditions
from recognizer.systems.given import GivenFeature, named_features, named_matchers
from recognizer.systems.joining import joined
from recognizer.systems.pool import Pool
from recognizer.systems.recipes import DEFAULT_ENDPOINTS, DEFAULT_FEATURE, DEFAULT_MATCHER
from recognizer.systems.recogniser import Recogniser
from recognizer.systems.system import System, resolve
from recognizer.systems.training import train
from recognizer.systems.training_digests import digests_of
from recognizer.systems.workspace import Workspace
from recognizer.threads import map_on_threads, one_thread


def fit(
    corpus: Corpus | str | PathLike[str],
    features: GivenFeature | None = None,
    matcher: Any = None,
    *,
    preset: str | None = None,
    endpoints: str | None = None,
    strings: bool = False,
    training_noise: Sequence[str | Path] = (),
    seed: int = 0,
) -> Recogniser:
    """Fit a recogniser to a corpus.

    With no feature, matcher or preset, it uses the recommended recipe: that of `takes` for one speaker, and
    that of `loso` for several.

    Args:
        corpus: A corpus, or the path of one.
        features: A front end and its stages, such as `mfcc+lda`, or a function as for `evaluate`.
        matcher: A matcher, such as `hmm`, or a scikit-learn classifier.
        preset: A named recipe, such as `pretrained` or `system-a`.
        endpoints: An endpointer, in place of the recipe's own.
        strings: Whether to recognise strings of words, even if each recording holds a single word.
        training_noise: Noise files or generated noises to train in, as well as on clean speech.
        seed: Decides the noise, the augmented copies and any other random choice.

    Example:
        >>> import recognizer
        >>> recognizer.fit("speechlab/sample", features="mfcc", matcher="dtw")
        <Recogniser: mfcc × dtw, 10 words>
    """
    corpus = load_corpus(corpus) if isinstance(corpus, str | PathLike) else corpus
    system = system_for(
        corpus.recordings, features, matcher, preset=preset, endpoints=endpoints, strings=strings
    )
    noises = [training_noise] if isinstance(training_noise, str | PathLike) else training_noise
    conditions = plan_conditions(corpus.recordings, corpus, training_noise=noises, seed=seed)
    workspace = Workspace(corpus, one_fit=True)
    mapper = map_in_forks if _suits_forks(system, corpus) else map_on_threads
    return fit_pool(system, Pool(by_speaker(corpus.recordings), workspace, conditions, seed, mapper))


def _suits_forks(system: System, corpus: Corpus) -> bool:
    """A model or a plug-in may have threads of its own, and forks would share their place in an archive."""
    outside = any(part.is_outside for chain in system.chains for part in chain.parts)
    return may_fork() and not (outside or system.pretrained_front_end or corpus.holds_archive)


class TemplateSet(Recogniser):
    """The name under which the first releases made and loaded one speaker's recogniser.

    Example:
        >>> import recognizer
        >>> corpus = recognizer.load_corpus("speechlab/sample")
        >>> own = [recording for recording in corpus if recording.speaker == "synth-a"]
        >>> recognizer.TemplateSet.build(own, corpus)
        <Recogniser: mfcc × dtw, 10 words>
    """

    @staticmethod
    def build(
        recordings: Sequence[Recording],
        corpus: Corpus,
        features: str = DEFAULT_FEATURE,
        matcher: str = DEFAULT_MATCHER,
        endpoints: str = DEFAULT_ENDPOINTS,
    ) -> Recogniser:
        """Fit a recogniser of single words to one speaker's recordings, which are among the corpus's."""
        if len(speakers := by_speaker(recordings)) > 1:
            raise CorpusError(f"a template set is one speaker's, and these are {len(speakers)} speakers'")
        return fit_pool(System.parse(features, matcher, endpoints), Pool(speakers, Workspace(corpus)))


def system_for(
    recordings: Iterable[Recording],
    features: GivenFeature | None = None,
    matcher: Any = None,
    *,
    preset: str | None = None,
    endpoints: str | None = None,
    strings: bool = False,
) -> System:
    """Return the one system that `fit`, given these parameters, would use on the recordings."""
    recordings = list(recordings)
    takes_strings = strings or any(len(recording.words) > 1 for recording in recordings)
    protocol = "loso" if len({recording.speaker for recording in recordings}) > 1 else "takes"
    parts = named_features(features), named_matchers(matcher)
    if preset and parts[0]:
        raise SpecError(f"the preset {preset} has its own features, so give either it or {parts[0][0]}")
    for kind, given in zip(("feature", "matcher"), parts, strict=True):
        if len(given) > 1:
            raise SpecError(f"a recogniser has one {kind}, not {len(given)}; join them with & to fuse them")
    system, *others = resolve(
        *parts, preset=preset, endpoints=endpoints, protocol=protocol, strings=takes_strings
    )
    if others:
        choices = " or ".join(each.features for each in (system, *others))
        raise SpecError(f"{system.preset} is several systems; choose the feature {choices}")
    if strings and not system.decodes_strings:
        raise SpecError(
            f"{system.matcher} takes single words only; for strings, use the matcher hmm or one-pass"
        )
    return system.for_strings() if takes_strings else system


def trainable(system: System, pool: Pool) -> Indices:
    """Return the recordings that the system can be trained on. Raises CorpusError if there are none."""
    usable = np.flatnonzero([system.trains_on_strings or len(r.words) == 1 for r in pool.recordings])
    if not usable.size:
        what = "recordings" if system.trains_on_strings else "recordings of single words"
        raise CorpusError(f"there are no {what}, and {system.matcher} needs at least one to be trained on")
    return usable


def fit_pool(system: System, pool: Pool) -> Recogniser:
    """Fit a recogniser to the recordings of the pool that it trains on, and calibrate it."""
    pool = _sampled(system, pool)
    usable = trainable(system, pool)
    with one_thread(learning=system.learns):
        taught = joined(pool) if _needs_joining(system, pool) else pool
        recogniser = train(system, taught, trainable(system, taught))
        if len(pool.speakers) == 1 and system.adapts:
            recogniser = _enrolled(recogniser, taught)
        recogniser = recogniser if system.spots else calibrated(recogniser, pool, usable)
    return replace(recogniser, training_digests=digests_of(pool, usable))


def _sampled(system: System, pool: Pool) -> Pool:
    """Return the pool without what the system's sample leaves out, so that none of that is analysed."""
    usable = trainable(system, pool)
    if len(sample := system.sampled(pool.recordings, usable)) == len(usable):
        return pool
    speakers = by_speaker(pool.recordings[index] for index in sample)
    workspace = Workspace(pool.workspace.source, one_fit=True)
    return Pool(speakers, workspace, pool.conditions, pool.seed, pool.map)


def _needs_joining(system: System, pool: Pool) -> bool:
    """Whether it must learn strings from single words. A pretrained encoder does better without the joins."""
    if not (system.strings and system.trains_on_strings) or system.pretrained_front_end:
        return False
    return all(len(recording.words) == 1 for recording in pool.recordings)


def _enrolled(recogniser: Recogniser, pool: Pool) -> Recogniser:
    """One speaker's recogniser normalises by their training recordings, so that a lone word is enough."""
    speaker, condition = pool.speakers[0], pool.conditions.training
    chains = [f.enrolled(pool.workspace.statics(speaker, f.chain, condition)) for f in recogniser.chains]
    return replace(recogniser, chains=chains)
