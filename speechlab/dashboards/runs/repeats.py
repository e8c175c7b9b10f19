"""Whether words were said again by the same speaker or by others, which decides how to test them."""

from dataclasses import dataclass

from django.db.models import Count, QuerySet

from speechlab.corpus.models import Recording

NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Repeats:
    """How many recordings have another of their word."""

    by_their_speaker: int
    by_another_speaker: int

    @property
    def favour_own_takes(self) -> bool:
        """Whether leaving one recording out tests about as many as leaving speakers out would."""
        return self.by_their_speaker >= NEARLY_ALL * self.by_another_speaker


def repeats_of(recordings: QuerySet[Recording]) -> Repeats:
    by_take = recordings.values("speaker", "transcript").annotate(n=Count("pk")).filter(n__gt=1)
    by_word = recordings.values("transcript").annotate(
        n=Count("pk"), speakers=Count("speaker", distinct=True)
    )
    shared = by_word.filter(speakers__gt=1)
    return Repeats(sum(by_take.values_list("n", flat=True)), sum(shared.values_list("n", flat=True)))
