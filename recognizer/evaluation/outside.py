"""Scores the transcripts of a recogniser that ran elsewhere."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache

from recognizer.corpora.readers.transcripts import Transcript
from recognizer.data.normalising import Normaliser
from recognizer.data.recording import Recording
from recognizer.data.scoring import Prediction
from recognizer.evaluation.wording import counted
from recognizer.quantities import Words

NOTE = "Its transcripts came from outside, so it may have been trained on these very recordings."


@dataclass
class ScoredTranscripts:
    predictions: list[Prediction] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    """The ids of the recordings that have no row. All of their words count as deleted."""
    repeated: list[str] = field(default_factory=list)
    """The ids of the recordings that have several rows. The worst one counts."""
    unknown: list[str] = field(default_factory=list)
    """The keys of the rows that name none of the recordings. They are not scored."""

    @property
    def notes(self) -> list[str]:
        """Sentences that count the irregular rows, and name nobody."""
        kinds = (
            ("Missing from the file, and counted as wrong", self.missing, "recording"),
            ("Repeated in the file, with the worst row counted", self.repeated, "recording"),
            ("Unknown in this dataset, and not scored", self.unknown, "row"),
        )
        return [NOTE, *(f"{what}: {counted(len(rows), noun)}." for what, rows, noun in kinds if rows)]


def score_transcripts(
    transcripts: Iterable[Transcript],
    recordings: Iterable[Recording],
    find: Callable[[str], object],
    normaliser: Normaliser,
) -> ScoredTranscripts:
    """Return a prediction for every recording, so that no fault of the file can lower the WER.

    Args:
        transcripts: The rows of the file.
        recordings: What should have been recognised.
        find: Gives the id of the recording that a row's key names, or None.
        normaliser: Turns a row's text into labels.
    """
    by_id, scored, words_of = {r.id: r for r in recordings}, ScoredTranscripts(), cache(normaliser.words)
    heard: defaultdict[str, list[Words]] = defaultdict(list)
    for key, text in transcripts:
        if (found := str(find(key))) in by_id:
            heard[found].append(words_of(text))
        else:
            scored.unknown.append(key)
    for recording in by_id.values():
        rows = heard.get(recording.id, [])
        if len(rows) != 1:
            (scored.repeated if rows else scored.missing).append(recording.id)
        own = [Prediction(recording.id, recording.speaker, recording.words, words) for words in rows or [()]]
        scored.predictions.append(max(own, key=lambda prediction: prediction.errors) if rows[1:] else own[0])
    return scored
