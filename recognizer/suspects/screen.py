"""Checks one speaker at a time against their own takes and a cohort of other speakers."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import log

import numpy as np

from recognizer.audio.copies import near_copies
from recognizer.data.recording import AudioSource, Recording
from recognizer.data.speakers import Speaker, by_speaker
from recognizer.matchers.templates import TemplateMatcher
from recognizer.suspects import evidence, reasons
from recognizer.suspects.evidence import Costs, Indices
from recognizer.suspects.reasons import Reason
from recognizer.suspects.second_opinion import SecondOpinion
from recognizer.systems.system import System
from recognizer.systems.workspace import FeatureStore, Workspace

FEATURES, MATCHER = "mfcc", "dtw"
COHORT_SPEAKERS, COHORT_RECORDINGS = 40, 10_000
COHORT_TEMPLATES, OWN_TEMPLATES, SECOND_OPINION_TEMPLATES = 400, 600, 200
COHORT_NEIGHBOURS, OWN_NEIGHBOURS = 5, 3

# Log ratios of distances.
CLEARLY_RIGHT = -0.1
DOUBTFUL_WORD = 0.05
EVEN_ODDS_WORD = 0.1
ODD_VOICE = log(1.35)
ODD_TAKE = log(1.9)

SPEAKER_SEVERITY, UNLIKE_SEVERITY, DUPLICATE_SEVERITY = 0.45, 0.2, 0.55
ODDNESS_SEVERITY = 0.2


def choose_cohort(sizes: Mapping[str, tuple[int, int]]) -> list[str]:
    """From each speaker's number of different words and of recordings, the names of the cohort."""
    chosen: list[str] = []
    total = 0
    for name in sorted(sizes, key=lambda name: (-sizes[name][0], name))[:COHORT_SPEAKERS]:
        if total < COHORT_RECORDINGS or len(chosen) < 2:
            chosen.append(name)
            total += sizes[name][1]
    return chosen


class Screen:
    """With `pretrained`, it also consults the pretrained encoder if that is on this computer."""

    def __init__(
        self,
        cohort: Sequence[Speaker],
        source: AudioSource,
        store: FeatureStore | None = None,
        *,
        pretrained: bool = True,
    ) -> None:
        self._source, self._workspace = source, Workspace(source, store)
        self._chain = System.parse(FEATURES, MATCHER).chains[0]
        assert isinstance(self._chain.matcher, TemplateMatcher)
        self._distances = self._chain.matcher.distances
        self._cohort = [recording for speaker in cohort for recording in speaker.recordings]
        self._signatures = np.concatenate([self._workspace.signatures(speaker) for speaker in cohort])
        frames = [f for speaker in cohort for f in self._workspace.prepared(speaker, self._chain)]
        ranks = [rank for speaker in cohort for rank in speaker.ranks]
        in_turn = sorted(range(len(ranks)), key=ranks.__getitem__)
        chosen = _templates(self._cohort, in_turn, COHORT_TEMPLATES, COHORT_NEIGHBOURS)
        self._templates = [self._cohort[index] for index in chosen]
        self._frames = [frames[index] for index in chosen]
        few = _templates(self._cohort, in_turn, SECOND_OPINION_TEMPLATES, COHORT_NEIGHBOURS)
        self._second = SecondOpinion([self._cohort[index] for index in few] if pretrained else [], source)

    def check(self, speaker: Speaker, twins: Mapping[str, Sequence[str]]) -> dict[str, list[Reason]]:
        """Reasons by recording id. `twins` has the ids that share each content that is stored twice."""
        originals = self._near_copies(speaker) | dict(_exact_copies(speaker, twins))
        found = {pk: [Reason(reasons.DUPLICATE, DUPLICATE_SEVERITY, like=of)] for pk, of in originals.items()}
        for recording, reason in self._by_recognition(speaker, originals):
            found.setdefault(recording.id, []).append(reason)
        return found

    def _near_copies(self, speaker: Speaker) -> dict[str, str]:
        others = [index for index, other in enumerate(self._cohort) if other.speaker != speaker.name]
        pool = [*speaker.recordings, *(self._cohort[index] for index in others)]
        signatures = np.concatenate([self._workspace.signatures(speaker), self._signatures[others]])
        pairs = near_copies(
            signatures, range(len(speaker.recordings)), lambda i: self._source.audio([pool[i]])[0]
        )
        return {pool[row].id: pool[column].id for row, column in pairs}

    def _by_recognition(
        self, speaker: Speaker, originals: dict[str, str]
    ) -> Iterator[tuple[Recording, Reason]]:
        prepared = zip(speaker.recordings, self._workspace.prepared(speaker, self._chain), strict=True)
        single = [(recording, frames) for recording, frames in prepared if len(recording.words) == 1]
        if not single:
            return
        takes, frames = map(list, zip(*single, strict=True))
        words = sorted({recording.words[0] for recording in takes + self._templates})
        labels, cohort_labels = _labels(takes, words), _labels(self._templates, words)
        shuffled = np.random.default_rng(0).permutation(len(takes)).tolist()
        own = _templates(takes, shuffled, OWN_TEMPLATES, OWN_NEIGHBOURS + 1)

        to_own = self._distances(frames, [frames[index] for index in own])
        to_cohort = self._distances(frames, self._frames)
        # A take must not vouch for itself, nor for a copy of itself.
        utterances = np.array([_first_copy(take.id, originals) for take in takes])
        to_own[utterances[:, None] == utterances[own]] = np.inf
        to_cohort[utterances[:, None] == np.array([other.id for other in self._templates], str)] = np.inf
        to_cohort[:, [other.speaker == speaker.name for other in self._templates]] = np.inf

        own_costs = Costs.of(to_own, labels[own], len(words), OWN_NEIGHBOURS)
        cohort_costs = Costs.of(to_cohort, cohort_labels, len(words), COHORT_NEIGHBOURS)
        margins = evidence.word_margins(labels, own_costs, cohort_costs)
        unclear = evidence.best_competitor(labels, margins) > CLEARLY_RIGHT
        second_costs = self._second.costs(takes, unclear & (utterances == [t.id for t in takes]), words)
        margins = evidence.word_margins(labels, own_costs, cohort_costs, second_costs)
        for row, odd in enumerate(evidence.oddness(labels, own_costs).tolist()):
            if (margin := float(margins[row].max())) >= DOUBTFUL_WORD:
                severity = margin / (margin + EVEN_ODDS_WORD)
                yield takes[row], Reason(reasons.WORD, severity, word=words[margins[row].argmax()])
            elif odd >= ODD_VOICE:
                strangers = np.where(cohort_labels == labels[row], to_cohort[row], np.inf)
                extra = ODDNESS_SEVERITY * min(odd, 1)
                if strangers.min(initial=np.inf) < to_own[row, labels[own] == labels[row]].min():
                    nearest = self._templates[strangers.argmin()]
                    yield takes[row], Reason(reasons.SPEAKER, SPEAKER_SEVERITY + extra, like=nearest.id)
                elif odd >= ODD_TAKE:
                    yield takes[row], Reason(reasons.UNLIKE, UNLIKE_SEVERITY + extra)


def find_suspects(
    recordings: Iterable[Recording],
    source: AudioSource,
    flags: Mapping[str, Sequence[str]] | None = None,
    *,
    pretrained: bool = True,
) -> dict[str, list[Reason]]:
    """Return the review queue of a whole corpus: the reasons for each suspect's id, worst first.

    Args:
        recordings: The corpus.
        source: Where its audio is.
        flags: The quality flags that preprocessing gave each id.
        pretrained: Whether to consult the pretrained encoder, if it is on this computer.
    """
    speakers = {speaker.name: speaker for speaker in by_speaker(recordings)}
    if not speakers:
        return {}
    sizes = {name: (s.ranks.count(0), len(s.recordings)) for name, s in speakers.items()}
    screen = Screen([speakers[name] for name in choose_cohort(sizes)], source, pretrained=pretrained)
    twins = defaultdict(list)
    for speaker in speakers.values():
        for recording in speaker.recordings:
            twins[recording.content].append(recording.id)
    found: dict[str, list[Reason]] = {}
    for speaker in speakers.values():
        found |= reasons.with_flags(speaker.recordings, screen.check(speaker, twins), flags or {})
    return dict(sorted(found.items(), key=lambda item: -reasons.score(item[1])))


def _templates(recordings: Sequence[Recording], order: Iterable[int], total: int, least: int) -> list[int]:
    """Indices of about `total` single words, the first in `order`, and at least `least` of each word."""
    single = [index for index in order if len(recordings[index].words) == 1]
    quota = max(least, total // max(len({recordings[index].words for index in single}), 1))
    taken: Counter[tuple[str, ...]] = Counter()
    chosen = []
    for index in single:
        taken[recordings[index].words] += 1
        if taken[recordings[index].words] <= quota:
            chosen.append(index)
    return sorted(chosen)


def _labels(recordings: Sequence[Recording], words: list[str]) -> Indices:
    places = {word: place for place, word in enumerate(words)}
    return np.array([places[recording.words[0]] for recording in recordings], np.intp)


def _exact_copies(speaker: Speaker, twins: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, str]]:
    """Of a speaker's own copies the first is kept. Two speakers cannot both be right, so each is suspect."""
    own = {recording.id for recording in speaker.recordings}
    first: dict[str, str] = {}
    for recording in speaker.recordings:
        if first.setdefault(recording.content, recording.id) != recording.id:
            yield recording.id, first[recording.content]
        elif other := next((pk for pk in twins.get(recording.content, ()) if pk not in own), None):
            yield recording.id, other


def _first_copy(pk: str, originals: Mapping[str, str]) -> str:
    while pk in originals:
        pk = originals[pk]
    return pk
