"""A pattern applied to all the paths of a corpus, and the check that every such reading must pass."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from recognizer.corpora.readers.clues import PART, Clues
from recognizer.corpora.readers.listing import Offer
from recognizer.corpora.readers.pattern import Pattern
from recognizer.data.speaker_names import UNKNOWN_SPEAKER
from recognizer.quantities import Words

NAMES_SHOWN = 5
MIN_LONE_WORDS, MIN_LONE_SPEAKERS = 12, 6
"""Fewer words with one file each, or speakers with one word each, may be a small corpus."""


@dataclass
class Reading:
    pattern: Pattern
    fields: dict[str, dict[str, str]]
    """The fields of each path that fits."""
    doubts: dict[str, str] = field(default_factory=dict)
    """Paths that fit but are not believed, with the reason. They are not in `fields`."""
    notes: list[str] = field(default_factory=list)

    def values(self, role: str) -> list[str]:
        return [found.get(role, "") for found in self.fields.values()]

    def doubt(self, reasons: dict[str, str]) -> None:
        self.doubts |= reasons
        for path in reasons:
            del self.fields[path]

    def offer(self) -> Offer:
        words, speakers = (tuple(filter(None, Counter(self.values(role)))) for role in ("word", "speaker"))
        speakers = speakers or (UNKNOWN_SPEAKER,)
        counts = len(self.fields), len(words), len(speakers)
        return Offer(self.pattern.text, *counts, words[:NAMES_SHOWN], speakers[:NAMES_SHOWN])


def read_paths(text: str, paths: dict[str, str], clues: Clues) -> Reading:
    """Read the keys of `paths` by the pattern `text`, which is applied to their values."""
    pattern = Pattern(text, clues.spellings)
    fields = {path: found for path, name in paths.items() if (found := pattern.match(name)) is not None}
    names = {name for found in fields.values() for name in found.values()}
    if "{word}" in text and not all(map(PART.fullmatch, [*names, *clues.own.labels])):
        # Known words show where to cut. The wrong place makes more different names than the right one.
        knowing = Pattern(text.replace("{word}", "{word:known}", 1), clues.spellings)
        known = {path: knowing.match(paths[path]) or found for path, found in fields.items()}
        fields = min(known, fields, key=lambda each: len({v for f in each.values() for v in f.items()}))
    reading = Reading(pattern, fields)
    if {"word", "speaker"} <= pattern.fields:
        _doubt_swapped(reading)
    return reading


def _doubt_swapped(reading: Reading) -> None:
    """`ann_7_0` fits the pattern of `7_ann_0`, but not as the word "ann" from speaker 7."""
    words, speakers = Counter(reading.values("word")), Counter(reading.values("speaker"))
    pairs = {path: (found["word"], found["speaker"]) for path, found in reading.fields.items()}
    usual_words = {word for word, speaker in pairs.values() if words[speaker] < speakers[speaker]}
    usual_speakers = {speaker for word, speaker in pairs.values() if speakers[word] < words[word]}
    reading.doubt(
        {
            path: f"probably misnamed: it reads as the word {word!r} from the speaker {speaker!r}"
            for path, (word, speaker) in pairs.items()
            if (word not in usual_words or speaker not in usual_speakers) and not (word + speaker).isdecimal()
        }
    )


def implausibility(reading: Reading, clues: Clues, known: Mapping[str, Sequence[Words]] = {}) -> str:
    """Return why no real corpus is as it was read, or nothing. `known` has transcripts from elsewhere."""
    counts, said = Counter[str](), defaultdict(set)
    for path, found in reading.fields.items():
        for transcript in map(" ".join, known[path]) if known else [found["word"]]:
            counts[transcript] += 1
            said[found.get("speaker", "")].add(transcript)
    lone = [word for word, count in counts.items() if count == 1 and not clues.own.resolve(word)]
    if (
        not known
        and reading.pattern.word_separator is None
        and len(lone) >= max(MIN_LONE_WORDS, 0.8 * len(counts))
    ):
        return (
            f"{counts.total():,} files give {len(counts):,} different words, such as {lone[0]!r}, so the "
            "word seems to include a take or a speaker. If they are the words, list them in the study or in "
            "vocabulary.txt"
        )
    strings = [
        name for name in said if len(parts := PART.findall(name)) > 1 and all(map(clues.meaning, parts))
    ]
    if 2 * len(strings) > len(said):
        return f"the speakers, such as {strings[0]!r}, are strings of words, which {{words:_}} reads"
    lone = [speaker for speaker, own in said.items() if len(own) == 1]
    if len(counts) > 1 and len(lone) >= max(MIN_LONE_SPEAKERS, 0.9 * len(said)):
        return (
            f"{len(lone):,} of {len(said):,} speakers, such as {lone[0]!r}, say only one word each. If "
            "that is not a person's name, a test on new speakers would train on the same voices. Write {} "
            "for it, or name the speakers in a table"
        )
    return ""
