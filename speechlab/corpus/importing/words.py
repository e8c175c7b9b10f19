"""What an import does to a study's vocabulary."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from recognizer.corpora.readers.listing import Listing
from recognizer.data.vocabulary import MAX_WORDS, Word, closest_digits, spelling_key
from recognizer.errors import CorpusError


def new_words(listing: Listing, known: Sequence[Word]) -> list[Word]:
    labels = {word.label for word in known}
    return [word for word in listing.vocabulary if word.label not in labels]


def refuse_new_words(listing: Listing, known: Sequence[Word], remedy: str) -> None:
    """Move entries with a word that is not `known` to the refused."""
    new = {word.label for word in new_words(listing, known)}
    for entry in listing.entries:
        if unknown := new.intersection(entry.words):
            listing.refuse(entry.name, f"{min(unknown)!r} is not one of the study's words; {remedy}")
    listing.entries = [entry for entry in listing.entries if new.isdisjoint(entry.words)]
    listing.vocabulary = list(known)


def extended(known: Sequence[Word], new: Sequence[Word]) -> list[Word]:
    """Return both lists as one.

    Digits get their other spellings as aliases, so that a later import's `seven` joins this one's `7`.
    """
    if len(known) + len(new) > MAX_WORDS:
        raise CorpusError(f"The study would have more than {MAX_WORDS:,} words, which is the limit.")
    digits = closest_digits(word.label for word in new)
    spellings = {digit.label: (digit.label, *digit.aliases) for digit in digits.words}
    uses = Counter(digits.resolve(word.label) for word in (*known, *new))
    taken = {spelling_key(text) for word in (*known, *new) for text in (word.label, *word.aliases)}

    def with_aliases(word: Word) -> Word:
        if word.aliases or not (digit := digits.resolve(word.label)) or uses[digit] > 1:
            return word
        return replace(
            word, aliases=tuple(text for text in spellings[digit] if spelling_key(text) not in taken)
        )

    return [*known, *map(with_aliases, new)]
