"""Tests a recogniser that was fitted elsewhere, on one recording at a time, as its users would call it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from recognizer.audio.wideband import is_narrowband
from recognizer.data.normalising import Normaliser
from recognizer.data.recording import AudioSource, Recording
from recognizer.data.scoring import OTHER, Prediction
from recognizer.data.vocabulary import MAX_WORD_LENGTH, Vocabulary, Word, closest_digits, to_label
from recognizer.errors import AudioError, SpecError
from recognizer.evaluation.folds import STRING
from recognizer.evaluation.open_set import TRAINED_ON, UNLEARNT
from recognizer.evaluation.outcome import Outcome
from recognizer.evaluation.settings import Settings
from recognizer.evaluation.wording import counted
from recognizer.quantities import RATE, WIDEBAND_RATE, Samples
from recognizer.systems import training_digests
from recognizer.systems.conditions import Condition, Mixers, plan_conditions

if TYPE_CHECKING:
    from recognizer.systems.recogniser import Recogniser

RECORDINGS_AT_ONCE = 200
MOST_NAMED = 10
UNKNOWN_TRAINING = (
    "Its file does not say what it was trained on. If that was any of these recordings or speakers, the "
    "figures flatter it. A recogniser that is fitted again by this release says so."
)
HEARD_ALONE = "It heard each recording alone, so it could not adapt to the speaker."


def require_only_conditions(settings: Settings) -> None:
    """Raise SpecError if the settings say how to make a system, which a saved recogniser is already."""
    usual = replace(Settings(), noise=settings.noise, snr=settings.snr, seed=settings.seed)
    if given := [name for name, value in vars(settings).items() if value != getattr(usual, name)]:
        raise SpecError(
            f"a saved recogniser is tested as it is, so leave out the {given[0].replace('_', ' ')}"
        )


def conditions_for(
    settings: Settings, recordings: Sequence[Recording], source: AudioSource
) -> tuple[Condition, ...]:
    return plan_conditions(
        recordings, source, noise=settings.noise, snr=settings.snr, seed=settings.seed
    ).tests


def vocabulary_of(recordings: Iterable[Recording]) -> Vocabulary:
    """Return the words of a corpus that has no word list, and so no aliases but the names of digits."""
    return Vocabulary(Word(label, label) for label in sorted({word for r in recordings for word in r.words}))


class SavedRecogniser:
    """A recogniser whose words have been matched with the labels of a vocabulary."""

    def __init__(self, recogniser: "Recogniser", vocabulary: Vocabulary, language: str = "") -> None:
        self.recogniser = recogniser
        self._matched = dict(_matched(recogniser.words, vocabulary, language))
        self._learnt = set(self._matched.values())

    def outcome(self, predictions: list[Prediction]) -> Outcome:
        """Return the predictions with what has to be said beside them."""
        recogniser, notes = self.recogniser, []
        if not recogniser.training_digests:
            notes.append(UNKNOWN_TRAINING)
        if recogniser.system.adapts:
            notes.append(HEARD_ALONE)
        if strange := [self._label(word) for word in recogniser.words if word not in self._matched]:
            named = ", ".join(strange[:MOST_NAMED]) + (", …" if strange[MOST_NAMED:] else "")
            notes.append(
                f"It knows {counted(len(strange), 'word')} that no label or alias here spells: {named}. "
                "If one is a word of this dataset, make it an alias and test again."
            )
        facts = {"threshold": float(recogniser.threshold), "noise_scores": []}
        return Outcome(predictions, notes=notes, facts=[facts])

    def predictions(
        self, recordings: Sequence[Recording], source: AudioSource, condition: Condition
    ) -> Iterator[Prediction]:
        """Yield a prediction for each of one speaker's recordings."""
        mixers: Mixers = {}
        for top in range(0, len(recordings), RECORDINGS_AT_ONCE):
            batch = recordings[top : top + RECORDINGS_AT_ONCE]
            trained_on = training_digests.found_among(self.recogniser.training_digests, batch, source)
            # Audio that was made at 8 kHz would be filtered again on its way back from 16 kHz.
            rates = [RATE if is_narrowband(each) else WIDEBAND_RATE for each in source.wideband(batch)]
            sounds = {rate: condition.as_cropped(batch, source, rate, mixers) for rate in set(rates)}
            for place, (recording, rate) in enumerate(zip(batch, rates, strict=True)):
                blank = Prediction(recording.id, recording.speaker, recording.words, ())
                if recording in trained_on:
                    yield replace(blank, untested=TRAINED_ON)
                elif len(recording.words) > 1 and not self.recogniser.strings:
                    yield replace(blank, untested=STRING)
                else:
                    yield self._recognised(blank, sounds[rate][place], rate)

    def _recognised(self, blank: Prediction, samples: Samples, rate: int) -> Prediction:
        if not self._learnt.issuperset(blank.reference):
            blank = replace(blank, reference=(OTHER,), untested=UNLEARNT)
        try:
            heard = self.recogniser.recognise(samples, rate=rate)
        except AudioError:  # A crop or a condition has left nothing to hear.
            return replace(blank, score=0.0)
        # A guess can be refused whatever its score, as when a spotter finds several words.
        scored = heard.score is not None and heard.sure == self.recogniser.accepts(heard.score)
        score = heard.score if scored else float(heard.sure)
        return replace(blank, words=tuple(map(self._label, heard.words)), score=score)

    def _label(self, word: str) -> str:
        return self._matched.get(word) or to_label(word)[:MAX_WORD_LENGTH]


def _matched(words: Sequence[str], vocabulary: Vocabulary, language: str) -> Iterator[tuple[str, str]]:
    """Yield each of a recogniser's words that spells a label, with that label."""
    spell, digits = Normaliser(vocabulary, language).words, closest_digits(words, language)
    labels = {word.label for word in vocabulary.words}
    for word in words:
        spellings = (word,), (vocabulary.resolve(word),), spell(word), spell(digits.resolve(word) or "")
        for label, *more in filter(None, spellings):
            if label in labels and not more:
                yield word, label
                break
