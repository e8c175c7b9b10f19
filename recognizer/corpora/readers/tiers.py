"""The words in Praat TextGrids and ELAN files, which keep their labels in named tiers."""

import re
from collections import Counter
from math import isnan, nan
from typing import Any, NamedTuple

from recognizer.errors import CorpusError
from recognizer.quantities import Seconds

MAX_TIER_DEPTH = 10

_WORD_TIERS = (
    r"words?|digits?|ort(-mau)?|wort|wörter|mots?|palabras?|слова",
    r"labels?|text|te?x|txt|orth\w*|trs|transcript.*|utterances?",
)
"""The names of the tier that holds the takes, best first."""
_OTHER_TIER = re.compile(
    r"phon\w*|segments?|syllables?|mau|tones?|ft\b.*|.*translation.*|gloss.*|ge|mb|ps|nt|notes?|comments?",
    re.IGNORECASE,
)
_SPEAKER_IN_NAME = re.compile(r"(?P<speaker>.+) - (?P<kind>.+)|(?P<elan_kind>.+)@(?P<elan_speaker>.+)")
_PRAAT_TOKEN = re.compile(
    r'"((?:[^"]++|"")*+)"|![^\r\n]*+|([-+]?\d[\d.e+-]*+)[^\s"!]*+|[^\s"=]++', re.IGNORECASE
)
"""Praat reads free-standing texts and numbers. All else, such as `xmin =` and `[1]`, is comment."""


class TimedLabel(NamedTuple):
    start: Seconds
    end: Seconds
    text: str
    speaker: str = ""


class _Tier(NamedTuple):
    name: str
    labels: list[TimedLabel]
    participant: str = ""
    parent: str = ""


def read_textgrid(text: str) -> list[TimedLabel]:
    """Read Praat's long or short text format."""
    if not re.match(r'\s*File type = "ooTextFile', text):
        raise CorpusError("it is not a TextGrid in Praat's text format")
    tokens = (found for found in _PRAAT_TOKEN.finditer(text) if found.lastindex)

    def string() -> str:
        return next(tokens)[1].replace('""', '"')

    def number() -> float:
        return float(next(tokens)[2])

    tiers = []
    try:
        *_, count = string(), string(), number(), number(), number()
        for _ in range(int(count)):
            kind, name, _, _, size = string(), string(), number(), number(), number()
            if kind == "IntervalTier":
                tiers.append(
                    _Tier(name, [TimedLabel(number(), number(), string()) for _ in range(int(size))])
                )
            else:
                for _ in range(int(size)):  # A point has no length, so it is no take.
                    number(), string()
    except (StopIteration, AttributeError, TypeError, ValueError, OverflowError):
        raise CorpusError("the TextGrid is damaged or cut short") from None
    if next(tokens, None):
        raise CorpusError("the TextGrid is damaged: it has more intervals or tiers than it says")
    if not tiers:
        raise CorpusError("it has no interval tier")
    if any(label.start < 0 for tier in tiers for label in tier.labels):
        raise CorpusError("it has times before 0; shift it to start at zero")
    return _words(tiers)


def read_elan(data: bytes) -> list[TimedLabel]:
    from defusedxml.ElementTree import ParseError, fromstring

    try:
        root = fromstring(data)
        if root.tag != "ANNOTATION_DOCUMENT":
            raise CorpusError("it is not an ELAN file")
        tiers = _elan_tiers(root)
    except CorpusError:
        raise
    except (ParseError, ValueError, LookupError, OverflowError) as error:
        raise CorpusError(f"the ELAN file is damaged: {str(error)[:100]}") from None
    return _words(tiers)


def _elan_tiers(root: Any) -> list[_Tier]:
    """An annotation without times of its own has NaN for them, which refuses it if its tier is chosen."""
    audio = [
        media for media in root.iter("MEDIA_DESCRIPTOR") if not media.get("MIME_TYPE", "").startswith("video")
    ]
    origin = int(audio[0].get("TIME_ORIGIN", 0)) if audio else 0
    slots = {
        slot.attrib["TIME_SLOT_ID"]: (float(slot.get("TIME_VALUE", "nan")) + origin) / 1000
        for slot in root.iter("TIME_SLOT")
    }
    times = {
        each.attrib["ANNOTATION_ID"]: (
            slots[each.attrib["TIME_SLOT_REF1"]],
            slots[each.attrib["TIME_SLOT_REF2"]],
        )
        for each in root.iter("ALIGNABLE_ANNOTATION")
    }
    parents = {}
    for tier in root.findall("TIER"):
        references = tier.findall("ANNOTATION/REF_ANNOTATION")
        children = Counter(each.attrib["ANNOTATION_REF"] for each in references)
        for each in references:  # An only child has the times of its parent.
            if children[parent := each.attrib["ANNOTATION_REF"]] == 1:
                parents[each.attrib["ANNOTATION_ID"]] = parent

    def label(annotation: Any) -> TimedLabel:
        key = annotation.attrib["ANNOTATION_ID"]
        for _ in range(MAX_TIER_DEPTH):
            key = parents.get(key, key)
        return TimedLabel(*times.get(key, (nan, nan)), annotation.findtext("ANNOTATION_VALUE") or "")

    people = {tier.attrib["TIER_ID"]: tier.get("PARTICIPANT", "").strip() for tier in root.findall("TIER")}
    return [
        _Tier(
            name := tier.attrib["TIER_ID"],
            list(map(label, tier.findall("ANNOTATION/*"))),
            people[name] or people.get(tier.get("PARENT_REF"), ""),
            tier.get("PARENT_REF", ""),
        )
        for tier in root.findall("TIER")
    ]


def _words(tiers: list[_Tier]) -> list[TimedLabel]:
    """Return the labels of the tier that is named for words or is the only one, for each speaker."""
    filled = [tier for tier in tiers if any(label.text.strip() for label in tier.labels)]
    texts = [tier for tier in filled if not _OTHER_TIER.fullmatch(_kind(tier))]
    parents = {tier.parent for tier in texts}
    records = {tier.name for tier in filled if _numbers_records(tier, has_text=tier.name in parents)}
    texts = [tier for tier in texts if tier.name not in records]
    best, second = (
        [t for t in texts if re.fullmatch(names, _kind(t), re.IGNORECASE)] for names in _WORD_TIERS
    )
    if second and any(isnan(label.start + label.end) for tier in best for label in tier.labels):
        best = []  # Words that only subdivide a phrase have no times of their own.
    chosen = best or second or [tier for tier in texts if not tier.parent or tier.parent in records]
    speakers = {_speaker(tier) for tier in chosen}
    if filled and (not chosen or len(speakers) < len(chosen) or (len(chosen) > 1 and "" in speakers)):
        shown = ", ".join(repr(tier.name[:30]) for tier in filled[:10])
        raise CorpusError(
            f"it is not clear which of the tiers {shown} holds the words; name that one 'words', or one "
            "for each speaker as in 'ann - words'"
        )
    return [label._replace(speaker=_speaker(tier)) for tier in chosen for label in tier.labels]


def _numbers_records(tier: _Tier, *, has_text: bool) -> bool:
    """Return whether a tier holds record numbers such as `rec.001`. `has_text` if another depends on it."""
    if _kind(tier).lower() in ("ref", "id", "segnum"):
        return True
    texts = [label.text.strip() for label in tier.labels]
    is_numbered = len(set(texts)) == len(texts) and all(text[-1:].isdecimal() for text in texts)
    return has_text and is_numbered and not re.fullmatch(_WORD_TIERS[0], _kind(tier), re.IGNORECASE)


def _kind(tier: _Tier) -> str:
    found = _SPEAKER_IN_NAME.fullmatch(tier.name[:200])
    return (found["kind"] or found["elan_kind"] if found else tier.name[:200]).strip()


def _speaker(tier: _Tier) -> str:
    found = _SPEAKER_IN_NAME.fullmatch(tier.name[:200])
    return tier.participant or (found["speaker"] or found["elan_speaker"] if found else "").strip()
