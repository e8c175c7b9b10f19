"""The words in Praat TextGrids and ELAN files, which keep their labels in named tiers."""

import re
from collections import Counter
from typing import Any, NamedTuple

from recognizer.errors import CorpusError
from recognizer.quantities import Seconds

_WORD_TIERS = (
    r"words?|digits?|ort(-mau)?|wort|wörter|mots?|palabras?|слова",
    r"labels?|text|transcript(ion)?|utterances?",
)
"""The names of the tier that holds the takes, best first."""
_PHONE_TIER = re.compile(r"phon\w*|segments?|syllables?|mau|tones?", re.IGNORECASE)
_SPEAKER_IN_NAME = re.compile(r"(?P<speaker>.+) - (?P<kind>.+)|(?P<elan_kind>.+)@(?P<elan_speaker>.+)")
_TIER_SIZE = re.compile(r'"IntervalTier".*\n.*\n.*\n.*\n[^\d\n]*(\d{1,9})')


class TimedLabel(NamedTuple):
    start: Seconds
    end: Seconds
    text: str
    speaker: str = ""


class _Tier(NamedTuple):
    name: str
    labels: list[TimedLabel]
    participant: str = ""
    is_dependent: bool = False


def read_textgrid(text: str) -> list[TimedLabel]:
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    if not re.match(r'\s*File type = "ooTextFile', text):
        raise CorpusError("it is not a TextGrid in Praat's text format")
    text = re.sub(r"\r\n?", "\n", text).strip() + "\n"
    if re.search(r"(?m)^[ \t]*(xmin = )?-0*\.?0*[1-9]", text):  # praatio would drop the sign.
        raise CorpusError("it has times before 0; shift it to start at zero")
    try:
        found = [
            tier
            for tier in parseTextgridStr(text, includeEmptyIntervals=True)["tiers"]
            if tier["class"] == "IntervalTier"
        ]
        tiers = [
            _Tier(
                tier["name"],
                [TimedLabel(float(start), float(end), label) for start, end, label in tier["entries"]],
            )
            for tier in found
        ]
    except (PraatioException, ValueError, IndexError):
        raise CorpusError("the TextGrid is damaged or cut short") from None
    # praatio ends a tier quietly at the first interval that it cannot read.
    if [len(tier.labels) for tier in tiers] != [int(size) for size in _TIER_SIZE.findall(text)]:
        raise CorpusError("the TextGrid is damaged or cut short: a tier lacks some of its intervals")
    if not tiers:
        raise CorpusError("it has no interval tier")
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
    tiers, untimed = [], (float("nan"), float("nan"))
    for tier in root.findall("TIER"):
        annotations = tier.findall("ANNOTATION/*")
        children = Counter(each.get("ANNOTATION_REF") for each in annotations)
        labels = []
        for each in annotations:
            if (parent := each.get("ANNOTATION_REF")) and children[parent] == 1:
                times[each.attrib["ANNOTATION_ID"]] = times.get(parent, untimed)
            labels.append(
                TimedLabel(
                    *times.get(each.attrib["ANNOTATION_ID"], untimed), each.findtext("ANNOTATION_VALUE") or ""
                )
            )
        tiers.append(
            _Tier(
                tier.attrib["TIER_ID"],
                labels,
                tier.get("PARTICIPANT", "").strip(),
                "PARENT_REF" in tier.attrib,
            )
        )
    return tiers


def _words(tiers: list[_Tier]) -> list[TimedLabel]:
    """Return the labels of the tier that is named for words or is the only one, for each speaker."""
    filled = [tier for tier in tiers if any(label.text.strip() for label in tier.labels)]
    named = (
        [tier for tier in filled if re.fullmatch(names, _kind(tier), re.IGNORECASE)] for names in _WORD_TIERS
    )
    others = [tier for tier in filled if not tier.is_dependent and not _PHONE_TIER.fullmatch(_kind(tier))]
    chosen = next(filter(None, named), others)
    speakers = {_speaker(tier) for tier in chosen}
    if filled and (not chosen or len(speakers) < len(chosen) or (len(chosen) > 1 and "" in speakers)):
        shown = ", ".join(repr(tier.name[:30]) for tier in filled[:10])
        raise CorpusError(
            f"it is not clear which of the tiers {shown} holds the words; name that one 'words', or one "
            "for each speaker as in 'ann - words'"
        )
    return [label._replace(speaker=_speaker(tier)) for tier in chosen for label in tier.labels]


def _kind(tier: _Tier) -> str:
    found = _SPEAKER_IN_NAME.fullmatch(tier.name[:200])
    return (found["kind"] or found["elan_kind"] if found else tier.name).strip()


def _speaker(tier: _Tier) -> str:
    found = _SPEAKER_IN_NAME.fullmatch(tier.name[:200])
    return tier.participant or (found["speaker"] or found["elan_speaker"] if found else "").strip()
