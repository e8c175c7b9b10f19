"""Charts with a bar for each speaker, or a curve where there are too many speakers to name."""

from collections.abc import Iterable, Mapping

from recognizer.evaluation.figures.charts import Bars, Chart, Lines
from recognizer.evaluation.figures.points import Point
from recognizer.evaluation.wording import counted
from recognizer.statistics import binomial_interval

MOST_BARS = 30


def wer_by_speaker(counts: Iterable[tuple[str, int, int]]) -> Chart | None:
    """Chart each speaker's WER, hardest first, or return None if nothing was tested.

    Args:
        counts: The name, the words and the errors of each speaker.
    """
    tested = sorted((own for own in counts if own[1]), key=lambda own: (-own[2] / own[1], own[0]))
    if len(tested) > MOST_BARS:
        curve = [Point(rank, 100 * errors / words) for rank, (_, words, errors) in enumerate(tested, start=1)]
        return Lines("by-speaker", "WER by speaker", "Speakers, hardest first", "WER (%)", {"": curve})
    points = [Point.percent(name, binomial_interval(errors, words)) for name, words, errors in tested]
    return Bars("by-speaker", "WER by speaker, with 95% intervals", "WER (%)", points) if points else None


def change_by_speaker(differences: Mapping[str, float]) -> Chart | None:
    """Chart B's WER less A's, given for each speaker's name. Return None for fewer than two speakers."""
    if len(differences) < 2:
        return None
    changes = sorted((100 * change, name) for name, change in differences.items())
    gain, loss = sum(change < 0 for change, _ in changes), sum(change > 0 for change, _ in changes)
    level, axis = len(changes) - gain - loss, "WER of B less that of A (points)"
    title = (
        f"B makes fewer errors for {counted(gain, 'speaker')}, more for {loss:,} and as many for {level:,}"
    )
    if len(changes) <= MOST_BARS:
        return Bars("by-speaker", title, axis, [Point(name, change) for change, name in changes])
    curve = [Point(rank, change) for rank, (change, _) in enumerate(changes, start=1)]
    return Lines("by-speaker", title, "Speakers, by how much B helps them", axis, {"": curve})
